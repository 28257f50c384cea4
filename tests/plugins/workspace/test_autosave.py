"""The review form in a real browser, against a real server."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import serious_violations, signed_in
from tests.support.console import nothing_written, running, save_review, stored_review

SAVES = "**/api/task-extensions/*/task-review*"


class Form:
    def __init__(self, page, task):
        self.page, self.sent = page, []
        page.on("request", lambda r: r.method == "PUT" and self.sent.append(r.post_data_json))
        page.goto(f"/tasks/{task.id}")
        page.get_by_role("button", name="人工评审").click()
        self.note = page.get_by_label("用例执行准确性备注")
        self.other_note = page.get_by_label("测试结果正确性备注")
        self.passed = page.get_by_role("group", name="用例执行准确性").get_by_text("通过")
        self.status = page.locator(".review-status")

    def press(self, name):
        self.page.locator(".review").get_by_role("button", name=name, exact=True).click()

    def reaches(self, state):
        expect(self.status).to_have_attribute("data-state", state)

    def stop_time(self):
        self.page.clock.install(time=0)
        self.page.clock.pause_at(3600)

    def hold_saves(self):
        """Returns a function that waits for the next save and gives its unanswered route."""
        held = []
        self.page.route(SAVES, lambda route: held.append(route))

        def take():
            while not held:
                self.page.evaluate("0")
            return held.pop(0)

        return take


@pytest.fixture
def tasks(stage):
    return stage.batch(stage.ending("passed"), stage.ending("passed"), stage.ending("failed"))[1]


@pytest.fixture
def form(page, tasks):
    return Form(page, tasks[0])


@pytest.fixture
def saved(api, tasks):
    return lambda: stored_review(api, tasks[0])


def test_text_is_saved_600_ms_after_typing_stops(form, saved):
    form.stop_time()
    for text in ("人工", "人工核对"):
        form.note.fill(text)
        form.page.clock.run_for(599)
        assert form.status.get_attribute("data-state") == "waiting"
    form.page.clock.run_for(1)
    form.reaches("saved")
    assert [entry["values"]["execution_note"] for entry in saved()["history"]] == ["人工核对"]


def test_a_choice_is_saved_at_once_and_cleared_by_a_second_click(form, saved):
    form.stop_time()
    for value in ("通过", ""):
        form.passed.click()
        form.reaches("saved")
        expect(form.passed).to_have_attribute("aria-pressed", "true" if value else "false")
        assert saved()["values"]["execution_accuracy"] == value


def test_a_slow_reply_does_not_replace_newer_typing(form, saved):
    next_save = form.hold_saves()
    form.stop_time()
    form.note.fill("old")
    form.page.clock.run_for(600)
    first = next_save()
    old_reply = first.fetch()
    form.note.fill("old and new")
    form.page.clock.run_for(600)
    assert len(form.sent) == 1
    first.fulfill(response=old_reply)
    second = next_save()
    expect(form.note).to_have_value("old and new")
    second.continue_()
    form.reaches("saved")
    assert [body["expected_revision"] for body in form.sent] == [0, 1]
    assert saved()["values"]["execution_note"] == "old and new"


def lose_the_reply(route):
    route.fetch()
    route.abort()


def test_a_lost_reply_is_retried_with_the_same_request_before_newer_input(form, saved):
    form.page.route(SAVES, lose_the_reply, times=1)
    form.note.fill("一")
    form.reaches("failed")
    expect(form.note).to_have_value("一")
    form.stop_time()
    form.note.fill("一二")
    form.press("Save review")
    form.reaches("saved")
    lost, retried, newer = form.sent
    assert retried == lost
    assert newer["request_id"] != lost["request_id"]
    assert [entry["values"]["execution_note"] for entry in saved()["history"]] == ["一", "一二"]


def test_a_retry_does_not_overwrite_what_was_saved_meanwhile(form, api, tasks, saved):
    form.page.route(SAVES, lose_the_reply, times=1)
    form.note.fill("mine")
    form.reaches("failed")
    save_review(api, tasks[0], 1, execution_note="theirs")
    form.note.fill("mine, longer")
    form.reaches("clash")
    assert saved()["values"]["execution_note"] == "theirs"


@pytest.mark.parametrize("refresh", ["button", "reload"])
def test_two_tabs_in_conflict_keep_both_texts(form, tasks, saved, refresh):
    late = Form(signed_in(form.page.context), tasks[0])
    form.other_note.fill("untouched by B")
    form.note.fill("from A")
    form.reaches("saved")
    late.note.fill("from B")
    expect(late.status).to_contain_text("Someone else has saved")
    late.press("Next")
    late.reaches("failed")
    assert late.page.url.endswith(tasks[0].id)

    if refresh == "reload":
        late.page.on("dialog", lambda dialog: dialog.accept())
        late.page.reload()
        late.page.reload()
    else:
        late.press("Refresh and compare")
    expect(late.page.locator(".clash:visible")).to_contain_text("from A")
    expect(late.note).to_have_value("from B")
    expect(late.other_note).to_have_value("untouched by B")
    assert saved()["values"]["execution_note"] == "from A"
    assert serious_violations(late.page) == []
    late.press("Keep both")
    late.reaches("saved")
    assert saved()["values"]["execution_note"] == "from A\nfrom B"


def test_a_refused_value_can_be_corrected(form, saved):
    form.note.fill("😀" * 2001)
    expect(form.status).to_contain_text("the most is 2000")
    form.note.fill("😀" * 2000)
    form.reaches("saved")
    assert len(saved()["values"]["execution_note"]) == 2000


def test_input_that_cannot_be_saved_can_be_discarded(form, host, tasks):
    host.packages.disable("task-review")
    form.note.fill("太迟了")
    expect(form.status).to_contain_text("no longer enabled")
    form.press("Discard my changes")
    form.press("Next")
    form.page.wait_for_url(f"**/{tasks[1].id}")


def test_switching_saves_first_and_keeps_the_panel_open(form, tasks, saved):
    form.page.route(SAVES, lambda route: route.abort(), times=1)
    form.stop_time()
    form.note.fill("刚输入")
    form.press("Next")
    form.reaches("failed")
    assert form.page.url.endswith(tasks[0].id)
    form.page.get_by_role("link", name="Next task").click()
    form.page.wait_for_url(f"**/{tasks[1].id}")
    assert saved()["values"]["execution_note"] == "刚输入"
    expect(form.note).to_be_visible()
    expect(form.note).to_have_value("")


def test_leaving_with_unsaved_input_warns(form):
    form.stop_time()
    form.note.press_sequentially("x")
    with form.page.expect_event("dialog") as asked:
        form.page.close(run_before_unload=True)
    assert asked.value.type == "beforeunload"
    asked.value.dismiss()
    expect(form.note).to_have_value("x")


def test_half_composed_chinese_is_neither_saved_nor_taken_for_shortcuts(form, tasks, saved):
    form.stop_time()
    keyboard = form.page.context.new_cdp_session(form.page)
    taken = {"type": "rawKeyDown", "windowsVirtualKeyCode": 229}
    keyboard.send("Input.dispatchKeyEvent", {**taken, "key": "1"})
    form.note.focus()
    keyboard.send("Input.imeSetComposition", {"text": "ni", "selectionStart": 2, "selectionEnd": 2})
    keyboard.send("Input.dispatchKeyEvent", {**taken, "key": "Escape"})
    form.page.clock.run_for(5000)
    expect(form.note).to_be_focused()
    form.passed.dispatch_event("click")
    form.reaches("saved")
    expect(form.note).to_have_value("ni")
    keyboard.send("Input.insertText", {"text": "你"})
    form.page.keyboard.type("n1")
    form.page.clock.run_for(600)
    form.reaches("saved")
    assert [body["values"] for body in form.sent] == [
        {"execution_accuracy": "通过"},
        {"execution_note": "你n1"},
    ]
    assert form.page.url.endswith(tasks[0].id)


def test_a_batch_can_be_reviewed_from_the_keyboard(page, api, tasks):
    page.goto(f"/tasks/{tasks[0].id}")
    page.keyboard.press("?")
    for line in ("Next task", "Next failure", "测试结果正确性: 失败"):
        expect(page.get_by_role("dialog")).to_contain_text(line)
    # The first key comes before the browser has moved the focus out of the closed help.
    page.evaluate("""() => {
        document.getElementById("shortcuts").close();
        const key = new KeyboardEvent("keydown", {key: "1", bubbles: true});
        document.activeElement.dispatchEvent(key);
    }""")
    page.keyboard.type("4e")
    page.keyboard.type("fine")
    page.keyboard.press("Escape")
    for key, task in (("f", tasks[2]), ("p", tasks[1]), ("n", tasks[2])):
        page.keyboard.press(key)
        page.wait_for_url(f"**/{task.id}")
    page.keyboard.press("f")
    expect(page.locator("#notice")).to_have_text("There is no later failure.")
    assert list(stored_review(api, tasks[0])["values"].values()) == ["通过", "fine", "失败", ""]


def test_a_review_is_read_only_until_its_task_ends(page, stage):
    with running(stage) as (task, _):
        form = Form(page, task)
        expect(form.note).not_to_be_editable()
        expect(form.passed).to_be_disabled()
        expect(form.status).to_contain_text("Read-only")
    expect(form.note).to_be_editable()
    expect(form.passed).to_be_enabled()


def test_reading_never_writes(page, host, api, tasks):
    # A text area turns CR LF into LF, which must not count as an edit.
    save_review(api, tasks[0], execution_note="一\r\n二")
    with nothing_written(host):
        form = Form(page, tasks[0])
        form.stop_time()
        form.note.click()
        expect(form.note).to_have_value("一\n二")
        page.clock.run_for(5000)
        form.press("Save review")
        form.press("Next")
        page.wait_for_url(f"**/{tasks[1].id}")
    assert form.sent == []


def test_a_digit_in_the_reverification_form_does_not_choose_in_the_review(form):
    for key in ("r", "1", "Tab", "1"):
        form.page.keyboard.press(key)
        assert form.passed.get_attribute("aria-pressed") == "false"
    assert form.sent == []


def test_discarding_after_a_lost_reply_shows_what_the_server_kept(form, saved):
    form.page.route(SAVES, lose_the_reply, times=1)
    form.passed.click()
    form.reaches("failed")
    form.press("Discard my changes")
    form.reaches("saved")
    expect(form.passed).to_have_attribute("aria-pressed", "true")
    assert saved()["values"]["execution_accuracy"] == "通过"
    assert len(form.sent) == 1
