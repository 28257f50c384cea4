import json
import os
import sqlite3
import stat
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from artemis_hookspecs import (
    ConflictError,
    InputError,
    Locks,
    NotFoundError,
    OriginalCase,
    Records,
    Storage,
    StoreError,
    TaskFilter,
    Verdict,
)
from artemis_host import Host
from artemis_host.store import Store
from tests.support.packages import plugin, probe_package


def keeping(*contents):
    def run(run):
        for content in contents:
            run.attach(content, name="note.txt", media_type="text/plain")
        return Verdict("unverified")

    return run


def test_the_home_is_private_and_in_wal_mode(home):
    home.mkdir(mode=0o755)
    Host(home).close()
    assert stat.S_IMODE(home.stat().st_mode) == 0o700
    with closing(sqlite3.connect(home / "artemis.db")) as db:
        assert db.execute("pragma journal_mode").fetchone() == ("wal",)


def test_a_store_from_a_newer_release_is_refused_untouched(home):
    Host(home).close()
    with closing(sqlite3.connect(home / "artemis.db")) as db, db:
        db.execute("insert into _sqlite_migrations values (99, 'kernel', '0099_future', '')")
    before = (home / "artemis.db").read_bytes()
    with pytest.raises(StoreError, match=r"newer release.*0099_future"):
        Host(home)
    assert (home / "artemis.db").read_bytes() == before


def test_a_store_of_an_earlier_schema_is_upgraded_with_its_tasks(home, open_host, functions):
    with Host(home, plugins=[functions]) as host:
        before = host.tasks.run(functions.case(lambda run: Verdict("failed", "as it was")))
    with closing(sqlite3.connect(home / "artemis.db")) as db, db:
        db.execute("drop table loans")
        db.execute("delete from _sqlite_migrations where name = '0002_loans'")
    assert open_host().tasks.get(before.id) == before


def test_a_home_that_cannot_be_used_is_explained(home, tmp_path):
    home.mkdir()
    (home / "artemis.db").write_text("not a database, but long enough to be looked at" * 10)
    with pytest.raises(StoreError, match="restore a backup"):
        Host(home)
    with pytest.raises(StoreError, match="cannot use the data folder"):
        Host(home / "artemis.db" / "inside")


def test_search_matches_short_chinese_words_and_takes_text_as_text(host, functions):
    titles = ["保存便签", "删除订单 100%", "Log In", "x' or 1=1 --", "odd \ud800 \0"]
    host.tasks.submit([functions.case(print, f"C-{n}", title) for n, title in enumerate(titles)])

    def found(text):
        return [task.case_id for task in host.tasks.list(TaskFilter(text=text))]

    assert (found("签"), found("订单"), found("log in"), found("%")) == (
        ["C-0"],
        ["C-1"],
        ["C-2"],
        ["C-1"],
    )
    assert (found("' or"), found("\ud800"), found("nothing")) == (["C-3"], ["C-4"], [])
    assert host.tasks.get(host.tasks.list()[0].id).case.title == "odd \\ud800 \0"


def test_tasks_are_found_by_the_start_of_their_id_and_paged(host, functions):
    batch = host.tasks.submit([functions.case(print, f"C-{n}") for n in range(5)])
    newest, *_ = tasks = host.tasks.list()
    assert (host.tasks.find(newest.id[:9]), host.tasks.find("b").id) == (newest, batch.id)
    assert host.tasks.list(TaskFilter(after=tasks[1].id), limit=2) == tasks[2:4]
    assert host.tasks.list(TaskFilter(after=tasks[1].id), oldest_first=True) == [newest]
    with pytest.raises(InputError, match="several"):
        host.tasks.find("t")
    with pytest.raises(NotFoundError):
        host.tasks.find("")


def test_reading_writes_nothing(host, open_host, functions):
    task = host.tasks.run(functions.case(keeping(b"x"), original=OriginalCase(steps="1.")))
    with closing(sqlite3.connect(host.home / "artemis.db")) as db:
        before = db.execute("pragma data_version").fetchone()
        reader = open_host()
        assert reader.tasks.get(task.id) == task
        assert (reader.tasks.recover(), reader.get(Records).get("any", task.id)) == (0, {})
        assert db.execute("pragma data_version").fetchone() == before


def test_shared_evidence_is_kept_while_anything_refers_to_it(host, functions):
    first = host.tasks.run(functions.case(keeping(b"shared", b"only the first")))
    second = host.tasks.run(functions.case(keeping(b"shared")))
    shared, own = (file.path for file in first.files)
    assert second.files[0].path == shared
    host.tasks.delete(first.id)
    assert (shared.exists(), own.exists()) == (True, False)
    host.tasks.delete(second.id)
    assert not shared.exists()


def test_deleting_a_failure_does_not_turn_its_batch_into_a_pass(host, functions):
    batch = host.tasks.submit([functions.case(keeping(), rounds=2)])
    good, bad = (host.tasks.execute(task.id) for task in host.tasks.list(oldest_first=True))
    host.tasks.reverify(good.id, "passed", "", "tester")
    host.tasks.delete(bad.id)
    batch = host.tasks.batch(batch.id)
    assert (batch.counts, batch.deleted, batch.passed) == ({"passed": 1}, 1, False)
    assert (host.tasks.delete(batch.id), host.tasks.batches()) == (1, [])


def test_a_task_in_progress_cannot_be_deleted(host, functions):
    def delete_itself(run):
        with pytest.raises(ConflictError, match="cancel it first"):
            host.tasks.delete(run.task_id)
        return Verdict("unverified")

    assert host.tasks.run(functions.case(delete_itself)).status == "completed"


def test_records_lose_no_concurrent_update_and_go_with_their_task(host, open_host, functions):
    task, stores = (
        host.tasks.run(functions.case(keeping())),
        [host.get(Records), open_host().get(Records)],
    )
    with ThreadPoolExecutor(8) as pool:
        list(
            pool.map(
                lambda n: stores[n % 2].update("n", task.id, "k", lambda v: (v or 0) + 1), range(40)
            )
        )
    with pytest.raises(ZeroDivisionError):
        stores[0].update("n", task.id, "k", lambda _: 1 / 0)
    assert stores[1].get("n", task.id) == {"k": 40}
    host.tasks.delete(task.id)
    with closing(sqlite3.connect(host.home / "artemis.db")) as db:
        assert db.execute("select count(*) from automation_records").fetchone() == (0,)


def test_a_lock_excludes_other_hosts_and_leaves_no_file(host, open_host):
    ours, theirs = host.get(Locks), open_host().get(Locks)
    with ours.hold("packing", 0):
        assert theirs.held("packing")
        with pytest.raises(ConflictError), theirs.hold("packing", 0):
            pass
    assert (theirs.held("packing"), list((host.home / "locks").iterdir())) == (False, [])


def test_the_integrity_check_names_changed_and_missing_files(host, probe):
    task = probe(keeping(b"one", b"two", b"three"))
    assert host.get(Storage).check() == []
    task.files[0].path.write_bytes(b"forged")
    task.files[1].path.unlink()
    next(host.home.glob("packages/probe-*/server.py")).write_text("changed")
    found = " ".join(problem.message for problem in host.get(Storage).check())
    assert f"{task.files[0].id} (note.txt) has changed" in found
    assert f"{task.files[1].id} (note.txt) cannot be read" in found
    assert ("package probe 1.0.0 has changed" in found, task.files[2].id in found) == (True, False)


def test_a_backup_holds_the_folders_that_plugins_name_and_no_others(open_host, tmp_path):
    host = open_host(plugins=[plugin(artemis_backup_folders=lambda: ["notes/kept", "unused"])])
    for name in ("notes/kept", "notes/cache"):
        (host.home / name).mkdir(parents=True)
        (host.home / name / "a.txt").write_text(name)
    host.get(Storage).backup(tmp_path / "backup")
    assert [each.read_text() for each in (tmp_path / "backup").rglob("a.txt")] == ["notes/kept"]


def test_a_backup_taken_while_tasks_run_and_are_deleted_is_whole(host, functions, tmp_path):
    kept, stop = host.tasks.run(functions.case(keeping(b"kept"))), threading.Event()

    def churn():
        while not stop.is_set():
            host.tasks.delete(host.tasks.run(functions.case(keeping(os.urandom(99_999)))).id)

    with ThreadPoolExecutor(1) as pool:
        churning = pool.submit(churn)
        try:
            for number in range(8):
                host.get(Storage).backup(tmp_path / f"backup-{number}")
        finally:
            stop.set()
        churning.result()
    for folder in tmp_path.glob("backup-*"):
        with Host(folder) as restored:
            assert restored.get(Storage).check() == []
            [file] = restored.tasks.get(kept.id).files
            assert (file.path.is_relative_to(folder), file.path.read_bytes()) == (True, b"kept")
    with pytest.raises(InputError, match="already exists"):
        host.get(Storage).backup(tmp_path / "backup-0")


def test_a_home_that_holds_other_things_keeps_them_and_its_mode(home, open_host):
    others = [
        "packages/web/index.js",
        "running/notes/a.txt",
        "evidence/.DS_Store",
        "evidence/ab/abc",
    ]
    for name in others:
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text("mine")
    home.chmod(0o755)
    assert open_host().get(Storage).collect_garbage() == 0
    assert [(home / name).read_text() for name in others] == ["mine"] * 4
    assert [stat.S_IMODE(p.stat().st_mode) for p in (home, home / "artemis.db")] == [0o755, 0o600]


def test_a_really_full_disk_ends_the_task_and_leaves_room_to_delete_it(artemis, tmp_path):
    steps = [{"call": "probe.flood", "with": {"megabytes": 1}}] * 30
    cases = [{"id": name, "title": "Fills the disk", "steps": steps} for name in "AB"]
    (tmp_path / "cases.json").write_text(json.dumps({"cases": cases}))
    script = """
        mount -t tmpfs -o size=24m tmpfs "$ARTEMIS_HOME" || exit
        artemis() { "$0" -m artemis_host "$@"; }
        artemis plugin install "$1" >&2 && artemis plugin enable probe >&2 || exit
        artemis run cases.json; echo "exit $?" >&2
        artemis tasks --json > tasks.json && artemis integrity >&2 && artemis delete b
    """
    artemis.home.mkdir()
    own_mounts = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, sys.executable]
    result = artemis(probe_package(tmp_path), program=own_mounts)
    assert ("The disk is full" in result.stderr, "exit 2" in result.stderr) == (True, True)
    second, first = json.loads((tmp_path / "tasks.json").read_text())
    assert (first["status"], first["verdict"], second["status"]) == ("failed", None, "queued")
    assert "Deleted 2 tasks" in result.stdout


def test_a_half_read_query_does_not_follow_its_connection_into_the_next_transaction(home, host):
    for key in ("run.retries", "run.timeout", "run.max_steps"):
        host.settings.save(key, 1)
    with closing(Store(home)) as store:
        with store.read() as db:
            half_read = db.execute("select * from settings")
            next(half_read)
        host.settings.save("run.retries", None)
        with store.write() as db:
            assert db.execute("select count(*) from settings").fetchone()[0] == 2
