"""What a reader sees first."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from artemis_builtins.report.wording import (
    HOST_MODES,
    Wording,
    duration,
    have_long_ids,
    joined,
    lines,
    moment,
)
from artemis_hookspecs import (
    STANDINGS,
    Batch,
    Block,
    Chart,
    Facts,
    Label,
    Section,
    Share,
    Table,
    Task,
    TaskColumn,
    TaskRecord,
    Text,
)

_REASON_LENGTH = 300
_COLUMNS_ON_A_PAGE = 4


def task_summary(task: TaskRecord, words: Wording) -> Iterator[Section]:
    _ = words.gettext
    standing = words.standing(task)
    blocks: list[Block] = [Text(standing.text, "heading", standing.tone)]
    if task.reverifications:
        overruled = _("A person's re-verification decides this. The machine verdict: {verdict}.")
        blocks.append(Text(overruled.format(verdict=words.verdict(task.verdict))))
    if task.reason:
        blocks.append(Text(task.reason))
    counts = Counter[str](check.outcome for check in task.checks)
    # A green ring would contradict a task that did not pass for some other reason.
    if counts and (task.conclusion == "passed" or set(counts) != {"passed"}):
        shares = [
            Share(joined(_("Checks"), words.verdict(key)), counts[key], tone)
            for key, tone in STANDINGS.items()
            if counts[key]
        ]
        blocks.append(Chart(shares))
    yield Section("summary", _("Summary"), blocks)


def batch_summary(batch: Batch, tasks: Sequence[Task], words: Wording) -> Iterator[Section]:
    _ = words.gettext
    never_ran = [task for task in tasks if _never_ran(task, batch)]
    started = min((task.started_at for task in tasks if task.started_at), default=None)
    ended = max((task.ended_at for task in tasks if task.ended_at), default=None)
    finished = all(task.finished for task in tasks)
    passes = _("{passed} of {total} tasks passed.")
    shares = [
        Share(words.label("count", key), batch.counts[key], tone)
        for key, tone in STANDINGS.items()
        if key in batch.counts
    ]
    facts = {
        _("Started"): moment(started),
        _("Duration"): duration(started, ended if finished else None),
        _("Batch ID"): batch.id,
    }
    if not (modes := dict.fromkeys(task.mode for task in tasks)).keys() <= set(HOST_MODES):
        facts[_("Run by")] = ", ".join(words.label("mode", mode) for mode in modes)
    overview: list[Block] = [
        _headline(batch, tasks, words),
        Text(passes.format(passed=batch.counts.get("passed", 0), total=batch.total)),
        Chart(shares),
        Facts(facts),
    ]
    if batch.deleted:
        note = words.ngettext(
            "{count} more task was deleted, so this report is incomplete.",
            "{count} more tasks were deleted, so this report is incomplete.",
            batch.deleted,
        )
        overview.insert(2, Text(note.format(count=batch.deleted), tone="warning"))
    if never_ran:
        note = words.ngettext(
            "{count} task never ran: {cases}", "{count} tasks never ran: {cases}", len(never_ran)
        )
        cases = ", ".join(dict.fromkeys(task.case_id for task in never_ran))
        named = words.shortened(cases, _REASON_LENGTH)
        overview.insert(2, Text(note.format(count=len(never_ran), cases=named), tone="warning"))
    yield Section("summary", _("Summary"), overview)

    headers = [_("Case"), words.label("layer", "conclusion"), _("Reason"), _("Duration")]
    rows = [_row(task, batch, words) for task in tasks]
    width = 47 if have_long_ids(tasks) else 29
    yield Section("cases", _("Cases"), [Table(headers, rows, widths=(width, 13, 77 - width, 10))])


def column_sections(
    columns: Sequence[TaskColumn], tasks: Sequence[Task], words: Wording
) -> Iterator[Section]:
    """A section for each group, with as many tables as its columns need to fit a page."""
    for number, (group, members) in enumerate(groupby(columns, lambda it: it.group), 1):
        blocks: list[Block] = []
        own = list(members)
        filled = [task for task in tasks if any(it.values.get(task.id) for it in own)]
        for start in range(0, len(own) if filled else 0, _COLUMNS_ON_A_PAGE):
            side_by_side = own[start : start + _COLUMNS_ON_A_PAGE]
            headers = [words.gettext("Case"), *(column.label for column in side_by_side)]
            rows: list[list[str | Label]] = [
                [_link(task, words), *(column.values.get(task.id, "") for column in side_by_side)]
                for task in filled
            ]
            blocks.append(Table(headers, rows, [1.4] + [1] * len(side_by_side)))
        if blank := _not_skipped(tasks) - _not_skipped(filled):
            note = words.ngettext(
                "{count} task has nothing filled in.",
                "{count} tasks have nothing filled in.",
                blank,
            )
            blocks.append(Text(note.format(count=blank), tone="muted"))
        yield Section(f"cases-{number}", group, blocks)


def _not_skipped(tasks: Sequence[Task]) -> int:
    return sum(task.status != "skipped" for task in tasks)


def _link(task: Task, words: Wording) -> Label:
    return Label(words.case_title(task), task_id=task.id)


def _never_ran(task: Task, batch: Batch) -> bool:
    waiting_its_turn = batch.active and not task.finished
    return task.started_at is None and task.status != "skipped" and not waiting_its_turn


def _headline(batch: Batch, tasks: Sequence[Task], words: Wording) -> Text:
    _ = words.gettext
    if batch.passed:
        return Text(_("The batch passed"), "heading", "good")
    unfinished = {task.status for task in tasks if not task.finished}
    if unfinished and (batch.active or "running" in unfinished):
        return Text(_("The batch is still running"), "heading", "warning")
    # Once it has been resumed, an interrupted task is only one more that did not pass.
    if unfinished or ("interrupted" in batch.counts and any(_never_ran(it, batch) for it in tasks)):
        return Text(_("The batch was cut off and did not pass"), "heading", "bad")
    return Text(_("The batch did not pass"), "heading", "bad")


def _row(task: Task, batch: Batch, words: Wording) -> list[str | Label]:
    first, _break, rest = words.reason(task).strip().partition("\n")
    _, reason = words.gettext, words.shortened(first, _REASON_LENGTH)
    reason += " …" if rest else ""
    if _never_ran(task, batch):
        reason = lines(_("It never ran."), reason)
    if task.conclusion != task.verdict:
        overruled = _("A person's re-verification decides this. The machine verdict: {verdict}.")
        reason = lines(overruled.format(verdict=words.verdict(task.verdict)), reason)
    return [
        _link(task, words),
        words.standing(task),
        reason,
        duration(task.started_at, task.ended_at),
    ]
