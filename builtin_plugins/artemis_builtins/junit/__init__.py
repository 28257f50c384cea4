"""The report as JUnit XML, for CI servers."""

from pathlib import Path
from typing import BinaryIO

from artemis_hookspecs import Report, ReportFormat, hookimpl


@hookimpl
def artemis_catalogs() -> list[Path]:
    return [Path(__file__).with_name("locale")]


@hookimpl
def artemis_report_formats() -> list[ReportFormat]:
    def write(report: Report, file: BinaryIO) -> None:
        from artemis_builtins.junit.writing import write_results

        write_results(report, file)

    return [ReportFormat("junit", ".xml", "application/xml", write, title="JUnit XML")]
