"""Compares a task's latest screenshot with a baseline picture, and shows the difference."""

from argparse import ArgumentParser
from pathlib import Path

from artemis_baseline.comparisons import PACKAGE
from artemis_baseline.section import sections
from artemis_hookspecs import (
    Command,
    HostAPI,
    Invocation,
    Package,
    Run,
    Section,
    TaskRecord,
    ToolSession,
    hookimpl,
)


@hookimpl
def artemis_packages() -> list[Path]:
    return [Path(__file__).with_name("package")]


@hookimpl
def artemis_open_tools(run: Run, package: Package) -> ToolSession | None:
    # Served here rather than by an MCP server, which could not see the task's pictures.
    if package.id != PACKAGE:
        return None
    from artemis_baseline.tool import Session

    return Session(run, package)


@hookimpl
def artemis_report_sections(host: HostAPI, task: TaskRecord, language: str) -> list[Section]:
    return sections(host, task, language)


@hookimpl
def artemis_catalogs() -> list[Path]:
    return [Path(__file__).with_name("locale")]


@hookimpl
def artemis_commands() -> list[Command]:
    return [
        Command("baseline", "Keep the pictures that screenshots are compared with"),
        Command("baseline accept", "Make a run's screenshots the baselines", _accept, _arguments),
    ]


def _arguments(parser: ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID", help="a task or a batch")
    parser.add_argument("names", nargs="*", metavar="NAME", help="only these baselines")
    parser.add_argument(
        "--to", type=Path, required=True, metavar="DIR", help="the folder of baselines"
    )


def _accept(invocation: Invocation) -> None:
    from artemis_baseline.accepting import accept

    args = invocation.args
    written = accept(invocation.host, args.id, args.names, args.to)
    invocation.show({"written": written}, "\n".join(f"Wrote {path}" for path in written))
