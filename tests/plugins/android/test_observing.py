import io
import itertools
import time

import pytest
from PIL import Image

from artemis_builtins.android import hierarchy
from artemis_builtins.android.adb import Phone, Server
from artemis_builtins.android.hierarchy import MAX_CONTROLS, parse
from tests.support.android.screens import LAUNCHER, NOTES, View
from tests.support.live_task import ending, evidence


def test_an_observation_holds_the_real_picture_and_its_controls(notes, device):
    call = notes.call("observe")

    (picture,) = call.evidence
    assert Image.open(picture.path).tobytes() == device.picture().tobytes()
    assert (picture.source.kind, picture.source.target) == ("android", f"screen:{device.serial}")
    assert picture.view.capture_id == call.data["capture_id"] == call.data["snapshot_id"]
    assert call.data["window"]["app"] == NOTES
    assert (call.data["width"], call.data["height"], call.data["rotation"]) == (360, 640, 0)
    assert notes.control("note").items() >= {"role": "textbox", "name": "Note", "value": ""}.items()
    assert "value" not in notes.control("pin")
    assert notes.control("share")["enabled"] is False
    assert notes.control("save")["frame"] == [10, 160, 340, 36]
    assert device.files == {}


def test_a_failed_dump_leaves_the_picture_alone_and_never_an_old_tree(notes, device):
    old = device.front.dump(device.size, 0, hints=True)
    # As if no dump had ever been removed.
    device.files = {words[2]: old for words in device.commands if words[0] == "uiautomator"}
    failures = {
        "idle state": ("uiautomator", "ERROR: could not get idle state.\n"),
        "exit status 137": ("uiautomator", (137, "")),
        "cannot be read": ("cat", old[:-40]),
        "empty": ("cat", '<hierarchy rotation="0" />'),
    }
    for reason, (command, output) in failures.items():
        device.faults = {command: lambda _stream, output=output: output}
        call = notes.call("observe")
        assert (call.outcome, call.data["degraded"], call.data["controls"]) == (
            "completed",
            True,
            [],
        )
        assert reason in call.data["degraded_reason"]
        assert not call.evidence[0].flaw

    notes.call("click_at", capture_id=notes.data["capture_id"], x=100, y=210)
    assert device.front["count"].text == "1"

    once = iter(["ERROR: null root node returned by UiTestAutomationBridge.\n"])
    device.faults = {"uiautomator": lambda _stream: next(once, None)}
    assert notes.call("observe").data["degraded"] is False


def test_a_screen_that_names_nothing_cannot_show_an_absence(notes, device):
    device.front.views[:] = [View("SurfaceView", "game")]
    data = notes.call("observe").data
    assert (data["degraded"], notes.control("game")["role"]) == (True, "group")


def test_a_dump_that_outlasts_its_time_is_not_left_on_the_phone(bench, device, monkeypatch):
    monkeypatch.setattr(hierarchy, "DUMP_SECONDS", 0.05)
    device.faults = {"uiautomator": lambda stream: stream.closed.wait(60) and ""}
    assert hierarchy.read_hierarchy(Phone(Server(bench.address), device.serial)).failure
    assert "rm" in [words[0] for words in device.commands]


def test_controls_read_before_a_rotation_are_not_put_on_the_picture_after_it(notes, device):
    def turn(_stream):
        device.rotation ^= 1

    device.faults = {"cat": turn}
    data = notes.call("observe").data
    assert (data["degraded"], data["controls"]) == (True, [])


@pytest.mark.parametrize(("id", "key"), [("status", "name"), ("note", "value")])
def test_controls_never_contradict_their_picture(notes, device, id, key):
    view = device.front[id]
    device.faults = {"cat": lambda _stream: setattr(view, "text", "Not saved")}
    call = notes.call("observe")
    assert notes.control(id)[key] == "Not saved"
    assert Image.open(call.evidence[0].path).tobytes() == device.picture().tobytes()

    device.faults = {"cat": lambda _stream: view.insert("!")}
    data = notes.call("observe").data
    assert (data["degraded"], data["controls"]) == (True, [])


def test_pixels_that_change_alone_do_not_cost_the_controls(notes, device):
    still, blinks = device.picture, itertools.count()

    def blinking():
        image = still()
        image.putpixel((50, 90), (next(blinks), 0, 0))
        return image

    device.picture = blinking
    assert notes.call("observe").data["degraded"] is False


def test_a_failed_capture_is_reported_and_no_picture_stands_in_for_it(notes, device):
    png = io.BytesIO()
    device.picture().save(png, "PNG")
    token, aim = notes.control("count")["token"], notes.centre("count")

    def fail_after_input(_stream):
        return "" if device.inputs else None

    device.faults = {"screencap": fail_after_input}
    call = notes.call("click", token=token)
    assert (call.outcome, [file.role for file in call.evidence]) == ("completed", ["before"])
    assert "screencap gave no picture" in call.data["capture_failed"]
    blind = notes.call("click_at", **aim)
    assert (blind.outcome, len(device.inputs)) == ("not_executed", 1)

    for output in [(1, "Capturing failed."), b"not a picture", png.getvalue()[:-400]]:
        device.faults = {"screencap": lambda _stream, output=output: output}
        call = notes.call("observe")
        assert (ending(call), call.evidence) == (("not_executed", "capture_failed"), ())

    device.faults = {"screencap": lambda _stream: b"[Warning] Multiple displays\n" + png.getvalue()}
    assert evidence(notes.call("observe")) == {"after.png": png.getvalue()}


def test_a_black_picture_proves_nothing_and_cannot_be_aimed_at(notes, device):
    device.black = True
    assert "forbids screenshots" in notes.call("observe").evidence[0].flaw
    call = notes.call("click_at", **notes.centre("count"))
    assert (ending(call), device.inputs) == (("not_executed", "unusable_capture"), [])

    notes.on("count", "click")
    assert notes.control("count")["name"] == "1"


def test_a_screenshot_is_saved_once_under_a_plain_name(notes):
    call = notes.call("save_screenshot", filename="订单")
    assert (call.data["filename"], call.data["sha256"]) == ("订单.png", call.evidence[0].sha256)
    assert ending(notes.call("save_screenshot", filename="订单.PNG"))[1] == "file_exists"
    for name in ("../a.png", "a:b", "CON.png", ".png"):
        assert ending(notes.call("save_screenshot", filename=name))[1] == "invalid_filename"
    assert notes.on("count", "click").outcome == "completed"


def test_the_log_is_evidence_and_starts_with_the_task_by_the_phones_clock(notes, task, device):
    device.log("Notes", "Saved yesterday", NOTES, age=3600)
    device.log("Notes", "Saved 你好", NOTES)
    device.log("Clock", "Tick", LAUNCHER)
    device.log("adbd", "adbd service requested 'shell,v2,raw:input text hunter2'", LAUNCHER)

    call = task.logcat()
    assert evidence(call)["logcat.txt"].decode() == call.data["text"]
    assert "Saved 你好" in call.data["text"]
    assert "yesterday" not in call.data["text"]
    assert "hunter2" not in call.data["text"]
    assert "Tick" not in task.logcat(app="notes").data["text"]
    assert task.logcat(tag="Clock").data["lines"] == 1

    device.log_start = time.time()
    call = task.logcat()
    assert (call.data["text"], "dropped earlier ones" in call.summary) == (None, True)
    assert b"Tick" in evidence(call)["logcat.txt"]

    device.log_start = 1
    device.faults = {"logcat": lambda _stream: b"x" * (2**20 + 1)}
    call = task.logcat()
    assert (call.data["text"], call.evidence[0].size) == (None, 2**20 + 1)


def dump(nodes):
    nodes = nodes.replace("<n ", '<n bounds="[0,0][9,9]" ')
    return f'<hierarchy rotation="0">{nodes}</hierarchy>'.encode()


@pytest.mark.parametrize(
    ("nodes", "expected"),
    [
        ('<n class="android.widget.RadioButton" text="A"/>', [("radio", "A")]),
        ('<n class="android.widget.ToggleButton" text="A"/>', [("switch", "A")]),
        ('<n class="android.widget.ImageButton" content-desc="返回"/>', [("button", "返回")]),
        ('<n class="android.view.View" text="On a page"/>', [("text", "On a page")]),
        (
            '<n class="android.view.View" clickable="true"><n class="TextView" text="Pay"/></n>',
            [("button", "Pay"), ("text", "Pay")],
        ),
        (
            '<n class="a.RecyclerView"><n class="a.Layout"><n class="TextView" text="1"/></n></n>',
            [("list", ""), ("listitem", ""), ("text", "1")],
        ),
        ('<n class="a.Layout"><n class="TextView" text="pw" password="true"/></n>', []),
    ],
)
def test_androids_classes_get_the_common_roles(nodes, expected):
    assert [(each.role, each.name) for each in parse(dump(nodes)).controls] == expected


def test_a_huge_or_deep_tree_is_cut_and_says_so():
    wide = parse(dump('<n class="Button"/>' * (MAX_CONTROLS + 1)))
    assert (len(wide.controls), wide.truncated) == (MAX_CONTROLS, True)
    assert parse(dump('<n class="Layout">' * 5000 + "</n>" * 5000)).truncated
