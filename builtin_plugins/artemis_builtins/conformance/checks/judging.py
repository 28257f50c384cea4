"""Turns a check's findings into its result."""

from collections.abc import Iterable

from artemis_hookspecs import CheckFailed


def judge(problems: Iterable[str], otherwise: str) -> str:
    if found := list(dict.fromkeys(problems)):
        raise CheckFailed("\n".join(found))
    return otherwise
