"""Tools that start, follow and cancel tasks."""

import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from attrs import evolve

from artemis_builtins.mcp_server.tool import PATH, TASK_OR_BATCH, Answer, Request, Tool, text, whole
from artemis_builtins.mcp_server.views import task_view
from artemis_hookspecs import (
    FINISHED,
    UNFINISHED,
    Batch,
    Case,
    CaseFiles,
    HostAPI,
    InputError,
    Scheduler,
    Task,
    TaskFilter,
)

# Clients commonly give up on a request after a minute.
_WAIT_SECONDS = 45
_POLL_SECONDS = 0.1
_MOST_TASKS = 20


def run_case(request: Request, wait: int = _WAIT_SECONDS, id: str = "MCP", **keys: Any) -> Answer:
    """Run one case, given as `steps` (no model needed) or as a `prompt` in plain language.

    Example: {"title": "Types", "apps": {"editor": ["mousepad"]}, "steps": [{"launch": "editor"},
    {"type": "你好"}, {"expect": {"text": "你好"}}]}
    A step has one verb: launch APP, window TITLE, device desktop|android, click SELECTOR (or
    double_click, right_click), type TEXT or {text, into: SELECTOR}, press "ctrl+s",
    set {name, value}, scroll down, drag {from, to}, wait SECONDS, expect, screenshot NAME, or
    call "package.tool" with a second key `with` for its arguments.
    A SELECTOR is an accessible name, or {name, role, id, text, within, index}.
    `expect` takes a selector's keys and value, enabled, checked, absent, count or title; after
    `call`, it takes text, outcome or data. Without an `expect`, steps cannot pass.
    """
    if ("steps" in keys) == ("prompt" in keys):
        raise InputError("give either `steps` or `prompt`")
    case = Case(id, **keys)
    return _start(request, lambda: request.host.tasks.submit([case], case.title), wait)


def run_files(
    request: Request,
    paths: Sequence[str],
    settings: Mapping[str, Any] | None = None,
    wait: int = _WAIT_SECONDS,
) -> Answer:
    """Run case files (YAML or JSON) or sheets as one batch, as `artemis run` does."""
    files = [Path(each).expanduser().absolute() for each in paths]
    cases = [
        evolve(case, settings={**case.settings, **(settings or {})})
        for case in request.host.get(CaseFiles).read(files)
    ]
    title = ", ".join(file.stem for file in files)
    return _start(request, lambda: request.host.tasks.submit(cases, title), wait)


def rerun(request: Request, id: str, wait: int = _WAIT_SECONDS) -> Answer:
    """Run a finished task's case, or a batch's, again as it was submitted: after a fix, say."""
    tasks = request.host.tasks
    found = tasks.find(id)
    chosen: Sequence[Task] = (
        tasks.list(TaskFilter(batch_id=found.id), oldest_first=True)
        if isinstance(found, Batch)
        else [found]
    )
    return _start(request, lambda: tasks.rerun(task.id for task in chosen), wait)


def _start(request: Request, submit: Callable[[], Batch], wait: int) -> Answer:
    scheduler = request.host.get(Scheduler)  # Its absence must be noticed before storing.
    batch = submit()
    scheduler.start(batch.id)
    return follow(request, batch.id, wait)


def follow(request: Request, id: str, wait: int = _WAIT_SECONDS) -> Answer:
    """Wait until a task or batch has finished, or for `wait` seconds, and say how it stands.

    While `finished` is false, call it again. Giving up on the call does not stop the tasks.
    """
    tasks, deadline = request.host.tasks, time.monotonic() + wait
    found = tasks.find(id)
    while _unfinished(request.host, found) and time.monotonic() < deadline:
        request.report(_progress(request.host, found))
        time.sleep(_POLL_SECONDS)
        tasks.recover()
        found = tasks.find(found.id)
    return Answer(_standing(request.host, found))


def _unfinished(host: HostAPI, found: Task | Batch) -> bool:
    if isinstance(found, Task):
        return not found.finished
    open_tasks = TaskFilter(batch_id=found.id, status=UNFINISHED)
    return bool(host.tasks.count(open_tasks))


def _progress(host: HostAPI, found: Task | Batch) -> str:
    if isinstance(found, Task):
        return f"{found.status}, step {host.tasks.get(found.id, limit=0).step_count}"
    ended = host.tasks.count(TaskFilter(batch_id=found.id, status=FINISHED))
    running = host.tasks.list(TaskFilter(batch_id=found.id, status=("running",)), limit=1)
    current = [f"{task.case_id} {_progress(host, task)}" for task in running]
    return "; ".join([f"{ended} of {found.total} ended", *current])


def _standing(host: HostAPI, found: Task | Batch) -> dict[str, Any]:
    # Read after this, so that a result called finished holds no earlier state.
    finished = not _unfinished(host, found)
    if isinstance(found, Task):
        tasks, attended = [found], host.tasks.attended(found.id)
        standing: dict[str, Any] = {"passed": found.conclusion == "passed"}
    else:
        batch = host.tasks.batch(found.id)
        tasks = _most_urgent(host, batch)
        standing = {"passed": batch.passed, "batch_id": batch.id, "counts": batch.counts}
        attended = batch.active or "running" in batch.counts
    if not (finished or attended):
        standing["note"] = "nothing is running this; `cancel` it and then `rerun` it"
    return {"finished": finished, **standing, "tasks": [*map(task_view, tasks)]}


def _most_urgent(host: HostAPI, batch: Batch) -> list[Task]:
    """Those that ended without a pass, then the unfinished, then the passes."""
    troubled = [key for key in batch.counts if key not in ("passed", *UNFINISHED)]
    tasks: dict[str, Task] = {}
    for standing in filter(None, (troubled, UNFINISHED, ["passed"])):
        where, room = TaskFilter(batch_id=batch.id, standing=standing), _MOST_TASKS - len(tasks)
        tasks |= {task.id: task for task in host.tasks.list(where, limit=room, oldest_first=True)}
    return [*tasks.values()]


def cancel(request: Request, id: str, wait: int = _WAIT_SECONDS) -> Answer:
    """Cancel a task, or all of a batch's unfinished tasks. What was recorded is kept."""
    found = request.host.tasks.find(id)
    if isinstance(found, Batch):
        request.host.tasks.control(found.id, "cancel")
    else:
        request.host.tasks.cancel(found.id)
    return follow(request, found.id, wait)


_WAIT = {"wait": whole(f"Seconds to wait for the end; {_WAIT_SECONDS} if not given", most=3600)}
_SETTINGS = {
    "settings": {
        "type": "object",
        "description": 'For this run only, by dotted key, such as {"recording.enabled": true}',
    }
}
_CASE = {
    "id": text("The case's id, by which its runs are grouped in the history"),
    "steps": {"type": "array", "items": {"type": "object"}, "minItems": 1},
    "prompt": {"type": "string", "pattern": r"\S", "description": "What to do and what to expect"},
    "mode": text("How a prompt is run; see `describe_host`"),
    "device": text("desktop, android or android:SERIAL"),
    "plugins": {
        "type": "array",
        "items": {"type": "string"},
        "description": "Ids of the enabled packages that a prompt may use",
    },
    "apps": {
        "type": "object",
        "additionalProperties": {"type": "array", "items": {"type": "string"}, "minItems": 1},
        "description": "All that may be launched: a name and its command line, run with no shell",
    },
}
_PATHS = {"type": "array", "items": PATH, "minItems": 1}

TOOLS = (
    Tool(run_case, {"title": text("What it tests")}, _CASE | _SETTINGS | _WAIT, reads_only=False),
    Tool(run_files, {"paths": _PATHS}, _SETTINGS | _WAIT, reads_only=False),
    Tool(rerun, {"id": TASK_OR_BATCH}, _WAIT, reads_only=False),
    Tool(follow, {"id": TASK_OR_BATCH}, _WAIT),
    Tool(cancel, {"id": TASK_OR_BATCH}, _WAIT, reads_only=False),
)
