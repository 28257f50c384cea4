"""History as report sections, which the console draws too."""

from collections.abc import Iterator, Sequence

from attrs import evolve

from artemis_builtins.history.comparing import CaseChange, Comparison
from artemis_builtins.history.failures import FailureGroup
from artemis_builtins.history.flakiness import FlakyCase
from artemis_hookspecs import (
    STANDINGS,
    Block,
    Chart,
    Label,
    Messages,
    Section,
    Share,
    Table,
    Text,
    Tone,
)

_GROUPS_IN_A_CHART = 4
_CASES_OF_A_GROUP = 5
_LONGEST_LABEL = 24


class HistorySections:
    """A table has at most `most_rows` rows, and says how many more there are."""

    def __init__(self, messages: Messages, language: str, most_rows: int) -> None:
        self._messages, self._language, self._most_rows = messages, language, most_rows
        self._gettext = messages.translations(language).gettext

    def comparison(self, comparison: Comparison) -> Section:
        _, earlier = self._gettext, comparison.earlier
        kinds: list[tuple[str, Sequence[CaseChange], Tone]] = [
            (_("Newly failing"), comparison.newly_failing, "bad"),
            (_("Still failing"), comparison.still_failing, "bad"),
            (_("Not confirmed"), comparison.unconfirmed, "warning"),
            (_("Fixed"), comparison.fixed, "good"),
        ]
        shares = [Share(name, len(changes), tone) for name, changes, tone in kinds]
        shares += [
            Share(_("Otherwise passing"), comparison.passing, "good"),
            Share(_("No result in either"), comparison.other),
            Share(_("Not in this batch"), comparison.absent),
        ]
        submitted = earlier.created_at.astimezone().isoformat(" ", "minutes")
        name = " · ".join(filter(None, [earlier.title, submitted, earlier.id]))
        blocks: list[Block] = [
            Text(_("Cases, compared with {batch}").format(batch=name), tone="muted"),
            Chart([share for share in shares if share.count]),
        ]
        if comparison.later.deleted or earlier.deleted:
            note = _("Tasks were deleted from one of the two, so the comparison is incomplete.")
            blocks.append(Text(note, tone="warning"))
        for name, changes, tone in kinds:
            if changes:
                blocks.append(Text(f"{name} · {len(changes)}", "heading", tone))
                rows = [self._change(change) for change in changes[: self._most_rows]]
                headers = _("Case"), _("Earlier"), _("Now")
                blocks += self._table(headers, rows, (60, 20, 20), len(changes))
        return Section("comparison", _("Changes"), blocks)

    def failures(self, groups: Sequence[FailureGroup]) -> Section:
        _ = self._gettext
        charted = [group for group in groups[:_GROUPS_IN_A_CHART] if len(group.tasks) > 1]

        def said(group: FailureGroup) -> str:
            alike = evolve(group.tasks[0], reason=group.pattern)
            return self._messages.reason(alike, self._language)

        shares = [
            Share(f"{number}. {_shortened(said(group))}", len(group.tasks), "plain")
            for number, group in enumerate(charted, 1)
        ]
        if others := sum(len(group.tasks) for group in groups[len(charted) :]):
            shares.append(Share(_("Other groups"), others))
        rows: list[list[str | Label]] = [
            [
                Label(f"{number}. {said(it)}", task_id=it.tasks[0].id),
                str(len(it.tasks)),
                _cases(it),
            ]
            for number, it in enumerate(groups[: self._most_rows], 1)
        ]
        table = self._table((_("Reason"), _("Tasks"), _("Case")), rows, (55, 10, 35), len(groups))
        chart = [Chart(shares)] if len(charted) > 1 else []
        return Section("like-failures", _("Like failures"), [*chart, *table])

    def flaky(self, cases: Sequence[FlakyCase]) -> Section:
        _ = self._gettext
        rows: list[list[str | Label]] = [
            [_case(it.case_id, it.title, it.task_id), it.marks, f"{it.failures} / {len(it.passes)}"]
            for it in cases[: self._most_rows]
        ]
        headers = _("Case"), _("Recent runs, oldest first"), _("Failures")
        return Section(
            "flaky", _("Flaky cases"), [*self._table(headers, rows, (52, 35, 13), len(cases))]
        )

    def _change(self, change: CaseChange) -> list[str | Label]:
        case = _case(change.case_id, change.title, change.task_id or change.before_task_id or "")
        return [case, self._standing(change.before), self._standing(change.now)]

    def _standing(self, key: str | None) -> Label:
        _ = self._gettext
        if key is None:
            return Label(_("Not in the batch"), "muted")
        return Label(self._messages.label("count", key, self._language), STANDINGS[key])

    def _table(
        self,
        headers: Sequence[str],
        rows: Sequence[Sequence[str | Label]],
        widths: Sequence[float],
        total: int,
    ) -> Iterator[Block]:
        _ = self._gettext
        yield Table(headers, rows, widths)
        if total > len(rows):
            note = _("The first {shown} of {total}. The command artemis history lists them all.")
            yield Text(note.format(shown=len(rows), total=total), tone="muted")


def _shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_LABEL else text[: _LONGEST_LABEL - 1] + "…"


def _case(case_id: str, title: str, task_id: str) -> Label:
    return Label(" · ".join(dict.fromkeys([case_id, title])), task_id=task_id)


def _cases(group: FailureGroup) -> str:
    ids = group.case_ids
    more = len(ids) - _CASES_OF_A_GROUP
    return ", ".join(ids[:_CASES_OF_A_GROUP]) + (f" … +{more}" if more > 0 else "")
