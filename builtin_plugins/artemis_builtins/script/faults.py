"""What is wrong with a case, and where in its data."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any

from attrs import frozen

Location = tuple[str | int, ...]


@frozen
class Fault:
    at: Location
    message: str

    def under(self, *parents: str | int) -> "Fault":
        return Fault((*parents, *self.at), self.message)

    @property
    def field(self) -> str:
        """The location as people count: `steps[1].click` is in the first step."""
        parts = (f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in self.at)
        return shorten("".join(parts).removeprefix("."), 200)


class PlacedStep(dict[str, Any]):
    """A step that knows its file and line, for faults that only a host can find."""

    origin = ""


def shorten(text: str, limit: int = 80) -> str:
    """One line of at most `limit` characters."""
    line = " ".join(text[: limit * 4].split())
    return line if len(line) <= limit and len(text) <= limit * 4 else line[: limit - 1] + "…"


def suggest(word: str, known: Iterable[str]) -> str:
    """The advice that follows an unknown word."""
    choices = list(known)
    if close := get_close_matches(word[:100].lower(), choices, n=1, cutoff=0.7):
        return f"did you mean '{close[0]}'?"
    return f"use one of: {shorten(', '.join(choices), 300)}" if choices else "there are none"
