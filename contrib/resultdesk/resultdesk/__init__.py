"""A custom host: it reviews other tools' results and writes their reports, and runs no case."""

import artemis_host.cli
from artemis_hookspecs import Command, Invocation, hookimpl

READING = ("importing", "junit", "allure")
REVIEWING = ("web", "markdown", "workspace", "task_review", "history")
REPORTING = ("messages", "report", "export", "word", "excel", "html", "bundle")
COMMANDS = ("cli_packages", "cli_settings")


class Desk:
    """The host's own plugin. It needs no entry point."""

    @hookimpl
    def artemis_commands(self) -> list[Command]:
        return [Command("latest", "Count the newest batch; exit 1 unless it passed", _latest)]


def _latest(invocation: Invocation) -> int:
    for batch in invocation.host.tasks.batches(limit=1):
        invocation.show(batch, invocation.table((batch.id, "Tasks"), batch.counts.items()))
        return 0 if batch.passed else 1
    invocation.note("There are no results yet. Add some with: resultdesk import PATH")
    return 1


def main() -> int:
    return artemis_host.cli.main(
        prog="resultdesk",
        description="Review JUnit and Allure results, and write their reports.",
        only=[*READING, *REVIEWING, *REPORTING, *COMMANDS],
        plugins=[Desk()],
        settings={"web.title": "Result Desk"},
    )
