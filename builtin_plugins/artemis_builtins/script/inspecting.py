"""`artemis inspect`: a window's controls, as selectors that can be pasted into a case."""

from collections.abc import Mapping
from typing import Any

from artemis_builtins.script.endings import Ended
from artemis_builtins.script.observation import Control, Observation
from artemis_builtins.script.replies import observed
from artemis_builtins.script.selectors import as_yaml, quoted, selector_for
from artemis_hookspecs import (
    Case,
    InputError,
    Invocation,
    TaskRecord,
    UnavailableError,
)


def inspect(invocation: Invocation) -> None:
    args = invocation.args
    program = args.program[1:] if args.program[:1] == ["--"] else args.program
    if bool(args.task) == bool(program or args.window or args.device):
        raise InputError(
            "name a program (`artemis inspect -- mousepad`), or a --window, --device or --task"
        )
    if args.task:
        tasks = invocation.host.tasks
        task = tasks.get(tasks.find(args.task).id)
    else:
        task = _look(invocation, program)
    seen = _last_observation(task, args.step)
    controls = [_entry(seen, c) for c in seen.controls if c.name or c.id or c.role != "group"]
    picture = seen.picture.path if seen.picture else None
    invocation.show(
        {
            "window": seen.window,
            "complete": seen.complete,
            "picture": picture,
            "controls": controls,
        },
        lambda: "\n".join(
            [
                f"# Window {quoted(seen.title)}; picture: {picture}",
                *([] if seen.complete else ["# The controls were only partly read."]),
                *map(_line, controls),
            ]
        ),
    )


def _look(invocation: Invocation, program: list[str]) -> TaskRecord:
    args = invocation.args
    steps: list[Mapping[str, Any]] = [{"launch": "app"}] if program else []
    steps += [{"window": args.window}] if args.window else []
    case = Case(
        "inspect",
        "Inspect a window",
        steps=[*steps, {"wait": args.wait}, {"screenshot": None}],
        device=args.device or "desktop",
        apps={"app": program} if program else {},
        settings={} if program else {"desktop.mode": "current"},
    )
    host = invocation.host
    task = host.tasks.run(case)
    if task.status != "completed" or task.verdict != "unverified":
        raise UnavailableError(task.reason)
    return task


def _last_observation(task: TaskRecord, number: int | None) -> Observation:
    for step in reversed(task.steps[:number]):
        for call in reversed(step.calls):
            if call.outcome == "completed" and {"window", "controls"} <= set(call.data):
                try:
                    observed(call, call.data)
                except Ended as ending:
                    raise InputError(ending.reason) from None
                return Observation(call)
    raise InputError(
        f"task {task.id} observed no window{f' up to step {number}' if number else ''}"
    )


def _entry(seen: Observation, control: Control) -> dict[str, Any]:
    return {
        "selector": selector_for(seen, control),
        "depth": sum(1 for _ in control.ancestors()),
        "id": control.id,
        "value": control.value,
        "in_view": bool(control.frame),
        **control.states,
    }


def _line(entry: Mapping[str, Any]) -> str:
    notes = [f"id {entry['id']}"] if entry["id"] and "id" not in entry["selector"] else []
    notes += [] if entry["value"] is None else [f"value {quoted(entry['value'])}"]
    notes += [state for state in ("checked", "selected", "focused") if entry[state]]
    notes += [] if entry["enabled"] else ["disabled"]
    notes += [] if entry["in_view"] else ["out of view"]
    comment = f"  # {', '.join(notes)}" if notes else ""
    return f"{'  ' * entry['depth']}{as_yaml(entry['selector'])}{comment}"
