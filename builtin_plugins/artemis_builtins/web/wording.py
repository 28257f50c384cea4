"""Template filters that put records into words and colours."""

import json
from collections.abc import Callable, Mapping
from datetime import UTC, datetime, timedelta
from typing import Any

from artemis_hookspecs import Call, Step, Task, shown_arguments, time_paused

_TONES: Mapping[str | None, str] = {
    "passed": "good",
    "failed": "bad",
    "error": "bad",
    "unverified": "warning",
    "blocked": "blocked",
    "interrupted": "warning",
    "partial": "warning",
    "unknown": "warning",
    "not_executed": "warning",
    "running": "active",
    "verified": "plain",
}
_COUNT_ORDER = (
    *("passed", "failed", "error", "blocked", "unverified", "interrupted", "completed"),
    *("cancelled", "skipped", "running", "paused", "queued", "not_run"),
)
# In a chart, results of one tone must still be told apart.
_SHADES = {"error": "deep", "interrupted": "deep", "cancelled": "deep"}
_SHADES |= {"queued": "pale", "not_run": "pale"}


def tone(value: str | None) -> str:
    return _TONES.get(value, "muted")


def shade(value: str) -> str:
    return f"{tone(value)} {_SHADES.get(value, '')}".strip()


def in_count_order(counts: Mapping[str, int]) -> list[tuple[str, int]]:
    return [(key, counts[key]) for key in _COUNT_ORDER if counts.get(key)]


def outcome(call: Call) -> str | None:
    return "verified" if call.outcome == "completed" and call.verified else call.outcome


def duration(record: Task | Step | Call, paused: timedelta = timedelta()) -> str:
    if record.started_at is None:
        return ""
    return span((record.ended_at or datetime.now(UTC)) - record.started_at - paused)


def span(time: timedelta) -> str:
    seconds = time.total_seconds()
    if seconds < 1:
        return f"{max(0, seconds) * 1000:.0f} ms"
    if seconds < 60:
        return f"{seconds:.1f} s"
    minutes, seconds = divmod(int(seconds), 60)
    return f"{minutes} min {seconds} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"


def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, indent=2)


def brief_arguments(call: Call) -> str:
    return " ".join(
        f"{name}={json.dumps(value, ensure_ascii=False)}"
        for name, value in shown_arguments(call).items()
    )


def sub_actions(call: Call) -> list[tuple[str, datetime | None]]:
    """The outcome and time of each tap of a repeated one. The data is whatever the tool sent."""
    listed = call.data.get("sub_actions")
    return [
        (each["outcome"], _moment(each.get("at")))
        for each in (listed[:100] if isinstance(listed, list) else ())
        if isinstance(each, Mapping) and isinstance(each.get("outcome"), str)
    ]


def _moment(value: Any) -> datetime | None:
    try:
        return datetime.fromisoformat(value).astimezone(UTC)
    except (TypeError, ValueError, OverflowError):
        return None


FILTERS: Mapping[str, Callable[..., Any]] = {
    "tone": tone,
    "shade": shade,
    "tallies": lambda batch: batch.tallies,
    "in_count_order": in_count_order,
    "outcome": outcome,
    "duration": duration,
    "span": span,
    "time_paused": time_paused,
    "as_json": as_json,
    "brief_arguments": brief_arguments,
    "sub_actions": sub_actions,
    "type_name": lambda value: type(value).__name__,
}
