"""Tells what a file really holds, since tools often give text the suffix .xls."""

from pathlib import Path, PurePath

from artemis_builtins.batch.grid import Grid
from artemis_builtins.batch.remarks import Translate, Unreadable
from artemis_hookspecs import InputError, Problem

MAX_BYTES = 50 * 10**6
_ZIP, _COMPOUND_FILE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


def load(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError([Problem(str(path), f"cannot be read: {error.strerror}")]) from None


def read_grids(name: str, content: bytes, _: Translate) -> list[Grid]:
    if len(content) > MAX_BYTES:
        raise Unreadable(_("is over {size} MB; split it").format(size=MAX_BYTES // 10**6))
    if not content.strip():
        raise Unreadable(_("is an empty file; save or export it again"))
    if (
        content.lstrip(b"\xef\xbb\xbf \t\r\n")[:9]
        .lower()
        .startswith((b"<?xml", b"<html", b"<!doc"))
    ):
        raise Unreadable(_("is a web page or XML; open it in a spreadsheet and save it as .xlsx"))
    named_as_workbook = PurePath(name).suffix.lower() in (".xlsx", ".xlsm")
    if named_as_workbook or content.startswith((_ZIP, _COMPOUND_FILE)):
        from artemis_builtins.batch.workbooks import read_workbook

        return read_workbook(content, _)
    from artemis_builtins.batch.delimited import read_delimited

    return [read_delimited(content, _)]
