"""What a script reads of a visual tool's `data`, checked before anything rests on it."""

from collections.abc import Callable, Mapping
from typing import Annotated, Any, Required, TypedDict

import msgspec

from artemis_builtins.script.endings import Ended
from artemis_hookspecs import Call

MAX_SIDE = 8192

_Side = Annotated[int, msgspec.Meta(ge=1, le=MAX_SIDE)]
_Coordinate = Annotated[float, msgspec.Meta(ge=-(2**31), le=2**31)]
_Frame = tuple[_Coordinate, _Coordinate, _Coordinate, _Coordinate]


class _Address(TypedDict):
    pid: int
    window_id: int


class _Window(_Address):
    title: str


class _Control(TypedDict, total=False):
    token: Required[str]
    role: Required[str]
    name: str
    value: str | None
    id: str
    parent: Annotated[int, msgspec.Meta(ge=0)]
    frame: _Frame
    enabled: bool
    checked: bool | None
    selected: bool | None
    focused: bool
    text: str
    legible: str | None
    text_frame: _Frame
    overflow: list[_Frame]
    browser: bool


class _Observation(TypedDict, total=False):
    window: Required[_Window]
    capture_id: Required[str]
    width: Required[_Side]
    height: Required[_Side]
    controls: Required[list[_Control]]
    truncated: bool
    degraded: bool
    flaw: str | None


class _Windows(TypedDict):
    windows: list[_Window]


class _Any(TypedDict, total=False):
    dialog: _Address | None


def observed(call: Call, data: Mapping[str, Any]) -> Mapping[str, Any]:
    """The keys of an observation that scripts use. Raises `Ended` if one is wrong."""
    seen = _read(call, data, _Observation)
    for index, control in enumerate(seen["controls"]):
        if control.get("parent", -1) >= index:
            raise _malformed(call, f"the parent of control {index} does not come before it")
    return seen


def checked(call: Call, reveal: Callable[[Any], Any]) -> Call:
    """The call, if the windows that it names can be addressed. Raises `Ended` otherwise."""
    lists_windows = call.tool == "find_windows" and call.outcome == "completed"
    naming = {key: call.data[key] for key in ("windows", "dialog") if key in call.data}
    _read(call, reveal(naming), _Windows if lists_windows else _Any)
    return call


def _read(call: Call, data: Mapping[str, Any], shape: type) -> Mapping[str, Any]:
    try:
        # A number that equals a secret was masked, and comes back as text.
        read: Mapping[str, Any] = msgspec.convert(data, shape, strict=False)
    except msgspec.ValidationError as error:
        raise _malformed(call, str(error)) from None
    return read


def _malformed(call: Call, cause: str) -> Ended:
    return Ended(
        "blocked",
        f"{call.package}.{call.tool} gave a reply that scripts cannot read: {cause}",
        unclear=call.effect == "write" and call.side_effects != "none",
    )
