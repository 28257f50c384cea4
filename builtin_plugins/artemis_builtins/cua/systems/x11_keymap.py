"""Keys for characters that the keyboard lacks.

The driver binds such a character to a spare key and unbinds it a moment later, so a busy
application looks the key up too late and loses it. Here the keys are bound beforehand, and stay
bound until the application has handled them.
"""

from collections.abc import Callable, Container, Iterator

from Xlib import X

from artemis_builtins.cua.systems.x11 import Display
from artemis_hookspecs.toolkit import Refused

# GTK takes keycode 8 for "no key".
FIRST_KEYCODE = 9
LEVELS = 2


def keysym(character: str) -> int:
    code = ord(character)
    return {"\n": 0xFF0D, "\t": 0xFF09}.get(character, code if code < 0x100 else 0x1000000 + code)


def split(text: str, present: Container[int], room: int) -> Iterator[tuple[str, list[int]]]:
    """Parts of the text, each with the keysyms that it needs bound: at most `room`."""
    start, missing = 0, list[int]()
    for position, symbol in enumerate(map(keysym, text)):
        if symbol not in present and symbol not in missing:
            if len(missing) == room:
                yield text[start:position], missing
                start, missing = position, []
            missing.append(symbol)
    yield text[start:], missing


def with_keys(display: Display, window_id: int, text: str, send: Callable[[str], object]) -> None:
    connection = display.connection
    keys = connection.get_keyboard_mapping(FIRST_KEYCODE, 256 - FIRST_KEYCODE)
    present = {symbol for key in keys for symbol in key[:LEVELS]}
    spare = [code for code, key in enumerate(keys, FIRST_KEYCODE) if not any(key)]
    if display.held(X.LockMask):
        raise Refused("keyboard_unusable", "Caps Lock is on and would change the text; turn it off")
    if not spare and not present.issuperset(map(keysym, text)):
        raise Refused("keyboard_unusable", "the keyboard has no spare key for these characters")
    for part, missing in split(text, present, len(spare) * LEVELS):
        pairs = [missing[start : start + LEVELS] for start in range(0, len(missing), LEVELS)]
        bound = dict(zip(spare, pairs, strict=False))
        try:
            for code, pair in bound.items():
                # Alone on its key, a capital letter would be typed as a small one.
                connection.change_keyboard_mapping(code, [(pair[0], pair[-1])])
            if bound:
                display.ping(window_id)
            send(part)
            display.ping(window_id)
        finally:
            for code in bound:
                connection.change_keyboard_mapping(code, [(X.NoSymbol,) * LEVELS])
            connection.sync()
