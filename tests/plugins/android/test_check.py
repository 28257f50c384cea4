import pytest

from tests.support.android.device import INPUT_METHOD, OWN_KEYBOARD
from tests.support.android.screens import LAUNCHER


def check(artemis, *arguments, exit):
    """The ids of the phone's own checks, by their outcome."""
    report = artemis.json("check", "android", "--live", *arguments, exit=exit)
    return {
        outcome: [each["id"] for each in report[outcome] if each["id"].startswith("android.")]
        for outcome in ("passed", "failed", "not_run")
    }


def test_a_working_phone_passes_every_check_and_is_left_as_it_was(artemis, device, open_host):
    assert len(check(artemis, exit=0)["passed"]) == 10
    assert (list(device.running), device.keyboard, device.files) == ([LAUNCHER], OWN_KEYBOARD, {})
    host = open_host()
    assert (host.tasks.count(), list(host.packages.enabled())) == (0, [])


def test_what_fails_is_told_apart_from_what_could_not_be_tried(artemis, device):
    ignored = ("input swipe", "input keyevent KEYCODE_HOME", "am force-stop", "screenrecord")
    device.faults, device.dropped = dict.fromkeys(ignored, lambda _stream: ""), "界"
    found = check(artemis, "--device", f"android:{device.serial}", exit=1)
    names = ("swipe", "chinese", "home", "stop", "recording")
    assert (found["failed"], found["not_run"]) == ([f"android.{name}" for name in names], [])


@pytest.mark.parametrize(
    ("command", "failed", "advice"),
    [
        ("am start", "launch", "opens by hand"),
        ("screencap", "screenshot", "Wake and unlock"),
        ("uiautomator", "controls", "Appium"),
        ("input text", "typing", "plain English"),
    ],
)
def test_a_failure_has_advice_and_stops_what_needs_it(artemis, device, command, failed, advice):
    device.keyboards.remove(INPUT_METHOD)
    device.faults = {command: lambda _stream: (1, "Error: refused\n")}
    report = artemis.json("check", "android", "--live", exit=1)
    failure = next(each for each in report["failed"] if each["id"].startswith("android."))
    assert (failure["id"], advice in str(failure)) == (f"android.{failed}", True)
    assert "android.chinese" in [each["id"] for each in report["not_run"]]


def test_nothing_is_tried_on_a_phone_that_is_not_ready(artemis, bench):
    bench.plug("unauthorized")
    output = artemis("check", "android", "--live", exit=1).stdout
    assert "unauthorized" in output
    assert "Nothing could be run live" in output
