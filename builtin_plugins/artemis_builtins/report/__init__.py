"""Turns records into the report document that every format draws."""

from pathlib import Path

from artemis_hookspecs import HostAPI, Reports, Service, hookimpl


@hookimpl
def artemis_catalogs() -> list[Path]:
    return [Path(__file__).with_name("locale")]


@hookimpl
def artemis_services() -> list[Service]:
    def build(host: HostAPI) -> Reports:
        from artemis_builtins.report.builder import ReportBuilder

        return ReportBuilder(host)

    return [Service(Reports, build)]
