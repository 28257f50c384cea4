"""The report as a folder of pages that open from disk and ask no server for anything."""

from pathlib import Path

from artemis_hookspecs import Folder, HostAPI, Report, ReportFormat, hookimpl


@hookimpl
def artemis_catalogs() -> list[Path]:
    return [Path(__file__).with_name("locale")]


@hookimpl
def artemis_report_formats() -> list[ReportFormat]:
    def fill(host: HostAPI, report: Report, folder: Folder) -> None:
        from artemis_builtins.html.site import Site

        Site(host, report, folder).write()

    return [
        ReportFormat(
            "html",
            ".html.zip",
            "application/zip",
            fill=fill,
            title="HTML",
            unpacked=True,
            in_bundles=True,
        )
    ]
