"""The test device's apps: rows of views that can be drawn, dumped and touched."""

import hashlib
from collections.abc import Callable
from xml.etree import ElementTree

from attrs import define
from PIL import Image, ImageDraw

ROW, TOP = 40, 40
LAUNCHER, NOTES, SETTINGS = "com.example.launcher", "com.example.notes", "com.android.settings"


@define(eq=False)
class View:
    kind: str
    id: str
    text: str = ""
    hint: str = ""
    password: bool = False
    enabled: bool = True
    checked: bool = False
    cursor: int = 0
    tap: Callable[[], object] | None = None
    hold: Callable[[], object] | None = None

    @property
    def shown(self):
        return "•" * len(self.text) if self.password and self.text else self.text or self.hint

    def insert(self, text):
        self.text = self.text[: self.cursor] + text + self.text[self.cursor :]
        self.cursor += len(text)

    def delete(self, at):
        if at >= 0:
            self.text, self.cursor = self.text[:at] + self.text[at + 1 :], at


class App:
    def __init__(self, package, pid, views):
        self.package, self.pid, self.views = package, pid, views
        self.focus, self.scrolled = None, 0

    def __getitem__(self, id):
        return next(view for view in self.views if view.id == id)

    def layout(self, size):
        for row, view in enumerate(self.views[self.scrolled :]):
            if (top := TOP + row * ROW) + ROW <= size[1]:
                yield view, (10, top, size[0] - 10, top + ROW - 4)

    def touch(self, size, x, y, long=False):
        for view, (left, top, right, bottom) in list(self.layout(size)):
            if view.enabled and left <= x < right and top <= y < bottom:
                if view.kind == "EditText":
                    self.focus, view.cursor = view, len(view.text) // 2
                view.checked ^= view.kind == "CheckBox"
                if react := view.hold if long else view.tap:
                    react()

    def draw(self, size):
        image = Image.new("RGB", size, "white")
        pen = ImageDraw.Draw(image)
        pen.text((10, 12), self.package, "gray")
        for view, box in self.layout(size):
            pen.rectangle(box, outline="blue" if view is self.focus else "gray")
            pen.text((box[0] + 30, box[1] + 12), view.shown.split("\n")[0][:50], "black")
            # The built-in font has no Chinese, so a patch of colour tells texts apart.
            colour = hashlib.sha256(f"{view.shown}{view.checked}".encode()).digest()[:3]
            pen.rectangle((box[0] + 6, box[1] + 10, box[0] + 22, box[1] + 26), tuple(colour))
        return image

    def dump(self, size, rotation, hints):
        root = ElementTree.Element("hierarchy", rotation=str(rotation))
        whole = {"class": "android.widget.FrameLayout", "bounds": "[0,0][{},{}]".format(*size)}
        frame = ElementTree.SubElement(root, "node", whole)
        for view, box in self.layout(size):
            states = {"enabled": view.enabled, "checked": view.checked, "password": view.password}
            states |= {"focused": view is self.focus, "clickable": bool(view.tap)}
            states |= {"checkable": view.kind == "CheckBox"}
            attributes = {
                "class": f"android.widget.{view.kind}",
                "resource-id": f"{self.package}:id/{view.id}",
                "text": view.shown,
                "bounds": "[{},{}][{},{}]".format(*box),
                **({"hint": view.hint} if hints else {}),
                **{name: str(value).lower() for name, value in states.items()},
            }
            ElementTree.SubElement(frame, "node", attributes)
        return ElementTree.tostring(root, "UTF-8", xml_declaration=True)


def rows(count):
    return [View("TextView", f"row{number}", f"Row {number}") for number in range(1, count + 1)]


def launcher(_device):
    return [View("TextView", "clock", "Home screen")]


def notes(device):
    status, note = View("TextView", "status", "Ready"), View("EditText", "note", hint="Note")
    counter = View("Button", "count", "0")

    def say(text):
        status.text = text
        device.log("Notes", text, NOTES)

    def count():
        counter.text = str(int(counter.text) + 1)

    counter.tap = count
    return [
        status,
        note,
        View("EditText", "pin", hint="PIN", password=True),
        View(
            "Button",
            "save",
            "Save",
            tap=lambda: say(f"Saved {note.text}"),
            hold=lambda: say("Menu"),
        ),
        counter,
        View("CheckBox", "pinned", "Pinned"),
        View("Button", "share", "Share", enabled=False),
        View("Button", "crash", "Crash", tap=lambda: device.kill(NOTES)),
        *rows(20),
    ]


def settings(_device):
    return [View("EditText", "search_bar", hint="Search settings"), *rows(30)]


APPS = {LAUNCHER: launcher, NOTES: notes, SETTINGS: settings}
