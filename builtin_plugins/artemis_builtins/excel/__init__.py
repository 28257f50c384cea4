"""The report as an Excel workbook."""

from pathlib import Path
from typing import BinaryIO

from artemis_hookspecs import Report, ReportFormat, hookimpl

MEDIA_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


@hookimpl
def artemis_catalogs() -> list[Path]:
    return [Path(__file__).with_name("locale")]


@hookimpl
def artemis_report_formats() -> list[ReportFormat]:
    def write(report: Report, file: BinaryIO) -> None:
        from artemis_builtins.excel.workbook import write_workbook

        write_workbook(report, file)

    return [ReportFormat("xlsx", ".xlsx", MEDIA_TYPE, write, title="Excel", in_bundles=True)]
