"""What the package shows of a window."""

from collections import deque
from datetime import datetime
from itertools import takewhile

import av

from artemis_builtins.conformance.desktop.stage import (
    COVER,
    END,
    START,
    Stage,
    address,
    box_of,
    find,
    picture_of,
)
from artemis_builtins.conformance.trial import PackageTrial
from artemis_hookspecs import CheckFailed, NotRun, Segment
from artemis_hookspecs.pictures import open_picture


def launch(trial: PackageTrial) -> str:
    """It starts a declared application and finds its window."""
    stage = trial.shared(Stage)
    stage.session.step = "Launch"
    if not (window := stage.do("launch", app="page").data.get("window")):
        raise CheckFailed("launch names no `window`; return an observation of the new one")
    stage.window = address(window)
    stage.page.order()
    if stage.window not in map(
        address, stage.do("find_windows", pid=window["pid"]).data["windows"]
    ):
        raise CheckFailed("find_windows does not list the launched window; list every window")
    needs = trial.host.tasks.needs([stage.session.task_id])[stage.session.task_id]
    where = "your desktop, holding its lock" if any(needs.values()) else "a private desktop"
    return f"a browser opened on {where}"


def picture(trial: PackageTrial) -> str:
    """A picture shows the window asked for, and says so."""
    stage = trial.shared(Stage)
    seen = stage.begin("Picture")
    taken = picture_of(seen)
    stage.aim(seen, START)
    with open_picture(taken.path, screenshot=True) as opened:
        width, height = opened.size
    view, target = taken.view, f"window:{stage.window['window_id']}"
    stated = view and (view.target, view.capture_id, view.width, view.height)
    if stated != (target, seen.data["capture_id"], width, height):
        raise CheckFailed(
            f"its view says {stated}; give the target {target}, the observation's capture_id and "
            f"the real size, {width}x{height}"
        )
    if taken.flaw:
        raise CheckFailed(f"a clear picture was marked '{taken.flaw}'; mark only flawed ones")
    return f"{width}x{height}, of the right window"


def controls(trial: PackageTrial) -> str:
    """Controls are listed with their roles, names and places in the picture."""
    stage = trial.shared(Stage)
    seen = stage.begin("Controls")
    stage.control(seen, "button", "Count")
    x, y, width, height = stage.control(seen, "textbox", "Name").get("frame", (0, 0, 0, 0))
    start, end = stage.aim(seen, START), stage.aim(seen, END)
    # The marks are 160 page pixels apart, and the field's middle is (18, -74) from the first.
    scale = (end["x"] - start["x"]) / 160
    off_x, off_y = x + width / 2 - start["x"] - 18 * scale, y + height / 2 - start["y"] + 74 * scale
    if max(abs(off_x), abs(off_y)) > 4 * scale:
        raise CheckFailed(
            f"a frame is ({off_x:.0f}, {off_y:.0f}) from its control; give frames in pixels of the "
            "picture, not of the screen"
        )
    return "a button and a field, where the picture shows them"


def screenshot(trial: PackageTrial) -> str:
    """A screenshot is saved under a Chinese name, and never over another or elsewhere."""
    stage = trial.shared(Stage)
    stage.session.step = "Screenshot"
    call = stage.do("save_screenshot", filename="截图.png")
    saved = picture_of(call)
    if (saved.name, saved.sha256) != ("截图.png", call.data.get("sha256")):
        raise CheckFailed("attach the screenshot under the name given, with its `sha256` as data")
    for name, why in (("截图.png", "is taken"), ("sub/截图.png", "is a path")):
        if stage.call("save_screenshot", filename=name).outcome != "not_executed":
            raise CheckFailed(f"'{name}' was accepted, though it {why}; refuse it")
    return "saved once; the same name and a path were refused"


def occlusion(trial: PackageTrial) -> str:
    """A picture of a covered window is whole, or marked as flawed."""
    stage = trial.shared(Stage)
    stage.begin("Occlusion")
    with stage.covered():
        taken = picture_of(stage.do("observe"))
    if taken.flaw:
        return "the picture was marked as flawed"
    if find(taken, COVER) or not find(taken, END):
        raise CheckFailed("a covered window's picture passes as clear; set its `metadata.flaw`")
    return "the picture shows the window itself"


def focus(trial: PackageTrial) -> str:
    """Observing and saving leave the focus where it is."""
    stage = trial.shared(Stage)
    stage.begin("Focus")
    with stage.covered():
        stage.do("observe")
        if "save_screenshot" in stage.tools:
            stage.do("save_screenshot", filename="behind.png")
        state = stage.page.awaiting(lambda state: state["focused"], 0.3)
    if state["focused"] or state["inputs"]:
        raise CheckFailed("looking at a window gave it the focus; capture it without activating")
    return "the other window kept it"


def recording(trial: PackageTrial) -> str:
    """Tools that declare recording leave video that shows the window when it was observed."""
    stage = trial.shared(Stage)
    task = stage.session.close()
    calls = (call for call in task.calls if stage.tools[call.tool].recording)
    if not (sources := {call.source.resource: call.tool for call in calls}):
        raise NotRun("none of the tools that were called declares recording")
    if not trial.has_setting("recording.enabled"):
        raise NotRun("the plugin `recording` is disabled")
    for resource, tool in sources.items():
        if not (segments := [each for each in task.segments if each.source.resource == resource]):
            reasons = [gap.reason for gap in task.gaps if gap.source.resource == resource]
            raise CheckFailed(
                f"there is no video of {resource} ({reasons[0] if reasons else 'no recorder'}); "
                f"supply its frames, or drop `recording` from {tool}"
            )
        for segment in segments:
            with av.open(segment.path) as video:
                next(video.decode(video=0))
        seen = (c.ended_at for c in task.calls if c.tool == "observe" and c.ended_at)
        if not any(_shows_page(segment, at) for at in seen for segment in segments):
            raise CheckFailed(
                f"the video of {resource} never shows the page when it was observed; supply the "
                "frames of the window in use, dated with time.monotonic()"
            )
    codec = task.segments[0].codec
    return f"{len(task.segments)} {codec} segments decode, and show the page at a step's time"


def _shows_page(segment: Segment, at: datetime) -> bool:
    if not segment.started_at <= at <= segment.ended_at:
        return False
    offset = (at - segment.started_at).total_seconds()
    with av.open(segment.path) as video:
        video.seek(round(offset * av.time_base))
        frames = video.decode(video=0)
        shown = deque(takewhile(lambda frame: (frame.time or 0) <= offset, frames), 1)
        return any(box_of(frame.to_image(), START) for frame in shown)  # type: ignore[no-untyped-call,unused-ignore]
