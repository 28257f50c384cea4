"""Stored values in the reader's language."""

from collections.abc import Mapping
from datetime import datetime
from functools import cache, partial

from artemis_hookspecs import Gap, Label, Messages, Source, Task, Tone

# The keys of `Batch.counts`, in the order in which they need a reader's attention.
STANDINGS: Mapping[str, Tone] = {
    "failed": "bad",
    "error": "bad",
    "interrupted": "warning",
    "blocked": "warning",
    "unverified": "warning",
    "completed": "warning",
    "cancelled": "muted",
    "running": "muted",
    "paused": "muted",
    "queued": "muted",
    "passed": "good",
    "skipped": "muted",
}


def standing(task: Task) -> str:
    """The key under which `Batch.counts` counts a task."""
    return task.conclusion or ("error" if task.status == "failed" else task.status)


def joined(*parts: object) -> str:
    return " · ".join(str(part) for part in parts if part)


def lines(*parts: object) -> str:
    return "\n".join(str(part) for part in parts if part)


def moment(time: datetime | None) -> str:
    return time.astimezone().isoformat(" ", "seconds") if time else "—"


def duration(start: datetime | None, end: datetime | None) -> str:
    if start is None or end is None:
        return "—"
    seconds = (end - start).total_seconds()
    if seconds < 1:
        return f"{seconds * 1000:.0f} ms"
    if seconds < 60:
        return f"{seconds:.1f} s"
    return "{} min {} s".format(*divmod(round(seconds), 60))


class Wording:
    def __init__(self, messages: Messages, language: str | None) -> None:
        self.language = messages.choose() if language in (None, "auto") else str(language)
        self.translations = messages.translations(self.language)
        self.gettext = cache(self.translations.gettext)
        self.ngettext = self.translations.ngettext
        self.label = cache(partial(messages.label, language=self.language))

    def verdict(self, value: str | None) -> Label:
        return Label(self.label("verdict", value), STANDINGS[value] if value else "muted")

    def standing(self, task: Task) -> Label:
        key = standing(task)
        return Label(self.label("count", key), STANDINGS[key])

    def source(self, source: Source | None) -> str:
        return self.label("source", source.kind) if source else ""

    def no_video(self, gap: Gap) -> str:
        """A recorder gives a phrase from its catalog, and perhaps a cause after a colon."""
        phrase, colon, cause = gap.reason.partition(": ")
        return (phrase and self.gettext(phrase)) + colon + cause

    def case_title(self, task: Task) -> str:
        title = joined(task.case_id, task.title if task.title != task.case_id else "")
        if task.round == 1:
            return title
        return joined(title, self.gettext("Round {number}").format(number=task.round))

    def shortened(self, text: str, limit: int) -> str:
        """At most `limit` characters, from both ends, and a note of what was left out."""
        if len(text) <= limit:
            return text
        left_out, tail = len(text) - limit, limit // 4
        note = self.ngettext(
            "[… {count} character left out …]", "[… {count} characters left out …]", left_out
        )
        return f"{text[: limit - tail]} {note.format(count=left_out)} {text[-tail:]}"
