"""The server in this process, with a real PostgreSQL and workers that are only their requests."""

import json
import re
from importlib.metadata import version
from pathlib import Path

import psycopg
import pytest
from playwright.sync_api import expect
from prometheus_client.parser import text_string_to_metric_families

from artemis_hookspecs import (
    ArtemisError,
    CaseFiles,
    Cursor,
    Relay,
    Scheduler,
    Storage,
    UnavailableError,
    WebApp,
    WorkerReport,
    hooks,
    to_plain,
)
from tests.support.browser import (
    NARROW,
    api_client,
    browser,
    overflows,
    serious_violations,
    serving,
    signed_in,
    visiting,
)
from tests.support.console import refusal
from tests.support.packages import install, manifest
from tests.support.waiting import eventually

__all__ = ["browser"]

PLUGINS = ("access", "android", "current_desktop", "farm", "messages", "scheduler", "web")
PACKAGES = {
    "screen": {"resources": ["desktop:local"], "targets": ["desktop"]},
    "phone": {"resources": ["android:device"], "targets": ["android"]},
    "notes": {"platforms": ["linux"], "settings": [{"id": "name", "label": "N", "type": "string"}]},
}


class Server:
    def __init__(self, open_host, database, functions):
        self._open = lambda: open_host(only=PLUGINS, plugins=[functions])
        self.database, self._functions, self.tokens = database, functions, {}
        self.host = self._open()
        self.host.settings.save("farm.database", database)
        for id, keys in PACKAGES.items():
            install(self.host, manifest(id, {"look": {}}, **keys))
        self.restart()

    def restart(self):
        self.host.close()
        self.host = self._open()
        self.api = api_client(self.host)
        self.settle()

    def submit(self, *cases):
        made = [self._functions.case(None, **options) for options in cases]
        batch = self.host.tasks.submit(made)
        self.host.get(Scheduler).start(batch.id)
        self.settle()
        return [task.id for task in reversed(self.host.tasks.list(limit=len(cases)))]

    def settle(self):
        def all_are_queued():
            farm, tasks = self.api.get("/api/workers").json(), self.host.tasks.list()
            # By id, since a job that is left over and one that is missing would cancel out.
            waiting = {task_id for each in farm["waiting"] for task_id in each["first"]}
            return farm["queue_up"] and waiting == {t.id for t in tasks if t.status == "queued"}

        eventually(all_are_queued, "the queue follows the store")

    def post(self, name, path, method="POST", **options):
        if name not in self.tokens:
            made = self.api.post("/api/tokens", json={"name": name, "role": "worker"})
            self.tokens[name] = {"authorization": f"Bearer {made.json()['token']}"}
        return self.api.request(method, f"/api/farm/{path}", headers=self.tokens[name], **options)

    def report(self, name, **offer):
        held = {loan.task_id: "run" for loan in self.host.get(Relay).loans(name)}
        usual = {"release": version("artemis-host"), "machine": "m", "session": "s", "slots": 9}
        usual |= {"platform": "linux", "modes": ("function",), "tasks": held}
        report = to_plain(WorkerReport(**usual | offer))
        return self.post(name, "orders", content=json.dumps(report))

    def takes(self, name, **offer):
        """The ids of all the tasks that a worker is given."""
        taken = []
        while given := self.report(name, **offer).raise_for_status().json()["assignments"]:
            taken += [each["task_id"] for each in given]
        return taken

    def end(self, task_id):
        self.host.get(Relay).give_up(task_id, "enough", began=False)


@pytest.fixture
def server(open_host, postgres, functions):
    return Server(open_host, postgres.empty_database(), functions)


def test_tasks_go_by_device_platform_and_label(server):
    desktop, current, phone, named, windows, linux, labelled, by_name = server.submit(
        {"plugins": "screen"},
        {"plugins": "screen", "settings": {"desktop.mode": "current"}},
        {"plugins": "phone"},
        {"plugins": "phone", "device": "android:B"},
        {"settings": {"farm.platform": "win32"}},
        {"plugins": "notes"},
        {"settings": {"farm.labels": "gpu，北京"}},
        {"settings": {"farm.labels": "chosen"}},
    )
    assert server.takes("other-mode", modes=("script",), devices={"desktop": True}) == []
    assert server.takes("mac", platform="darwin", labels=("gpu",)) == []
    assert server.takes("pc", platform="win32", devices={"desktop": True}) == [desktop, windows]
    assert server.takes("real", platform="darwin", devices={"desktop": False}) == [current]
    assert server.takes("a", labels=("北京", "gpu", "x")) == [linux, labelled]
    assert server.takes("chosen") == [by_name]
    [given] = server.report("phones", devices={"android:A": False}).json()["assignments"]
    assert (given["task_id"], given["settings"]) == (phone, {"android.serial": "A"})
    assert server.takes("phones", devices={"android:A": False}) == []
    assert server.takes("phones", devices={"android:A": False, "android:B": False}) == [named]


def test_slots_shared_devices_and_locks_each_hold_tasks_back(server):
    first, second, third = server.submit(*[{"plugins": "screen"}] * 3)
    assert server.takes("real", devices={"desktop": False}) == [first]
    assert server.takes("private", devices={"desktop": True}, slots=1) == [second]
    assert server.takes("private", devices={"desktop": True}, slots=2) == [third]

    holder, waiter = server.submit(*[{"settings": {"farm.lock": "staging"}}] * 2)
    assert (server.takes("a"), server.takes("b")) == ([holder], [])
    server.restart()
    assert server.takes("b") == []
    server.end(holder)
    assert eventually(lambda: server.takes("b")) == [waiter]


def test_a_task_that_no_worker_suits_does_not_hold_its_lock(server):
    lock = {"farm.lock": "staging"}
    _, later = server.submit({"settings": lock | {"farm.labels": "absent"}}, {"settings": lock})
    assert server.takes("w") == [later]


def test_a_drained_worker_gets_nothing_even_after_a_restart(server):
    running, waiting = server.submit({}, {})
    assert server.takes("w", slots=1) == [running]
    assert server.api.post("/api/workers/w/drain").json()["workers"][0]["state"] == "draining"
    server.end(running)
    server.restart()
    assert server.takes("w") == []
    assert server.api.get("/api/workers").json()["workers"][0]["state"] == "drained"
    assert "drained, away or in quarantine: w" in server.api.get(f"/tasks/{waiting}").text
    server.api.post("/api/workers/w/resume")
    assert "No worker can" not in server.api.get(f"/tasks/{waiting}").text
    assert server.takes("w") == [waiting]
    assert server.api.post("/api/workers/nobody/drain").status_code == 404


def test_held_and_cancelled_tasks_are_not_given_out(server):
    held, cancelled, plain = server.submit({}, {}, {})
    server.host.tasks.pause(held)
    server.host.tasks.cancel(cancelled)
    assert server.takes("w") == [plain]
    server.host.tasks.resume(held)
    assert eventually(lambda: server.takes("w")) == [held]


@pytest.mark.parametrize(
    "mishap",
    [
        "delete from procrastinate_jobs",
        "update procrastinate_jobs set status = 'doing'",
        "update procrastinate_jobs set status = 'todo'",
        "drop schema public cascade; create schema public",
    ],
    ids=["never queued", "fetched and never lent", "queued again", "an empty database"],
)
def test_whatever_a_crash_leaves_in_the_queue_each_task_is_given_once(server, mishap):
    lent, *waiting = server.submit({}, {}, {})
    assert server.takes("a", slots=1) == [lent]
    server.host.close()
    with psycopg.connect(server.database) as connection:
        connection.execute(mishap)
    server.restart()
    assert server.takes("b") == waiting
    assert server.host.tasks.batches()[0].active


def test_a_backup_holds_what_it_has_queued_and_leaves_the_live_queue_alone(
    server, open_host, tmp_path, functions
):
    [task_id] = server.submit({})
    server.host.get(Storage).backup(tmp_path / "backup")
    live = server.host, server.api
    restored = server.host = open_host(tmp_path / "backup", only=PLUGINS, plugins=[functions])
    server.api = restored_api = api_client(restored)
    new = server.submit({})
    server.host, server.api = live
    assert server.takes("before") == [task_id]
    server.host, server.api = restored, restored_api
    assert server.takes("after") == new
    server.host.tasks.resume(task_id)
    assert eventually(lambda: server.takes("after")) == [task_id]


def test_a_queue_that_is_emptied_under_the_server_is_rebuilt(server):
    waiting = server.submit({})
    with psycopg.connect(server.database) as connection:
        connection.execute("delete from procrastinate_jobs")
    assert eventually(lambda: server.takes("w")) == waiting


def test_a_lost_answer_is_repeated_only_to_the_process_that_it_was_meant_for(server):
    [task_id] = server.submit({})
    assert server.takes("w") == [task_id]
    server.restart()
    assert server.report("w", tasks={}, session="new").json()["assignments"] == []
    assert server.report("w", tasks={}).json()["assignments"][0]["task_id"] == task_id
    assert refusal(server.report("w", machine="another")) == (409, "name_in_use")
    assert refusal(server.report("w", release="0.0.1")) == (409, "other_release")


def test_a_report_that_would_spoil_the_list_of_workers_is_refused(server):
    for labels in (["\udcb1"], ["x" * 2**18], 7):
        assert refusal(server.report("w", labels=labels)) == (422, "invalid_request")
    assert server.api.get("/api/workers").json()["workers"] == []


def test_a_worker_reaches_only_its_own_tasks(server):
    mine, theirs, queued = server.submit({"plugins": "notes"}, {"plugins": "notes"}, {})
    assert (server.takes("me", slots=1), server.takes("they", slots=1)) == ([mine], [theirs])
    digests = {package.id: package.digest for package in server.host.packages.list()}
    requests = [
        ("GET", f"packages/{digests['notes']}"),
        ("PUT", f"files/{'0' * 64}/0"),
        ("POST", "changes"),
        ("POST", "give-back"),
    ]
    for task_id in (theirs, queued, "absent"):
        for method, path in requests:
            assert server.post("me", f"tasks/{task_id}/{path}", method).status_code == 404
    assert [server.host.tasks.summary(t).status for t in (theirs, queued)] == ["running", "queued"]
    assert server.post("me", f"tasks/{mine}/packages/{digests['phone']}", "GET").status_code == 404
    assert server.post("me", f"tasks/{mine}/files/artemis.db/0", "PUT").status_code == 422
    replies = [server.post("me", f"tasks/{mine}/{path}", method) for method, path in requests]
    assert [reply.status_code for reply in replies] == [200, 200, 422, 200]
    assert server.host.tasks.summary(mine).verdict == "blocked"


def test_a_task_whose_changes_are_always_refused_does_not_run_for_ever(server):
    [task_id] = server.submit({})
    server.takes("w")
    for _ in range(3):
        server.post("w", f"tasks/{task_id}/changes", json={})
    task = server.host.tasks.summary(task_id)
    assert (task.status, "cannot be stored" in task.reason) == ("interrupted", True)


def test_a_worker_cannot_fill_the_disk(server):
    large, other = server.submit({}, {"plugins": "notes"})
    server.takes("w")
    uploads = server.host.home / "farm" / "uploads"
    [pin] = server.host.tasks.get(other).pins
    for _ in range(2):
        server.post("w", f"tasks/{other}/packages/{pin.digest}", "GET").raise_for_status()
    assert len([*(uploads / other).iterdir()]) == 1

    def put(task_id, digit):
        return server.post(
            "w", f"tasks/{task_id}/files/{digit * 64}/0", "PUT", content=b"x" * 2**19
        )

    server.host.settings.save("farm.task_megabytes", 1)
    assert [put(large, digit).status_code for digit in "123"] == [200, 200, 409]
    assert server.post("w", f"tasks/{large}/changes", json={}).status_code == 409
    task = server.host.tasks.summary(large)
    assert (task.status, "farm.task_megabytes" in task.reason) == ("interrupted", True)
    assert not (uploads / large).exists()

    server.host.settings.save("farm.free_megabytes", 2**40)
    assert "farm.free_megabytes" in put(other, "1").text
    assert server.post("w", f"tasks/{other}/changes", json={}).status_code == 500
    assert server.api.get("/health").json() == {"store": False, "queue": True}
    server.host.settings.save("farm.free_megabytes", 1)
    assert (put(other, "1").json(), server.host.tasks.summary(other).status) == (2**19, "running")


def test_the_servers_settings_travel_but_not_its_own_affairs(server):
    saved = {"run.apps": '{"a": ["b"]}', "packages.notes.name": "便签", "android.server": "[::1]:1"}
    for key, value in saved.items():
        server.host.settings.save(key, value)
    server.submit({"plugins": "notes"})
    [given] = server.report("w").json()["assignments"]
    assert given["defaults"] == {"run.apps": '{"a": ["b"]}', "packages.notes.name": "便签"}


def test_a_home_has_one_server_and_says_when_it_has_none(server, open_host, functions):
    other = open_host(only=PLUGINS, plugins=[functions])
    with pytest.raises(ArtemisError, match="another server"):
        other.get(WebApp).asgi("token")
    server.host.close()
    with pytest.raises(UnavailableError, match="runs once `artemis serve` is started"):
        other.get(Scheduler).start(other.tasks.submit([functions.case(None)]).id)


def test_health_needs_no_token_and_a_bad_address_is_never_quoted(open_host, tmp_path, caplog):
    alone = api_client(open_host(tmp_path / "alone", only=PLUGINS))
    assert alone.get("/health", headers={"authorization": ""}).json() == {"store": True}
    assert "/workers" not in alone.get("/").text
    with pytest.raises(ArtemisError, match="must be an address like"):
        open_host(only=PLUGINS, settings={"farm.database": "not a url"})
    host = open_host(only=PLUGINS, settings={"farm.database": "x=hunter2 is no address"})
    found = {each.value.name: each.value for each in host.collect(hooks.artemis_diagnose, host)}
    assert (found["Farm"].ok, "hunter2" in found["Farm"].detail) == (False, False)
    api = api_client(host)
    eventually(lambda: "is no address like" in api.get("/workers").text)
    assert (api.get("/health").status_code, "hunter2" in caplog.text) == (503, False)


@pytest.mark.parametrize(
    "address",
    [
        "postgresql://me:hunter2@127.0.0.1/artemis",
        "postgresql://me:hunter2/@127.0.0.1/artemis",
        "postgresql:///artemis?password=hunter2",
        "dbname=artemis password = hunter2",
    ],
)
def test_a_password_is_neither_saved_nor_repeated(address, open_host):
    settings = open_host(only=PLUGINS).settings
    with pytest.raises(ArtemisError, match="PGPASSWORD") as raised:
        settings.save("farm.database", address)
    assert ("hunter2" in str(raised.value), settings.get("farm.database")) == (False, "")
    settings.save("farm.database", "postgresql://127.0.0.1:5432/artemis?user=me@lab")


def test_a_release_reaches_a_worker_no_later_than_its_next_task(
    server, open_host, tmp_path, functions
):
    first, second = server.submit(*[{"plugins": "phone"}] * 2)
    phone = {"devices": {"android:A": False}}
    [given] = server.report("rack", **phone).json()["assignments"]
    rack = open_host(tmp_path / "rack", only=[], plugins=[functions])
    install(rack, manifest("phone", {"look": {}}, **PACKAGES["phone"]))
    rack.get(Relay).borrow(given["papers"], {}, None)
    for host in (rack, server.host):
        host.get(Relay).give_up(first, "it fell silent")
    release = {"resource": "rack/android:A", "note": "seen"}
    server.api.post("/api/resources/release", json=release).raise_for_status()

    # The worker still lists a task for a moment after delivering it.
    holding = phone | {"tasks": {first: "cancel"}, "quarantined": (first,)}
    assert server.report("rack", **holding, slots=0).json()["released"] == {}
    rows = rack.get(Relay).changes(first, Cursor()).rows
    assert server.post("rack", f"tasks/{first}/changes", json=rows).json()["settled"]
    orders = server.report("rack", **holding).json()
    assert ([*orders["released"]], orders["assignments"][0]["task_id"]) == ([first], second)


def test_any_label_can_be_queued_in_a_database_of_any_encoding(open_host, postgres, functions):
    with psycopg.connect(address := postgres.empty_database(), autocommit=True) as connection:
        connection.execute("create database plain encoding 'SQL_ASCII' template template0")
    server = Server(open_host, address.removesuffix("postgres") + "plain", functions)
    labels = ("北京", "a\0b")
    wanted, _ = server.submit(*({"settings": {"farm.labels": label}} for label in labels))
    server.restart()
    assert server.takes("rack", labels=("北京",)) == [wanted]


def test_the_page_and_the_metrics_show_workers_devices_and_what_waits(server, browser):
    typo = {"settings": {"farm.labels": "gpu"}}
    lost, busy, unsuited = server.submit(*[{"plugins": "phone"}] * 2, typo)
    server.takes("机架-1", devices={"android:A": False, "android:B": False, "desktop": True})
    server.host.get(Relay).give_up(lost, "it fell silent")
    families = text_string_to_metric_families(server.api.get("/metrics").text)
    figures = {(s.name, *s.labels.values()): s.value for each in families for s in each.samples}
    assert figures["artemis_workers", "busy"] == figures["artemis_tasks", "running"] == 1
    assert (
        figures["artemis_tasks_without_worker",] == figures["artemis_quarantined_resources",] == 1
    )

    with serving(server.api.app) as address, visiting(browser, address) as context:
        page = signed_in(context, "/workers")
        expect(page.locator("p", has_text="android:A")).to_contain_text("In quarantine")
        expect(page.locator(f"a[href$='{busy}']")).to_be_visible()
        expect(page.get_by_text("No worker can take these")).to_be_visible()
        page.get_by_role("button", name="Drain").click()
        expect(page.get_by_text("Draining")).to_be_visible()
        assert serious_violations(page) == []
        page.set_viewport_size(NARROW)
        assert not overflows(page)
        page.locator(f"a[href$='{unsuited}']").click()
        expect(page.locator(".alert", has_text="No worker can")).to_contain_text("labels: gpu")


def test_the_manuals_case_settings_and_metrics_are_the_real_ones(server, open_host, tmp_path):
    manual = (Path(__file__).parents[3] / "docs" / "farm.md").read_text(encoding="utf-8")
    served = re.findall(r"^# TYPE (artemis_\w+)", server.api.get("/metrics").text, re.MULTILINE)
    documented = re.findall(r"`(artemis_\w+)`", manual.partition("| Metric |")[2])
    assert set(documented) == {name for name in served if not name.endswith("_created")}

    (path := tmp_path / "pay.yaml").write_text(
        re.search(r"```yaml\n(.*?)```", manual, re.DOTALL)[1], "utf-8"
    )
    server.host.close()
    host = open_host(only=(*PLUGINS, "script", "case_files"))
    host.packages.enable("android")
    host.tasks.submit(host.get(CaseFiles).read([path]))
    api = api_client(host)
    [waiting] = eventually(lambda: api.get("/api/workers").json()["waiting"])
    needs = [waiting["needs"][key] for key in ("phone", "labels", "platforms", "lock")]
    assert needs == ["android:1B291FDF", ["beijing"], ["linux"], "staging"]
