"""`--only` and `--skip`: cases by id, mode or label."""

from collections.abc import Sequence, Set
from contextlib import suppress
from fnmatch import fnmatchcase
from unicodedata import normalize

from artemis_hookspecs import Case, HostAPI, InputError, Messages, Task, UnavailableError

_MOST_NAMED = 10


def in_stored_words(host: HostAPI, choice: str) -> str:
    """`执行模式=手工`, as sheets and pages say it, is `mode=manual`."""
    name, equals, modes = choice.partition("=")
    if not equals or name not in ("mode", "执行模式"):
        return choice
    stored = {}
    with suppress(UnavailableError):
        stored = {host.get(Messages).label("mode", each, "zh"): each for each in host.tasks.modes}
    return "mode=" + ",".join(stored.get(each, each) for each in _listed(modes))


def _listed(patterns: str) -> list[str]:
    return [each.strip() for each in patterns.replace("，", ",").split(",")]


def _matching(cases: Sequence[Case], option: str, choice: str) -> set[int]:
    """The positions of the cases that `PATTERN,...` or `NAME=PATTERN,...` means.

    A pattern that fits no case is refused: a slip would otherwise change what is run, unnoticed.
    """
    if whole := {at for at, case in enumerate(cases) if case.id == choice}:
        return whole
    name, _, patterns = choice.partition("=") if "=" in choice else ("id", "", choice)
    facts = [{**case.labels, "id": case.id, "mode": case.mode} for case in cases]
    values = {at: its[name] for at, its in enumerate(facts) if name in its}
    if not values:
        names = ", ".join(dict.fromkeys(each for its in facts for each in its))
        raise InputError(f"{option} {choice}: no case has '{name}'; choose by one of: {names}")
    found: set[int] = set()
    fold = str if name == "id" else _folded
    for pattern in _listed(patterns):
        glob = fold(pattern).replace("[", "[[]")  # Brackets are common in ids.
        fitting = {at for at, value in values.items() if fnmatchcase(fold(value), glob)}
        if not fitting:
            known = list(dict.fromkeys(values.values()))
            listed = ", ".join(known[:_MOST_NAMED]) + ", …" * (len(known) > _MOST_NAMED)
            raise InputError(f"{option} {choice}: no {name} is '{pattern}'; there are: {listed}")
        found |= fitting
    return found


def _folded(label: str) -> str:
    """Labels are typed by hand, and a `p0` must not drop out of the `P0` set unnoticed."""
    return normalize("NFKC", label).casefold()


def chosen(
    cases: Sequence[Case], only: Sequence[str], skip: Sequence[str]
) -> tuple[list[Case], set[int]]:
    """Those that fit every `--only`, and the positions among them that fit any `--skip`."""
    fitting = [_matching(cases, "--only", choice) for choice in only]
    skipped = {at for choice in skip for at in _matching(cases, "--skip", choice)}
    kept = [at for at in range(len(cases)) if all(at in each for each in fitting)]
    if only and not kept:
        raise InputError("no case fits every --only; for either of two, write --only A,B")
    return [cases[at] for at in kept], {now for now, at in enumerate(kept) if at in skipped}


def tasks_at(positions: Set[int], cases: Sequence[Case], tasks: Sequence[Task]) -> list[Task]:
    """By position, as cases of two files may have one id. Tasks are queued round by round."""
    queued = sorted((n, at) for at, case in enumerate(cases) for n in range(case.rounds))
    return [task for task, (_, at) in zip(tasks, queued, strict=True) if at in positions]
