"""A task as JSON: its whole record, and its entry in the index."""

from typing import Any

from artemis_hookspecs import (
    Call,
    Missing,
    ReportFile,
    Step,
    TaskReport,
    VideoTime,
    to_plain,
)

_TASK_KEYS = ("id", "case_id", "title", "round", "status", "verdict", "conclusion")
_EVIDENCE_KEYS = ("id", "call_id", "name", "kind", "role", "media_type", "source", "sha256", "flaw")


def record_place(folder: str) -> str:
    return f"{folder}/record.json"


def portable_record(chapter: TaskReport) -> dict[str, Any]:
    """As it is stored, but with each file's path in the bundle."""
    record: dict[str, Any] = to_plain(chapter.record)
    files = record["files"] + record["segments"]
    for step in record["steps"]:
        files += filter(None, [step["before"], step["after"]])
        files += (file for call in step["calls"] for file in call["evidence"])
    for file in files:
        file["path"] = _place(chapter.files[file.get("id") or file["evidence_id"]])
    return record


def index_entry(chapter: TaskReport, folder: str) -> dict[str, Any]:
    record, files = chapter.record, chapter.files
    entry = {
        **_picked(record, *_TASK_KEYS),
        "record": record_place(folder),
        "checks": record.checks,
        "steps": [_step(step, chapter) for step in record.steps],
        "evidence": [
            {**_picked(file.evidence, *_EVIDENCE_KEYS), **_location(file)}
            for file in files.values()
            if file.evidence
        ],
        "segments": [
            {
                **_picked(segment, "evidence_id", "source", "codec", "started_at", "ended_at"),
                **_location(files[segment.evidence_id]),
            }
            for segment in record.segments
        ],
        "gaps": record.gaps,
    }
    plain: dict[str, Any] = to_plain(entry)
    return plain


def _step(step: Step, chapter: TaskReport) -> dict[str, Any]:
    on_screen = any(call.id in chapter.video for call in step.calls)
    pictures = {"before": step.before, "after": step.after}
    return {
        **_picked(step, "id", "number", "name", "status", "source"),
        **{role: file and file.id for role, file in pictures.items()},
        "missing": {
            role: "no picture was captured"
            for role, file in pictures.items()
            if on_screen and file is None
        },
        "calls": [_call(call, chapter) for call in step.calls],
    }


def _call(call: Call, chapter: TaskReport) -> dict[str, Any]:
    video: dict[str, object] | None = None
    match chapter.video.get(call.id):
        case VideoTime(segment, seconds):
            video = {"segment": segment, "path": chapter.files[segment].place, "seconds": seconds}
        case Missing(reason):
            video = {"missing": reason}
    return {
        **_picked(call, "id", "package", "version", "tool", "attempt", "outcome", "source"),
        "evidence": [file.id for file in call.evidence],
        "video": video,
    }


def _location(file: ReportFile) -> dict[str, str | None]:
    return {"path": _place(file), "missing": file.fault or None}


def _place(file: ReportFile) -> str | None:
    return None if file.fault else file.place


def _picked(value: object, *names: str) -> dict[str, Any]:
    return {name: getattr(value, name) for name in names}
