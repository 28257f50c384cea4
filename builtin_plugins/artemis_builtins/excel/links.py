"""A sheet's links to files. They wait on disk, as openpyxl would hold 2 kB of memory for each."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any
from urllib.parse import unquote
from xml.sax.saxutils import quoteattr
from zipfile import ZipFile

from openpyxl.xml.constants import PKG_REL_NS, REL_NS

from artemis_hookspecs import ReportFile

# Excel opens no sheet with more than 65,530.
MOST_LINKS = 65_000

_ENCODED_LETTERS = re.compile(r"(%[89A-F][0-9A-F])+")


class Links:
    def __init__(self, sheet: Any, scratch: IO[bytes], relative: bool) -> None:
        self._sheet, self._scratch, self._relative = sheet, scratch, relative
        self._count = 0

    @property
    def overflowed(self) -> bool:
        return self._count > MOST_LINKS

    def add(self, cell: str, file: ReportFile) -> bool:
        """False if the sheet has no room for another."""
        self._count += 1
        if not self.overflowed:
            target = file.place if self._relative else _address(file.path)
            self._scratch.write(f"{cell} {target}\n".encode())
        return not self.overflowed

    def put_in_sheet(self) -> None:
        """Call it once the sheet has its rows."""
        writer = self._sheet._writer

        def write_hyperlinks() -> None:
            xml = writer.xf.send(True)
            with xml.element("hyperlinks", nsmap={"r": REL_NS}):
                for relationship, cell, _target in self._each():
                    with xml.element("hyperlink", {"ref": cell, f"{{{REL_NS}}}id": relationship}):
                        pass
            writer.xf.send(None)

        if self._count:
            writer.write_hyperlinks = write_hyperlinks

    def put_in_package(self, archive: ZipFile) -> None:
        """Call it once the sheet is in the package, and so has its name there."""
        if not self._count:
            return
        folder, _slash, name = self._sheet.path.lstrip("/").rpartition("/")
        with archive.open(f"{folder}/_rels/{name}.rels", "w") as part:
            part.write(f'<Relationships xmlns="{PKG_REL_NS}">'.encode())
            for relationship, _cell, target in self._each():
                part.write(
                    f'<Relationship Id="{relationship}" Type="{REL_NS}/hyperlink" '
                    f'Target={quoteattr(target)} TargetMode="External"/>'.encode()
                )
            part.write(b"</Relationships>")

    def _each(self) -> Iterator[tuple[str, str, str]]:
        self._scratch.seek(0)
        for number, line in enumerate(self._scratch, 1):
            cell, _space, target = line.decode().rstrip("\n").partition(" ")
            yield f"rId{number}", cell, target


def _address(path: Path) -> str:
    """With Chinese left as it is: not every spreadsheet program reads escapes as UTF-8."""
    return _ENCODED_LETTERS.sub(_decoded, path.absolute().as_uri())


def _decoded(found: re.Match[str]) -> str:
    text = unquote(found[0], errors="surrogateescape")
    return text if text.isprintable() else found[0]
