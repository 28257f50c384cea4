"""The lists and forms, in a real browser."""

import docx
import pytest
from playwright.sync_api import expect

from artemis_hookspecs import CallError, Case, Receipt, Resources, Runner, Setting, Verdict
from tests.support.browser import NARROW, TOKEN, serving, visiting
from tests.support.console import CONSOLE, running
from tests.support.packages import plugin
from tests.support.staged_runs import picture

PROMPTS = plugin(
    artemis_runners=lambda: [Runner("pro", lambda _run: Verdict("blocked", "no model"))],
    artemis_settings=lambda: [Setting("recording.enabled", False, "Record video")],
)


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def test_the_link_signs_in_and_leaves_no_secret_in_the_address(browser, address, api):
    with visiting(browser, address) as context, serving(api.app) as other_port:
        page = context.new_page()
        page.goto("/settings")
        page.get_by_label("Token").fill(TOKEN)
        button(page, "Sign in").click()
        expect(page).to_have_url(f"{address}/settings")
        context.request.get(f"{other_port}/?token={TOKEN}")
        page.get_by_label("language").select_option("zh")
        page.locator("form", has=page.get_by_label("language")).get_by_role("button").click()
        expect(page.locator("h1")).to_have_text("设置")
        expect(page.get_by_text("一个任务的最大步骤数")).to_be_visible()
        button(page, "恢复默认").click()
        expect(page.locator("h1")).to_have_text("Settings")


def test_language_and_theme_follow_the_browser_until_they_are_chosen(browser, address):
    with visiting(browser, address, locale="zh-CN", color_scheme="dark") as context:
        page = context.new_page()
        page.goto(f"/?token={TOKEN}")
        expect(page.get_by_text("还没有任务")).to_be_visible()
        expect(page.locator("body")).to_have_css("background-color", "rgb(15, 18, 24)")
        button(page, "切换浅色或深色").click()
        button(page, "EN").click()
        expect(page.get_by_text("No tasks yet")).to_be_visible()
        expect(page.locator("body")).to_have_css("background-color", "rgb(244, 245, 248)")


def test_history_pages_and_searches_and_its_tasks_follow_the_filtered_list(page, stage):
    for title in ("保存甲", "删除", "保存乙"):
        stage.run(lambda _run: None, title=title)
    stage.host.tasks.submit([stage.case(None, rounds=50)])
    page.reload()
    rows = page.locator("tbody tr")
    expect(rows).to_have_count(50)
    page.get_by_role("link", name="Next page").click()
    expect(rows).to_have_count(3)
    page.wait_for_load_state()
    page.keyboard.press("/")
    page.keyboard.insert_text("存")
    expect(rows).to_have_count(2)
    page.get_by_role("link", name="保存乙").click()
    page.get_by_role("link", name="Next task").click()
    expect(page.locator("h1")).to_contain_text("保存甲")
    expect(page.get_by_role("link", name="Next task")).to_be_disabled()


@pytest.mark.parametrize("extensions", [[PROMPTS]])
def test_a_prompt_starts_with_its_mode_device_plugins_and_recording(page, host):
    page.get_by_role("link", name="New task").click()
    expect(page.locator("[name=plugins]")).to_have_count(1)
    page.get_by_label("What should be done").fill("保存一条便签\n并核对")
    page.get_by_label("Mode").select_option("Pro")
    page.get_by_label("Device").fill("bench-1")
    page.get_by_role("checkbox", name="Stage").check()
    page.get_by_label("Record video").check()
    expect(page.get_by_text("also captures whatever else is visible")).to_be_visible()
    button(page, "Start").click()
    expect(page.locator("h1")).to_have_text("Blocked PROMPT 保存一条便签")
    assert host.tasks.get(host.tasks.list()[0].id).case == Case(
        *("PROMPT", "保存一条便签", "保存一条便签\n并核对"),
        mode="pro",
        device="bench-1",
        plugins="stage",
        settings={"recording.enabled": True},
    )


class TestWithoutAPromptRunner:
    @pytest.fixture
    def host(self, open_host):
        return open_host(only=CONSOLE)

    def test_a_refusal_keeps_the_input_and_a_case_file_runs(self, page):
        page.goto("/new")
        expect(page.get_by_label("Record video")).to_have_count(0)
        page.get_by_role("radio", name="Prompt").check()
        page.get_by_label("What should be done").fill("保存")
        button(page, "Start").click()
        expect(page.get_by_role("alert")).to_contain_text("flash")
        expect(page.get_by_label("What should be done")).to_have_value("保存")

        page.get_by_role("radio", name="Case file").check()
        content = "cases: [{id: W-1, title: 等待, steps: [{wait: 0}]}]".encode()
        upload = {"name": "用例.yaml", "mimeType": "text/yaml", "buffer": content}
        page.get_by_label("Choose a case file").set_input_files(upload)
        button(page, "Start").click()
        expect(page.locator("h1")).to_have_text("用例")
        expect(page.locator("tbody tr")).to_contain_text("Unverified")


def test_the_queue_shows_the_latest_picture_and_pauses_resumes_and_cancels(page, stage, host):
    with running(stage) as (task, play):
        page.goto("/queue")
        play(lambda _run: stage.click(stage.shot("after", picture()), name="点击保存"))
        expect(page.get_by_alt_text("Latest picture")).to_have_js_property("naturalWidth", 320)
        for action, status in (("Pause", "Paused"), ("Resume", "Running")):
            button(page, action).click()
            expect(page.locator("main .badge")).to_have_text(status)
        button(page, "Cancel").click()
        expect(page.get_by_role("dialog")).to_contain_text("Cancel “Staged”?")
        assert host.tasks.summary(task.id).status == "running"
        button(page.get_by_role("dialog"), "Cancel").click()
        expect(page.get_by_text("Nothing is running")).to_be_visible()
    assert host.tasks.summary(task.id).status == "cancelled"


def test_a_cut_off_batch_is_continued_charted_downloaded_and_deleted(page, stage, host):
    plays = (stage.ending("passed"), stage.ending("passed"), stage.ending("failed"))
    batch, _ = stage.batch(*plays, ran=1, title="夜间")
    page.goto("/batches")
    expect(page.locator("tbody tr")).to_contain_text("Cut off")
    page.get_by_role("link", name="夜间").click()
    expect(page.locator(".alert")).to_contain_text("2 tasks have not run")
    button(page, "Continue batch").click()
    expect(page.locator(".tallies a")).to_have_text(["66%2 of 3 passed", "2Passed", "1Failed"])
    assert [bar.get_attribute("width") for bar in page.locator(".bar rect").all()] == ["2", "1"]
    page.locator(".tallies").get_by_text("Failed").click()
    expect(page.locator("tbody tr")).to_have_count(1)

    page.get_by_text("Download").click()
    with page.expect_download() as download:
        page.get_by_role("link", name=".docx").click()
    assert download.value.suggested_filename == f"夜间-{batch.id[:8]}.docx"
    assert "TC-3" in "".join(docx.Document(download.value.path()).element.itertext())

    for answer, left in (("Go back", 3), ("Delete", 0)):
        page.get_by_text("More").click()
        button(page, "Delete").click()
        button(page.get_by_role("dialog"), answer).click()
        expect(page.locator("h1")).to_have_text("夜间" if left else "Batches")
        assert host.tasks.count() == left


def test_a_quarantine_is_explained_and_released_with_a_note(page, stage, host):
    doubt = Receipt("unknown", error=CallError("timeout", resources=("desktop:stage",)))
    stage.run(lambda _run: stage.call("click", doubt) and None)
    waiting = host.tasks.enqueue(stage.case(None))
    for path in (f"/tasks/{waiting.id}", "/queue"):
        page.goto(path)
        expect(page.get_by_text("Needs desktop:stage, which is in quarantine.")).to_be_visible()
    page.get_by_text("Needs desktop:stage").click()
    page.get_by_label("What did you check?").fill("窗口已关闭")
    button(page, "Release").click()
    expect(page.get_by_text("Nothing needs checking")).to_be_visible()
    [entry] = host.get(Resources).quarantined(include_released=True)
    assert (entry.note, entry.released_by) == ("窗口已关闭", "console")


def test_settings_refuse_a_bad_value_and_switch_packages(page, host):
    page.goto("/settings")
    page.locator("li", has_text="task-review").get_by_role("button", name="Disable").click()
    expect(page.locator("li", has_text="task-review").get_by_role("button")).to_have_text("Enable")
    page.wait_for_load_state()
    page.get_by_label("run.parallel").fill("0")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("run.parallel")
    assert host.settings.get("run.parallel") == 4
    assert [package.id for package in host.packages.enabled()] == ["stage"]


def test_saving_one_setting_keeps_the_edits_to_others(page, host):
    page.goto("/settings")
    page.get_by_label("language").select_option("zh")
    parallel = page.locator("li", has=page.get_by_label("run.parallel"))
    parallel.get_by_role("textbox").fill("2")
    button(parallel, "Save").click()
    expect(button(parallel, "Restore default")).to_be_visible()
    assert host.settings.get("run.parallel") == 2
    parallel.get_by_role("textbox").fill("3")
    review = page.locator("li", has_text="task-review")
    button(review, "Disable").click()
    expect(button(review, "Enable")).to_be_visible()
    expect(page.get_by_label("language")).to_have_value("zh")
    expect(parallel.get_by_role("textbox")).to_have_value("3")


@pytest.mark.parametrize("extensions", [[PROMPTS]])
def test_an_untouched_recording_box_leaves_a_case_files_setting(page, host):
    page.goto("/new")
    expect(page.get_by_text("also captures whatever else is visible")).to_be_visible()
    page.get_by_role("radio", name="Case file").check()
    content = b"settings: {recording.enabled: true}\ncases: [{id: R, title: R, steps: [{wait: 0}]}]"
    upload = {"name": "r.yaml", "mimeType": "text/yaml", "buffer": content}
    page.get_by_label("Choose a case file").set_input_files(upload)
    button(page, "Start").click()
    page.wait_for_url("**/batches/*")
    assert host.tasks.get(host.tasks.list()[0].id).case.settings == {"recording.enabled": "true"}


def test_a_batch_is_reviewed_in_the_order_it_ran(page, api, stage, host):
    batch, tasks = stage.batch(*[stage.ending("failed")] * 4, ran=0)
    host.tasks.skip(tasks[0].id)
    ids = [tasks[index].id for index in (3, 1, 2, 0)]
    for task_id in ids[:3]:
        host.tasks.execute(task_id)
    places = [api.get(f"/api/task-extensions/{each}").json()["navigation"] for each in ids]
    assert [place["position"] for place in places] == [1, 2, 3, 4]
    assert [place["next"] for place in places] == [*ids[1:], None]
    page.goto(f"/batches/{batch.id}")
    page.get_by_role("link", name="Start reviewing").click()
    page.wait_for_url(f"**/{ids[0]}")
    button(page, "Next failure").click()
    page.wait_for_url(f"**/{ids[1]}")


def test_resources_do_not_claim_that_nothing_runs(page):
    page.goto("/resources")
    expect(page.locator("#held")).to_contain_text("private desktop is not listed here")


def test_the_menus_fit_a_phone(page, stage):
    batch, _ = stage.batch(stage.ending("failed"))
    page.set_viewport_size(NARROW)
    page.goto(f"/batches/{batch.id}")
    page.get_by_text("More").click()
    for control in (page.get_by_role("link", name="Settings"), button(page, "Run failures again")):
        expect(control).to_be_in_viewport(ratio=0.99)
