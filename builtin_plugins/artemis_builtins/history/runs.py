"""Tasks as runs of cases. Only a pass or a failure says anything about the product."""

from collections import defaultdict
from collections.abc import Iterable

from artemis_hookspecs import Standing

MOST_TASKS = 100_000
"""How far back any question looks."""

FAILING = ("failed", "error")

CaseKey = tuple[str, str]
"""Its id and its title, because unrelated sheets use ids such as TC-1 again."""


def by_case(runs: Iterable[Standing]) -> dict[CaseKey, list[Standing]]:
    found = defaultdict(list)
    for run in runs:
        found[run.case_id, run.title].append(run)
    return dict(found)


def is_decided(run: Standing) -> bool:
    return run.key == "passed" or run.key in FAILING
