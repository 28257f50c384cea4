"""A task's page, in a real browser."""

import re

import pytest
from playwright.sync_api import expect

from artemis_hookspecs import CallError, Facts, Receipt, Section
from tests.support.browser import api_client, serving, signed_in, visiting
from tests.support.console import CONSOLE, running
from tests.support.staged_runs import contributing, picture
from tests.support.waiting import eventually

COUNTING = contributing(
    lambda task: [Section("n", "Tally", [Facts({"Calls": str(len(task.calls))})])]
)


def shows(page, evidence):
    shown = page.locator("#stage img")
    expect(shown).to_have_attribute("src", f"/api/evidence/{evidence.id}")
    expect(shown).to_have_js_property("naturalWidth", 320)


def test_the_after_picture_is_shown_first_with_the_actions_point_on_it(page, stage):
    task = stage.run(stage.ending("failed", "it says Error"))
    [step] = task.steps
    page.goto(f"/tasks/{task.id}")
    shows(page, step.after)
    page.keyboard.press("b")
    shows(page, step.before)

    box, mark = (page.locator(f"#stage {part}").bounding_box() for part in ("img", "circle"))
    scale = min(box["width"] / 320, box["height"] / 200)
    for axis, size, centre, point in (("x", "width", 160, 80), ("y", "height", 100, 150)):
        offset = mark[axis] + mark[size] / 2 - (box[axis] + box[size] / 2)
        assert centre + offset / scale == pytest.approx(point, abs=1)
    cited = page.locator("#checks").get_by_role("link", name="after.png")
    expect(cited).to_have_attribute("href", f"/api/evidence/{step.after.id}")


def test_a_missing_picture_is_stated_and_a_hash_is_never_a_point(page, stage):
    def play(_run):
        stage.click(stage.shot("before", picture(), point=["9f", "3a"], flaw="covered"))

    page.goto(f"/tasks/{stage.run(play).id}")
    expect(page.locator("#stage")).to_have_text("No picture was taken after this step.")
    page.get_by_role("button", name="Before").click()
    expect(page.locator("#stage")).to_have_text("Proves nothing: covered")
    expect(page.locator(".marks")).to_have_count(0)


@pytest.mark.parametrize("point", [[10**400, 1], [True, False], [1], "12", {"x": 1, "y": 2}])
def test_a_malformed_point_is_left_out(stage, api, point):
    def play(_run):
        stage.click(stage.shot("after", picture(), point=point))

    html = api.get(f"/tasks/{stage.run(play).id}").text
    assert 'alt="Step 1: After"' in html
    assert "<circle" not in html


def test_auxiliary_calls_are_folded_but_failures_and_retries_never(page, stage):
    def play(run):
        error = CallError("busy", "窗口正忙", retryable=True)
        busy = Receipt("not_executed", side_effects="none", error=error)
        with run.step("保存"):
            stage.call("observe", Receipt("completed", data={"seen": "一个按钮"}))
            stage.call("observe", Receipt("failed", error=CallError("blank", "空白")))
            stage.call("click", busy, Receipt("completed"), name="Save")

    page.goto(f"/tasks/{stage.run(play).id}")
    card = page.locator("#step-1")
    source_result_duration = re.compile(r"Desktop\s+Executed\s+[\d.]+ m?s")
    expect(card.locator(".step-body > .meta")).to_have_text(source_result_duration)
    expect(card.locator(".call:visible")).to_have_count(3)
    for text in ("空白", "窗口正忙", "Not executed", "Attempt 2"):
        expect(card.get_by_text(text)).to_be_visible()
    expect(page.locator("#checks")).to_contain_text("Failures and retriesStep 1")
    card.get_by_text("1 auxiliary call").click()
    folded = card.locator(".auxiliary")
    folded.get_by_text("observe").click()
    folded.get_by_text("Show the tool's reply").click()
    expect(folded).to_contain_text("一个按钮")


def test_a_step_with_no_picture_shows_its_log_and_not_another_steps_picture(page, stage):
    def play(run):
        stage.click(stage.shot("after", picture()))
        log = stage.file("日志\n".encode() * 20_000, "out.log", "text/plain", "log")
        with run.step("Ask"):
            stage.call("request", Receipt("completed", attachments=(log,)))
        run.attach(b"tool started", name="tool.log", media_type="text/plain", kind="log")

    page.goto(f"/tasks/{stage.run(play).id}")
    page.get_by_role("link", name="Ask", exact=True).click()
    expect(page.locator("#stage [data-preview] pre")).to_contain_text("The rest is in the file.")
    expect(page.locator("#stage img")).to_have_count(0)
    assert page.url.endswith("?step=2")
    files = page.locator("section", has_text="Logs and files")
    files.get_by_text("Show text").click()
    expect(files).to_contain_text("tool started")


def test_a_persons_judgement_becomes_the_conclusion_and_the_verdict_stays(page, stage):
    page.goto(f"/tasks/{stage.run(stage.ending('failed')).id}")
    page.keyboard.press("r")
    page.get_by_role("radio", name="Passed").check()
    page.get_by_label("What did you check?").fill("手工确认")
    page.get_by_role("button", name="Record judgement").click()
    expect(page.locator("h1 .badge")).to_have_text("Passed")
    expect(page.locator(".layers dd")).to_have_text(["Completed", "Failed", "Passed"])
    expect(page.locator(".reverification")).to_contain_text("手工确认")


@pytest.mark.parametrize("extensions", [[COUNTING]])
def test_a_long_task_loads_steps_and_pictures_on_demand(page, stage):
    def play(run):
        for number in range(1, 161):
            with run.step(f"第 {number} 步") as step:
                stage.call("click", Receipt("completed", attachments=(stage.shot("after", image),)))
                if number == 155:
                    step.fail("late failure")

    image, pictures = picture(), []
    task = stage.run(play)
    page.on("request", lambda request: "/evidence/" in request.url and pictures.append(request))
    page.goto(f"/tasks/{task.id}")
    expect(page.locator("#sections")).to_contain_text("Calls160")
    expect(page.locator(".step")).to_have_count(50)
    assert 0 < len(pictures) < 50
    page.locator("#step-50").scroll_into_view_if_needed()
    expect(page.locator(".step")).to_have_count(100)

    page.locator("#checks").get_by_role("link", name="Step 155").click()
    shows(page, task.steps[154].after)
    page.reload()
    expect(page.locator("#step-155")).to_be_in_viewport()
    expect(page.locator("#stage")).to_contain_text("late failure")
    page.get_by_role("button", name="Show earlier steps").click()
    expect(page.locator(".step-number")).to_have_text([str(n) for n in range(101, 161)])
    page.keyboard.press("k")
    shows(page, task.steps[153].after)


class TestServedByAnotherHost:
    """It shares only the data folder with the task, and has no review workspace."""

    @pytest.fixture
    def host(self, stage, open_host):
        return open_host(only=set(CONSOLE) - {"workspace", "task_review"})

    def test_a_running_task_shows_its_latest_picture_until_a_step_is_chosen(self, page, stage):
        def click(number):
            play(lambda _run: stage.click(stage.shot("after", picture())))
            expect(page.locator(f"#step-{number}")).to_have_attribute("data-status", "done")
            return stage.host.tasks.get(task.id).steps[-1].after

        with running(stage) as (task, play):
            page.goto(f"/tasks/{task.id}")
            expect(page.locator("#stage")).to_have_text("Waiting for the first step…")
            first = click(1)
            shows(page, click(2))
            page.keyboard.press("k")
            latest = click(3)
            shows(page, first)
            page.get_by_role("button", name="Follow live").click()
            shows(page, latest)
        expect(page.locator("h1 .badge")).to_have_text("Unverified")


def test_each_tap_of_a_repeated_one_is_listed_whatever_the_tool_sent(stage, api):
    taps = [{"outcome": "completed", "at": "2027-01-01T00:00:00Z"}, {"outcome": "unknown", "at": 7}]

    def play(_run):
        for sent in ([*taps, "junk", {"outcome": []}], "junk"):
            stage.call("click", Receipt("completed", data={"sub_actions": sent}))

    drawn = api.get(f"/tasks/{stage.run(play).id}").text
    [listed] = re.findall(r'<ol class="sub-actions">(.*?)</ol>', drawn, re.DOTALL)
    assert (listed.count("<li>"), listed.count(" ms<")) == (2, 1)


@pytest.mark.parametrize(("kind", "shown"), [("image", True), ("file", False)])
def test_a_picture_kept_as_a_file_is_not_the_steps_after(stage, api, kind, shown):
    def play(_run):
        kept = stage.file(picture(), "a.png", "image/png", kind)
        stage.call("request", Receipt("completed", attachments=(kept,)))

    drawn = api.get(f"/tasks/{stage.run(play).id}").text
    assert ("a.png" in drawn, 'class="shots"' in drawn) == (True, shown)


def test_time_spent_paused_is_shown_apart_from_the_steps_duration(stage, api):
    tasks, seen = stage.host.tasks, []

    def play(run):
        with run.step("Held"):
            tasks.pause(run.task_id)
            run.wait(0.01)
        seen.append(True)

    with running(stage) as (task, do):
        do(play)
        eventually(lambda: tasks.summary(task.id).status == "paused")
        tasks.resume(task.id)
        eventually(lambda: seen)
    assert "paused for " in api.get(f"/tasks/{task.id}").text


def test_a_plugins_section_is_drawn_again_when_the_review_is_saved(open_host, stage, browser):
    tally = ["before"]
    extra = contributing(lambda _task: [Section("n", "Tally", [Facts({"Is": tally[0]})])])
    (host := open_host(only=CONSOLE, plugins=[extra])).packages.enable("task-review")
    task = stage.run(stage.ending("failed"))
    with serving(api_client(host).app) as address, visiting(browser, address) as context:
        page = signed_in(context, f"/tasks/{task.id}")
        expect(page.locator("#sections")).to_contain_text("before")
        page.wait_for_load_state()
        tally[0] = "after"
        page.keyboard.type("1")
        expect(page.locator("#sections")).to_contain_text("after")
