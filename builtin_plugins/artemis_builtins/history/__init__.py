"""One case across its runs, flaky cases, two batches compared, and failures that read alike."""

from argparse import ArgumentParser
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from artemis_hookspecs import (
    N_,
    Batch,
    Command,
    HostAPI,
    Invocation,
    Messages,
    NavigationLink,
    Section,
    Task,
    TaskView,
    TaskViewPart,
    hookimpl,
)

if TYPE_CHECKING:
    from starlette.routing import BaseRoute

_ROWS_IN_A_REPORT = 50


@hookimpl
def artemis_catalogs() -> list[Path]:
    return [Path(__file__).with_name("locale")]


@hookimpl
def artemis_batch_sections(
    host: HostAPI, batch: Batch, tasks: Sequence[Task], language: str
) -> Iterator[Section]:
    from artemis_builtins.history.failures import like_failures
    from artemis_builtins.history.questions import BatchPast
    from artemis_builtins.history.sections import HistorySections

    sections = HistorySections(host.get(Messages), language, _ROWS_IN_A_REPORT)
    past, groups = BatchPast(host.tasks, batch), like_failures(tasks)
    if comparison := past.comparison():
        yield sections.comparison(comparison)
    if groups and len(groups[0].tasks) > 1:
        yield sections.failures(groups)
    if flaky := past.flaky():
        yield sections.flaky(flaky)


@hookimpl
def artemis_navigation() -> list[NavigationLink]:
    return [NavigationLink(N_("History"), "/history", 25)]


@hookimpl
def artemis_routes(host: HostAPI) -> list["BaseRoute"]:
    from artemis_builtins.history.routes import routes

    return routes(host)


@hookimpl
def artemis_task_view(host: HostAPI, view: TaskView) -> list[TaskViewPart]:
    from artemis_builtins.history.pages import link_to_history

    return link_to_history(host, view)


@hookimpl
def artemis_commands() -> list[Command]:
    return [
        Command("history", "Follow cases across runs and batches"),
        Command("history case", "List one case's runs", _later("case"), _case),
        Command("history flaky", "List cases that pass and fail", _later("flaky"), _any_batch),
        Command("history compare", "Show what changed in a batch", _later("compare"), _two_batches),
        Command("history failures", "Group like failures", _later("failures"), _any_batch),
    ]


def _later(name: str) -> Callable[[Invocation], None]:
    def run(invocation: Invocation) -> None:
        from artemis_builtins.history import commands

        getattr(commands, name)(invocation)

    return run


def _case(parser: ArgumentParser) -> None:
    parser.add_argument("case_id", metavar="CASE", help="a case's id")


def _any_batch(parser: ArgumentParser) -> None:
    parser.add_argument("batch", metavar="BATCH", nargs="?", help="default: the latest tasks")


def _two_batches(parser: ArgumentParser) -> None:
    parser.add_argument("batch", metavar="BATCH")
    parser.add_argument(
        "--with", dest="earlier", metavar="EARLIER", help="default: the last batch of these cases"
    )
