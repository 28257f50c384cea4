"""An in-process device that speaks the visual tool protocol, for an application a test scripts."""

import hashlib
import io
from dataclasses import dataclass, field

from PIL import Image, ImageDraw

from artemis_hookspecs import (
    Attachment,
    CallError,
    Receipt,
    Resource,
    View,
    hookimpl,
    to_plain,
)

PID = 4242


def control(role, name="", *children, **keys):
    """A control. `on` reacts to a click, `frame=None` is out of view, `drawn=False` unseen."""
    return {"role": role, "name": name, "children": children, **keys}


@dataclass
class Window:
    title: str
    controls: list
    id: int = 1
    marks: dict = field(default_factory=dict)
    """Further keys of its observations, such as `truncated`."""


class ScriptedScreen:
    """An extension that stands behind the `cua-driver` package's declarations."""

    def __init__(self):
        self.windows = []
        self.inputs = []
        """Every input that reached the application: the tool, and its arguments or control."""
        self.faults = {}
        """For a tool, the outcome and error with which its next calls end."""
        self.later = []
        """What happens before each of the next `observe` calls."""
        self._captures = 0
        self._tokens, self._ink = {}, []

    def show(self, *controls, title="App", **marks):
        self.windows = [Window(title, list(controls), marks=marks)]
        return self.windows[0]

    @hookimpl(tryfirst=True)
    def artemis_resource(self, name):
        return Resource(name, "task") if name == "desktop:local" else None

    @hookimpl(tryfirst=True)
    def artemis_open_tools(self, run, package):
        if package.id != "cua-driver":
            return None
        self._trace = run.trace
        return self

    def close(self, timeout=0):
        self._tokens = {}

    kill = close

    def call(self, tool, arguments, timeout, abandon):
        return to_plain(self._answer(tool, dict(arguments)))

    def _answer(self, tool, arguments):
        if tool == "observe" and self.later and (change := self.later.pop(0)):
            change()
        if self.faults.get(tool):
            outcome, error = self.faults[tool].pop(0)
            if outcome != "not_executed":
                self.inputs.append((tool, arguments))
            effects = "none" if outcome == "not_executed" else "possible"
            return Receipt(outcome, side_effects=effects, error=error)
        if tool == "find_windows":
            found = [w for w in self.windows if arguments.get("title", "") in w.title]
            return Receipt("completed", data={"windows": [_identity(w) for w in found]})
        if tool == "launch":
            return self._observation(self.windows[0])
        del arguments["pid"]
        wanted = arguments.pop("window_id")
        window = next((each for each in self.windows if each.id == wanted), None)
        if window is None:
            return _refusal("window_not_found")
        if tool == "save_screenshot":
            self.inputs.append((tool, arguments))
            return Receipt("completed", attachments=(self._picture(window, "output"),))
        if tool in ("observe", "activate"):
            return self._observation(window)
        return self._input(window, tool, arguments)

    def _input(self, window, tool, arguments):
        if arguments.pop("capture_id", str(self._captures)) != str(self._captures):
            return _refusal("stale_capture", reobserve=True)
        target = {}
        if "token" in arguments:
            if (target := self._tokens.get(arguments.pop("token"))) is None:
                return _refusal("stale_token", reobserve=True)
            arguments["on"] = target.get("id") or target["name"]
        before = self._picture(window, "before")
        self.inputs.append((tool, arguments))
        if tool == "set_value":
            target["value"] = arguments["value"]
        target.get("on", lambda: None)()
        if not self.windows:
            return Receipt("completed", data={"closed": True}, attachments=(before,))
        return self._observation(self.windows[-1] if target else window, before)

    def _observation(self, window, *pictures):
        self._captures += 1
        self._tokens, self._ink, controls = {}, [], []

        def add(each, parent):
            index = len(controls)
            token = f"{self._captures}:{index}"
            self._tokens[token] = each
            keys = {"token": token, "parent": parent, "frame": [0, 20 * index, 100, 20], **each}
            del keys["children"]
            if keys.pop("drawn", True) and keys["frame"]:
                self._ink.append(keys["frame"][:2])
            controls.append({k: v for k, v in keys.items() if v is not None and k != "on"})
            for child in each["children"]:
                add(child, index)

        for each in window.controls:
            add(each, None)
        data = {"window": _identity(window), "capture_id": str(self._captures)}
        data |= {"width": 100, "height": 400, "controls": controls, **window.marks}
        return Receipt("completed", data=data, attachments=(*pictures, self._picture(window)))

    def _picture(self, window, role="after"):
        content = io.BytesIO()
        picture = Image.new("RGB", (100, 400), (len(self.inputs) % 256, window.id, 0))
        ImageDraw.Draw(picture).point([(x + 2, y + 2) for x, y in self._ink], "white")
        picture.save(content, "PNG")
        path = self._trace / f"{self._captures}-{len(self.inputs)}-{role}.png"
        path.write_bytes(content.getvalue())
        return Attachment(
            "image",
            path.name,
            "image/png",
            hashlib.sha256(content.getvalue()).hexdigest(),
            role,
            metadata={"flaw": window.marks["flaw"]} if "flaw" in window.marks else {},
            view=View("desktop:local", f"window:{window.id}", str(self._captures), 100, 400),
        )


def _identity(window):
    return {"pid": PID, "window_id": window.id, "app": "App", "title": window.title}


def _refusal(code, *, reobserve=False):
    error = CallError(code, code.replace("_", " "), reobserve=reobserve)
    return Receipt("not_executed", side_effects="none", error=error)
