"""What a visual tool saw: a window, its controls and the picture that backs them."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from attrs import frozen
from PIL import Image

from artemis_hookspecs import Call, Evidence

# Their names describe them to a screen reader, and are not drawn.
_UNSEEN_NAMES = {
    *("window", "document", "dialog", "image", "menubar", "toolbar", "tablist", "list", "tree"),
    *("table", "scrollbar", "slider", "progressbar", "textbox", "spinbutton", "group"),
}
_LEAST_CONTRAST = 16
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
    states: Mapping[str, bool]

    @property
    def texts(self) -> list[str]:
        """What a person can read on it."""
        name = "" if self.role in _UNSEEN_NAMES else self.name
        value = "" if self.role in _UNSEEN_VALUES else self.value
        return [text for text in (name, value) if text]

    def ancestors(self) -> Iterator["Control"]:
        ancestor = self.parent
        while ancestor:
            yield ancestor
            ancestor = ancestor.parent


class Observation:
    def __init__(self, call: Call, reveal: Callable[[Any], Any] = lambda data: data) -> None:
        self.call, self.reveal = call, reveal
        self.data: Mapping[str, Any] = reveal(call.data)
        self.holds_secret = self.data is not call.data and self.data != call.data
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
                        state: raw.get(state, state == "enabled")
                        for state in ("enabled", "checked", "selected", "focused")
                    },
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
        return [self.title, *((c.role, c.name, c.value, c.states) for c in self.controls)]

    def centre(self, control: Control | None = None) -> tuple[int, int]:
        """The middle of what the picture shows of a control, or of the whole picture."""
        left, top, right, bottom = self._box(control)
        return (left + right) // 2, (top + bottom) // 2

    def shows(self, control: Control) -> bool:
        """Whether it is in view and, if it has text, something is drawn there.

        The tree also lists text that is transparent, clipped away or not painted yet.
        """
        if not control.frame or self.picture is None:
            return False
        left, top, right, bottom = self._box(control)
        if min(right - left, bottom - top) < 3:
            return False
        if not control.texts:
            return True
        with Image.open(self.picture.path) as picture:
            bands = picture.crop((left, top, right, bottom)).convert("RGB").split()
        levels = ([level for level, n in enumerate(band.histogram()) if n] for band in bands)
        return any(used[-1] - used[0] >= _LEAST_CONTRAST for used in levels)

    def _box(self, control: Control | None) -> tuple[int, int, int, int]:
        width, height = self.data["width"], self.data["height"]
        x, y, w, h = map(int, control.frame) if control else (0, 0, width, height)
        return max(x, 0), max(y, 0), min(x + w, width), min(y + h, height)
