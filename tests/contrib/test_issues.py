import pytest
from playwright.sync_api import expect

from artemis_hookspecs import Case, Exports, InputError
from tests.support.console import refusal, save_review, stored_review
from tests.support.reports import word_text


@pytest.fixture
def host(contrib, open_host):
    contrib("artemis-issues")
    host = open_host(settings={"issues.url": "https://tracker.example/browse/{key}"})
    host.packages.enable("issues")
    return host


def run(host, case_id="TC-1"):
    return host.tasks.run(Case(case_id, "结算", steps=[{"wait": 0}]))


def test_keys_are_checked_and_tidied_for_reports(host, api, tmp_path):
    task = run(host)
    refused = save_review(api, task, plugin="issues", keys="SHOP-1 [x](y)")
    assert refusal(refused) == (409, "invalid_value")
    assert "is no issue key" in refused.text
    save_review(api, task, plugin="issues", keys="shop-12，#45、SHOP-12\n").raise_for_status()
    report = host.get(Exports).task(task.id, "docx", to=tmp_path / "r.docx")
    assert "SHOP-12, #45" in word_text(report)


def test_a_reviewer_sees_the_issues_of_the_cases_other_runs(host, api, page):
    earlier, elsewhere, task = run(host), run(host, "TC-2"), run(host)
    save_review(api, elsewhere, plugin="issues", keys="OTHER-1").raise_for_status()
    page.goto(f"/tasks/{earlier.id}")
    page.keyboard.type("[]")
    expect(page.locator("#panel-issues-known")).to_contain_text("No other run")
    field = page.get_by_placeholder("SHOP-123, #45")
    field.fill("shop-")
    expect(page.locator(".review-status")).to_contain_text("'SHOP-' is no issue key")
    field.fill("shop-7")
    expect(page.locator(".review-status")).to_have_text("Saved")
    assert stored_review(api, earlier, "issues")["values"] == {"keys": "shop-7"}

    page.goto(f"/tasks/{task.id}")
    links = page.locator("#panel-issues-known a")
    assert [link.get_attribute("href") for link in links.all()] == [
        "https://tracker.example/browse/SHOP-7",
        f"/tasks/{earlier.id}",
    ]


def test_an_address_that_is_no_web_page_is_refused(host):
    with pytest.raises(InputError, match="must be an address such as"):
        host.settings.save("issues.url", "javascript:open('{key}')")


def test_the_check_fills_in_the_new_kind_of_field(host, command):
    passed = {each["id"] for each in command.json("check", "issues")["passed"]}
    assert {f"workspace.{name}" for name in ("panels", "fields", "export", "lifecycle")} <= passed
