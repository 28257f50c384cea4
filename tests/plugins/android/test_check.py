from tests.support.android.device import INPUT_METHOD, OWN_KEYBOARD
from tests.support.android.screens import LAUNCHER


def outcomes(artemis, *arguments, exit):
    report = artemis.json("android", "check", *arguments, exit=exit)
    return {each["name"]: each["outcome"] for each in report["checks"]}


def test_a_working_phone_passes_every_check_and_is_left_as_it_was(artemis, device, open_host):
    assert "10 passed, 0 failed, 0 not run" in artemis("android", "check").stdout
    assert (list(device.running), device.keyboard, device.files) == ([LAUNCHER], OWN_KEYBOARD, {})
    host = open_host()
    assert (host.tasks.count(), list(host.packages.enabled())) == (0, [])


def test_what_fails_is_told_apart_from_what_could_not_be_tried(artemis, device):
    device.keyboards.remove(INPUT_METHOD)
    device.faults = {"input swipe": lambda _stream: "", "screenrecord": lambda _stream: ""}
    found = outcomes(artemis, device.serial, exit=1)
    others = {name: outcome for name, outcome in found.items() if outcome != "passed"}
    assert others == {"Swipe": "failed", "Chinese text": "not run", "Recording": "failed"}


def test_nothing_is_tried_on_a_phone_that_is_not_ready(artemis, bench):
    bench.plug("unauthorized")
    assert list(outcomes(artemis, exit=1).values()) == ["failed"] + ["not run"] * 9
