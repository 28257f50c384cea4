"""Whether typed text arrived, judged by the fields before and after."""

from collections import Counter
from collections.abc import Iterable
from typing import Literal

from artemis_builtins.cua.controls import Control

Arrival = Literal["exact", "unconfirmed", "lost"]


def content(field: Control) -> str:
    # Rich-text fields store some typed spaces as no-break ones.
    return (field.value or "").replace("\xa0", " ")


def inserted(text: str, old: Control, new: Control) -> bool:
    """Whether the field gained exactly the text, in place of what was selected."""
    before, after, text = content(old), content(new), text.replace("\xa0", " ")
    kept = len(before) - old.selection
    if len(after) != kept + len(text) or (after == before and new.selection):
        return False
    return any(
        after.startswith(text, at) and after == before[:at] + text + before[at + old.selection :]
        for at in range(kept + 1)
    )


def judge(text: str, before: Iterable[Control], after: Iterable[Control]) -> Arrival:
    """`unconfirmed` is for fields that reformat or hide their text, and for no field at all."""
    old = {field.handle: field for field in before if field.editable and field.value is not None}
    pairs = [
        (old[field.handle], field)
        for field in after
        if field.handle in old
        and (field.focused or old[field.handle].focused or field.value != old[field.handle].value)
    ]
    if not pairs:
        return "unconfirmed"
    if any(inserted(text, was, now) and not now.secret for was, now in pairs):
        return "exact"
    gained = sum(
        len(content(now)) - len(content(was)) + was.selection
        for was, now in pairs
        if now.value != was.value or now.selection != was.selection
    )
    if any(now.secret for _, now in pairs):
        return "unconfirmed" if gained >= len(text) else "lost"
    # A field may add or swap punctuation and change case, but must keep all else.
    essential = [
        character for character in text.casefold() if character.isalnum() or not character.isascii()
    ]
    present = Counter("".join(content(now) for _, now in pairs).casefold())
    for was, _ in pairs:
        # Where a selection was replaced, it is not known which characters stayed.
        present -= Counter("" if was.selection else content(was).casefold())
    whole = gained >= len(text) and not Counter(essential) - present
    return "unconfirmed" if whole else "lost"
