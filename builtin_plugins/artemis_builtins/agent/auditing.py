"""The last question before a pass: do the steps and checks amount to the case?

The host decides whether a check is met. Only a reader of the case can tell whether it was the
right one, and that must not be the model that chose it.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby

from artemis_builtins.agent.asking import Asker
from artemis_builtins.agent.consulting import case_text, consult
from artemis_builtins.agent.course import Course, Deed
from artemis_builtins.agent.instructions import AUDIT
from artemis_builtins.agent.showing import Shown, one_line
from artemis_builtins.agent.tools import AUDIT_RESULT
from artemis_hookspecs import Case

_ACTIONS_AT_EACH_END, _CHECKS = 50, 100


class Auditor:
    def __init__(self, case: Case, course: Course, asker: Asker) -> None:
        self._case, self._course, self._asker = case, course, asker
        self._gaps: dict[int, str] = {}

    def gap(self) -> str:
        """What is missing for a pass, if anything. Without a new check, it is not asked again."""
        if (count := sum(bool(move.checks) for move in self._course.script)) not in self._gaps:
            answer = consult(self._asker, "audit", AUDIT, AUDIT_RESULT, self._question)
            gap = "" if answer["finding"] == "sufficient" else one_line(answer["reason"], 500)
            self._gaps[count] = gap and f"the steps and checks do not prove the case: {gap}"
        return self._gaps[count]

    def _question(self) -> Shown:
        lines = _lines(self._course.deeds, self._asker.room // 20)
        return Shown("\n".join([case_text(self._case), "", "# What was done (data)", *lines]))


def _lines(deeds: Sequence[Deed], width: int) -> Iterator[str]:
    checks = [index for index, deed in enumerate(deeds) if deed.is_check]
    actions = [index for index, deed in enumerate(deeds) if not deed.is_check]
    kept = {*checks[-_CHECKS:], *actions[:_ACTIONS_AT_EACH_END], *actions[-_ACTIONS_AT_EACH_END:]}
    for is_kept, indexes in groupby(range(len(deeds)), kept.__contains__):
        if not is_kept:
            yield f"({len(list(indexes))} steps are left out for length)"
            continue
        for index in indexes:
            deed = deeds[index]
            yield f"{index + 1}. {one_line(deed.what, width)} => {one_line(deed.result, 200)}"
