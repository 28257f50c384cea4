"""What a visual tool saw: a window, its controls and the picture that backs them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

from attrs import frozen
from PIL import Image

from artemis_builtins.script.endings import Ended
from artemis_builtins.script.ink import Area
from artemis_builtins.script.replies import observed
from artemis_hookspecs import Call, Evidence, SeenControl, Sight
from artemis_hookspecs.pictures import open_picture

# Their names describe them to a screen reader, and are not drawn.
_UNSEEN_NAMES = {
    *("window", "document", "dialog", "image", "menubar", "toolbar", "tablist", "list", "tree"),
    *("table", "scrollbar", "slider", "progressbar", "textbox", "spinbutton", "group"),
}
_UNSEEN_VALUES = {"scrollbar", "slider", "progressbar"}


@frozen(eq=False)
class Control:
    token: str
    role: str
    name: str
    value: str | None
    id: str
    parent: "Control | None"
    frame: tuple[float, ...]
    """Empty when the control is out of view."""
    states: Mapping[str, bool | None]
    """None for a state that the control does not report."""
    text: str
    """What is drawn on it, apart from its value."""
    legible: str | None
    """`text` without what is cut off, if anything is."""
    text_frame: tuple[float, ...]
    overflow: Sequence[Sequence[float]]
    """Frames of characters that are cut off only if nothing is drawn there."""
    browser: bool

    @property
    def is_marked(self) -> bool:
        """Whether its name stands for words or an icon that are drawn on it."""
        return bool(self.name) and self.role not in _UNSEEN_NAMES

    @property
    def texts(self) -> list[str]:
        """What a person can read on it."""
        value = "" if self.role in _UNSEEN_VALUES else self.value
        return [text for text in (self.text, value) if text]

    def ancestors(self) -> Iterator["Control"]:
        ancestor = self.parent
        while ancestor:
            yield ancestor
            ancestor = ancestor.parent


class Observation:
    """With `reveal`, a new reply, which is checked. Without, such a reply as it was recorded."""

    def __init__(self, call: Call, reveal: Callable[[Any], Any] | None = None) -> None:
        self.call, self.reveal = call, reveal or (lambda data: data)
        real = self.reveal(call.data)
        self.holds_secret = real is not call.data and real != call.data
        self.data: Mapping[str, Any] = observed(call, real) if reveal else real
        self.window: Mapping[str, Any] = self.data["window"]
        self.title: str = self.window.get("title", "")
        self.complete = not (self.data.get("truncated") or self.data.get("degraded"))
        self.controls: list[Control] = []
        for raw in self.data.get("controls", ()):
            self.controls.append(
                Control(
                    raw["token"],
                    raw["role"],
                    raw.get("name", ""),
                    raw.get("value"),
                    raw.get("id", ""),
                    self.controls[raw["parent"]] if "parent" in raw else None,
                    tuple(raw.get("frame", ())),
                    {
                        "enabled": raw.get("enabled", True),
                        "checked": raw.get("checked"),
                        "selected": raw.get("selected"),
                        "focused": raw.get("focused", False),
                    },
                    raw.get("text", "" if raw["role"] in _UNSEEN_NAMES else raw.get("name", "")),
                    raw.get("legible"),
                    tuple(raw.get("text_frame", ())),
                    raw.get("overflow", ()),
                    raw.get("browser", False),
                )
            )

    @property
    def picture(self) -> Evidence | None:
        pictures = [file for file in self.call.evidence if file.kind == "image"]
        return pictures[-1] if pictures else None

    @property
    def flaw(self) -> str:
        """Why the picture proves nothing, if so."""
        if self.picture is None:
            return "there is no picture"
        return self.picture.flaw or str(self.data.get("flaw") or "")

    @property
    def content(self) -> list[object]:
        """Equal for two observations if nothing that a check can see has changed."""
        return [self.title, *((c.role, c.name, c.texts, c.value, c.states) for c in self.controls)]

    @cached_property
    def pixels(self) -> Image.Image:
        assert self.picture
        try:
            with open_picture(self.picture.path, screenshot=True) as picture:
                # Compared first: a few bytes can declare a picture that fills the memory.
                if picture.size == (self.data["width"], self.data["height"]):
                    return picture.convert("RGB")
            flaw = "it does not have the size that was stated"
        except ValueError:
            flaw = "it is damaged, too large, or of an unknown format"
        raise Ended("unverified", f"the picture proves nothing: {flaw}")

    def centre(self, control: Control | None = None) -> tuple[int, int]:
        """The middle of what the picture shows of a control, or of the whole picture."""
        left, top, right, bottom = self.area(control.frame if control else ())
        return (left + right) // 2, (top + bottom) // 2

    def area(self, frame: Sequence[float]) -> Area:
        """The part of the picture that a frame covers; with none, all of it."""
        width, height = self.data["width"], self.data["height"]
        x, y, w, h = map(int, frame or (0, 0, width, height))
        return max(x, 0), max(y, 0), min(x + w, width), min(y + h, height)


def sight_of(real: Observation) -> Sight:
    seen = Observation(real.call) if real.holds_secret else real
    places: dict[Control | None, int] = {each: index for index, each in enumerate(seen.controls)}
    controls = [
        SeenControl(
            *(each.role, each.name, each.text, each.value, each.id, each.states),
            *(places.get(each.parent), bool(each.frame), each.browser),
        )
        for each in seen.controls
    ]
    return Sight(
        seen.call, seen.title, controls, seen.picture, seen.complete, seen.flaw, real.holds_secret
    )
