"""What the host stored or raised in English, on a Chinese page."""

from playwright.sync_api import expect

from artemis_hookspecs import Check, Source, Verdict
from tests.support.browser import signed_in, visiting


def test_reasons_and_steps_are_chinese_on_pages_and_english_in_the_api(stage, api):
    def play(run):
        with run.step("click 保存") as step:
            step.fail("the application has no window left; it closed or crashed")
        return Verdict("passed", checks=(Check("<b>", "passed", Source("api")),))

    task, chinese = stage.run(play), {"accept-language": "zh-CN"}
    reason, error = "&lt;b&gt;：该检查没有引用任何证据", "应用已没有任何窗口"
    for path, wanted in {
        "/": [reason],
        f"/tasks/{task.id}": [reason, "点击 保存", error],
        f"/tasks/{task.id}/steps": ["点击 保存", error],
        f"/tasks/{task.id}/findings": ["&lt;b&gt;"],
        "/tasks/absent": ["任务“absent”不存在"],
    }.items():
        shown = api.get(path, headers=chinese).text
        assert all(each in shown for each in wanted), path
        assert "it cites" not in shown
    assert "it cites no evidence" in api.get(f"/api/tasks/{task.id}", headers=chinese).text
    assert "there is no task" in api.get("/api/tasks/absent", headers=chinese).text


def test_a_refused_case_file_is_explained_in_chinese(browser, address):
    content = b"cases:\n- {id: A, title: T, steps: [{clik: Save}]}\n"
    with visiting(browser, address, locale="zh-CN") as context:
        page = signed_in(context, "/new")
        page.get_by_role("radio", name="用例文件").check()
        file = {"name": "a.yaml", "mimeType": "text/plain", "buffer": content}
        page.locator("input[type=file]").set_input_files(file)
        page.locator("main form button.primary:visible").click()
        expect(page.locator("main")).to_contain_text("无法识别的键“clik”；是否想写“click”？")
