"""Failures that read alike."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from attrs import frozen

from artemis_builtins.history.runs import FAILING
from artemis_hookspecs import Task

_LONGEST_PATTERN = 200
_COLOUR_CODE = re.compile(r"\x1b\[[0-9;:]*m")
_NUMBER_OR_ID = re.compile(
    r"0x[0-9a-f]+|\b(?=[a-f-]*\d)[0-9a-f][0-9a-f-]{7,}\b|\d+(?:[.:,-]\d+)*", re.IGNORECASE
)


@frozen
class FailureGroup:
    """`pattern` is the first line of their reasons, with `#` for each number or id that varies."""

    pattern: str
    tasks: Sequence[Task]

    @property
    def case_ids(self) -> list[str]:
        return [*dict.fromkeys(task.case_id for task in self.tasks)]


def like_failures(tasks: Iterable[Task]) -> list[FailureGroup]:
    """The largest group first. Failures with no reason are in none."""
    groups = defaultdict(list)
    for task in tasks:
        if task.standing in FAILING and (line := _first_line(task)):
            groups[_NUMBER_OR_ID.sub("#", line)].append(task)
    found = []
    for pattern, members in groups.items():
        first, *others = {_first_line(task) for task in members}
        found.append(FailureGroup(pattern if others else first, members))
    return sorted(found, key=lambda group: (-len(group.tasks), group.pattern))


def _first_line(task: Task) -> str:
    # After a re-verification, the reason explains the machine's verdict and not the failure.
    reason = task.reason if task.conclusion == task.verdict else ""
    line = _COLOUR_CODE.sub("", reason[: 10 * _LONGEST_PATTERN]).strip().partition("\n")[0]
    return " ".join(line.split())[:_LONGEST_PATTERN]
