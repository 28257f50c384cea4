"""The cache, the lock against review saves, and downloads in the console."""

import threading
from concurrent.futures import ThreadPoolExecutor
from zipfile import ZipFile

import pytest
from playwright.sync_api import expect

from artemis_hookspecs import ArtemisError, Exports, Locks, ReportFormat, Section, Text
from tests.support.browser import address, api, browser, page, serious_violations
from tests.support.console import CONSOLE, host, refusal, save_review, stage
from tests.support.packages import plugin
from tests.support.waiting import eventually

__all__ = ["address", "api", "browser", "host", "page", "stage"]


class Dump:
    """A format that writes the whole document, counts its uses, and can be interfered with."""

    def __init__(self):
        self.writes, self.after_each_task, self.sections = 0, lambda: None, []

    def write(self, report, file):
        self.writes += 1
        for chapter in report.tasks():
            file.write(repr((chapter.standing, chapter.sections)).encode())
            self.after_each_task()
        file.write(bytes(400_000))


@pytest.fixture
def dump():
    return Dump()


@pytest.fixture
def extensions(dump):
    formats = [ReportFormat("dump", ".dump", "text/plain", dump.write)]
    hooks = {"artemis_report_formats": lambda: formats}
    return [plugin("dump", **hooks, artemis_report_sections=lambda: dump.sections)]


def download(host, subject, **options):
    return host.get(Exports).download(subject.id, "dump", **options).path.read_bytes()


def cached(host):
    return sorted(path.name.partition(".")[0] for path in (host.home / "export-cache").iterdir())


@pytest.mark.parametrize("kind", ["tasks", "batches"])
def test_a_download_is_repeated_from_the_cache_until_what_it_shows_changes(stage, api, dump, kind):
    batch, [task] = stage.batch(stage.ending("passed"))
    host, subject = stage.host, task if kind == "tasks" else batch
    changes = [
        lambda: None,
        lambda: save_review(api, task, execution_note="看过了"),
        lambda: host.tasks.reverify(task.id, "failed", "", "Tester"),
        lambda: host.packages.disable("task-review"),
        lambda: dump.sections.append(Section("new", "New", [Text("added")])),
        lambda: host.tasks.get(task.id).steps[0].before.path.write_bytes(b"damaged"),
    ]
    seen = set()
    for number, change in enumerate(changes, 1):
        change()
        seen |= {api.get(f"/api/{kind}/{subject.id}/export/dump").content for _twice in range(2)}
        assert (dump.writes, len(seen), cached(host)) == (number, number, [subject.id])
    assert download(host, subject, language="zh") not in seen


def test_another_host_on_the_home_uses_the_cache(stage, open_host, extensions, dump):
    task = stage.run(stage.ending("passed"))
    other = open_host(only=CONSOLE, plugins=[stage, *extensions])
    assert download(stage.host, task) == download(other, task)
    assert dump.writes == 1


def test_a_report_that_changed_while_it_was_written_is_not_served_again(stage, host, dump):
    batch, _tasks = stage.batch(stage.ending("passed"), stage.ending("passed"))
    dump.after_each_task = lambda: host.packages.disable("task-review")
    download(host, batch)
    dump.after_each_task = lambda: None
    host.packages.enable("task-review")
    download(host, batch)
    assert dump.writes == 2


def test_chapters_keep_the_conclusions_that_the_summary_counted(stage, host, dump):
    batch, (_first, second) = stage.batch(stage.ending("passed"), stage.ending("passed"))
    dump.after_each_task = lambda: host.tasks.reverify(second.id, "failed", "", "Tester")
    assert b"Failed" not in download(host, batch, language="en")
    assert b"Failed" in download(host, batch, language="en")


def test_the_least_recently_used_leaves_a_full_cache_but_never_the_latest(stage, host):
    _batch, (first, second, third) = stage.batch(*[print] * 3, ran=0)
    host.settings.save("export.cache_mb", 1)
    for task in (first, second, first, third):
        download(host, task)
    assert cached(host) == sorted([first.id, third.id])
    host.settings.save("export.cache_mb", 0)
    download(host, second)
    assert cached(host) == [second.id]
    (host.home / "export-cache" / "not.one.of.ours").touch()
    download(host, first)
    assert cached(host) == sorted([first.id, "not"])


def test_nothing_of_a_deleted_task_stays_in_the_cache(stage, host, open_host, dump):
    batch, (first, second, third, kept) = stage.batch(*[print] * 4, ran=0)
    for subject in (batch, first, kept):
        download(host, subject)
    host.tasks.delete(first.id)
    assert cached(host) == [kept.id]

    download(host, batch), download(host, second)
    open_host(only=[]).tasks.delete(second.id)
    download(host, kept)
    assert cached(host) == [kept.id]

    dump.after_each_task = lambda: host.tasks.delete(third.id)
    with pytest.raises(ArtemisError):
        download(host, third)
    assert cached(host) == [kept.id]


def test_a_save_that_got_in_just_before_the_lock_is_in_the_report(stage, api, dump, monkeypatch):
    task, host = stage.run(stage.ending("passed")), stage.host
    exports, asked, started = host.get(Exports), threading.Event(), threading.Event()
    really_packing = exports.packing

    def packing(task_id):
        answer = really_packing(task_id)
        asked.set()
        eventually(lambda: really_packing(task_id))
        # An export that waits for this save cannot start, so here the time runs out.
        started.wait(0.5)
        return answer

    monkeypatch.setattr(exports, "packing", packing)
    dump.after_each_task = started.set
    with ThreadPoolExecutor(1) as thread:
        save = thread.submit(save_review, api, task, execution_note="just in time")
        assert asked.wait(60)
        report = exports.task(task.id, "dump", to=host.home.parent / "a.dump")
    assert save.result().status_code == 200
    assert b"just in time" in report.read_bytes()


def test_the_page_shows_progress_cancels_and_downloads(stage, host, page, api, dump):
    batch, tasks = stage.batch(stage.ending("passed"), stage.ending("failed"), title="夜间")
    turns = threading.Semaphore(1)
    dump.after_each_task = lambda: turns.acquire(timeout=60)

    def choose(name):
        page.get_by_text("Download").click()
        page.get_by_role("link", name=name).click()

    page.goto(f"/batches/{batch.id}")
    choose(".dump")
    expect(page.get_by_role("dialog")).to_contain_text("1 of 2 tasks")
    assert page.get_by_role("dialog").get_by_role("progressbar").evaluate("bar => bar.value") == 0.5
    assert serious_violations(page) == []
    assert refusal(save_review(api, tasks[0], result_note="x")) == (409, "export_in_progress")
    with page.expect_response(lambda response: response.request.method == "DELETE"):
        page.get_by_role("button", name="Stop packing").click()
    turns.release()
    eventually(lambda: not host.get(Exports).packing(tasks[0].id))
    assert cached(host) == []

    dump.after_each_task = lambda: 1 / 0
    choose(".dump")
    expect(page.locator("#notice")).to_contain_text("plugin 'dump'")
    with page.expect_download() as saved:
        choose(".html.zip")
    assert saved.value.suggested_filename == f"夜间-{batch.id[:8]}.html.zip"
    assert "index.html" in ZipFile(saved.value.path()).namelist()


def test_waiting_exports_are_limited_and_end_with_the_host(stage, host, api):
    task = stage.run(stage.ending("passed"))
    request = {"id": task.id, "format": "dump"}
    assert refusal(api.post("/api/exports", json={**request, "format": "rtf"}))[0] == 422
    assert refusal(api.post("/api/exports", json={**request, "id": "none"}))[0] == 404
    with host.get(Locks).hold(f"export-{task.id}", 0), ThreadPoolExecutor(9) as pool:
        replies = list(pool.map(lambda _: api.post("/api/exports", json=request), range(9)))
        assert sorted(reply.status_code for reply in replies) == [202] * 8 + [409]
        waiting = next(reply.json() for reply in replies if reply.is_success)
        assert api.get(f"/api/exports/{waiting['id']}/file").status_code == 409
        host.close()
    assert not [each for each in threading.enumerate() if each.name.startswith("export-")]
