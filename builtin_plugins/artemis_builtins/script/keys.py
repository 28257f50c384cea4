"""Key chords as people write them, such as `Ctrl+S`."""

import re

from artemis_builtins.script.faults import shorten, suggest

_MODIFIERS = {
    **{name: name for name in ("ctrl", "shift", "alt", "meta")},
    "control": "ctrl",
    "option": "alt",
    "cmd": "meta",
    "win": "meta",
    "super": "meta",
}
_ARROWS = ("Up", "Down", "Left", "Right")
_NAMES = (
    *("Enter", "Tab", "Escape", "Space", "Backspace", "Delete", "Insert", "Home", "End"),
    *("PageUp", "PageDown", *_ARROWS, *(f"F{number}" for number in range(1, 13))),
    *("Back", "Recents", "Menu", "Search", "VolumeUp", "VolumeDown", "Wake"),
)
_KEYS = {
    **{name.lower(): name for name in _NAMES},
    **{f"arrow{name.lower()}": name for name in _ARROWS},
    "esc": "Escape",
    "return": "Enter",
    "del": "Delete",
}


def chord(keys: str) -> tuple[str, list[str]]:
    """The key and its modifiers. Raises `ValueError` for a name that is neither."""
    *held, key = (part.strip() for part in re.split(r"\+(?=.)", keys.strip()))
    for name in held:
        if name.lower() not in _MODIFIERS:
            raise ValueError(f"'{shorten(name)}' is no modifier; {suggest(name, _MODIFIERS)}")
    modifiers = list(dict.fromkeys(_MODIFIERS[name.lower()] for name in held))
    if len(key) == 1 and key.isascii():
        # `Ctrl+S` is how menus spell it, and means no shift.
        return key.lower() if modifiers else key, modifiers
    if (name := re.sub(r"[ _]", "", key.lower())) not in _KEYS:
        raise ValueError(f"'{shorten(key)}' is no key; {suggest(name, _KEYS)}")
    return _KEYS[name], modifiers
