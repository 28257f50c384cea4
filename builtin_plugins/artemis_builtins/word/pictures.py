"""Pictures in the two formats that every Word reads, each stored once."""

import hashlib
from io import BytesIO
from pathlib import Path

from attrs import frozen
from PIL import ExifTags, Image, ImageOps

from artemis_builtins.word.package import Package


@frozen
class Picture:
    relationship: str
    width: int
    height: int


class Pictures:
    def __init__(self, package: Package) -> None:
        self._package = package
        self.size = 0
        self._stored: dict[bytes, Picture] = {}

    def embed(self, path: Path) -> Picture | None:
        """None if the file cannot be read as a picture."""
        try:
            content = path.read_bytes()
            digest = hashlib.sha256(content).digest()
            if digest in self._stored:
                return self._stored[digest]
            content, subtype, size = _for_word(content)
        except Exception:  # Pillow's decoders raise many kinds of error on a broken file.
            return None
        self.size += len(content)
        self._stored[digest] = Picture(self._package.add_picture(content, subtype), *size)
        return self._stored[digest]


def _for_word(content: bytes) -> tuple[bytes, str, tuple[int, int]]:
    with Image.open(BytesIO(content)) as image:
        size = image.size
        if image.format == "EPS":
            raise ValueError("Pillow would hand it to Ghostscript, which runs it as a program")
        if image.format == "PNG":
            image.verify()
            return content, "png", size
        upright = image.getexif().get(ExifTags.Base.Orientation, 1) == 1
        if image.format == "JPEG" and image.mode != "CMYK" and upright:
            # Decoding at the smallest scale finds a truncated file cheaply.
            image.draft(None, (1, 1))
            image.load()
            return content, "jpeg", size
        converted = ImageOps.exif_transpose(image)
        converted = converted.convert("RGBA" if converted.has_transparency_data else "RGB")
        png = BytesIO()
        converted.save(png, "PNG", compress_level=3, icc_profile=None)
        return png.getvalue(), "png", converted.size
