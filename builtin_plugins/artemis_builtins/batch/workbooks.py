"""Reads .xlsx and .xls workbooks, through `workbook_process`."""

import json
import os
import subprocess
import sys
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from artemis_builtins.batch.grid import MAX_ROWS, SPRAWLING, Grid, Row
from artemis_builtins.batch.remarks import Translate, Unreadable
from artemis_hookspecs import N_

MEMORY_MEGABYTES = 480
CPU_SECONDS = 60
UNPACKED_MEGABYTES = 200
# Only what Python needs to start and to find calamine: a parser of users' files gets no secret.
_INHERITED = ("PYTHON", "PATH", "HOME", "APPDATA", "SYSTEMROOT", "LD_", "DYLD_", "LANG", "LC_")
_MAX_TEXT_BYTES = 100 * 10**6

_REFUSALS = {
    "password": N_("is protected by a password; save a copy without one"),
    "damaged": N_("is damaged or is not a workbook; open it in a spreadsheet and save it as .xlsx"),
    "compressed": N_("unpacks to far more than a case sheet holds; copy the cases to a new file"),
    "sprawling": SPRAWLING,
}
_DOUBTS = {
    "error": N_("holds a spreadsheet error; mend its formula, or enter it as text"),
    "date": N_("is stored as a date or time; format the cell as text and type it again"),
    "digits": N_(
        "is a number of more than 15 digits, and a spreadsheet keeps only 15; format the cell as "
        "text and type it again"
    ),
    "formula": N_(
        "holds a formula that was never calculated; save the file in a spreadsheet, or enter it "
        "as text"
    ),
}


def read_workbook(content: bytes, _: Translate) -> list[Grid]:
    grids: list[Grid] = []
    name, hidden, count, reason = "", False, 0, "sprawling"
    rows: list[Row] = []
    doubts: dict[int, dict[int, str]] = {}
    rounded: set[tuple[int, int]] = set()
    for record in _records(content):
        match record:
            case ["sheet", name, hidden]:
                rows, doubts, rounded = [], {}, set()
            case ["rows", some]:
                if (count := count + len(some)) > MAX_ROWS:
                    break
                for number, cells, doubtful in some:
                    rows.append(Row(number, cells))
                    if doubtful:
                        doubts[number] = {column: _(_DOUBTS[why]) for column, why in doubtful}
                        rounded.update((number, at) for at, why in doubtful if why == "digits")
            case ["merged", ranges]:
                rows = sorted(row for row in rows if any(map(str.strip, row.cells)))
                if not _spread_merged(rows, ranges):
                    break
                grids.append(Grid(name, rows, hidden, doubts, rounded))
            case ["refused", reason]:
                break
            case ["done"]:
                return grids
    raise Unreadable(_(_REFUSALS[reason]), name)


def _records(content: bytes) -> Iterator[Any]:
    """What the reading process reports. If a limit ends it, the records just stop."""
    program = Path(__file__).with_name("workbook_process.py")
    limits = map(str, (MEMORY_MEGABYTES, CPU_SECONDS, UNPACKED_MEGABYTES))
    with TemporaryFile() as source:
        source.write(content)
        source.seek(0)
        argv = [sys.executable, "-P", str(program), *limits]
        env = {name: value for name, value in os.environ.items() if name.startswith(_INHERITED)}
        with subprocess.Popen(
            argv, env=env, stdin=source, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        ) as process:
            try:
                allowance = _MAX_TEXT_BYTES
                for line in process.stdout or ():
                    if (allowance := allowance - len(line)) < 0 or not line.endswith(b"\n"):
                        return
                    yield json.loads(line)
            finally:
                process.kill()


def _spread_merged(rows: list[Row], ranges: Sequence[Any]) -> bool:
    """Give a merged cell's text to each row that it covers. False if they cover too much."""
    numbers = [row.number for row in rows]
    allowance = _MAX_TEXT_BYTES
    for (top, left), (bottom, right) in ranges:
        first = bisect_left(numbers, top + 1)
        if numbers[first : first + 1] != [top + 1] or not (text := rows[first].raw(left)):
            continue
        if right > left and rows[first].filled() == [left]:
            rows[first] = rows[first]._replace(banner=True)
        for index in range(first + 1, bisect_right(numbers, bottom + 1)):
            row = rows[index]
            if (allowance := allowance - len(text) - 8 * max(left + 1, len(row.cells))) < 0:
                return False
            cells = [*row.cells, *[""] * (left + 1 - len(row.cells))]
            cells[left] = text
            rows[index] = row._replace(cells=cells, inherited=row.inherited | {left})
    return True
