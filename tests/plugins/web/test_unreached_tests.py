"""Tests that another runner planned and never reached."""

import pytest
from playwright.sync_api import expect

from artemis_hookspecs import Case, Journal


@pytest.fixture
def batch_id(host):
    with host.get(Journal).open("pytest") as batch:
        batch.plan([Case("A", "first"), Case("B", "second")])
        batch.begin(Case("A", "first")).end("failed", record="no")
    return batch.id


def test_the_console_shows_them_as_not_run_and_does_not_offer_to_run_them(page, batch_id):
    page.goto(f"/batches/{batch_id}")
    expect(page.locator("tbody .badge")).to_have_text(["Failed", "Not run"])
    expect(page.locator(".tallies a").last).to_have_text("1Not run")
    expect(page.get_by_role("button", name="Continue batch")).to_have_count(0)
    page.goto("/queue")
    expect(page.get_by_text("Nothing is running")).to_be_visible()


def test_the_command_line_sends_the_user_back_to_that_runner(artemis, host, batch_id):
    shown = artemis("show", batch_id, "--home", host.home).stdout
    assert ("queued" in shown, "Run the rest with pytest." in shown) == (False, True)
    assert "run by pytest" in artemis("rerun", batch_id, "--home", host.home, exit=2).stderr
