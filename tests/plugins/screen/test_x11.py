import struct
import time

import pytest
from Xlib.protocol import rq

from artemis_builtins.recording.reasons import PAUSED, UNUSED
from artemis_hookspecs import FrameSource, Resource, hookimpl
from tests.support.packages import plugin
from tests.support.panel import GROUND
from tests.support.video import (
    CodeWindow,
    Studio,
    account,
    connect,
    first_sightings,
    frames,
    pictured,
    warnings,
)
from tests.support.waiting import eventually

NO_WINDOW = "no window had been used yet"


def on_desktop(studio, play, size="800x600", **settings):
    def with_display(take):
        display = connect(take.run.environment("desktop:local"))
        try:
            play(take, display)
            take.pause(0)  # The windows stay until the recording has ended.
        finally:
            display.close()

    task = studio.task(with_display, ("desk",), **settings, **{"desktop.size": size})
    # What follows the pause is not counted: under a millisecond of it leaves no gap of its own.
    footage = account(task, "desktop:local")
    while footage and footage[-1] in (PAUSED, UNUSED):
        footage.pop()
    return task, footage


def last_picture(segment):
    *_, (_, frame) = frames(segment)
    return frame.to_image()


def scopes(task):
    return [(e.data["scope"], e.data["target"]) for e in task.events if e.kind == "recording.scope"]


def cover(display, box):
    root = display.screen().root
    options = {"background_pixel": 0xFF0000, "override_redirect": True}
    (window := root.create_window(*box, 0, 24, **options)).map()
    display.sync()
    return window


def test_the_whole_screen_is_recorded_and_each_change_as_it_is_drawn(studio):
    drawn = {}

    def play(take, display):
        window = CodeWindow(display)
        take.call("desk")
        cover(display, (1500, 900, 200, 100))
        for number in range(1, 6):
            drawn[number] = time.time()
            take.draw(window, number)

    task, footage = on_desktop(studio, play, "1920x1080")

    assert (footage, scopes(task)) == ([[0, 1, 2, 3, 4, 5]], [("screen", "")])
    picture = last_picture(task.segments[0])
    assert picture.size == (1280, 720)
    assert picture.getpixel((1066, 633)) == pytest.approx((255, 0, 0), abs=4)
    # Were Damage silent, each change would wait for the next full look, two seconds on.
    seen = first_sightings(task.segments, 2 / 3)
    assert -0.01 < sorted(seen[number] - at for number, at in drawn.items())[2] < 1


def test_no_change_is_missed_however_closely_it_follows_another(studio):
    def play(take, display):
        window, other = CodeWindow(display), cover(display, (0, 500, 50, 50))
        take.call("desk")
        for number in range(1, 4):
            for colour in range(300):
                other.change_attributes(background_pixel=colour * number)
                other.clear_area()
                display.sync()
            other.change_attributes(background_pixel=0x00FF00)
            other.clear_area()
            take.draw(window, number)

    task, footage = on_desktop(studio, play, "801x601")

    assert footage == [[0, 1, 2, 3]]
    assert last_picture(task.segments[0]).getpixel((25, 525)) == pytest.approx((0, 255, 0), abs=4)


def test_window_scope_follows_the_task_and_never_shows_another_window(studio):
    def play(take, display):
        first, second = (
            CodeWindow(display, (40, 30, 480, 320)),
            CodeWindow(display, (500, 400, 400, 300)),
        )
        take.draw(first, 1)
        cover(display, (100, 100, 300, 200))
        take.draw(first, 2)
        first.place((60, 50, 601, 401), 3)
        take.until_filmed(3)
        take.draw(second, 4)
        second.window.unmap()
        display.sync()
        eventually(lambda: [*take.record().segments][2:])
        second.window.map()
        take.draw(second, 5)
        second.window.destroy()
        display.sync()
        eventually(lambda: [*take.record().segments][3:])
        targets.extend((first.target, second.target))

    targets, hidden = [], "the window was closed or minimized"
    task, footage = on_desktop(studio, play, scope="window")

    ends = [each if isinstance(each, str) else each[-1] for each in footage]
    assert ends == [NO_WINDOW, 2, 3, 4, hidden, 5, hidden]
    pictures = [last_picture(segment) for segment in task.segments]
    assert [each.size for each in pictures] == [(480, 320), (600, 400), (400, 300), (400, 300)]
    assert all(each.getpixel((200, 150)) == pytest.approx(GROUND, abs=4) for each in pictures)
    assert (scopes(task), warnings(task)) == ([("window", target) for target in targets], [])


def test_only_the_monitor_in_use_is_recorded_also_when_the_layout_changes(studio):
    def play(take, display):
        left, right = CodeWindow(display), CodeWindow(display, (600, 0, 480, 320), 8)
        take.draw(left, 1)
        display.grab_server()
        for index, name in enumerate(("left", "right")):
            split(display, name, index * 600)
        display.ungrab_server()
        take.draw(left, 2)
        take.draw(right, 9)

    task, footage = on_desktop(studio, play, "1200x400")

    assert [video[-1] for video in footage] == [1, 2, 9]
    areas = [each.details["bounds"] for each in task.segments]
    assert areas == [[0, 0, 1200, 400], [0, 0, 600, 400], [600, 0, 600, 400]]
    assert [target for _, target in scopes(task)] == ["", "screen:1", "screen:2"]


class SetMonitor(rq.Request):
    """python-xlib cannot pack its own version of this RandR request."""

    _request = rq.Struct(
        *(rq.Card8("opcode"), rq.Opcode(43), rq.RequestLength(), rq.Window("window")),
        rq.String8("monitor"),
    )


def split(display, name, left):
    root = display.screen().root
    outputs = [] if left else root.xrandr_get_screen_resources().outputs[:1]
    fields = display.get_atom(name), not left, False, len(outputs), left, 0, 600, 400, 160, 100
    monitor = struct.pack(f"=I??HhhHHII{len(outputs)}I", *fields, *outputs)
    opcode = display.display.get_extension_major("RANDR")
    SetMonitor(display=display.display, opcode=opcode, window=root, monitor=monitor)
    display.sync()


def test_the_portable_capture_records_the_same_screen(open_host, tmp_path):
    def artemis_frame_source(run, source):
        opener = "artemis_builtins.screen.portable:ScreenCapture"
        return FrameSource(opener, {"fps": 15}, run.environment(source.resource))

    def play(take, display):
        window = CodeWindow(display)
        take.draw(window, 1)
        take.draw(window, 2)

    studio = Studio(open_host, tmp_path, plugin(artemis_frame_source=artemis_frame_source))
    task, footage = on_desktop(studio, play)

    assert (footage, len(task.segments[0].details["changes"])) == ([[0, 1, 2]], 3)


@pytest.mark.parametrize(
    ("environment", "why"),
    [({"DISPLAY": "/nowhere:0", "XDG_SESSION_TYPE": "wayland"}, "Wayland"), ({}, "no X display")],
)
def test_where_capture_cannot_work_it_says_so(open_host, tmp_path, environment, why):
    class Desktop:
        @hookimpl(tryfirst=True)
        def artemis_resource(self, name):
            return Resource(name, "task", lambda _run: environment)

    studio = Studio(open_host, tmp_path, Desktop())
    task = studio.task(lambda take: take.call("desk") and None, ("desk",))

    ((reason,), (warning,)) = account(task, "desktop:local"), warnings(task)
    assert why in reason
    assert warning.endswith(reason)


def test_in_window_scope_the_action_after_the_first_look_is_on_video(studio):
    def play(take):
        window = CodeWindow(connect(take.run.environment("desktop:local")))
        take.run.defer(window.display.close)
        where = "desktop:local", window.image, window.target, window.box
        take.call("desk", "look", lambda trace: pictured(trace, *where))
        take.draw(window, 1)

    task = studio.task(play, ("desk",), scope="window")

    assert account(task, "desktop:local") == [NO_WINDOW, [0, 1]]
    assert task.segments[0].started_at <= task.calls[1].started_at
