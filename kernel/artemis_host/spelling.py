"""Suggestions for a misspelt name."""

from collections.abc import Iterable


def suggest(name: str, known: Iterable[str]) -> str:
    """Text to append to an error message; empty if nothing is close."""
    import difflib

    known = sorted(known)
    close = difflib.get_close_matches(name, known, n=1)
    close += [each for each in known if name and each.startswith(name)]
    return f" (did you mean '{close[0]}'?)" if close else ""
