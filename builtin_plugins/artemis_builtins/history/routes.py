"""The console's history pages, and the same answers as JSON."""

from collections.abc import Sequence
from pathlib import Path

from starlette.routing import BaseRoute

from artemis_builtins.history.comparing import Comparison
from artemis_builtins.history.failures import FailureGroup
from artemis_builtins.history.flakiness import FlakyCase
from artemis_builtins.history.pages import HistoryPages
from artemis_builtins.history.questions import CaseHistory, History
from artemis_hookspecs import Console, HostAPI, Operation


def routes(host: HostAPI) -> list[BaseRoute]:
    console, pages = host.get(Console), HistoryPages(host)
    return [
        console.static("history", Path(__file__).with_name("static")),
        console.page("/history", pages.overview, "viewer"),
        console.page("/history/case", pages.case, "viewer"),
        console.page("/history/compare", pages.comparison, "viewer"),
        *map(console.api, _operations(History(host.tasks))),
    ]


def _operations(history: History) -> list[Operation]:
    batch = {"type": "string", "maxLength": 200, "description": "A batch's id."}
    return [
        Operation(
            "GET",
            "/api/tasks/{task_id}/history",
            "List the runs of a task's case",
            lambda call: history.case_of(call.path["task_id"]),
            CaseHistory,
            role="viewer",
        ),
        Operation(
            "GET",
            "/api/batches/{batch_id}/comparison",
            "Compare a batch with an earlier one",
            lambda call: history.comparison(call.path["batch_id"], call.query.get("with")),
            Comparison,
            query={"with": batch},
            role="viewer",
        ),
        Operation(
            "GET",
            "/api/history/flaky",
            "List cases that pass and fail",
            lambda call: history.flaky(call.query.get("batch_id")),
            Sequence[FlakyCase],
            query={"batch_id": batch},
            role="viewer",
        ),
        Operation(
            "GET",
            "/api/history/failures",
            "Group like failures",
            lambda call: history.failures(call.query.get("batch_id")),
            Sequence[FailureGroup],
            query={"batch_id": batch},
            role="viewer",
        ),
    ]
