"""`artemis import`: other tools' results become a batch."""

import gc
from argparse import ArgumentParser
from pathlib import Path

from artemis_hookspecs import (
    Clock,
    Command,
    HostAPI,
    Imports,
    Invocation,
    Service,
    TaskFilter,
    hookimpl,
)


@hookimpl
def artemis_services() -> list[Service]:
    def build(host: HostAPI) -> Imports:
        from artemis_builtins.importing.service import ResultImports

        return ResultImports(host)

    return [Service(Imports, build)]


@hookimpl
def artemis_commands() -> list[Command]:
    return [Command("import", "Import JUnit XML or Allure results as a batch", _run, _arguments)]


def _arguments(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="files or folders")
    parser.add_argument("--title", default="", help="the batch's title")
    parser.add_argument("--gate", action="store_true", help="exit 1 unless the batch passed")


def _run(invocation: Invocation) -> int:
    host, args = invocation.host, invocation.args
    started = host.get(Clock).now()
    # An import makes millions of objects and no cycles.
    gc.disable()
    try:
        batch = host.get(Imports).read(args.paths, args.title)
    finally:
        gc.enable()
    if batch.created_at < started:
        known = host.tasks.count(TaskFilter(batch_id=batch.id, before_time=started))
        invocation.note(
            f"The batch '{batch.title}' already had {known} of these results, and has gained the "
            f"other {batch.total - known}. For a batch of each run, empty the folder between runs."
            if known < batch.total
            else "These results were imported before, so nothing was added."
        )
    counts = ", ".join(f"{count} {key}" for key, count in batch.tallies.items())
    where = TaskFilter(batch_id=batch.id)
    tasks = host.tasks.list(where, oldest_first=True) if invocation.json else ()
    invocation.show(
        {"batch_id": batch.id, "tasks": tasks},
        f"Batch {batch.id}: {counts or 'no test cases'}\n"
        f"Next: `artemis serve`, `artemis export {batch.id} --format html -o report`",
    )
    return int(args.gate and not batch.passed)
