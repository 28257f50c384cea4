import string

import pytest

from tests.support.android.device import INPUT_METHOD, OWN_KEYBOARD
from tests.support.android.screens import LAUNCHER
from tests.support.live_task import ending

AWKWARD = f"-x 100%s %%s $(echo a) `b` a  b\n{string.punctuation}{'0123456789' * 30}"


@pytest.mark.parametrize("api_level", [28, 35])
def test_ascii_arrives_whole_whatever_it_means_to_a_shell(notes, device, api_level):
    device.keyboards, device.api_level = {OWN_KEYBOARD}, api_level
    notes.call("observe")
    notes.on("note", "click")
    call = notes.call("type_text", text=AWKWARD)
    assert (device.front["note"].text, call.verified) == (AWKWARD, True)

    assert notes.on("note", "set_value", value="short").verified
    assert device.front["note"].text == "short"
    assert notes.on("note", "set_value", value="").verified
    assert device.front["note"].text == ""


def test_text_that_may_be_a_hint_does_not_confirm_that_a_field_was_cleared(notes, device):
    device.api_level = 28
    notes.call("observe")
    notes.on("note", "set_value", value="old text")
    device.faults = {"input keyevent": lambda _stream: ""}
    call = notes.on("note", "set_value", value="")
    assert (call.outcome, call.verified) == ("completed", False)


def test_text_that_the_field_reformats_is_unconfirmed(notes, device):
    notes.on("note", "click")
    field = device.front["note"]
    device.keyboards = {OWN_KEYBOARD}
    device.faults = {"input text": lambda _stream: field.insert("138 0013 8000") or ""}
    call = notes.call("type_text", text="13800138000")
    assert (call.outcome, call.verified) == ("completed", False)


def test_chinese_goes_through_the_input_method_and_the_keyboard_is_given_back(notes, device):
    notes.on("note", "click")
    unbound = iter(["Broadcast completed: result=0\n"])
    device.faults = {"am broadcast": lambda _stream: next(unbound, None)}
    call = notes.call("type_text", text="你好，世界 😀\r\n'%s'")

    assert (device.front["note"].text, call.verified) == ("你好，世界 😀\n'%s'", True)
    assert (device.keyboard, device.enabled_keyboards) == (OWN_KEYBOARD, {OWN_KEYBOARD})

    device.faults = {"am broadcast": lambda _stream: 'completed: result=0, data="no field"\n'}
    assert ending(notes.call("type_text", text="再见")) == ("failed", "input_rejected")
    assert device.keyboard == OWN_KEYBOARD


def test_text_that_the_input_method_had_no_field_for_is_sent_again(notes, device):
    no_field = iter(['Broadcast completed: result=-1, data="ADB_KEYBOARD_INPUT_TEXT"\n'])
    device.faults = {"am broadcast": lambda _stream: next(no_field, None)}
    notes.on("pin", "set_value", value="4711")
    assert device.front["pin"].text == "4711"


def test_text_with_no_way_in_is_refused_before_anything_is_touched(notes, device):
    device.keyboards.remove(INPUT_METHOD)
    for call in (notes.call("type_text", text="abc你好"), notes.on("note", "set_value", value="é")):
        assert ending(call) == ("not_executed", "unicode_unavailable")
        assert "adb install" in call.error.message
    assert ending(notes.call("type_text", text="a\0b")) == ("not_executed", "invalid_text")
    assert ending(notes.on("status", "set_value", value="a")) == ("not_executed", "not_settable")
    assert device.inputs == []


def test_dropped_characters_make_the_receipt_partial(notes, device):
    notes.on("note", "set_value", value="abab")
    for device.dropped, text in [("3", "12345"), ("界", "世界"), ("xyz", "xyz")]:
        assert ending(notes.call("type_text", text=text)) == ("partial", "text_mismatch")
    assert ending(notes.on("note", "set_value", value="axe")) == ("partial", "text_mismatch")

    device.dropped = "ae"
    assert not notes.call("type_text", text="ae").verified


def test_a_field_that_ignores_the_delete_keys_is_not_called_cleared(notes, device):
    notes.on("note", "set_value", value="old text")
    device.faults = {"input keyevent": lambda _stream: ""}
    for value in ("", "new\n"):
        assert ending(notes.on("note", "set_value", value=value)) == ("partial", "text_mismatch")
    assert ["keyevent", "KEYCODE_ENTER"] not in device.inputs


def test_enter_is_pressed_only_after_its_line_has_arrived(notes, device):
    field, sent = device.front["note"], []

    def submit(_stream):
        sent.append(field.text)
        field.text, field.cursor = "", 0
        return ""

    notes.on("note", "click")
    device.faults, device.dropped = {"input keyevent KEYCODE_ENTER": submit}, "xyz"
    assert notes.call("type_text", text="hello\n").outcome == "completed"
    for text in ("xyz\n", "one\nsix\n"):
        call = notes.call("type_text", text=text)
        assert (ending(call), call.error.reobserve) == (("partial", "text_mismatch"), True)
    assert sent == ["hello", "one"]


def test_a_password_is_typed_but_not_claimed_to_be_read_back(notes, device):
    device.front["pin"].text = "0000"
    call = notes.on("pin", "set_value", value="4711")
    assert (call.outcome, call.verified, device.front["pin"].text) == ("completed", False, "4711")


def test_a_value_is_not_typed_into_another_field(notes, device):
    notes.on("pin", "click")
    device.faults = {"input tap": lambda _stream: ""}
    assert ending(notes.on("note", "set_value", value="a")) == ("partial", "focus_failed")
    assert device.front["pin"].text == ""


def test_keys_are_sent_by_their_android_names(notes, device):
    for key in ("Backspace", "Recents", "?"):
        notes.call("press_key", key=key)
    notes.call("press_key", key="a", modifiers=["ctrl"])
    device.api_level = 30
    assert ending(notes.call("press_key", key="a", modifiers=["ctrl"]))[1] == "invalid_key"
    assert ending(notes.call("press_key", key="Power"))[1] == "invalid_key"
    assert notes.call("press_key", key="home").data["window"]["app"] == LAUNCHER
    assert device.inputs == [
        ["keyevent", "KEYCODE_DEL"],
        ["keyevent", "KEYCODE_APP_SWITCH"],
        ["text", "?"],
        ["keycombination", "KEYCODE_CTRL_LEFT", "KEYCODE_A"],
        ["keyevent", "KEYCODE_HOME"],
    ]
