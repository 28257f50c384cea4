"""The shape of case files and steps: what validation uses, and what is published for editors."""

from typing import Any

Shape = dict[str, Any]

STATES = ("enabled", "checked", "selected", "focused")
OUTCOMES = ("completed", "failed", "partial", "not_executed", "unknown")
DEVICES = {"desktop": "cua-driver", "android": "android"}
"""Each kind of device, and the package that carries out the visual verbs on it."""
DIRECTIONS = ("up", "down", "left", "right")
ROLES = (
    *("button", "checkbox", "radio", "switch", "textbox", "combobox", "spinbutton", "slider"),
    *("link", "text", "heading", "image", "menubar", "menu", "menuitem", "tablist", "tab", "list"),
    *("listitem", "tree", "treeitem", "table", "row", "cell", "columnheader", "rowheader"),
    *("toolbar", "status", "progressbar", "scrollbar", "alert", "dialog", "window", "document"),
    "group",
)


def _text(description: str) -> Shape:
    return {"type": "string", "pattern": r"\S", "description": description}


def _flag(description: str) -> Shape:
    return {"type": "boolean", "description": description}


def _whole(description: str, minimum: int, maximum: int) -> Shape:
    return {"type": "integer", "minimum": minimum, "maximum": maximum, "description": description}


def _keys(description: str, keys: Shape, *required: str, short: Shape | None = None) -> Shape:
    """A mapping with these keys only. `short` is the scalar that may stand for it."""
    return {
        **(short or {}),
        "type": [short["type"], "object"] if short else "object",
        "description": description,
        "properties": keys,
        "additionalProperties": False,
        "minProperties": 1,
        **({"required": list(required)} if required else {}),
    }


_SECONDS = {"type": "number", "minimum": 0, "maximum": 86400}
_TIMEOUT = {"timeout": {**_SECONDS, "description": "Seconds to wait for the interface."}}
_ANY = {"x-untyped": True}
_WORDS = {"type": "string", "pattern": r"\S"}
_CONTROL = {"$ref": "#/$defs/selector"}

SELECTOR = {
    "role": {"$ref": "#/$defs/role"},
    "name": _text("The whole accessible name."),
    "value": {"type": "string", "description": "The whole value."},
    "id": _text("The accessibility or resource id."),
    "text": _text("Part of what the control shows."),
    "within": _CONTROL,
    "browser": _flag("Look at the browser's own tabs and toolbar instead of the page."),
    "index": _whole("Which of several matches: 1 is the first, -1 the last.", -9999, 9999),
}
ON_SCREEN = {
    **SELECTOR,
    **{state: _flag(f"Whether the control is {state}.") for state in STATES},
    "title": _text("Part of the window's title."),
    "count": _whole("How many controls match.", 0, 9999),
    "absent": _flag("The text or control must not be there."),
}
COMPARISONS = {
    "equals": _ANY,
    "not_equals": _ANY,
    "contains": _ANY,
    "not_contains": _ANY,
    "matches": _text("A regular expression to search for."),
    "exists": _flag("Whether the path leads to a value."),
    "length": _whole("The number of items or characters.", 0, 10**9),
    "at_least": {"type": "number"},
    "at_most": {"type": "number"},
    "type": {"enum": ["text", "number", "boolean", "list", "mapping", "null"]},
}
OF_RESULT = {
    "outcome": {"enum": list(OUTCOMES), "description": "How the call ended."},
    "error": _text("The call's error code."),
    "data": {
        "type": "object",
        "description": "Paths into the result's data, each with a value or comparisons.",
        "minProperties": 1,
        "additionalProperties": {
            "properties": COMPARISONS,
            "additionalProperties": False,
            "minProperties": 1,
            "x-untyped-unless-mapping": True,
        },
    },
}


def _click(description: str, **options: Shape) -> Shape:
    return _keys(description, SELECTOR | options | _TIMEOUT, short=_WORDS)


VERBS = {
    "device": {"enum": list(DEVICES), "description": "Use this device from here on."},
    "launch": _text("Start an application that `apps` declares, and use its window."),
    "window": _keys(
        "Use another window or dialog.",
        {"title": ON_SCREEN["title"], "app": _text("Part of the application's name."), **_TIMEOUT},
        short=_WORDS,
    ),
    "click": _click("Click a control.", times=_whole("Clicks in quick succession.", 1, 20)),
    "double_click": _click("Double-click a control."),
    "right_click": _click("Click a control with the right button."),
    "long_press": _click("Touch and hold a control, on Android."),
    "type": _keys(
        "Type text where the focus is, or into a control.",
        {"text": {"type": "string", "minLength": 1}, "into": _CONTROL, **_TIMEOUT},
        "text",
        short={"type": "string", "minLength": 1},
    ),
    "press": _text("Press a key or a chord, such as Escape or ctrl+s."),
    "scroll": _keys(
        "Scroll the window, or a control in it.",
        {
            "direction": {"type": "string", "enum": list(DIRECTIONS)},
            "amount": _whole("Wheel ticks.", 1, 50),
            "in": _CONTROL,
            **_TIMEOUT,
        },
        "direction",
        short={"type": "string", "pattern": f"^({'|'.join(DIRECTIONS)})$"},
    ),
    "drag": _keys(
        "Drag one control onto another.",
        {"from": _CONTROL, "to": _CONTROL, **_TIMEOUT},
        "from",
        "to",
    ),
    "set": _keys("Give a control a new `value`.", SELECTOR | _TIMEOUT, "value"),
    "wait": _keys(
        "Wait for seconds, or until the screen shows something. It checks nothing.",
        ON_SCREEN | _TIMEOUT,
        short=_SECONDS,
    ),
    "expect": _keys(
        "Check the screen or, after `call`, that call's result.",
        {
            **ON_SCREEN,
            "for": {**_SECONDS, "description": "Seconds for which the screen must stay so."},
            "screen": _flag("Check the screen, although a call came last."),
            "video": _flag("Pass only if all since the last action is on video."),
            **OF_RESULT,
            **_TIMEOUT,
        },
        short=_WORDS,
    ),
    "judge": _keys(
        "Have a model decide a claim about the screen or, after `call`, that call's result.",
        {
            "claim": _text("What must be so, in plain language."),
            "screen": _flag("Judge the screen, although a call came last."),
        },
        "claim",
        short=_WORDS,
    ),
    "screenshot": {"type": ["string", "null"], "description": "Keep a picture under this name."},
    "call": _text("Call a tool: the package id, a dot and the tool's name."),
}
_STEP = _keys(
    "One verb, with an optional name.",
    {
        **VERBS,
        "name": _text("The business name of the step."),
        "with": {"type": ["object", "null"], "description": "The tool's arguments.", **_ANY},
        "save": {
            "type": "object",
            "description": "Names for `${saved.NAME}`, each with the path of its value.",
            "additionalProperties": _WORDS,
        },
        **_TIMEOUT,
    },
)
_DEFINITIONS = {
    "selector": _keys("Finds one control.", SELECTOR, short=_WORDS),
    "role": {"type": "string", "enum": list(ROLES), "description": "The kind of control."},
}
_STEPS = {"type": "array", "minItems": 1, "items": _STEP}
_NOTE = {"type": ["string", "null"]}
_SHARED = {
    "apps": {
        "type": "object",
        "description": "All that `launch` may start: names, each with a command line.",
        "additionalProperties": {"type": "array", "minItems": 1, "items": {"type": "string"}},
    },
    "settings": {"$ref": "#/$defs/settings"},
    "plugins": {
        "type": ["array", "string"],
        "items": _WORDS,
        "description": "Ids of the packages that may be called.",
    },
    "device": {"type": "string", "description": "The device to run on."},
    "rounds": _whole("How many times to run.", 1, 100),
    "mode": _text("How to run a prompt, such as flash."),
}
_CASE = _keys(
    "One test case: `steps` or a `prompt`.",
    {
        "id": _text("Unique among the cases that are run together."),
        "title": _text("What the case shows."),
        "steps": _STEPS,
        "prompt": _text("The case in plain language."),
        **_SHARED,
        "original": _keys(
            "The case as its author wrote it, for reviewers.",
            {"preconditions": _NOTE, "steps": _NOTE, "expected": _NOTE},
        ),
    },
    "id",
    "title",
)

STEPS: Shape = {**_STEPS, "$defs": _DEFINITIONS}
CASE_FILE: Shape = {
    **_keys(
        "Test cases for ARTEMIS Host.",
        {
            "$schema": {"type": "string"},
            **_SHARED,
            "cases": {"type": "array", "minItems": 1, "items": _CASE},
        },
        "cases",
    ),
    "patternProperties": {"^x-": {"description": "Ignored: a place for YAML anchors."}},
    "$defs": {
        **_DEFINITIONS,
        "settings": {
            "type": "object",
            "description": "Settings by dotted key, or nested.",
            "additionalProperties": {"$ref": "#/$defs/setting"},
        },
        "setting": {
            "type": ["string", "object"],
            "additionalProperties": {"$ref": "#/$defs/setting"},
        },
    },
}


def published() -> Shape:
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "ARTEMIS Host case file",
        **_for_editors(CASE_FILE),
    }


def _for_editors(shape: Any) -> Any:
    """Editors read `7` and `true` as a number and a boolean even where we keep them as text."""
    if not isinstance(shape, dict):
        return shape
    copy = {key: _for_editors(value) for key, value in shape.items() if not key.startswith("x-")}
    kinds = [copy["type"]] if isinstance(copy.get("type"), str) else copy.get("type")
    if isinstance(kinds, list) and "string" in kinds:
        copy["type"] = [*kinds, "number", "boolean"]
    if shape is _STEP:
        copy["oneOf"] = [{"required": [verb]} for verb in VERBS]
    return copy
