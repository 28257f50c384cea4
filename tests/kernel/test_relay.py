"""Two homes in one process: one keeps a task's record, and the other runs it."""

import io
import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import timedelta
from threading import Event

import pytest
from attrs import evolve

from artemis_hookspecs import (
    Clock,
    ConflictError,
    Cursor,
    Gap,
    InputError,
    Records,
    Relay,
    Resources,
    Segment,
    Storage,
    Verdict,
    to_plain,
)
from tests.support.packages import (
    InProcessTools,
    attachment,
    completed,
    install,
    manifest,
    passing,
)
from tests.support.waiting import eventually


class Pair:
    def __init__(self, open_host, folder, functions):
        self.functions, self.uploads, self.gate = functions, folder / "uploads", Event()
        self.uploads.mkdir()
        tools = InProcessTools(
            "notes",
            save=lambda trace, text: completed(
                attachments=[attachment(trace, text.encode(), "note.txt", "text/plain")]
            ),
            wait=lambda _trace: self.gate.wait(60) and completed(),
        )
        self.keeper = open_host(folder / "keeper", only=[], plugins=[functions])
        self.runner = open_host(folder / "runner", only=[], plugins=[functions, tools])
        declared = {"save": {"effect": "write"}, "wait": {"effect": "write"}}
        self.package = install(self.keeper, manifest(tools=declared, resources=["file:notes"]))
        self.lender, self.borrower = self.keeper.get(Relay), self.runner.get(Relay)

    def fetch(self, pin):
        self.keeper.packages.pack(self.keeper.packages.find(pin), archive := io.BytesIO())
        return io.BytesIO(archive.getvalue())

    def lend(self, play):
        task_id = self.keeper.tasks.enqueue(self.functions.case(play, plugins="notes")).id
        assert self.lender.lend(task_id, "w1", ["w1/file:notes"], {})
        self.borrower.borrow(self.lender.papers(task_id), {}, self.fetch)
        return task_id

    def ran(self, play):
        return self.runner.tasks.execute(self.lend(play)).id

    @contextmanager
    def waiting(self):
        """A task whose second call has been sent, and has been stored so by the keeper."""

        def play(run):
            run.call("notes", "save", {"text": "first"})
            run.call("notes", "wait")
            return passing(run.call("notes", "save", {"text": "last"}))

        task_id = self.lend(play)
        with ThreadPoolExecutor(1) as thread:
            ended = thread.submit(self.runner.tasks.execute, task_id)
            try:
                eventually(lambda: len(self.runner.tasks.get(task_id).calls) == 2)
                self.send(task_id)
                yield task_id
            finally:
                self.gate.set()
                ended.result()

    def rows(self, task_id):
        changes = self.borrower.changes(task_id, self.lender.loan(task_id).cursor)
        for sha256, path in changes.files.items():
            shutil.copy(path, self.uploads / sha256)
        return json.loads(json.dumps(changes.rows))

    def send(self, task_id):
        return self.lender.store(task_id, self.rows(task_id), self.uploads)


@pytest.fixture
def pair(open_host, tmp_path, functions):
    return Pair(open_host, tmp_path, functions)


def save(run):
    return passing(run.call("notes", "save", {"text": "便签"}))


def comparable(host, task_id):
    task = evolve(host.tasks.get(task_id), created_at=None, batch_id=None, events=())
    return json.dumps(to_plain(task)).replace(str(host.home), "")


def test_a_long_record_arrives_whole_in_pages_however_often_each_is_sent(pair):
    def play(run):
        for number in range(130):
            call = run.call("notes", "save", {"text": f"note {number % 7}"})
            if number % 60 == 59:
                (video := run.trace / "a.mp4").write_bytes(b"video %d" % number)
                now = run.host.get(Clock).now()
                run.add_footage(Segment(call.source, video, "h264", call.started_at, now))
                run.add_footage(Gap(call.source, "dark", now, now + timedelta(seconds=1)))
        run.warn("小心")
        return passing(call)

    task_id, pages = pair.ran(play), []
    while not pair.lender.loan(task_id).settled:
        pages.append(rows := pair.rows(task_id))
        stored = pair.lender.store(task_id, rows, pair.uploads)
        assert all(pair.lender.store(task_id, old, pair.uploads) == stored for old in pages)

    assert len(pages) == 2
    assert comparable(pair.keeper, task_id) == comparable(pair.runner, task_id)
    kinds = [event.kind for event in pair.keeper.tasks.get(task_id).events]
    assert kinds == ["task.queued", "task.running", "task.lent", "task.warning", "task.completed"]
    assert pair.keeper.tasks.summary(task_id).verdict == "passed"
    assert pair.keeper.get(Storage).check() == []


def test_a_lent_task_outlives_the_lenders_process_and_is_lent_once(pair, open_host):
    with pair.waiting() as task_id:
        reopened = open_host(pair.keeper.home, only=[])
        task = reopened.tasks.get(task_id)
        assert (task.status, [step.status for step in task.steps]) == (
            "running",
            ["done", "running"],
        )
        assert reopened.get(Resources).in_use() == {"w1/file:notes": task_id}
        assert not pair.lender.lend(task_id, "w2", [], {})
        with pytest.raises(ConflictError):
            pair.keeper.tasks.execute(task_id)
        with pytest.raises(ConflictError):
            pair.borrower.borrow(pair.lender.papers(task_id), {}, pair.fetch)


def test_late_evidence_is_added_and_the_task_stays_interrupted(pair):
    with pair.waiting() as task_id:
        pair.lender.give_up(task_id, "w1 fell silent")
        before = pair.keeper.tasks.reverify(task_id, "failed", "looked", "李")
        assert pair.keeper.tasks.get(task_id).calls[1].outcome == "unknown"
        assert not pair.send(task_id).settled
        assert pair.keeper.tasks.get(task_id).steps[1].status == "interrupted"
        history = pair.keeper.tasks.get(task_id).events

    assert pair.send(task_id).settled
    task = pair.keeper.tasks.get(task_id)
    assert (task.status, task.verdict, task.conclusion) == ("interrupted", None, "failed")
    assert (task.reason, task.events[: len(history)]) == (before.reason, history)
    assert task.calls[2].evidence[0].path.read_bytes() == b"last"
    late = [event.data["message"] for event in task.events[len(history) :]]
    assert "call 2 was recorded as unknown; its reply, completed, came later" in late
    assert "There the task ended as completed, passed" in late[-1]
    assert [each.resource for each in pair.keeper.get(Resources).quarantined()] == ["w1/file:notes"]


def test_a_wish_that_is_taken_back_on_its_way_is_undone(pair):
    with pair.waiting() as task_id:
        pair.keeper.tasks.pause(task_id)
        assert pair.lender.loan(task_id).wish == "pause"
        pair.runner.tasks.pause(task_id)
        pair.keeper.tasks.resume(task_id)
        pair.gate.set()
        eventually(lambda: pair.runner.tasks.summary(task_id).status == "paused")
        pair.send(task_id)
        status, wish = pair.keeper.tasks.summary(task_id).status, pair.lender.loan(task_id).wish
        assert pair.keeper.get(Resources).in_use() == {"w1/file:notes": task_id}
        pair.runner.tasks.cancel(task_id)
    assert (status, wish) == ("paused", "run")
    pair.send(task_id)
    assert "w1 cancelled it" in pair.keeper.tasks.summary(task_id).reason


def test_nothing_is_stored_until_every_file_has_arrived_with_its_hash(pair):
    task_id = pair.ran(save)
    rows = pair.rows(task_id)
    [upload] = pair.uploads.iterdir()
    upload.write_bytes(b"xy")
    assert pair.lender.store(task_id, rows, pair.uploads).missing == {upload.name: 2}
    upload.write_bytes(b"xyzxyz")
    with pytest.raises(InputError, match="does not have that hash"):
        pair.lender.store(task_id, rows, pair.uploads)
    assert [*pair.uploads.iterdir()] == []
    assert pair.lender.store(task_id, rows, pair.uploads).missing == {upload.name: 0}
    assert pair.keeper.tasks.get(task_id).step_count == 0
    assert pair.send(task_id).settled


def test_a_pass_is_held_to_the_evidence_that_arrived(pair):
    task_id = pair.ran(save)
    rows = pair.rows(task_id) | {"calls": [], "evidence": []}
    rows["events"].append({"kind": "task.reverified", "data": '{"verdict": "passed"}', "at": 1})
    pair.lender.store(task_id, rows, pair.uploads)
    task = pair.keeper.tasks.get(task_id)
    assert (task.conclusion, task.reverifications) == ("unverified", ())
    assert "is not evidence of this task" in task.reason


def test_what_blocked_a_task_is_said_to_be_on_the_other_machine(pair):
    task_id = pair.ran(lambda _run: Verdict("blocked", "the folder is gone"))
    pair.send(task_id)
    assert pair.keeper.tasks.summary(task_id).reason == "on w1: the folder is gone"


def test_plugins_records_come_back_only_in_the_namespaces_that_are_let_in(pair):
    def play(run):
        for namespace in ("scripts", "reviews"):
            run.host.get(Records).update(namespace, run.task_id, "key", lambda _: {"值": 1})
        return save(run)

    task_id = pair.ran(play)
    pair.lender.store(task_id, pair.rows(task_id), pair.uploads, ["scripts"])
    records = pair.keeper.get(Records)
    assert records.get("scripts", task_id) == {"key": {"值": 1}}
    assert records.get("reviews", task_id) == {}


def test_malformed_changes_are_refused_whole(pair):
    task_id = pair.ran(save)
    for table, column, value in (
        ("evidence", "blob", "../artemis.db"),
        ("evidence", "details", "[]"),
        ("steps", "name", 7),
        ("steps", "name", "\ud83d"),
        ("steps", "status", "passed"),
        ("steps", "started_at", 1e30),
        ("steps", "started_at", 1e18),
        ("steps", "after", 99),
        ("calls", "request", "{}"),
        ("calls", "receipt", "not JSON"),
        ("events", "data", "[1]"),
    ):
        rows = pair.rows(task_id)
        rows[table][0][column] = value
        with pytest.raises(InputError):
            pair.lender.store(task_id, rows, pair.uploads)
    whole = pair.rows(task_id)
    [file] = whole["evidence"]
    large = file | {"details": json.dumps(json.loads(file["details"]) | {"size": 2**30})}
    for rows in (
        *([], {}, whole | {"state": {"status": "won"}}),
        whole | {"state": whole["state"] | {"status": "cancelled", "verdict": "passed"}},
        whole | {"evidence": [large | {"blob": f"{file['blob'][:64]}.{n}"} for n in range(3)]},
    ):
        with pytest.raises(InputError):
            pair.lender.store(task_id, rows, pair.uploads)
    assert pair.lender.loan(task_id).cursor == Cursor()
    assert pair.send(task_id).settled


def test_a_package_that_is_not_the_pinned_one_is_never_run(pair, functions):
    task_id = pair.keeper.tasks.enqueue(functions.case(save, plugins="notes")).id
    (pair.package.path / "added.py").write_text("print('not pinned')")
    with pytest.raises(InputError, match="does not have the pinned digest"):
        pair.borrower.borrow(pair.lender.papers(task_id), {}, pair.fetch)
    assert pair.runner.tasks.count() == 0
