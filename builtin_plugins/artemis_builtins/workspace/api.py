"""The review API."""

from collections.abc import Sequence

from attrs import evolve, frozen

from artemis_builtins.workspace.reviews import Reviews
from artemis_hookspecs import ApiCall, Console, HostAPI, Neighbours, Operation, OriginalCase, Review

_SAVE = {
    "type": "object",
    "properties": {
        "values": {
            "type": "object",
            "additionalProperties": {"type": "string"},
            "description": "Fields left out keep their values. An empty string clears one.",
        },
        "expected_revision": {"type": "integer", "minimum": 0},
        "request_id": {
            "type": "string",
            "format": "uuid",
            "pattern": "^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$",
            "maxLength": 36,
        },
    },
    "required": ["values", "expected_revision", "request_id"],
    "additionalProperties": False,
}

_HISTORY = {"enum": ["all", "latest"], "description": "`latest` leaves out the earlier saves."}


@frozen
class TaskExtensions:
    session_id: str
    initial_prompt: str
    case_title: str
    original_case: OriginalCase | None
    navigation: Neighbours | None
    editable: bool
    extensions: Sequence[Review]


def operations(host: HostAPI) -> list[Operation]:
    reviews = Reviews(host)

    def snapshot(task_id: str, extensions: Sequence[Review] | None = None) -> TaskExtensions:
        task = host.tasks.get(task_id, limit=0)
        return TaskExtensions(
            task.id,
            task.case.prompt,
            task.title,
            task.case.original,
            host.get(Console).batch_neighbours(task),
            reviews.editable(task),
            reviews.read(task.id) if extensions is None else extensions,
        )

    def save(call: ApiCall) -> TaskExtensions:
        task_id, body = call.path["session_id"], call.body
        revision, request_id = int(body["expected_revision"]), body["request_id"].lower()
        plugin_id = call.path["plugin_id"]
        saved = reviews.save(task_id, plugin_id, body["values"], revision, request_id, call.actor)
        if call.query.get("history") == "latest":
            saved = [evolve(each, history=each.history[-1:]) for each in saved]
        return snapshot(task_id, saved)

    return [
        Operation(
            "GET",
            "/api/task-extensions/{session_id}",
            "Read a task's original case, neighbours and reviews",
            lambda call: snapshot(call.path["session_id"]),
            TaskExtensions,
            role="viewer",
        ),
        Operation(
            "PUT",
            "/api/task-extensions/{session_id}/{plugin_id}",
            "Save what a person entered in a package's review fields",
            save,
            TaskExtensions,
            query={"history": _HISTORY},
            body=_SAVE,
            role="reviewer",
        ),
    ]
