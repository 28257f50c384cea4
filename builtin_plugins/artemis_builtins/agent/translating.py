"""Turns what a model asks for into steps of a case file: numbers become selectors."""

import json
import re
from collections.abc import Mapping
from typing import Any

from artemis_builtins.agent.asking import Slip
from artemis_builtins.agent.course import Course
from artemis_builtins.agent.moves import Move
from artemis_builtins.agent.showing import Picture, one_line, quoted
from artemis_hookspecs import Call, Run, Sight

Arguments = dict[str, Any]

_OF_A_MOMENT = {"pid", "window_id", "capture_id", "token", "x", "y"}


def call_move(run: Run, tool: str, arguments: Mapping[str, Any]) -> Move:
    capabilities = run.packages[tool.partition(".")[0]].manifest.capabilities
    visual = capabilities is not None and capabilities.kind == "visual"
    step = {"call": tool, "with": dict(arguments)} if arguments else {"call": tool}
    return Move(step, by_position=visual and not _OF_A_MOMENT.isdisjoint(arguments))


class Translator:
    def __init__(self, course: Course) -> None:
        self._course = course

    def action(self, tool: str, given: Arguments, picture: Picture | None) -> Move:
        intent = one_line(given.pop("intent", ""), 120)
        name = {"name": intent} if intent else {}
        if tool == "click_at":
            return Move(self._click_at(given, picture) | name, by_position=True)
        verb = given.pop("how", tool)
        return Move({verb: self._body(tool, given), **name})

    def check(self, tool: str, claim: str, given: Arguments) -> Move:
        if tool == "judge":
            of_result = isinstance(self._course.on_show, Call)
            return Move({"judge": claim}, "result" if of_result else "screen")
        given = {key: value for key, value in given.items() if (key, value) != ("absent", False)}
        if tool == "expect_result":
            return Move({"expect": self._of_result(given), "name": claim}, "result")
        return Move({"expect": self._of_screen(given), "name": claim}, "screen")

    def remember(self, given: Arguments) -> Move:
        name = given["name"]
        if "control" in given:
            body = self._selector(given["control"], by_words=False)
            part = "name" if self._sight().controls[given["control"]].value is None else "value"
        elif "path" in given and isinstance(self._course.on_show, Call):
            body, part = {"data": {given["path"]: {"exists": True}}}, given["path"]
        else:
            raise Slip("remember: give a control of the screen, or a path of the result on show")
        return Move({"expect": body, "save": {name: part}, "name": f"remember {name}"})

    def _body(self, tool: str, given: Arguments) -> Any:
        control = self._selector(given.pop("control")) if "control" in given else None
        match tool:
            case "click":
                return control
            case "type":
                return {**given, "into": control} if control else given["text"]
            case "set":
                return {**(control or {}), **given}
            case "scroll":
                return {**given, "in": control} if control else given
            case "drag":
                return {"from": control, "to": self._selector(given["to"])}
            case "wait" if given.get("text"):
                limit = {"timeout": given["seconds"]} if "seconds" in given else {}
                return {"text": given["text"], **limit}
            case "wait":
                return given.get("seconds", 1)
        (value,) = given.values()
        return value

    def _click_at(self, given: Arguments, picture: Picture | None) -> Arguments:
        call = self._sight().call
        if picture is None:
            raise Slip("no picture is on show, so no pixel can be aimed at")
        address = {key: call.data["window"][key] for key in ("pid", "window_id")}
        point = {axis: given[axis] * picture.shrink for axis in "xy"}
        arguments = {**address, "capture_id": call.data["capture_id"], **point}
        return {"call": f"{call.package}.click_at", "with": arguments}

    def _of_screen(self, given: Arguments) -> Arguments:
        if "control" not in given:
            return given
        index = given.pop("control")
        selector = self._selector(index)
        if "value" in given and self._sight().controls[index].value is None:
            return self._of_label(index, given.pop("value")) | given
        if "text" in given:
            # What a control shows is often its name, so its id finds it better.
            by_id = self._selector(index, by_words=False)
            selector = by_id if "id" in by_id and "index" not in by_id else selector
            if "index" in selector:
                raise Slip("that control has no name or id of its own; check the text alone")
        return selector | given

    def _of_label(self, index: int, whole: str) -> Arguments:
        """A control with no value is checked by its name, as that has to match as a whole."""
        label = (controls := self._sight().controls)[index]
        if label.name != label.text:
            raise Slip("that control has no value; check it with `text`")
        if label.name == whole:
            return self._selector(index)
        if any(other.name == whole for other in controls):
            raise Slip(f"[{index}] shows {quoted(label.name)}; only another control shows that")
        return {"role": label.role, "name": whole}

    def _of_result(self, given: Arguments) -> Arguments:
        if not isinstance(call := self._course.on_show, Call):
            raise Slip("no tool result is on show")
        if ("path" in given) != ("equals" in given) or not given.keys() & {"path", "text"}:
            raise Slip("expect_result: give `text`, or `path` with `equals`")
        if given.pop("fails", False):
            given["outcome"] = "failed" if call.outcome == "completed" else call.outcome
        elif call.outcome != "completed":
            raise Slip("the call did not complete; give `fails` only if the case expects that")
        if "path" in given:
            if not (path := given.pop("path")).startswith(tuple(call.data)):
                raise Slip(f"a path starts with a key of the data: {quoted([*call.data], 300)}")
            given["data"] = {path: _plain(given.pop("equals"))}
        return given

    def _sight(self) -> Sight:
        if not isinstance(self._course.on_show, Sight):
            raise Slip("no screen is on show; `launch` or `look` first")
        return self._course.on_show

    def _selector(self, index: int, *, by_words: bool = True) -> Arguments:
        sight = self._sight()
        if index >= len(sight.controls):
            raise Slip(f"the screen has no control [{index}]")
        return dict(self._course.stage.selector(sight, index, by_words=by_words))


def _plain(text: str) -> Any:
    """As if unquoted in a case file, where `7` equals the number and the text."""
    is_literal = re.fullmatch(r"true|false|-?(0|[1-9]\d{0,14})(\.\d{0,3}[1-9])?", text, re.ASCII)
    return json.loads(text) if is_literal else text
