import pytest
from playwright.sync_api import expect

from artemis_hookspecs import Facts, Scheduler, Section
from tests.support.browser import api_client, serious_violations
from tests.support.console import CONSOLE, save_review
from tests.support.packages import plugin
from tests.support.waiting import eventually


def test_a_batch_is_paused_and_resumed_as_a_whole(stage, host, page):
    def until_released(run):
        while not released:
            run.wait(0.02)

    def counts():
        return host.tasks.batch(batch.id).counts

    released = []
    batch, _ = stage.batch(until_released, stage.ending("passed"), ran=0)
    host.get(Scheduler).start(batch.id)
    eventually(lambda: "running" in counts())
    page.goto(f"/batches/{batch.id}")
    page.get_by_role("button", name="Pause").click()
    eventually(lambda: counts() == {"paused": 2})
    expect(page.get_by_role("button", name="Pause")).to_have_count(0)
    released.append(True)
    page.get_by_role("button", name="Resume").click()
    eventually(lambda: counts() == {"unverified": 1, "passed": 1})


def test_reviewing_goes_on_where_it_stopped(stage, host, api, page):
    batch, (first, cleared, skipped, _) = stage.batch(*[stage.ending("passed")] * 4, ran=2)
    save_review(api, host.tasks.skip(skipped.id), execution_note="不适用").raise_for_status()
    save_review(api, first, execution_accuracy="通过").raise_for_status()
    save_review(api, cleared, execution_note="").raise_for_status()
    page.goto(f"/batches/{batch.id}")
    expect(page.locator("#review-progress")).to_have_text("1 of 2 finished tasks reviewed")
    expect(page.get_by_role("row").filter(has_text="Reviewed")).to_contain_text(first.case_id)
    onward = page.get_by_role("link", name="Continue reviewing")
    expect(onward).to_have_attribute("href", f"/tasks/{cleared.id}")
    assert serious_violations(page) == []
    host.packages.disable("task-review")
    assert "review-progress" not in api.get(f"/batches/{batch.id}").text


def counted(tasks):
    return [Section("count", "Counted", [Facts({"Tasks": str(len(tasks))})])]


@pytest.mark.parametrize("extensions", [[plugin(artemis_batch_sections=counted)]])
def test_plugins_sections_come_when_the_batch_has_ended(stage, host, page):
    batch, [task] = stage.batch(stage.ending("passed"), ran=0)
    with host.tasks.attend(batch.id):
        page.goto(f"/batches/{batch.id}")
        expect(page.locator("#sections")).to_be_hidden()
        host.tasks.execute(task.id)
    page.get_by_text("Counted").click()
    expect(page.locator("#sections dd")).to_have_text("1")


def test_a_failing_batch_section_names_its_plugin(open_host, stage):
    batch, _ = stage.batch(stage.ending("passed"))
    broken = plugin("extra", artemis_batch_sections=lambda: 1 / 0)
    api = api_client(open_host(only=CONSOLE, plugins=[broken]))
    assert "plugin &#39;extra&#39;" in api.get(f"/batches/{batch.id}/sections").text
