"""A task's files, as its page refers to them."""

from collections.abc import Iterator
from contextlib import nullcontext
from io import BytesIO, FileIO
from urllib.parse import quote

from artemis_hookspecs import FileRef, Folder, Image, ReportFile, TaskReport

_SHOWN_BY_BROWSERS = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".avif", ".bmp", ".svg", ".ico")
_TALLEST = 380


class TaskFiles:
    """Their places start with `stem`. `root` leads from the page to the top of the folder."""

    def __init__(self, chapter: TaskReport, folder: Folder, stem: str, root: str) -> None:
        self._chapter, self._folder, self._stem, self.root = chapter, folder, stem, root
        self._previews: dict[str, str] = {}

    def copy(self) -> None:
        for file in self._chapter.intact_files():
            with nullcontext(file.content) if file.content else FileIO(file.path) as content:
                self._folder.add(self._own(file.place), content)

    def addresses(self) -> dict[str, str]:
        """By evidence id."""
        intact = (file for file in self._chapter.files.values() if not file.fault)
        return {file.evidence.id: self._address(file.place) for file in intact if file.evidence}

    def add(self, name: str, content: bytes) -> str:
        self._folder.add(self._own(name), content)
        return self._address(name)

    def link(self, block: FileRef) -> str:
        file = self._chapter.file_of(block)
        return "" if file.fault else self._address(file.place)

    def picture(self, block: Image) -> tuple[str, tuple[int, int] | None]:
        """Its address, empty if it cannot be shown, and the room to keep for it until it loads."""
        file, size = self._chapter.file_of(block), None
        if file.evidence and (view := file.evidence.view) and view.height > 0:
            height = min(view.height, _TALLEST)
            size = round(view.width * height / view.height), height
        return "" if file.fault else self._address(self._shown(file)), size

    def citations(self, cell: str) -> Iterator[tuple[str, str]]:
        """Each line of a cell, with the address of the file or step whose id ends it."""
        for line in cell.split("\n"):
            cited = line.rpartition(" ")[2]
            if (file := self._chapter.files.get(cited)) and not file.fault:
                yield line, self._address(file.place)
            elif cited.startswith(self._chapter.task.id):
                steps = self._chapter.record.steps
                held = (it.number for it in steps if any(call.id == cited for call in it.calls))
                yield line, next((f"#step-{number}" for number in held), "")
            else:
                yield line, ""

    def _own(self, place: str) -> str:
        return self._stem + place.rpartition("/")[2]

    def _address(self, place: str) -> str:
        return self.root + quote(self._own(place))

    def _shown(self, file: ReportFile) -> str:
        if file.path.name.lower().endswith(_SHOWN_BY_BROWSERS):
            return file.place
        if file.place not in self._previews:
            self._previews[file.place] = file.place
            if png := _as_png(file):
                self._previews[file.place] += ".png"
                self._folder.add(self._own(self._previews[file.place]), png)
        return self._previews[file.place]


def _as_png(file: ReportFile) -> bytes | None:
    from PIL import Image as Pillow

    try:
        with Pillow.open(file.path) as image:
            if image.format == "EPS":  # Pillow would have Ghostscript run it.
                return None
            image.convert("RGBA").save(png := BytesIO(), "PNG", compress_level=3)
    except Exception:  # Pillow's decoders raise many kinds of error on a broken file.
        return None
    return png.getvalue()
