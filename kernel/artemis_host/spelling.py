"""Suggestions for a misspelt name."""

from collections.abc import Iterable


def suggest(name: str, known: Iterable[str]) -> str:
    """Text to append to an error message; empty if nothing is close."""
    import difflib

    close = difflib.get_close_matches(name, list(known), n=1)
    return f" (did you mean '{close[0]}'?)" if close else ""
