"""Tools that read the host and its records."""

from contextlib import suppress
from typing import Any, get_args

from artemis_builtins.mcp_server import views
from artemis_builtins.mcp_server.tool import Answer, Request, Tool, find_task, text, whole
from artemis_hookspecs import (
    Exports,
    HostAPI,
    Judgement,
    NotFoundError,
    Setting,
    Status,
    TaskFilter,
    UnavailableError,
)

_MOST_STEPS = 50
_MOST_CALLS = 10


def describe_host(request: Request, package: str = "") -> Answer:
    """List the modes, packages, settings and report formats. With `package`, list its tools."""
    host = request.host
    packages = {each.id: each for each in host.packages.list()}
    packages |= {each.id: each for each in host.packages.enabled()}
    if package:
        if package not in packages:
            raise NotFoundError(f"there is no package '{package}'; there are {', '.join(packages)}")
        declared = packages[package].manifest.capabilities
        tools = {
            name: {"description": tool.description, "parameters": tool.parameters}
            for name, tool in (declared.tools.items() if declared else ())
        }
        return Answer({"tools": tools})
    formats = {}
    with suppress(UnavailableError):
        offered = host.get(Exports).formats()
        formats = {it.name: "a folder" if it.unpacked else it.suffix for it in offered}
    return Answer(
        {
            "modes": list(host.tasks.modes),
            "packages": [
                {"id": each.id, "enabled": each.enabled, "description": each.manifest.description}
                for each in packages.values()
                if each.manifest.executable
            ],
            "settings": {
                each.key: {"value": _shown(host, each), "help": each.help}
                for each in host.settings.declared()
                if each.per_case
            },
            "formats": formats,
        }
    )


def _shown(host: HostAPI, setting: Setting) -> object:
    value = host.settings.get(setting.key)
    # Free text, such as an address or a command line, may hold a password.
    free = isinstance(value, str) and not setting.choices and value != setting.default
    return "(set)" if free else value


def list_tasks(request: Request, limit: int = 20, offset: int = 0, **where: Any) -> Answer:
    """List tasks, newest first, wherever they were started."""
    tasks = request.host.tasks
    if "batch_id" in where:
        where["batch_id"] = tasks.batch(tasks.find(where["batch_id"]).id).id
    chosen = TaskFilter(**where)
    found = tasks.list(chosen, limit=limit, offset=offset)
    return Answer({"total": tasks.count(chosen), "tasks": [*map(views.task_view, found)]})


def get_task(request: Request, id: str, offset: int = 0) -> Answer:
    """Read a task: its verdict and reason, and up to 50 steps from `offset` with their checks.

    `events` holds warnings and, for a prompt, the plan, findings, and any replay or repair.
    """
    tasks = request.host.tasks
    task = tasks.get(find_task(request.host, id).id, offset=offset, limit=_MOST_STEPS)
    listed = {"", *(step.id for step in task.steps)}
    # What did not pass is shown whichever step it belongs to.
    checks = [it for it in task.checks if it.outcome != "passed"]
    checks += [it for it in task.checks if it.outcome == "passed" and it.step_id in listed]
    # Only these kinds: another may hold what a reviewer wrote.
    events = [it for it in task.events if it.kind.startswith(("task.warning", "agent."))]
    return Answer(
        views.task_view(task)
        | {
            "prompt": views.clip(task.case.prompt),
            "step_count": task.step_count,
            "steps": [*map(views.step_view, task.steps)],
            "check_count": len(task.checks),
            "checks": [*map(views.check_view, checks[:_MOST_STEPS])],
            "events": [*map(views.event_view, events[:_MOST_STEPS])],
            "files": [*map(views.evidence_view, task.files[:_MOST_STEPS])],
        }
    )


def get_step(request: Request, id: str, number: int) -> Answer:
    """Read one step of a task: its last calls with their results, and its last picture.

    After a failed selector or `expect`, the last call lists the controls that were there.
    """
    task = request.host.tasks.get(find_task(request.host, id).id, offset=number - 1, limit=1)
    if not task.steps:
        raise NotFoundError(f"task {task.id} has {task.step_count} steps, so no step {number}")
    [step] = task.steps
    shown = step.calls[-_MOST_CALLS:]
    calls = [views.call_view(it, views.LONGEST_TEXT if it is shown[-1] else 500) for it in shown]
    picture = step.after or step.before
    data = {"call_count": len(step.calls), "calls": calls, "picture": picture and picture.id}
    return Answer(views.step_view(step) | data, [picture] if picture else [])


def get_evidence(request: Request, id: str, offset: int = 0) -> Answer:
    """Read a file of evidence: a picture, or 20,000 characters of a text from `offset`.

    Of any other file, such as a video, only the path is given. Never write to it.
    """
    evidence = request.host.tasks.evidence(id)
    data = views.evidence_view(evidence)
    if evidence.kind == "image":
        return Answer(data, [evidence])
    if evidence.media_type.startswith("text/") or evidence.media_type.endswith(("json", "xml")):
        try:
            with evidence.path.open(encoding="utf-8", errors="replace", newline="") as file:
                for skipped in range(0, min(offset, evidence.size), 2**20):
                    file.read(min(2**20, offset - skipped))
                data["text"] = file.read(views.LONGEST_TEXT)
                data["next_offset"] = offset + views.LONGEST_TEXT if file.read(1) else None
        except OSError as error:
            raise NotFoundError(f"{evidence.path} cannot be read: {error.strerror}") from None
    return Answer(data)


_TASK = text("A task's id, or the start of it")
_FILTERS = {
    "text": text("Looked for in the id, case id, title and prompt"),
    "batch_id": text("Only this batch's tasks"),
    "case_id": text("Only this case's runs"),
    "status": {"type": "array", "items": {"enum": list(get_args(Status))}},
    "conclusion": {"type": "array", "items": {"enum": list(get_args(Judgement))}},
    "limit": whole("How many to list; 20 if not given", 1, 100),
    "offset": whole("How many to pass over"),
}

TOOLS = (
    Tool(describe_host, optional={"package": text("A package's id")}),
    Tool(list_tasks, optional=_FILTERS),
    Tool(get_task, {"id": _TASK}, {"offset": whole("How many steps to pass over")}),
    Tool(get_step, {"id": _TASK, "number": whole("The step's number, from 1", 1)}),
    Tool(get_evidence, {"id": text("An evidence id")}, {"offset": whole("Characters to skip")}),
)
