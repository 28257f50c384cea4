"""One step of a script, and how it reads."""

from collections.abc import Mapping
from typing import Any, Literal

from attrs import field, frozen

from artemis_builtins.agent.showing import one_line, quoted


@frozen
class Move:
    """A step of a case file, with its verb first."""

    step: Mapping[str, Any]
    checks: Literal["", "screen", "result"] = ""
    """What it checks, if it is one of the case's expectations."""
    by_position: bool = field(default=False, kw_only=True)
    source: str = field(default="", kw_only=True)
    """The device or package on which that check was first made, and has to be made again."""

    @property
    def verb(self) -> str:
        return next(iter(self.step))

    @property
    def action(self) -> str:
        """The step without its name, on one line."""
        return quoted({key: self.step[key] for key in self.step if key != "name"}, 10**6)

    @property
    def title(self) -> str:
        body = self.step[self.verb]
        return one_line(self.step.get("name") or f"{self.verb} {_in_words(body)}", 200)

    @property
    def summary(self) -> str:
        """Its title and all that it sends, so that a model can compare what comes back."""
        if self.verb == "call":
            return f"{self.title} {quoted(self.step.get('with', {}), 300)}"
        if "name" not in self.step or self.verb == "expect":
            return self.title
        return f"{self.title}: {self.verb} {_in_words(self.step[self.verb])}"


def _in_words(body: object) -> str:
    """`button Save`, for `{role: button, name: Save}`."""
    if not isinstance(body, Mapping):
        return str(body)
    plain = ("role", "name", "text", "claim", "direction")
    return " ".join(
        _in_words(value) if key in plain else f"{key} {_in_words(value)}"
        for key, value in body.items()
        if key != "screen"
    )
