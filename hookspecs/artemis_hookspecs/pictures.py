"""Opens pictures that tools and other runners supplied."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from PIL import Image, ImageFile

# Named, because Pillow would hand a file that looks like EPS to Ghostscript, which runs it.
_SCREENSHOTS = ("PNG", "JPEG", "WEBP")
_FORMATS = (*_SCREENSHOTS, "GIF", "BMP", "TIFF")


@contextmanager
def open_picture(path: Path, *, screenshot: bool = False) -> Iterator[ImageFile.ImageFile]:
    """Raises `ValueError` for a missing, damaged or huge one, also while its pixels are read.

    A `screenshot`, which a check may rest on, must be PNG, JPEG or WebP.
    """
    try:
        with Image.open(path, formats=_SCREENSHOTS if screenshot else _FORMATS) as picture:
            yield picture
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        raise ValueError(str(error)) from error
