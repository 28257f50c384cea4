"""Checks a script case before it is stored, and works out what it needs."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from attrs import evolve

from artemis_builtins.script.declared_tools import declarations, tool_faults
from artemis_builtins.script.devices import apps_of, device_of
from artemis_builtins.script.document import MAX_DEPTH, Document
from artemis_builtins.script.faults import Fault, PlacedStep, shorten
from artemis_builtins.script.references import SECRET, references
from artemis_builtins.script.scalars import is_json, typed
from artemis_builtins.script.schema import STEPS
from artemis_builtins.script.shape import shape_faults
from artemis_builtins.script.steps import Position, parse, step_faults
from artemis_hookspecs import Case, HostAPI, InputError, Judge, Problem, Run


def prepare(host: HostAPI, case: Case) -> Case:
    written, refuse = _source(case)
    raw = typed(written, STEPS)
    misshapen = shape_faults(raw, STEPS)
    declared = declarations(host)
    listed = raw if isinstance(raw, list) else []
    start = Position(device_of(host, case, [] if misshapen else listed))
    faults = step_faults(listed, misshapen, apps_of(host, case), start)
    refuse([*misshapen, *faults, *tool_faults(listed, declared)])
    steps = parse(raw, start)
    for step, plain in zip(steps, raw, strict=True):
        if step.arguments and step.package in declared:
            plain["with"] = typed(step.arguments, declared[step.package][step.tool[1]].parameters)
    if any(step.verb == "judge" for step in steps):
        host.get(Judge).require(case)
    plugins = [*case.plugins, *(step.package for step in steps if step.package)]
    secrets = [*case.secrets, *(name for _, name in references(raw, SECRET))]
    on_phone = start.device == "android" and any(s.visual and s.device == "android" for s in steps)
    return evolve(
        case,
        device=case.device or ("android" if on_phone else ""),
        steps=_unmarked(raw),
        plugins=tuple(dict.fromkeys(plugins)),
        secrets=tuple(dict.fromkeys(secrets)),
    )


def checked_step(run: Run, written: Mapping[str, Any], position: Position) -> Mapping[str, Any]:
    """One step that a runner chose in mid-task, held to the rules of a file's steps."""
    if not is_json(written, MAX_DEPTH):
        raise InputError(f"a step must be JSON data, nested at most {MAX_DEPTH} levels deep")
    steps = typed([written], STEPS)
    misshapen = shape_faults(steps, STEPS)
    faults = [*misshapen, *step_faults(steps, misshapen, apps_of(run.host, run.case), position)]
    faults += (
        Fault(at, f"'{shorten(name)}' is not among the case's secrets")
        for at, name in references(steps, SECRET)
        if name not in run.case.secrets
    )
    if faults:
        raise InputError(Problem(Fault(each.at[1:], "").field, each.message) for each in faults)
    step: Mapping[str, Any] = steps[0]
    return step


def _source(case: Case) -> tuple[Any, Callable[[Iterable[Fault]], None]]:
    """The steps as they were written, and what reports faults in them."""
    name = case.origin or f"case {case.id}"
    if not case.steps and case.prompt.strip():
        document = Document(case.prompt, f"{name}: prompt")
        if isinstance(document.data, dict) and list(document.data) == ["steps"]:
            return document.data["steps"], lambda faults: document.refuse(
                fault.under("steps") for fault in faults
            )
        return document.data, document.refuse

    def where(fault: Fault) -> str:
        step = case.steps[int(fault.at[0])] if fault.at else None
        origin = step.origin if isinstance(step, PlacedStep) else name
        return f"{origin}: {fault.under('steps').field}"

    def refuse(faults: Iterable[Fault]) -> None:
        if problems := [Problem(where(fault), fault.message) for fault in faults]:
            raise InputError(problems)

    if not is_json(case.steps, MAX_DEPTH):
        refuse([Fault((), f"must be JSON data, nested at most {MAX_DEPTH} levels deep")])
    return case.steps, refuse


def _unmarked(value: Any) -> Any:
    """Whatever is still `Unquoted` stays text."""
    if isinstance(value, dict):
        return {key: _unmarked(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_unmarked(item) for item in value]
    return str(value) if isinstance(value, str) else value
