"""The tools that a model is offered, and the checking of what it asks for."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from jsonschema import Draft202012Validator

from artemis_builtins.agent.asking import Slip
from artemis_hookspecs import Manifest, ModelReply, ModelTool, Run, ToolRequest

Shape = Mapping[str, Any]

_TEXT = {"type": "string"}
_FLAG = {"type": "boolean"}
_NUMBER = {"type": "integer"}
# What is judged is refused when too long. Cut short, it could pass without its last part.
MAX_CLAIM = 600
_CLAIM = {**_TEXT, "maxLength": MAX_CLAIM}
_LINES = {"type": "array", "items": _CLAIM, "minItems": 1, "maxItems": 60}


def _about(shape: Shape, description: str) -> Shape:
    return {**shape, "description": description}


def _one_of(*choices: str) -> Shape:
    return {"type": "string", "enum": list(choices)}


def _tool(name: str, description: str, /, *required: str, **keys: Shape) -> ModelTool:
    shape = {"type": "object", "properties": keys}
    return ModelTool(
        name, description, {**shape, "required": list(required)} if required else shape
    )


def _action(name: str, description: str, /, *required: str, **keys: Shape) -> ModelTool:
    return _tool(name, description, *required, **keys, intent=_TEXT)


PLAN = _tool("plan", "Give the plan.", "steps", "expectations", steps=_LINES, expectations=_LINES)
VERDICT = _tool(
    "verdict",
    "Give your verdict.",
    *("reason", "finding", "evidence"),
    reason=_about(_TEXT, "What the evidence shows"),
    finding=_one_of("met", "not_met", "cannot_tell"),
    evidence=_about(_TEXT, "The evidence id"),
    exact_check_suffices=_about(_FLAG, "Would the exact check fail whenever the claim is false?"),
)
AUDIT_RESULT = _tool(
    "audit",
    "Give the result of your audit.",
    *("reason", "finding"),
    reason=_about(_TEXT, "What is missing; if nothing, which check covers each expected result"),
    finding=_one_of("sufficient", "insufficient"),
)
RESUME = _tool("resume", "Let the script go on from this step.", "step", step=_NUMBER)
FINISH = _tool(
    "finish",
    "End the case. It is blocked if it cannot be run, through no defect.",
    *("outcome", "reason"),
    outcome=_one_of("passed", "failed", "blocked"),
    reason=_TEXT,
)
EXPLORING = (
    _tool(
        "finding",
        "Report a problem that is on show. The steps so far are kept with it.",
        *("title", "expected", "actual", "severity"),
        title=_TEXT,
        expected=_about(_CLAIM, "What should be on show"),
        actual=_TEXT,
        severity=_about(_one_of("defect", "concern"), "A defect is certainly wrong"),
    ),
    _tool("finish", "End the exploration.", "reason", reason=_about(_TEXT, "What was covered")),
)
_ALWAYS = (
    _tool("note", "Replace your notes, which every turn shows.", "text", text=_TEXT),
    _tool(
        "wait",
        "Wait for seconds, or until the screen shows a text.",
        seconds={"type": "number", "maximum": 120},
        text=_TEXT,
    ),
)
_ON_SCREEN = (
    _tool("look", "Observe again, or search the controls.", find=_TEXT),
    _tool("window", "Use the window whose title holds this text.", "title", title=_TEXT),
    _action(
        "click",
        "Click a control.",
        "control",
        control=_NUMBER,
        how=_one_of("click", "double_click", "right_click", "long_press"),
    ),
    _action("type", "Type at the focus, or into a control.", "text", text=_TEXT, control=_NUMBER),
    _action("set", "Replace a control's value.", "control", "value", control=_NUMBER, value=_TEXT),
    _action("press", "Press a key or chord: Enter, ctrl+s, Back.", "keys", keys=_TEXT),
    _action(
        "scroll",
        "Scroll the window or a control by wheel ticks.",
        "direction",
        direction=_one_of("up", "down", "left", "right"),
        amount=_NUMBER,
        control=_NUMBER,
    ),
    _action("drag", "Drag a control onto another.", "control", "to", control=_NUMBER, to=_NUMBER),
    _action(
        "click_at",
        "Click a pixel of the picture. Only for what has no control: it cannot be replayed.",
        *("x", "y"),
        x=_NUMBER,
        y=_NUMBER,
    ),
)


def acting(devices: Sequence[str], apps: Sequence[str]) -> Iterator[ModelTool]:
    if apps:
        yield _tool("launch", "Start an application and use it.", "app", app=_one_of(*apps))
    if len(devices) > 1:
        yield _tool("device", "Go on with another device.", "device", device=_one_of(*devices))
    yield from _ON_SCREEN if devices else ()
    yield from _ALWAYS


def checking(*, screen: bool, results: bool, planned: bool) -> Iterator[ModelTool]:
    subject = "expectation" if planned else "claim"
    which = {
        subject: _about(_NUMBER, "Its number in the plan")
        if planned
        else _about(_CLAIM, "What the case expects, in words")
    }
    absent = _about(_FLAG, "The text must not be there")
    if screen:
        yield _tool(
            "expect",
            "Check the screen exactly. `count` goes with `role`.",
            subject,
            **which,
            text=_about(_TEXT, "Part of what is shown; 42 is also found in 142"),
            absent=absent,
            control=_NUMBER,
            value=_about(_TEXT, "The control's whole value or text"),
            **dict.fromkeys(("checked", "selected", "enabled"), _FLAG),
            title=_TEXT,
            role=_TEXT,
            count=_NUMBER,
        )
    path = _about(_TEXT, "A place inside the result's data, such as items[0].name")
    if results:
        yield _tool(
            "expect_result",
            "Check the tool result on show exactly: for a text, or for the value at a path.",
            subject,
            **which,
            text=_TEXT,
            absent=absent,
            path=path,
            equals=_TEXT,
            fails=_about(_FLAG, "The case expects the call to fail or be refused"),
        )
    yield _tool("judge", "Have a judge decide it from what is on show.", subject, **which)
    yield _tool(
        "remember",
        "Keep a value that is on show, for use as ${saved.NAME}.",
        "name",
        name=_TEXT,
        **({"control": _NUMBER} if screen else {}),
        **({"path": path} if results else {}),
    )


def offers_tools(manifest: Manifest) -> bool:
    return bool(manifest.capabilities.tools if manifest.capabilities else manifest.mcp)


def granted(run: Run, device_packages: Sequence[str]) -> dict[str, ModelTool]:
    """The packages' own tools, by the name that a `call` step gives them."""
    tools: dict[str, ModelTool] = {}
    taken = {"click_at", "expect_result"}
    for package in run.packages.values():
        if not offers_tools(package.manifest):
            continue
        for name, tool in run.tools(package.id).items():
            addressed = "window_id" in tool.parameters.get("properties", ())
            covered = addressed or name in ("launch", "find_windows")
            if covered and package.id in device_packages:
                continue
            alias = re.sub(r"[^\w-]", "_", f"{package.id}_{name}", flags=re.ASCII)[:58]
            alias = f"{alias}_{len(taken)}" if alias in taken else alias
            taken.add(alias)
            description = tool.description or name
            tools[f"{package.id}.{name}"] = ModelTool(alias, description, tool.parameters)
    return tools


def arguments_of(request: ToolRequest, tool: ModelTool) -> dict[str, Any]:
    """The arguments for one of the tools above. Raises `Slip` if they do not fit."""
    if request.problem:
        raise Slip(f"{tool.name}: {request.problem}")
    # Some models fill in every key. Only a value can be meant to be empty.
    meant = {"value", "equals", *tool.parameters.get("required", ())}
    given = {
        key: value
        for key, value in request.arguments.items()
        if value is not None and (value != "" or key in meant)
    }
    for error in Draft202012Validator(_strict(tool.parameters)).iter_errors(given):
        place = ".".join(map(str, [tool.name, *error.absolute_path]))
        raise Slip(f"{place}: {error.message[-200:]}")  # It starts by quoting the value.
    # JSON Schema takes 3.0 for an integer.
    kinds = tool.parameters["properties"]
    return {k: int(v) if kinds[k]["type"] == "integer" else v for k, v in given.items()}


def _strict(shape: Shape) -> Shape:
    """With the rules that go without saying, and so are not sent with every question."""
    required = set(shape.get("required", ())) - {"text", "value"}
    keys = {
        key: {**kind, "minimum": 0, **({"pattern": r"\S"} if key in required else {})}
        for key, kind in shape["properties"].items()
    }
    return {**shape, "properties": keys, "additionalProperties": False}


def answer_to(tool: ModelTool, reply: ModelReply) -> dict[str, Any]:
    """For a question that has one tool to answer with."""
    if [request.name for request in reply.requests] != [tool.name]:
        raise Slip(f"reply with one call of `{tool.name}`")
    return arguments_of(reply.requests[0], tool)
