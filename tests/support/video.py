"""Tasks that record screens which show a number, and ways to read the number back."""

import io
import json
import os
import time
import uuid
from contextlib import suppress
from itertools import pairwise
from threading import Thread
from unittest.mock import patch

import av
import Xlib.display
from PIL import Image

from artemis_hookspecs import (
    FrameSource,
    Recordings,
    Segment,
    Verdict,
    hookimpl,
)
from tests.support.packages import (
    Functions,
    InProcessTools,
    attachment,
    completed,
    install,
    manifest,
)
from tests.support.panel import BITS, SQUARE, coded
from tests.support.waiting import eventually


def number_in(picture, scale=1):
    """The number in a PIL image or a decoded frame."""
    grey = picture.convert("L") if isinstance(picture, Image.Image) else luma(picture)
    centres = (((bit + 0.5) * SQUARE * scale, SQUARE / 2 * scale) for bit in range(BITS))
    return sum((grey.getpixel(centre) > 128) << bit for bit, centre in enumerate(centres))


def luma(frame):
    plane = frame.planes[0]
    size = plane.width, plane.height
    return Image.frombuffer("L", size, bytes(plane), "raw", "L", plane.line_size, 1)


def frames(segment):
    """Each frame of a segment, with its time on the task's clock."""
    with av.open(segment.path) as video:
        for frame in video.decode(video=0):
            yield segment.started_at.timestamp() + frame.time, frame


def first_sightings(segments, scale=1):
    """When each number first shows."""
    seen = {}
    for segment in segments:
        for at, frame in frames(segment):
            seen.setdefault(number_in(frame, scale), at)
    return seen


class Device:
    """A third party's extension that adds the source `<name>:1`, and that source's controls."""

    def __init__(self, folder, name="panel"):
        self.__name__, self.name, self.resource = f"{name}_device", name, f"{name}:1"
        self.path = folder / f"{name}.json"
        self.set(0)

    @hookimpl
    def artemis_frame_source(self, source):
        if source.resource != self.resource:
            return None
        return FrameSource("tests.support.panel:Panel", {"path": str(self.path)})

    def set(self, number=0, size=(480, 320), **quirks):
        """`run` names a function for the recorder's process to call, as `module:name`."""
        self._id = uuid.uuid4().hex
        draft = self.path.with_suffix(".draft")
        draft.write_text(json.dumps({"id": self._id, "number": number, "size": size, **quirks}))
        draft.replace(self.path)

    def was_seen(self):
        """Whether the recorder has dealt with the latest state."""
        seen = self.path.with_suffix(".seen")
        return seen.exists() and seen.read_text() == self._id

    def recorders(self):
        """The ids of the processes that have opened it."""
        opened = self.path.with_suffix(".opened")
        return [*map(int, opened.read_text().split())] if opened.exists() else []


def connect(environment):
    with patch.dict(os.environ, XAUTHORITY=environment["XAUTHORITY"]):
        return Xlib.display.Display(environment["DISPLAY"])


class CodeWindow:
    """A bare X window that shows a number. It needs no redrawing: the number is its background."""

    def __init__(self, display, box=(0, 0, 480, 320), number=0):
        self.display, self.box = display, box
        self.window = display.screen().root.create_window(*box, 0, 24, override_redirect=True)
        self.target = f"window:{self.window.id}"
        self.window.map()
        self.show(number)

    def show(self, number):
        self.image = coded(number, self.box[2:])
        pixmap = self.window.create_pixmap(*self.box[2:], 24)
        pixmap.put_pil_image(pixmap.create_gc(), 0, 0, self.image)
        self.window.change_attributes(background_pixmap=pixmap)
        self.window.clear_area()
        pixmap.free()
        self.display.sync()

    def place(self, box, number):
        self.box = box
        self.window.configure(**dict(zip(("x", "y", "width", "height"), box, strict=True)))
        self.show(number)


def recordable(host, name, resource):
    """Install a package whose tools `act` and `look` are recorded, and whose `idle` is not."""
    tools = {
        "act": {"effect": "write", "recording": True, "screenshot": True, "observation": "image"},
        "look": {"effect": "read", "recording": True, "screenshot": True, "observation": "image"},
        "idle": {"effect": "read"},
    }
    kind = resource.partition(":")[0]
    targets = [kind] if kind in ("desktop", "android") else []
    server = {"command": "${python}"}
    keys = {"mcp": server, "targets": targets, "resources": [resource]}
    return install(host, manifest(name, tools, "visual", **keys))


def pictured(trace, resource, image, target="all", bounds=(), **metadata):
    """The reply of a tool that took a screenshot."""
    image.save(png := io.BytesIO(), "png")
    name = uuid.uuid4().hex
    view = {"resource": resource, "target": target, "capture_id": name, "bounds": list(bounds)}
    view |= {"width": image.width, "height": image.height}
    fields = {"role": "after", "view": view, "metadata": metadata}
    return completed(attachments=[attachment(trace, png.getvalue(), f"{name}.png", **fields)])


class Studio:
    """A host on which test functions run as recorded tasks: `studio.task(lambda take: ...)`.

    It has the devices `panel` and `kiosk`, and the package `desk` on a private desktop.
    """

    def __init__(self, open_host, folder, *plugins, **settings):
        self.panel, self.kiosk = Device(folder, "panel"), Device(folder, "kiosk")
        self.functions, self.doing = Functions(), None
        resources = {"panel": "panel:1", "kiosk": "kiosk:1", "desk": "desktop:local"}
        tools = dict.fromkeys(("act", "look", "idle"), lambda trace: self.doing(trace))
        served = [InProcessTools(name, **tools) for name in resources]
        self.host = open_host(
            plugins=[self.functions, self.panel, self.kiosk, *served, *plugins],
            settings={"recording.enabled": True, "desktop.mode": "private", **settings},
        )
        for name, resource in resources.items():
            recordable(self.host, name, resource)

    def case(self, play, plugins=("panel",), **settings):
        """Settings are those of `recording`, by their last word."""

        def function(run):
            return play(Take(self, run)) or Verdict("unverified")

        settings = {key if "." in key else f"recording.{key}": v for key, v in settings.items()}
        return self.functions.case(function, plugins=plugins, settings=settings)

    def task(self, play, plugins=("panel",), **settings):
        task = self.host.tasks.run(self.case(play, plugins, **settings))
        assert task.status == "completed", task.reason
        return task


class Take:
    """What a test function can do inside its task."""

    def __init__(self, studio, run):
        self._studio, self.run, self._tasks = studio, run, run.host.tasks

    def call(self, package, tool="look", doing=None):
        self._studio.doing = doing or (lambda _trace: completed())
        call = self.run.call(package, tool)
        assert call.outcome == "completed", call.error
        return call

    def show(self, device, number, **quirks):
        """An action that changes a device's screen, and returns once the recorder has seen it."""

        def act(trace):
            device.set(number, **quirks)
            eventually(device.was_seen, f"the recorder has seen {number}")
            return pictured(trace, device.resource, coded(number), point=[120, 240])

        return self.call(device.name, "act", act)

    def draw(self, window, number, **metadata):
        """An action that changes a `CodeWindow`, and returns once the video has it."""

        def act(trace):
            window.show(number)
            where = window.target, window.box
            return pictured(trace, "desktop:local", window.image, *where, **metadata)

        call = self.call("desk", "act", act)
        self.until_filmed(number)
        return call

    def record(self):
        return self._tasks.get(self.run.task_id)

    def in_progress(self):
        return self.run.host.get(Recordings).in_progress(self.record())

    def until_filmed(self, number):
        def filmed():
            with suppress(av.FFmpegError):
                segments = [each for each in self.in_progress() if isinstance(each, Segment)]
                return any(
                    number in (number_in(frame, scale_of(each)) for _, frame in frames(each))
                    for each in segments
                )

        eventually(filmed, f"{number} is on the disk")

    def pause(self, seconds=0.2):
        """Have the task paused, and resumed a little later."""

        def resume():
            eventually(lambda: self._tasks.summary(self.run.task_id).status == "paused")
            time.sleep(seconds)
            self._tasks.resume(self.run.task_id)

        self._tasks.pause(self.run.task_id)
        (thread := Thread(target=resume)).start()
        self.run.wait(0)
        thread.join()


def scale_of(segment):
    bounds = segment.details["bounds"]
    return segment.details["width"] / bounds[2] if bounds else 1


def warnings(task):
    return [event.data["message"] for event in task.events if event.kind == "task.warning"]


def account(task, resource="panel:1"):
    """A source's footage in order, which must have no hole: gaps' reasons, and videos' numbers."""
    footage = [each for each in (*task.segments, *task.gaps) if each.source.resource == resource]
    footage.sort(key=lambda each: each.started_at)
    for earlier, later in pairwise(footage):
        assert earlier.ended_at == later.started_at, (earlier, later)
    return [
        [*first_sightings([each], scale_of(each))] if isinstance(each, Segment) else each.reason
        for each in footage
    ]
