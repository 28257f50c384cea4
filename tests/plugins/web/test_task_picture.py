"""A picture that belongs to no step, as other runners attach to a test."""

import pytest
from playwright.sync_api import expect

from tests.support.staged_runs import picture


@pytest.mark.parametrize("names", [(), ("Open", "Pay")])
def test_it_is_on_the_stage_at_the_tasks_end_and_says_whose_it_is(page, stage, names):
    def play(run):
        for name in names:
            with run.step(name):
                pass
        run.attach(picture(), name="failure.png", media_type="image/png")

    page.goto(f"/tasks/{stage.run(play).id}")

    expect(page.locator("#stage img")).to_have_js_property("naturalWidth", 320)
    expect(page.locator("#stage")).to_contain_text("A picture of the whole task: failure.png")
    for name in names[:1]:
        page.get_by_role("link", name=name, exact=True).click()
        expect(page.locator("#stage img")).to_have_count(0)
