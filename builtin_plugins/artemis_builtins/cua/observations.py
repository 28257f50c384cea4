"""What the caller was last shown of a window."""

from typing import Any

from attrs import frozen

from artemis_builtins.cua.controls import Control, Tree
from artemis_builtins.cua.pictures import Picture

MAX_TEXT = 20_000


def capped(text: str) -> str:
    return text if len(text) <= MAX_TEXT else text[: MAX_TEXT - 1] + "\ufffd"


@frozen
class Observation:
    id: str
    picture: Picture
    tree: Tree
    focus: tuple[int | None, int | None]
    """The active window before and after it was made."""

    def controls(self) -> dict[str, Control]:
        return {f"{self.id}:{index}": control for index, control in enumerate(self.tree)}

    def data(self) -> dict[str, Any]:
        picture, rows = self.picture, self.tree.rows()
        texts = (text for row, _parent in rows for text in (row.name, row.value, row.text))
        cut = any(len(text or "") > MAX_TEXT for text in texts)
        return {
            "window": picture.window.identity,
            "snapshot_id": self.id,
            "capture_id": self.id,
            "width": picture.width,
            "height": picture.height,
            "bounds": list(picture.window.bounds),
            "focused": self.focus[1] == picture.window.id,
            "capture_focus": list(self.focus),
            "truncated": self.tree.truncated or cut,
            "degraded": self.tree.degraded or self.tree.loading,
            "flaw": picture.flaw,
            "controls": [
                {"token": token, **self._describe(*row)}
                for token, row in zip(self.controls(), rows, strict=True)
            ],
        }

    def _describe(self, control: Control, parent: int | None) -> dict[str, Any]:
        text = control.text and capped(control.text.strip())
        described = {
            "role": control.role,
            "name": capped(control.name) or None,
            "value": None if control.secret or control.value is None else capped(control.value),
            "text": None if text == control.name and control.role == "text" else text,
            "legible": control.legible and capped(control.legible),
            "text_frame": self.picture.frame(control.text_box),
            "overflow": [*filter(None, map(self.picture.frame, control.overflow))] or None,
            "browser": control.browser or None,
            "id": control.id or None,
            "parent": parent,
            "frame": self.picture.frame(control.box),
            "enabled": None if control.enabled else False,
            "checked": control.checked,
            "selected": control.selected,
            "focused": control.focused or None,
        }
        return {key: value for key, value in described.items() if value is not None}
