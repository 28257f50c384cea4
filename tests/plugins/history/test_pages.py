"""The console's pages, in a real browser."""

from playwright.sync_api import expect

from tests.support.browser import NARROW, overflows, serious_violations

CASE = "a/b?<img src=x onerror=alert(1)>&#"


def test_from_the_trend_to_a_comparison_a_flaky_case_and_its_run(record, page):
    def is_sound():
        assert serious_violations(page) == []
        assert not overflows(page)

    page.set_viewport_size(NARROW)
    page.get_by_role("link", name="History").click()
    expect(page.locator("#flaky")).to_contain_text("No case")
    for title, letter in zip(("Monday", "Tuesday", "Wednesday"), "pfp", strict=True):
        record(title, {CASE: CASE}, **{CASE: letter, "B": "p"})
    page.reload()
    expect(page.locator("#like-failures")).to_contain_text(CASE)
    is_sound()

    page.get_by_role("button", name="Compare").click()
    expect(page.locator("#comparison")).to_contain_text("compared with Tuesday")
    expect(page.locator("#comparison h3")).to_have_text(["Fixed · 1"])
    is_sound()

    page.go_back()
    page.locator("#flaky").get_by_role("link").click()
    expect(page.locator("#runs .badge")).to_have_text(["Passed", "Failed", "Passed"])
    is_sound()
    page.locator("#trend").get_by_role("link", name="Failed").click()
    page.get_by_role("link", name="Case history").click()
    expect(page.locator("h1")).to_contain_text(CASE)

    page.goto("/history")
    page.get_by_role("link", name="Tuesday · 1 of 2 passed").click()
    expect(page.locator("main")).to_contain_text("Newly failing")
