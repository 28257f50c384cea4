"""Stored values in the reader's language."""

from collections.abc import Iterable
from datetime import datetime
from functools import cache, partial
from typing import get_args

from artemis_hookspecs import STANDINGS, Judgement, Label, Messages, Source, Task, TaskRecord

_LONG_ID = 30
HOST_MODES = ("script", "manual", "flash", "pro", "explore")


def have_long_ids(tasks: Iterable[Task]) -> bool:
    """As a test framework's are, which need a wider column."""
    return any(len(task.case_id) > _LONG_ID for task in tasks)


def joined(*parts: object) -> str:
    return " · ".join([str(part) for part in parts if part])


def lines(*parts: object) -> str:
    return "\n".join([str(part) for part in parts if part])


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
        self.sentence = partial(messages.sentence, language=self.language)
        self.reason = partial(messages.reason, language=self.language)
        self._messages = messages
        self._latest: tuple[TaskRecord, TaskRecord] | None = None
        self._standings = {it: Label(self.label("count", it), STANDINGS[it]) for it in STANDINGS}
        self._verdicts = {
            it: Label(self.label("verdict", it), STANDINGS[it] if it else "muted")
            for it in (*get_args(Judgement), None)
        }

    def verdict(self, value: str | None) -> Label:
        return self._verdicts[value]

    def standing(self, task: Task) -> Label:
        return self._standings[task.standing]

    def source(self, source: Source | None) -> str:
        return self.label("source", source.kind) if source else ""

    def record(self, task: TaskRecord) -> TaskRecord:
        """The latest is remembered, as a chapter and each of its listings ask in turn."""
        latest = self._latest
        if latest is None or latest[0] is not task:
            latest = self._latest = task, self._messages.worded(task, self.language)
        return latest[1]

    def case_title(self, task: Task) -> str:
        # A framework's id is the test's whole path, which often ends in its title.
        in_id = task.mode not in HOST_MODES and task.case_id.endswith(task.title)
        title = (
            task.case_id
            if in_id or task.title == task.case_id
            else joined(task.case_id, task.title)
        )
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
