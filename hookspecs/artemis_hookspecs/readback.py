"""For the author of a visual package: whether typed text arrived, judged by the fields.

Like the toolkit, it runs in the package's own process.
"""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Literal

from attrs import field, frozen

from artemis_hookspecs.toolkit import Refused

Arrival = Literal["exact", "unconfirmed", "lost"]

_UNTYPEABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def typeable(text: str) -> str:
    """The text with plain newlines. Raises `Refused` if no keyboard could type it."""
    text = text.replace("\r\n", "\n")
    if found := _UNTYPEABLE.search(text):
        code = f"U+{ord(found[0]):04X}"
        raise Refused("invalid_text", f"{code} cannot be typed; use press_key for special keys")
    return text


def plain_spaces(text: str) -> str:
    """Rich-text fields store some typed spaces as no-break ones."""
    return text.replace("\xa0", " ")


@frozen
class Field:
    """A text field at one moment."""

    value: str = field(converter=plain_spaces)
    selection: int | None = None
    """How many of its characters are selected, or None if the system does not tell."""
    secret: bool = False
    """Whether the value is a mask, of which only the length means something."""


def arrival(text: str, fields: Sequence[tuple[Field, Field]]) -> Arrival:
    """Judge by each field that may have taken the text, as it was before and is after.

    `unconfirmed` is for fields that reformat or hide their text, and for no field at all.
    """
    text = plain_spaces(text)
    if not fields:
        return "unconfirmed"
    for was, now in fields:
        replaced = None if now.secret else _replaced(text, was.value, now.value)
        if replaced is None or (now.value == was.value and now.selection):
            continue
        if was.selection is None:
            # Alone in the field, the text has replaced a hint or a selection.
            return "exact" if not replaced or text == now.value != was.value else "unconfirmed"
        if replaced == was.selection:
            return "exact"
    return "unconfirmed" if _holds_all(text, fields) else "lost"


def _replaced(text: str, old: str, new: str) -> int | None:
    """How many characters of `old` gave way to the text, if that is all that happened."""
    kept = len(new) - len(text)
    replaced = len(old) - kept
    spliced = replaced >= 0 and any(
        new.startswith(text, at) and new == old[:at] + text + old[at + replaced :]
        for at in range(kept + 1)
    )
    return replaced if spliced else None


def _holds_all(text: str, fields: Sequence[tuple[Field, Field]]) -> bool:
    gained = sum(
        len(now.value) - len(was.value) + (was.selection or 0) for was, now in fields if now != was
    )
    if gained < len(text):
        return False
    if any(now.secret for _, now in fields):
        return True
    # A field may add or swap punctuation and change case, but must keep all else.
    essential = [each for each in text.casefold() if each.isalnum() or not each.isascii()]
    present = Counter("".join(now.value for _, now in fields).casefold())
    for was, _ in fields:
        # Where a selection was replaced, it is not known which characters stayed.
        present -= Counter("" if was.selection else was.value.casefold())
    return not Counter(essential) - present
