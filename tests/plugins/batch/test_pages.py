"""The console's pages, in a real browser."""

import re

from openpyxl import load_workbook
from playwright.sync_api import expect

from tests.plugins.batch.sheets import SEVEN, TEN, as_csv, as_xlsx
from tests.support.browser import NARROW, overflows, serious_violations, signed_in, visiting

MARKUP = "<img src=x onerror=alert(1)>"


def downloaded(page, control, to):
    with page.expect_download() as download:
        control.click()
    download.value.save_as(to)
    return download.value.suggested_filename


def test_a_sheet_is_corrected_previewed_and_then_run(host, page, save, reviewing, tmp_path):
    page.get_by_role("link", name="Sheets").click()
    link = page.get_by_role("link", name="Download the template")
    assert downloaded(page, link, tmp_path / "t.xlsx") == "case-template.xlsx"
    assert load_workbook(tmp_path / "t.xlsx").active["J1"].value == "Expected result"

    rows = [[f"A{n}", MARKUP, "- wait: 0", "script", "", "", "x"] for n in range(101)]
    page.get_by_label("Choose a sheet").set_input_files(save(as_csv([SEVEN, *rows]), "bad.csv"))
    errors = page.locator("#errors tbody tr")
    expect(errors).to_have_count(100)
    page.get_by_role("button", name="Show more (1 left)").click()
    expect(errors.last).to_contain_text("row 102, column G")
    expect(page.get_by_role("button", name="Run as a batch")).to_be_hidden()

    good = as_csv([TEN, [*rows[0][:6], 2, "", "Wait a moment"]])
    page.get_by_label("Choose a sheet").set_input_files(save(good))
    for text in (MARKUP, "Rounds: 2", "Wait a moment"):
        expect(page.locator("#cases")).to_contain_text(text)
    assert host.tasks.count() == 0
    assert serious_violations(page) == []
    page.get_by_label("Batch title").fill("回归")
    page.get_by_label("Record video").check()
    page.get_by_role("button", name="Run as a batch").click()
    expect(page).to_have_url(re.compile("/batches/"))
    assert [task.title for task in host.tasks.list()] == [MARKUP] * 2
    assert host.tasks.batches()[0].title == "回归"
    assert host.tasks.get(host.tasks.list()[0].id).case.settings == {"recording.enabled": True}


def test_the_mapping_is_shown_and_changed_in_chinese_on_a_phone(
    browser, address, read, save, reviewing, tmp_path
):
    rows = [["编号", "标题", "怎么做"], ["一、登录"], ["1", "登录", "提交"]]
    old = save(as_xlsx(rows, 封面=[["第 2 版"]]), "旧表.xlsx")
    with visiting(
        browser, address, viewport=NARROW, locale="zh-CN", color_scheme="dark"
    ) as context:
        page = signed_in(context, "/sheets/convert")
        page.get_by_label("选择表格文件").set_input_files(old)
        mapping = page.locator(".mapping").first
        expect(mapping.locator("[name=title] option:checked")).to_have_text("B · 标题")
        expect(page.locator("#skipped")).to_contain_text("分组标题")
        expect(page.locator("#warnings")).to_contain_text("没有操作步骤")
        mapping.locator("[name=steps]").select_option(label="C · 怎么做")
        expect(page.locator("#cases")).to_contain_text("提交")
        expect(page.locator("#warnings")).to_be_hidden()
        assert not overflows(page)
        assert serious_violations(page) == []
        name = downloaded(page, page.locator("#download"), tmp_path / "new.xlsx")
    assert name == "旧表-artemis.xlsx"
    assert read((tmp_path / "new.xlsx").read_bytes())[0].prompt == "登录\n\n操作步骤：\n提交"


def test_the_api_is_described_and_refuses_content_that_is_not_base64(api):
    paths = api.get("/api/openapi.json").json()["paths"]
    names = {path.removeprefix("/api/sheets/") for path in paths if "/sheets/" in path}
    assert names == {"template", "check", "conversion", "converted"}
    refused = api.post("/api/sheets/check", json={"filename": "a.csv", "content": "用例"})
    assert (refused.status_code, "base64" in refused.text) == (422, True)
