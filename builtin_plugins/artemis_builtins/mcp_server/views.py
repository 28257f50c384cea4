"""What an assistant is told of the records: little, and nothing that is meant for reviewers."""

import json
from collections.abc import Mapping
from typing import Any

from artemis_hookspecs import Call, Check, Event, Evidence, Step, Task, to_plain

View = dict[str, Any]

LONGEST_TEXT = 20_000


def _pick(record: object, names: str) -> View:
    return {name: getattr(record, name) for name in names.split()}


def clip(text: str, longest: int = 2000) -> str:
    return text if len(text) <= longest else f"{text[:longest]}… [{len(text) - longest} more]"


def task_view(task: Task) -> View:
    shown = _pick(task, "id batch_id case_id round mode status verdict conclusion ended_at")
    return shown | {"title": clip(task.title, 200), "reason": clip(task.reason)}


def check_view(check: Check) -> View:
    texts = {"description": clip(check.description), "detail": clip(check.detail)}
    return _pick(check, "outcome evidence") | texts


def step_view(step: Step) -> View:
    return _pick(step, "number status") | {"name": clip(step.name, 200), "error": clip(step.error)}


def event_view(event: Event) -> View:
    return {"kind": event.kind, "data": _bounded(event.data, 5000)}


def evidence_view(evidence: Evidence) -> View:
    flaw = {"flaw": evidence.flaw} if evidence.flaw else {}
    return _pick(evidence, "id name role media_type size path") | flaw


def call_view(call: Call, longest_data: int) -> View:
    return _pick(call, "id package tool outcome verified") | {
        "arguments": _bounded(call.arguments, 2000),
        "summary": clip(call.summary),
        "error": call.error and {"code": call.error.code, "message": clip(call.error.message)},
        "data": _bounded(call.data, longest_data),
        "evidence": [evidence_view(each) for each in call.evidence[:20]],
    }


def _bounded(data: Mapping[str, Any], longest: int) -> object:
    """The data itself, or the start of its JSON."""
    text = json.dumps(to_plain(data), ensure_ascii=False, separators=(",", ":"))
    return data if len(text) <= longest else clip(text, longest)
