"""JUnit XML: the report for CI servers, and other tools' results."""

from pathlib import Path
from typing import BinaryIO

from artemis_hookspecs import Report, ReportFormat, ResultReader, hookimpl


@hookimpl
def artemis_catalogs() -> list[Path]:
    return [Path(__file__).with_name("locale")]


@hookimpl
def artemis_report_formats() -> list[ReportFormat]:
    def write(report: Report, file: BinaryIO) -> None:
        from artemis_builtins.junit.writing import write_results

        write_results(report, file)

    return [ReportFormat("junit", ".xml", "application/xml", write, title="JUnit XML")]


@hookimpl
def artemis_result_readers() -> list[ResultReader]:
    from artemis_builtins.junit.documents import find_files
    from artemis_builtins.junit.reading import read_results

    return [ResultReader("JUnit XML", find_files, read_results)]
