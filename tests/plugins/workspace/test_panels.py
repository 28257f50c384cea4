"""Panels beside the player, in a real browser."""

import itertools

import pytest
from playwright.sync_api import expect

from artemis_hookspecs import Facts, FieldKind, OriginalCase, PanelKind
from tests.support.browser import NARROW, overflows
from tests.support.console import save_review, stored_review
from tests.support.packages import install, manifest, plugin

NOTE = {"id": "note", "label": "Note", "kind": "text", "description": "Anything else"}


def package(*kinds, id="extra", fields=(), width=300, **keys):
    widths = {"preferred": width, "minimum": min(width, 800), "maximum": 1200}
    panels = [{"id": k, "title": k, "side": "left", "kind": k, "width": widths} for k in kinds]
    return manifest(id, workspace={"panels": panels, "fields": list(fields)}, **keys)


@pytest.fixture
def task(stage):
    original = OriginalCase("已登录", "", "提示成功")
    return stage.run(stage.ending("passed"), prompt="**先**保存", original=original)


def toggle(page, name):
    return page.locator(".replay-bar").get_by_role("button", name=name)


def in_a_row(page):
    """The widths of the open panels and the player, having checked that they stand side by side."""
    boxes = [each.bounding_box() for each in page.locator(".panel:visible, #player").all()]
    for left, right in itertools.pairwise(boxes):
        assert left["y"] == right["y"]
        assert left["x"] + left["width"] == pytest.approx(right["x"], abs=1)
    assert boxes[-1]["x"] + boxes[-1]["width"] <= page.viewport_size["width"]
    assert not overflows(page)
    return [round(box["width"]) for box in boxes]


@pytest.mark.parametrize("layout", ["floating", "cinema"])
def test_sides_open_independently_when_wide_and_in_turn_when_narrow(page, task, layout):
    page.goto(f"/tasks/{task.id}")
    if layout == "cinema":
        toggle(page, "Cinema").click()
    assert len(in_a_row(page)) == 1
    for name in ("原始用例", "人工评审"):
        arrow = toggle(page, name).locator(".icon")
        expect(arrow).to_have_css("scale", "none")
        toggle(page, name).click()
        expect(arrow).to_have_css("scale", "-1 1")
    assert in_a_row(page)[::2] == [340, 360]

    page.set_viewport_size(NARROW)
    expect(toggle(page, "原始用例")).to_have_attribute("aria-expanded", "false")
    player, panel = in_a_row(page)
    assert 100 < player < panel < 260
    toggle(page, "原始用例").click()
    expect(toggle(page, "人工评审")).to_have_attribute("aria-expanded", "false")
    assert in_a_row(page) == [panel, player]


def test_the_widest_panels_may_share_a_side(page, host, task):
    install(host, package("initial_prompt", "form", fields=[NOTE], width=1000))
    page.goto(f"/tasks/{task.id}")
    toggle(page, "initial_prompt").click()
    toggle(page, "人工评审").click()
    assert in_a_row(page)[1] >= 300
    toggle(page, "form").click()
    expect(page.locator("#panel-extra-initial_prompt strong")).to_have_text("先")
    expect(page.locator("#panel-extra-form .review-field")).to_have_count(1)
    expect(page.get_by_label("Note")).to_have_accessible_description("Anything else")


def test_the_original_case_flags_what_is_missing(page, task):
    page.context.add_cookies([{"name": "artemis-language", "value": "zh", "url": page.url}])
    page.goto(f"/tasks/{task.id}")
    assert page.locator("#panel-task-review-requirements > *").all_text_contents() == [
        "TC-1 Staged",
        *("预置条件", "已登录", "操作步骤", "原始用例未提供此项。", "预期结果", "提示成功"),
    ]
    assert page.locator(".review-foot button:not([hidden])").all_text_contents() == [
        *("保存评审", "上一条", "下一条")
    ]


def test_a_review_returns_after_disabling_and_reinstalling(page, host, api, task):
    def shown():
        page.goto(f"/tasks/{task.id}")
        listed = api.get(f"/api/task-extensions/{task.id}").json()["extensions"]
        assert len(listed) == page.locator(".panel-toggle").count()
        return [field.input_value() for field in page.get_by_label("Note").all()]

    host.packages.disable("task-review")
    install(host, package("form", fields=[NOTE]))
    save_review(api, task, plugin="extra", note="留着")
    assert shown() == ["留着"]
    expect(page.locator("#sections section")).to_have_count(0)
    host.packages.disable("extra")
    assert shown() == []
    host.packages.uninstall("extra")
    assert shown() == []
    install(host, package("form", fields=[NOTE]))
    assert shown() == ["留着"]


def test_a_value_that_is_no_longer_an_option_is_shown_and_can_be_cleared(page, host, api, task):
    grade = {"id": "grade", "label": "Grade", "kind": "choice", "options": ["A", "B"]}
    install(host, package("form", fields=[grade]))
    save_review(api, task, plugin="extra", grade="B")
    install(host, package("form", fields=[grade | {"options": ["A"]}], version="2.0.0"))
    page.goto(f"/tasks/{task.id}")
    toggle(page, "form").click()
    page.get_by_role("group", name="Grade").get_by_role("button", name="B", pressed=True).click()
    expect(page.locator("#panel-extra-form .review-status")).to_have_text("Saved")


def test_fields_with_no_form_are_drawn_as_a_section(host, api, task):
    install(host, package("initial_prompt", fields=[NOTE]))
    save_review(api, task, plugin="extra", note="只在报告里")
    assert api.get(f"/tasks/{task.id}").text.count("只在报告里") == 1


KINDS = [
    PanelKind(
        "tally", lambda _host, task, _language: [Facts({"Read": f"{len(task.steps)} steps"})]
    ),
    PanelKind("broken", lambda *_: 1 / 0),
]


@pytest.mark.parametrize("extensions", [[plugin("kinds", artemis_panel_kinds=lambda: KINDS)]])
def test_an_extensions_panel_sees_every_step_and_its_fault_stays_in_it(stage, host, api):
    install(host, package("tally", "broken"))
    task = stage.run(lambda _run: [stage.click() for _ in range(51)] and None)
    html = api.get(f"/tasks/{task.id}").text
    assert "51 steps" in html
    assert "plugin &#39;kinds&#39;: ZeroDivisionError" in html
    assert "Save review" in html


def beside_the_review(host, id, field):
    content = package("form", id=id, fields=[field])
    content["workspace"]["panels"][0] |= {"side": "right", "title": id}
    install(host, content)


def test_several_forms_on_one_side_hide_no_field_and_the_keys_stay_with_one(page, host, task):
    for id in ("earlier", "zlater"):
        beside_the_review(host, id, NOTE)
    page.set_viewport_size({"width": 1366, "height": 768})
    page.goto(f"/tasks/{task.id}")
    page.keyboard.press("]")
    expect(toggle(page, "人工评审")).to_have_attribute("aria-expanded", "true")
    for id in ("earlier", "zlater"):
        toggle(page, id).click()
    uncovered = """control => {
      control.scrollIntoView({block: "nearest"});
      const {x, y, width, height} = control.getBoundingClientRect();
      return document.elementFromPoint(x + width / 2, y + height / 2) === control;
    }"""
    controls = page.locator(".review-field :is(textarea, .segments > button)").all()
    assert [each.evaluate(uncovered) for each in controls] == [True] * 8
    expect(page.locator(".neighbours:visible")).to_have_count(1)
    page.keyboard.press("e")
    expect(page.get_by_label("用例执行准确性备注")).to_be_focused()


SCORE = FieldKind("score", lambda _field, value: None if int(value) <= 100 else "is over 100")


@pytest.mark.parametrize("extensions", [[plugin("scores", artemis_field_kinds=lambda: [SCORE])]])
def test_a_validator_that_raises_is_named_and_the_value_can_be_corrected(page, host, api, task):
    beside_the_review(host, "marks", {"id": "score", "label": "得分", "kind": "score"})
    page.goto(f"/tasks/{task.id}")
    toggle(page, "marks").click()
    status = page.locator("#panel-marks-form .review-status")
    page.get_by_label("得分").fill("八十")
    expect(status).to_contain_text("not allowed. 得分: plugin 'scores': checking it raised")
    page.get_by_label("得分").fill("80")
    expect(status).to_have_text("Saved")
    assert stored_review(api, task, "marks")["values"] == {"score": "80"}
