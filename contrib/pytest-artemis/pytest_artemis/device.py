"""The verbs of case files, as methods."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from artemis_hookspecs import Call, Check, Performed, Stage

Selector = str | Mapping[str, Any]

__tracebackhide__ = True


class StepFailed(AssertionError):
    """A verb did not succeed. `verdict` is `failed`, `unverified` or `blocked`."""

    def __init__(self, performed: "Performed") -> None:
        self.verdict = performed.ending or "failed"
        self.check, self.call = performed.check, performed.call
        doubt = "" if self.verdict == "failed" else f" is {self.verdict}"
        super().__init__(f"{performed.title}{doubt}: {performed.reason}")


class Device:
    """Each method is one step of a case file. Its first argument is the verb's short form, and
    keywords are the keys of its long form. One that does not succeed raises `StepFailed`.
    """

    def __init__(self, stage: "Stage", checks: "list[Check]") -> None:
        self._stage, self._checks = stage, checks

    def perform(self, step: Mapping[str, Any]) -> "Performed":
        """Carry out any step, written as in a case file: `{"name": "Save it", "click": "Save"}`."""
        from artemis_hookspecs import InputError

        try:
            performed = self._stage.perform(step)
        except InputError as mistake:
            raise ValueError(str(mistake)) from None
        if performed.ending:
            raise StepFailed(performed)
        if performed.check:
            self._checks.append(performed.check)
        return performed

    def _verb(self, verb: str, main: str, given: object, keys: Mapping[str, Any]) -> None:
        body = {key.removesuffix("_"): value for key, value in keys.items()}
        if isinstance(given, Mapping):
            body = {**given, **body}
        elif given is not None:
            body = {main: given, **body}
        self.perform({verb: body})

    def launch(self, app: str, *, timeout: float | None = None) -> None:
        self.perform({"launch": app} | ({} if timeout is None else {"timeout": timeout}))

    def device(self, kind: str) -> None:
        self.perform({"device": kind})

    def window(self, title: str | None = None, **keys: Any) -> None:
        self._verb("window", "title", title, keys)

    def click(self, selector: Selector | None = None, /, **keys: Any) -> None:
        self._verb("click", "name", selector, keys)

    def double_click(self, selector: Selector | None = None, /, **keys: Any) -> None:
        self._verb("double_click", "name", selector, keys)

    def right_click(self, selector: Selector | None = None, /, **keys: Any) -> None:
        self._verb("right_click", "name", selector, keys)

    def long_press(self, selector: Selector | None = None, /, **keys: Any) -> None:
        self._verb("long_press", "name", selector, keys)

    def type(self, text: str, **keys: Any) -> None:
        self._verb("type", "text", text, keys)

    def press(self, key: str) -> None:
        self.perform({"press": key})

    def set(self, selector: Selector | None = None, /, *, value: object, **keys: Any) -> None:
        self._verb("set", "name", selector, {**keys, "value": str(value)})

    def scroll(self, direction: str, **keys: Any) -> None:
        self._verb("scroll", "direction", direction, keys)

    def drag(self, start: Selector, to: Selector, **keys: Any) -> None:
        self._verb("drag", "from", None, {"from": start, "to": to, **keys})

    def wait(self, until: float | Selector | None = None, /, **keys: Any) -> None:
        """Wait for seconds, or until the screen shows a text or what the keys describe."""
        if isinstance(until, int | float) and not keys:
            self.perform({"wait": until})
        else:
            self._verb("wait", "text", until, keys)

    def expect(self, text: Selector | None = None, **keys: Any) -> None:
        self._verb("expect", "text", text, keys)

    def screenshot(self, name: str | None = None) -> None:
        self.perform({"screenshot": name})

    def call(self, tool: str, /, **arguments: Any) -> "Call":
        """Call `package.tool`, and return the call with its `data`."""
        call = self.perform({"call": tool, "with": arguments}).call
        assert call is not None
        return call
