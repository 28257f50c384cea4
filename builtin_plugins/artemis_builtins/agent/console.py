"""Guidance and compiled scripts over HTTP and on a task's page."""

from collections.abc import Sequence
from pathlib import Path

from starlette.responses import Response
from starlette.routing import BaseRoute

from artemis_builtins.agent.guidance import MAX_LENGTH, is_remote
from artemis_hookspecs import (
    ApiCall,
    ConflictError,
    Console,
    Guidance,
    HostAPI,
    Operation,
    Prompts,
    Scripts,
    TaskView,
    TaskViewPart,
)

_HERE = Path(__file__).parent
_GUIDANCE = {
    "type": "object",
    "properties": {"text": {"type": "string", "pattern": r"\S", "maxLength": MAX_LENGTH}},
    "required": ["text"],
    "additionalProperties": False,
}


def routes(host: HostAPI) -> list[BaseRoute]:
    console, prompts = host.get(Console), host.get(Prompts)

    def script(call: ApiCall) -> Response:
        text = host.get(Scripts).case_file(prompts.compile(task_id := call.path["task_id"]))
        headers = {"content-disposition": f'attachment; filename="{task_id}.yaml"'}
        return Response(text, headers=headers, media_type="application/yaml")

    operations = [
        Operation(
            "POST",
            "/api/tasks/{task_id}/guidance",
            "Tell a task's model something before its next action",
            lambda call: prompts.guide(call.path["task_id"], call.body["text"], call.actor),
            Guidance,
            body=_GUIDANCE,
            status=201,
            role="operator",
        ),
        Operation(
            "GET",
            "/api/tasks/{task_id}/guidance",
            "List the guidance that a task was given",
            lambda call: prompts.guidance(call.path["task_id"]),
            Sequence[Guidance],
            role="viewer",
        ),
        Operation(
            "GET",
            "/api/tasks/{task_id}/script",
            "Download a passed prompt task as a case file",
            script,
            bytes,
            role="viewer",
        ),
    ]
    return [console.static("agent", _HERE / "static"), *map(console.api, operations)]


def task_view_parts(host: HostAPI, view: TaskView) -> list[TaskViewPart]:
    task, page, prompts = view.task, view.page, host.get(Prompts)
    try:
        compiles = bool(prompts.compile(task.id))
    except ConflictError:
        compiles = False
    kinds = {event.kind for event in task.events}
    tools = page.render(_HERE / "templates/tools.html", task=task, kinds=kinds, compiles=compiles)
    parts = [TaskViewPart("right_tools", tools)]
    if not (task.finished or is_remote(host, task)) and page.may("operator"):
        form = page.render(_HERE / "templates/guidance.html", task=task, longest=MAX_LENGTH)
        head = page.render(_HERE / "templates/head.html")
        parts += [TaskViewPart("head", head), TaskViewPart("player", form)]
    return parts
