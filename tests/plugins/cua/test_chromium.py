from datetime import datetime

import pytest
from PIL import Image

from tests.support.live_task import ending
from tests.support.waiting import eventually

# More distinct characters than the keyboard has spare keys.
POEM = "天地玄黄宇宙洪荒日月盈昃辰宿列张寒来暑往秋收冬藏闰余成岁律吕调阳云腾致雨露结为霜金生丽水"
HARD_TEXT = f"{POEM}，😀👨‍👩‍👧 Éé Ω ¥€ <a&b> 00123456789012345678901234567890"


def test_observation_lists_what_a_person_sees(page):
    assert page.matching(role="heading", name="Workbench 工作台")
    assert page.matching(role="text", name="Total: 42 items")
    assert page.matching(role="textbox", name="Name", id="name", value="")
    assert page.matching(role="combobox", name="City", value="Paris")
    assert page.matching(role="button", name="Off", enabled=False)
    assert len(page.matching(name="Save")) == 1
    assert not page.matching(name="Hidden text")
    assert "frame" not in page.control(id="far")
    parent = page.data["controls"][page.control(id="save")["parent"]]
    assert parent["role"] == "document"
    assert [page.data[key] for key in ("truncated", "degraded", "flaw")] == [False, False, ""]


def test_click_is_delivered_once_with_pictures_of_the_same_window(page):
    x, y, width, height = page.control(id="agree")["frame"]
    with page.desktop.watching_input() as presses:
        call = page.click(id="agree")
    assert len(presses) == 1
    assert not call.verified
    before, after = call.evidence
    assert (before.role, after.role) == ("before", "after")
    assert before.view.target == after.view.target == f"window:{page.id}"
    assert after.view.capture_id == call.data["capture_id"]
    assert page.control(id="agree")["token"].startswith(call.data["snapshot_id"] + ":")
    assert list(after.view.bounds) == list(call.data["bounds"])
    assert (after.view.width, after.view.height) == Image.open(after.path).size
    times = [datetime.fromisoformat(each.captured_at) for each in call.evidence]
    assert call.started_at < times[0] < times[1] < call.ended_at
    assert list(before.metadata["point"]) == [x + width // 2, y + height // 2]
    assert page.control(id="agree", checked=True)


def test_chinese_emoji_and_digits_are_typed_and_read_back(page):
    page.click(id="notes")
    assert page.do("type_text", text=f"{HARD_TEXT}\n第二行").verified
    assert page.control(id="notes")["value"] == f"{HARD_TEXT}\n第二行"


def test_typing_into_a_busy_page_loses_nothing(page):
    page.click(id="name")
    page.desktop.xdotool("key", "F9")
    assert page.do("type_text", text=POEM).verified
    assert page.control(id="name")["value"] == POEM


def test_text_cut_short_is_partial_and_the_rest_is_not_sent(page):
    page.click(id="short")
    call = page.call("type_text", text="123456\tmore")
    assert ending(call) == ("partial", "text_incomplete")
    assert page.control(id="short")["value"] == "1234"
    assert page.control(id="upper")["value"] == ""


def test_hidden_or_reformatted_text_is_unconfirmed(page):
    page.click(id="secret")
    assert not page.do("type_text", text="口令 pass").verified
    assert "value" not in page.control(id="secret")
    page.click(id="upper")
    assert not page.do("type_text", text="abc").verified
    assert page.control(id="upper")["value"] == "ABC"


def test_set_value_replaces_and_reads_back(page):
    for control, value in [
        ("name", "first"),
        ("name", "张三 😀"),
        ("name", ""),
        ("city", "北京"),
        ("volume", "20"),
        ("rich", "一\n二"),
    ]:
        call = page.set(value, id=control)
        assert (call.outcome, call.verified) == ("completed", True), (control, call.error)
        assert page.control(id=control)["value"] == value


def test_option_is_chosen_from_an_open_list(page):
    page.click(id="city")
    page.click(role="menuitem", name="北京")
    assert page.control(id="city", value="北京")


def test_dialog_of_the_browser_takes_a_prompt_answer(page):
    page.click(id="ask")
    page.control(role="button", name="OK")
    assert page.do("type_text", text="张三").verified
    page.click(role="button", name="OK")
    assert page.control(id="log", name="张三")


@pytest.mark.parametrize(
    ("arguments", "logged"),
    [({"button": "right"}, "button 2 x1"), ({"count": 2}, "button 0 x2")],
)
def test_right_and_double_click(page, arguments, logged):
    page.do("click", token=page.control(id="pad")["token"], **arguments)
    assert page.control(id="log", name=logged)


def test_two_clicks_do_not_merge_into_a_double_click(page):
    page.click(id="pad")
    page.click(id="pad")
    assert page.control(id="log")["name"] == "button 0 x1"


def test_points_of_a_scaled_picture_are_scaled_once(page):
    full = page.data["width"]
    page.do("observe", max_size=full // 2)
    assert page.data["width"] == full // 2
    page.do("click_at", **page.centre(id="save"))
    assert page.control(id="log", name="saved")
    start = page.centre(id="pad")
    call = page.do("drag", **start, to_x=start["x"] + 30, to_y=start["y"] + 5)
    assert page.control(id="log", name="dragged 60,10")
    assert list(call.evidence[0].metadata["to"]) == [start["x"] + 30, start["y"] + 5]
    page.click(id="agree")
    assert page.control(id="agree", checked=True)


def test_scrolling_moves_the_frames(page):
    top = page.control(id="pad")["frame"][1]
    page.do("scroll", **page.centre(id="pad"), direction="down", amount=1)
    eventually(lambda: page.control(id="pad")["frame"][1] == top - 120 or not page.do("observe"))
    page.click(id="save")
    assert page.control(id="log", name="saved")


def test_control_out_of_view_is_scrolled_to(page):
    page.click(id="far")
    assert page.control(id="log", name="far")


def test_click_follows_a_control_that_moved(page):
    token = page.control(id="save")["token"]
    page.desktop.xdotool("key", "F4")
    eventually(lambda: page.desktop.find_windows(title="F4").data["windows"])
    page.do("click", token=token)
    assert page.control(id="log", name="saved")


def test_page_too_large_to_read_whole_is_marked_truncated(page):
    page.desktop.xdotool("key", "Insert")
    eventually(lambda: page.do("observe").data["truncated"])
    assert page.matching(id="save")
