"""Evidence bundles: every file of a task or batch in one ZIP, with an index to check it by."""

from argparse import ArgumentParser
from pathlib import Path

from artemis_hookspecs import Command, Folder, HostAPI, Invocation, Report, ReportFormat, hookimpl


@hookimpl
def artemis_catalogs() -> list[Path]:
    return [Path(__file__).with_name("locale")]


@hookimpl
def artemis_report_formats() -> list[ReportFormat]:
    def fill(host: HostAPI, report: Report, folder: Folder) -> None:
        from artemis_builtins.bundle.packing import pack

        pack(host, report, folder)

    return [ReportFormat("zip", ".zip", "application/zip", fill=fill, title="Evidence bundle")]


@hookimpl
def artemis_commands() -> list[Command]:
    def arguments(parser: ArgumentParser) -> None:
        parser.add_argument("bundle", metavar="BUNDLE.zip", type=Path)

    def run(invocation: Invocation) -> int:
        from artemis_builtins.bundle.verifying import verify

        result = verify(invocation.args.bundle)
        invocation.show(result, result.describe)
        return 0 if result.intact else 1

    return [Command("verify", "Check every file in a bundle against its index", run, arguments)]
