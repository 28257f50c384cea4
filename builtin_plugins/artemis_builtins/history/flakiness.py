"""Cases whose result comes and goes."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, pairwise

from attrs import frozen

from artemis_builtins.history.runs import FAILING, by_case, is_decided
from artemis_hookspecs import Standing

RECENT_RUNS = 20


@frozen
class FlakyCase:
    """`passes` has its recent passes and failures, oldest first. `task_id` is the last of them."""

    case_id: str
    title: str
    passes: Sequence[bool]
    changes: int
    task_id: str

    @property
    def failures(self) -> int:
        return self.passes.count(False)

    @property
    def marks(self) -> str:
        return "".join("✓" if passed else "✗" for passed in self.passes)


def flaky_cases(newest_first: Sequence[Standing]) -> list[FlakyCase]:
    """The most changeable first."""
    suspects = {run.case_id for run in newest_first if run.key in FAILING or run.retried}
    cases = by_case(run for run in newest_first if run.case_id in suspects)
    found = filter(None, map(flakiness, cases.values()))
    return sorted(found, key=lambda case: (-case.changes, case.case_id, case.title))


def flakiness(newest_first: Iterable[Standing]) -> FlakyCase | None:
    """A case that broke and stayed broken until it was mended is not flaky."""
    runs = [*islice(filter(is_decided, _attempts(newest_first)), RECENT_RUNS)][::-1]
    passes = [run.key == "passed" for run in runs]
    changes = [at for at, (one, other) in enumerate(pairwise(passes)) if one != other]
    for_one_run = any(later - earlier == 1 for earlier, later in pairwise(changes))
    within_a_batch = any(runs[at].batch_id == runs[at + 1].batch_id is not None for at in changes)
    if not (for_one_run or within_a_batch or len(changes) > 2):
        return None
    last = runs[-1]
    return FlakyCase(last.case_id, last.title, passes, len(changes), last.task_id)


def _attempts(newest_first: Iterable[Standing]) -> Iterator[Standing]:
    """A pass on a retry stands for a failure too."""
    for run in newest_first:
        yield run
        if run.retried:
            yield run._replace(key="failed")
