"""The Plugins pages in a real Chromium, as a Chinese tester uses them."""

import json
import random

import pytest
from playwright.sync_api import expect

from tests.support.browser import NARROW, overflows, serious_violations, signed_in, visiting
from tests.support.market import stored, zipped
from tests.support.packages import install, manifest, write_package

NOTES = manifest(
    name="便签",
    tools={"save": {}},
    mcp={"command": "node"},
    settings=[{"id": "root", "label": "目录", "required": True}],
    secrets=[{"id": "token", "label": "令牌", "env": "TOKEN", "required": True}],
)


@pytest.fixture
def page(browser, address):
    with visiting(browser, address, locale="zh-CN") as context:
        yield signed_in(context, "/plugins")


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name, exact=True).click()


def follow(page, name):
    page.get_by_role("link", name=name, exact=True).click()


def enabled(host):
    return [each.manifest.version for each in host.packages.enabled()]


def test_from_an_empty_market_to_an_update_and_back(host, site, page):
    site.publish(host, NOTES)
    site.publish(host, manifest("mail"))
    host.settings.save("market.address", None)
    follow(page, "插件市场")
    page.get_by_label("市场地址").fill(site.catalog)
    press(page, "保存")
    page.get_by_label("搜索插件").fill("便")
    expect(page.locator("#offer-mail")).to_be_hidden()
    press(page, "安装")
    expect(page.locator("#grants")).to_contain_text("没有沙箱")
    assert enabled(host) == []
    press(page, "授权并启用")
    assert enabled(host) == ["1.0.0"]

    more = {"kind": "other", "tools": {"save": {}, "shred": {}}}
    site.publish(host, NOTES | {"version": "1.1.0+build.2", "capabilities": more})
    page.goto("/plugins/market")
    press(page, "更新到 1.1.0+build.2")
    expect(page.locator("#asks li")).to_have_text(["shred"])
    assert enabled(host) == ["1.0.0"]
    press(page, "授权并切换到此版本")
    assert enabled(host) == ["1.1.0+build.2"]

    follow(page, "1.0.0")
    press(page, "切换到此版本")
    assert enabled(host) == ["1.0.0"]
    removal = page.get_by_role("button", name="卸载此版本")
    assert "卸载后插件将被禁用" in removal.get_attribute("data-confirm")
    press(page, "禁用")
    for button in ("卸载此版本", "卸载"):
        page.locator("#versions").get_by_role("button", name=button, exact=True).click()
        with page.expect_navigation():
            page.locator("#confirm").get_by_role("button", name=button).click()
    expect(page.locator("#package-task-review")).to_be_visible()
    assert stored(host) == ([], [])


def test_saving_a_setting_keeps_a_secret_that_is_being_typed(host, page):
    install(host, NOTES)
    page.reload()
    follow(page, "还有 2 个必填项未配置")
    page.get_by_label("目录").fill("D:\\便签")
    page.get_by_label("令牌").fill("hunter2")
    page.get_by_label("目录").press("Enter")
    expect(page.get_by_role("button", name="恢复默认")).to_be_visible()
    page.get_by_label("令牌").press("Enter")
    expect(page.get_by_text("已设置")).to_be_visible()
    expect(page.get_by_label("令牌")).to_have_value("")
    assert host.settings.get("packages.notes.root") == "D:\\便签"
    assert host.packages.secrets_set("notes") == {"token"}


def test_advanced_takes_a_zip_larger_than_a_request_and_a_copied_path(host, page, tmp_path):
    follow(page, "高级接入")
    (archive := tmp_path / "便签.zip").write_bytes(zipped({"../plugin.json": "{}"}))
    page.locator("#zip").set_input_files(archive)
    page.get_by_role("button", name="上传并安装").click()
    expect(page.get_by_role("alert")).to_contain_text("这不是可在本机安装的插件包")
    expect(page.get_by_text("outside the package")).to_be_visible()

    data = random.Random(0).randbytes(9 * 2**20)
    archive.write_bytes(zipped({"便签/plugin.json": json.dumps(NOTES), "便签/data": data}))
    page.locator("#zip").set_input_files(archive)
    press(page, "上传并安装")
    assert (host.packages.version("notes").path / "data").read_bytes() == data

    page.goto("/plugins/advanced")
    page.locator("#path").fill(f'"{write_package(tmp_path, NOTES)}"')
    page.get_by_role("button", name="从此路径安装").click()
    expect(page.get_by_role("alert")).to_contain_text("版本不会被覆盖")
    page.locator("#path").fill(str(write_package(tmp_path, manifest("mail"))))
    press(page, "从此路径安装")
    expect(page.get_by_role("heading", name="Mail")).to_be_visible()


def test_the_markets_faults_are_told_in_chinese(host, site, page):
    page.goto("/plugins/market")
    expect(page.get_by_role("alert")).to_contain_text("无法连接插件市场")
    newer = site.entry(manifest("newer", artemis_version=">=3,<4"))
    site.offer(site.entry(NOTES, sha256="0" * 64), newer, {"url": 1}, channel=5)
    page.reload()
    expect(page.locator("#bad-entries")).to_contain_text("有 1 个条目有误")
    expect(page.locator("#offer-newer")).to_contain_text("不兼容")
    page.get_by_role("button", name="安装").click()
    expect(page.get_by_role("alert")).to_contain_text("与校验值不符")
    assert stored(host) == ([], [])


@pytest.mark.parametrize(
    "options",
    [{"locale": "zh-CN"}, {"viewport": NARROW, "color_scheme": "dark"}],
    ids=["zh", "narrow"],
)
def test_every_page_is_accessible_and_keeps_text_as_text(host, site, browser, address, options):
    markup = '<img src=x onerror="alert(1)">' + "长" * 60
    odd = NOTES | {"name": markup, "description": markup, "homepage": "javascript:alert(1)"}
    install(host, odd)
    update = odd | {"version": "2.0", "targets": ["file"]}
    site.offer(site.entry(update, preview=True, verification={"unverified": [markup]}), markup)
    with visiting(browser, address, **options) as context:
        page = signed_in(context, "/plugins")
        for path in ("", "/installed/notes", "/market", "/market/notes", "/advanced"):
            assert page.goto(f"/plugins{path}").ok
            assert page.locator("main img, main a[href^=javascript]").count() == 0
            assert (serious_violations(page), overflows(page)) == ([], False), path
