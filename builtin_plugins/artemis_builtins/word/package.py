"""The .docx container. This is the only file that uses python-docx, private names included.

`Document.add_picture` rehashes every earlier picture and `Document.save` searches a list for each
part, with everything in memory. Here each part goes into the ZIP as it is made, and python-docx
writes only what ties the parts together.
"""

import shutil
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import IO, BinaryIO, cast
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.package import OpcPackage
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.opc.pkgwriter import PackageWriter

_KINDS = {
    "chart": (CONTENT_TYPE.DML_CHART, RELATIONSHIP_TYPE.CHART),
    "fontTable": (CONTENT_TYPE.WML_FONT_TABLE, RELATIONSHIP_TYPE.FONT_TABLE),
    "footer": (CONTENT_TYPE.WML_FOOTER, RELATIONSHIP_TYPE.FOOTER),
    "settings": (CONTENT_TYPE.WML_SETTINGS, RELATIONSHIP_TYPE.SETTINGS),
    "styles": (CONTENT_TYPE.WML_STYLES, RELATIONSHIP_TYPE.STYLES),
}


class Package:
    """Use it as a context manager. Methods that add a part return its relationship id."""

    def __init__(self, file: BinaryIO, title: str, language: str) -> None:
        self._zip = ZipFile(file, "w", ZIP_DEFLATED, compresslevel=3)
        self._package = OpcPackage()
        properties = self._package.core_properties
        properties.title, properties.language = title, language
        properties.author = properties.last_modified_by = "ARTEMIS Host"
        properties.created = datetime.now(UTC)
        self._main = Part(PackURI("/word/document.xml"), CONTENT_TYPE.WML_DOCUMENT_MAIN)
        self._package.relate_to(self._main, RELATIONSHIP_TYPE.OFFICE_DOCUMENT)
        self._parts = [self._main, self._package._core_properties_part]

    def __enter__(self) -> "Package":
        return self

    def __exit__(self, *_error: object) -> None:
        self._zip.close()

    def write(self, name: PackURI, content: bytes) -> None:
        """What `PackageWriter` calls."""
        self._zip.writestr(name.membername, content)

    def add_xml(self, kind: str, xml: str, number: int | str = "") -> str:
        return self._add(f"{kind}{number}.xml", *_KINDS[kind], xml.encode(), ZIP_DEFLATED)

    def add_picture(self, content: bytes, subtype: str) -> str:
        name = f"media/image{len(self._parts)}.{subtype}"
        return self._add(name, f"image/{subtype}", RELATIONSHIP_TYPE.IMAGE, content, ZIP_STORED)

    def finish(self, main: Iterable[str | IO[bytes]]) -> None:
        """Write the main document from its pieces, and the lists of all parts."""
        PackageWriter._write_pkg_rels(self, self._package.rels)  # type: ignore[no-untyped-call]
        PackageWriter._write_parts(self, self._parts[1:2])  # type: ignore[arg-type]
        with self._zip.open(self._main.partname.membername, "w") as entry:
            for piece in main:
                if isinstance(piece, str):
                    entry.write(piece.encode())
                else:
                    shutil.copyfileobj(piece, entry)
        self.write(self._main.partname.rels_uri, cast(bytes, self._main.rels.xml))
        PackageWriter._write_content_types_stream(self, self._parts)  # type: ignore[no-untyped-call]

    def _add(self, name: str, media_type: str, relation: str, content: bytes, method: int) -> str:
        part = Part(PackURI(f"/word/{name}"), media_type)
        self._zip.writestr(part.partname.membername, content, method)
        self._parts.append(part)
        return str(self._main.rels.add_relationship(relation, part, f"rId{len(self._parts)}").rId)
