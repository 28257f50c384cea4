"""`--only` and `--skip`: cases by id, mode or label."""

from collections.abc import Sequence
from fnmatch import fnmatchcase

from artemis_hookspecs import Case, InputError

_MOST_NAMED = 10


def matching(cases: Sequence[Case], option: str, choice: str) -> set[int]:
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
    for pattern in map(str.strip, patterns.replace("，", ",").split(",")):
        glob = pattern.replace("[", "[[]")  # Brackets are common in ids.
        if not (fitting := {at for at, value in values.items() if fnmatchcase(value, glob)}):
            known = list(dict.fromkeys(values.values()))
            listed = ", ".join(known[:_MOST_NAMED]) + ", …" * (len(known) > _MOST_NAMED)
            raise InputError(f"{option} {choice}: no {name} is '{pattern}'; there are: {listed}")
        found |= fitting
    return found


def chosen(cases: Sequence[Case], only: Sequence[str]) -> list[Case]:
    """Those that fit every choice."""
    fitting = [matching(cases, "--only", choice) for choice in only]
    kept = [case for at, case in enumerate(cases) if all(at in each for each in fitting)]
    if only and not kept:
        raise InputError("no case fits every --only; for either of two, write --only A,B")
    return kept
