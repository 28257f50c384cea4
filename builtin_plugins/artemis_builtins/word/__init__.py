"""The report as a Word document."""

from pathlib import Path
from typing import BinaryIO

from artemis_hookspecs import Report, ReportFormat, hookimpl

MEDIA_TYPE = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"


@hookimpl
def artemis_catalogs() -> list[Path]:
    return [Path(__file__).with_name("locale")]


@hookimpl
def artemis_report_formats() -> list[ReportFormat]:
    def write(report: Report, file: BinaryIO) -> None:
        from artemis_builtins.word.document import write_document

        write_document(report, file)

    return [ReportFormat("docx", ".docx", MEDIA_TYPE, write, title="Word", in_bundles=True)]
