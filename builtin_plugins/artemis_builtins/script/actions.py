"""The verbs that act on a screen, in terms of the visual tools."""

import re
from collections.abc import Mapping
from typing import Any

from artemis_builtins.script.endings import Ended
from artemis_builtins.script.keys import chord
from artemis_builtins.script.observation import Control, Observation
from artemis_builtins.script.screen import Arguments, Screen
from artemis_builtins.script.secrecy import judge
from artemis_builtins.script.selectors import Selector, Unmet, find_one, selector_in
from artemis_builtins.script.steps import describe

_CLICKS: Mapping[str, Arguments] = {
    "click": {},
    "double_click": {"count": 2},
    "right_click": {"button": "right"},
    "long_press": {"hold_ms": 800},
}


def perform(screen: Screen, verb: str, body: Mapping[str, Any], timeout: float) -> None:
    match verb:
        case "launch":
            screen.launch(body["app"])
        case "window":
            screen.attach(body, timeout)
        case "type":
            if "into" in body:
                _click(screen, body["into"], {}, timeout)
            screen.act("type_text", lambda _seen: {"text": body["text"]}, timeout)
        case "press":
            screen.act("press_key", lambda _seen: _key(body["keys"]), timeout)
        case "set":
            screen.act("set_value", lambda seen: _new_value(seen, body), timeout)
        case "scroll":
            screen.act("scroll", lambda seen: _scroll(seen, body), timeout)
        case "drag":
            screen.act("drag", lambda seen: _drag(seen, body), timeout)
        case _:
            how = {"count": body["times"]} if "times" in body else _CLICKS[verb]
            _click(screen, selector_in(body), how, timeout)


def picture_name(name: str | None, number: int) -> str:
    """A file name that is valid everywhere, and that no other step uses."""
    words = re.sub(r"[^\w-]+", "-", (name or "").removesuffix(".png")).strip("-")
    return f"{number:02}-{words[:60] or 'screenshot'}.png"


def _click(screen: Screen, selector: Selector, how: Arguments, timeout: float) -> None:
    screen.act("click", lambda seen: {"token": _enabled(seen, selector).token, **how}, timeout)


def _enabled(seen: Observation, selector: Selector) -> Control:
    control = judge(find_one, seen, selector)
    if not control.states["enabled"]:
        raise Unmet(f"expected {describe(selector)} to be enabled, but it is disabled")
    return control


def _key(keys: str) -> Arguments:
    try:
        key, modifiers = chord(keys)
    except ValueError as error:
        raise Ended("blocked", str(error)) from None
    return {"key": key, "modifiers": modifiers}


def _new_value(seen: Observation, body: Mapping[str, Any]) -> Arguments:
    control = _enabled(seen, selector_in(body, without="value"))
    return {"token": control.token, "value": body["value"]}


def _point(seen: Observation, selector: Selector | None) -> tuple[int, int]:
    control = judge(find_one, seen, selector) if selector else None
    if control and not control.frame:
        raise Unmet(f"{describe(selector)} is out of view; `scroll` to it", certain=False)
    return seen.centre(control)


def _scroll(seen: Observation, body: Mapping[str, Any]) -> Arguments:
    x, y = _point(seen, body.get("in"))
    wheel = {key: body[key] for key in ("direction", "amount") if key in body}
    return {"capture_id": seen.call.data["capture_id"], "x": x, "y": y, **wheel}


def _drag(seen: Observation, body: Mapping[str, Any]) -> Arguments:
    (x, y), (to_x, to_y) = _point(seen, body["from"]), _point(seen, body["to"])
    return {"capture_id": seen.call.data["capture_id"], "x": x, "y": y, "to_x": to_x, "to_y": to_y}
