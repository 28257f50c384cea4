"""Reading exported reports back, and texts that have broken other tools' reports."""

import json
from datetime import timedelta
from zipfile import ZipFile

import docx
import openpyxl

from artemis_hookspecs import Clock, Exports, Gap, Segment, Source

AWKWARD = {
    "=1+1": "=1+1",
    "#N/A": "#N/A",
    "007": "007",
    "<script>alert(1)</script>&amp;]]>": "<script>alert(1)</script>&amp;]]>",
    "\x1b[31mred\x1b[0m": "red [colour codes removed]",
    "half \ud83d nul \0 \ufffe": "half <U+D83D> nul <U+0000> <U+FFFE>",
}
"""Each text, and how every report shows it."""


def exported(stage, subject, format, name=None, **options):
    """Export a task or batch next to the stage's home."""
    exports = stage.host.get(Exports)
    write = exports.batch if hasattr(subject, "counts") else exports.task
    suffix = {"html": "-pages", "junit": ".xml"}.get(format, f".{format}")
    path = stage.host.home.parent / "reports" / (name or subject.id + suffix)
    return write(subject.id, format, to=path, **options)


def word_tables(file):
    tables = docx.Document(file).tables
    return [[[cell.text for cell in row.cells] for row in table.rows] for table in tables]


def word_text(file):
    return "\n".join(each.text for each in docx.Document(file).element.xpath("//w:p"))


def sheet_rows(file, title):
    """A dict of cells for each row."""
    headers, *rows = openpyxl.load_workbook(file)[title].iter_rows()
    return [{name.value: cell for name, cell in zip(headers, row, strict=True)} for row in rows]


def bundle_index(file):
    with ZipFile(file) as bundle:
        return json.loads(bundle.read("index.json"))


def add_video(run, call, content, lead=2.0):
    """Keep `content` as video from `lead` seconds before `call` until now, and then a gap."""
    (path := run.trace / "screen.mp4").write_bytes(content)
    source, now = Source(call.source.kind, call.source.resource), run.host.get(Clock).now()
    run.add_footage(Segment(source, path, "h264", call.started_at - timedelta(seconds=lead), now))
    run.add_footage(Gap(source, "the encoder failed", now, now + timedelta(hours=1)))
