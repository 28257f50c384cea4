"""Tasks that another runner ran."""

import os
import signal
import subprocess
import sys
import textwrap
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from itertools import product

import pytest

from artemis_hookspecs import (
    Case,
    Check,
    ConflictError,
    InputError,
    Journal,
    Result,
    ResultFile,
    ResultStep,
    Source,
    Storage,
    TaskFilter,
)
from tests.support.packages import install_probe, passing

NOON = datetime(2026, 3, 1, 12, tzinfo=UTC)
RECORD = ResultFile("record.xml", "application/xml", b"<testcase/>")


def result(case_id="A", ending="passed", record=RECORD, **more):
    span = {"started_at": NOON, "ended_at": NOON + timedelta(seconds=2)}
    case = Case(case_id, "标题", labels={"suite": "登录"})
    return Result(case=case, runner="junit", ending=ending, record=record, **span, **more)


def tasks_of(host, batch_id):
    listed = host.tasks.list(TaskFilter(batch_id=batch_id), oldest_first=True)
    return [host.tasks.get(task.id) for task in listed]


def text_file(task, name):
    task.attach(name.encode(), name=name, media_type="text/plain")


def test_stored_results_keep_their_endings_times_and_rounds(host):
    endings = ["passed", "failed", "unverified", "error", "skipped", "interrupted"]
    batch = host.get(Journal).store(result(ending=each) for each in endings)
    assert batch.counts == dict.fromkeys(endings, 1)
    tasks = tasks_of(host, batch.id)
    assert [task.round for task in tasks] == [1, 2, 3, 4, 5, 6]
    first = tasks[0]
    assert (first.mode, first.started_at, first.case.labels) == ("junit", NOON, {"suite": "登录"})
    [check] = first.checks
    assert check.source == Source("junit")
    assert host.tasks.evidence(*check.evidence).path.read_bytes() == b"<testcase/>"


def test_a_pass_with_no_record_is_unverified(host):
    journal = host.get(Journal)
    assert journal.store([result(record=ResultFile("r", "text/plain", b""))]).counts == {
        "unverified": 1
    }
    with journal.open("mine") as batch:
        batch.begin(Case("A", "")).end("passed")
    assert host.tasks.batch(batch.id).counts == {"unverified": 1}


def test_text_of_any_class_and_with_lone_surrogates_is_recorded(host):
    class Name(str):
        __slots__ = ()

    with host.get(Journal).open("mine") as batch:
        task = batch.begin(Case(Name("A"), "\udcff"))
        with task.step(Name("open")), task.step("\udcff"):
            task.attach(b"x", name=Name("note"), media_type=Name("text/plain"))
        task.end("failed", "\udcff", record="x")
    stored = host.tasks.get(task.id)
    assert [step.name for step in stored.steps] == ["open", "open › \\udcff"]
    assert (stored.calls[0].evidence[0].name, stored.reason) == ("note", "\\udcff")


def test_text_is_refused_as_a_file_since_it_could_mean_content_or_a_path(host):
    with host.get(Journal).open("mine") as batch, pytest.raises(InputError, match="its bytes"):
        batch.begin(Case("A", "")).attach("text", name="a.txt", media_type="text/plain")


def test_steps_keep_their_files_and_show_the_missing_ones(host, tmp_path):
    (large := tmp_path / "large.bin").write_bytes(os.urandom(3 * 2**20))
    files = [
        ResultFile("shot", "image/png", b"pixels"),
        ResultFile("gone", "image/png", None, "there is no such file"),
        ResultFile("large", "application/octet-stream", large),
    ]
    batch = host.get(Journal).store([result(steps=[ResultStep("打开", NOON, NOON, files=files)])])
    [task] = tasks_of(host, batch.id)
    [step] = task.steps
    assert step.after.path.read_bytes() == b"pixels"
    assert [call.outcome for call in step.calls] == ["completed", "failed", "completed"]
    assert "'gone' is missing: there is no such file" in step.calls[1].error.message
    assert step.calls[2].evidence[0].path.read_bytes() == large.read_bytes()
    assert host.get(Storage).check() == []


def test_results_are_stored_whole_or_not_at_all(host):
    def breaking():
        yield result()
        raise InputError("the rest is damaged")

    with pytest.raises(InputError, match="damaged"):
        host.get(Journal).store(breaking())
    assert (host.tasks.count(), host.tasks.batches()) == (0, [])
    assert list((host.home / "journal").iterdir()) == []


def test_the_same_key_stores_one_copy_even_at_once(host):
    together = threading.Barrier(2)

    def results():
        together.wait()
        yield result()

    with ThreadPoolExecutor() as pool:
        stored = pool.map(lambda _: host.get(Journal).store(results(), key="k").id, range(2))
    assert len(set(stored)) == host.tasks.count() == 1


def test_a_live_task_is_running_for_other_hosts_and_planned_ones_stay_not_run(host, open_host):
    with host.get(Journal).open("mine", every=0) as batch:
        batch.plan([Case("A", ""), Case("B", "")])
        task = batch.begin(Case("A", ""))
        with task.step("first"):
            seen = open_host().tasks.get(task.id)
        task.end("passed", record="ok")
    assert (seen.status, seen.steps[0].status) == ("running", "running")
    assert host.tasks.batch(batch.id).counts == {"passed": 1, "cancelled": 1}
    with pytest.raises(ConflictError, match="has ended"):
        text_file(task, "late")


def test_nested_steps_are_flat_and_each_page_of_them_has_its_files(host):
    with host.get(Journal).open("mine") as batch:
        task = batch.begin(Case("A", ""))
        with task.step("outer"):
            with pytest.raises(ValueError, match="no"), task.step("inner"):  # noqa: PT012
                text_file(task, "one")
                raise ValueError("no")
            text_file(task, "two")
        text_file(task, "three")
    pages = [host.tasks.get(task.id, offset=offset, limit=1) for offset in range(3)]
    assert [
        (step.name, step.status, [file.name for call in step.calls for file in call.evidence])
        for page in pages
        for step in page.steps
    ] == [("outer", "done", []), ("outer › inner", "failed", ["one"]), ("outer", "done", ["two"])]
    assert (pages[0].status, pages[0].files[0].name) == ("interrupted", "three")


def test_a_cases_secret_is_masked(host, monkeypatch):
    monkeypatch.setenv("PASSWORD", "hunter2-秘密")
    with host.get(Journal).open("mine") as batch:
        task = batch.begin(Case("A", "", secrets=["PASSWORD"]))
        with task.step("type hunter2-秘密"):
            text_file(task, "hunter2-秘密")
        task.end("failed", "not hunter2-秘密", record="saw hunter2-秘密")
    files = (path for path in host.home.rglob("*") if path.is_file())
    assert [path for path in files if b"hunter2" in path.read_bytes()] == []


KILLED = """
import os, signal, sys
from artemis_host import Host
from artemis_hookspecs import Case, Journal
with Host(sys.argv[1], only=[]) as host, host.get(Journal).open("mine", every=None) as batch:
    batch.plan(Case(name, "") for name in "ABC")
    batch.begin(Case("A", "")).end("passed", record="ok")
    task = batch.begin(Case("B", ""))
    task.warn("careful")
    with task.step("done"):
        task.attach(b"kept", name="a", media_type="text/plain")
    with task.step("under way"):
{last_act}
        os.kill(os.getpid(), signal.SIGKILL)
"""


@pytest.mark.parametrize(
    "last_act",
    [
        "pass",
        "batch.flush()",
        "[log] = host.home.glob('journal/*/log'); log.open('a').write('[\"step\", [')",
        "[log] = host.home.glob('journal/*/log'); old = log.read_bytes()\n"
        "batch.flush(); log.write_bytes(old)",
    ],
    ids=["unflushed", "flushed", "torn entry", "flushed but still in the log"],
)
def test_a_kill_loses_nothing_that_was_recorded(home, open_host, last_act):
    script = KILLED.format(last_act=textwrap.indent(last_act, " " * 8))
    assert subprocess.run([sys.executable, "-c", script, home]).returncode == -signal.SIGKILL
    host = open_host()
    tasks = tasks_of(host, host.tasks.batches()[0].id)
    assert [task.standing for task in tasks] == ["passed", "interrupted", "cancelled"]
    assert [step.status for step in tasks[1].steps] == ["done", "interrupted"]
    assert [file.path.read_bytes() for file in tasks[1].calls[0].evidence] == [b"kept"]
    assert [event.kind for event in tasks[1].events] == ["task.warning", "task.interrupted"]
    assert list((home / "journal").iterdir()) == []


def test_joined_writers_share_the_plan_and_take_the_next_round(host, open_host):
    with host.get(Journal).open("mine") as batch:
        batch.plan([Case("A", "")])
        for ending in ("failed", "passed"):
            with open_host().get(Journal).open("mine", join=batch.id) as joined:
                joined.begin(Case("A", "")).end(ending, record=ending)
    assert [(task.round, task.verdict) for task in tasks_of(host, batch.id)] == [
        (1, "failed"),
        (2, "passed"),
    ]


def test_a_driven_task_has_one_timeline_and_its_checks_are_held_to_evidence(host):
    install_probe(host)
    with host.get(Journal).open("mine", every=None) as batch:
        task = batch.begin(Case("A", ""))
        with task.step("before"):
            text_file(task, "one")
        with task.step("around"):
            run = task.drive(Case("", "", plugins=["probe"]))
            call = run.call("probe", "echo", {"text": "hello"})
            text_file(task, "two")
        task.end("passed", record="ok", checks=passing(call).checks)
        liar = batch.begin(Case("B", ""))
        liar.drive(Case("", "", plugins=["probe"]))
        liar.end("passed", record="ok", checks=[Check("seen", "passed", call.source, (call.id,))])
    first, second = tasks_of(host, batch.id)
    assert [(step.name, step.status, len(step.calls)) for step in first.steps] == [
        ("before", "done", 1),
        ("around", "done", 0),
        ("probe.echo", "done", 1),
        ("around", "done", 1),
    ]
    assert (first.verdict, first.mode, first.pins[0].id) == ("passed", "mine", "probe")
    assert (second.verdict, second.status) == ("unverified", "completed")


def test_an_ordinary_case_runs_in_its_planned_place(open_host, functions):
    install_probe(host := open_host(plugins=[functions]))
    case = functions.case(
        lambda run: passing(run.call("probe", "echo", {"text": "x"})), plugins=["probe"]
    )
    with host.get(Journal).open("mine") as batch:
        batch.plan([case])
        assert batch.execute(case).verdict == "passed"
    assert [task.mode for task in tasks_of(host, batch.id)] == [case.mode]


def test_a_file_that_a_power_cut_emptied_does_not_replace_the_stored_one(host, open_host):
    kept = ResultFile("a", "text/plain", b"kept")
    earlier = host.get(Journal).store([result(record=kept)])
    empty = "[path.write_bytes(b'') for path in host.home.glob('journal/*/*.txt')]"
    subprocess.run([sys.executable, "-c", KILLED.format(last_act=" " * 8 + empty), host.home])
    [task] = tasks_of(open_host(), earlier.id)
    assert task.files[0].path.read_bytes() == b"kept"


def test_steps_recovered_after_their_task_was_ended_are_not_left_running(home, open_host):
    late = (
        "batch.flush(); task.step('late').__enter__()\n"
        "        (host.home / 'journal').rename(host.home / 'later')"
    )
    subprocess.run([sys.executable, "-c", KILLED.format(last_act=" " * 8 + late), home])
    host = open_host()
    (home / "later").rename(home / "journal")
    host.tasks.recover()
    steps = tasks_of(host, host.tasks.batches()[0].id)[1].steps
    assert [step.status for step in steps] == ["done", "interrupted", "interrupted"]


FORKED = """
import os, sys
from artemis_host import Host
from artemis_hookspecs import Case, Journal, StoreError
with Host(sys.argv[1], only=[]) as host, host.get(Journal).open("mine", every=0) as batch:
    task = batch.begin(Case("A", ""))
    if not os.fork():
        try:
            task.warn("from the child")
        except StoreError as error:
            print(error)
        sys.exit()
    os.wait()
    host.tasks.recover()
    task.end("passed", record="ok")
    print([event.kind for event in host.tasks.get(task.id).events])
"""


def test_a_forked_child_is_refused_and_its_exit_ends_nothing(home):
    printed = subprocess.check_output([sys.executable, "-c", FORKED, home], text=True)
    assert printed.splitlines() == [
        "a forked process cannot use its parent's log; open one with `join`",
        "['task.completed']",
    ]


def test_a_path_that_is_no_file_is_shown_as_missing_and_backs_no_pass(host, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    files = [RECORD, ResultFile("pipe", "text/plain", tmp_path / "pipe")]
    gone = ResultFile("record", "text/plain", tmp_path / "gone")
    [task] = tasks_of(host, host.get(Journal).store([result(record=gone, files=files)]).id)
    assert task.verdict == "unverified"
    assert [event.kind for event in task.events].count("task.warning") == 2


def test_a_thread_may_leave_its_step_while_the_task_ends(host):
    entered, ending = threading.Event(), threading.Event()

    class Record(str):
        __slots__ = ()

        def encode(self, *args):
            ending.set()
            return super().encode(*args)

    def linger():
        with task.step("lingering"):
            entered.set()
            ending.wait()

    with host.get(Journal).open("mine") as batch, ThreadPoolExecutor() as pool:
        task = batch.begin(Case("A", ""))
        thread = pool.submit(linger)
        entered.wait()
        task.end("passed", record=Record("ok" * 2**21))
        thread.result()
    assert [step.status for step in host.tasks.get(task.id).steps] == ["interrupted"]


def test_a_driven_task_that_ends_badly_still_lets_go(host):
    install_probe(host)
    with host.get(Journal).open("mine") as batch:
        task, closed = batch.begin(Case("A", "")), []
        task.drive(Case("", "", plugins=["probe"])).defer(lambda: closed.append(True))
        with pytest.raises(TypeError):
            task.end("passed", record="ok", checks=[Check("seen", "yes", Source("mine"), ())])
        assert closed
    assert host.tasks.summary(task.id).status == "interrupted"


def test_a_live_log_refuses_what_its_runner_would_never_hear(host):
    with host.get(Journal).open("mine", every=0) as batch:
        batch.plan([Case("A", ""), Case("B", "")])
        task = batch.begin(Case("A", ""))
        for control, listed in product(("pause", "cancel"), tasks_of(host, batch.id)):
            with pytest.raises(ConflictError, match="stop it there"):
                getattr(host.tasks, control)(listed.id)
        with pytest.raises(ConflictError, match="stop it there"):
            host.tasks.control(batch.id, "cancel")
        task.end("passed", record="ok")
        batch.begin(Case("B", "")).end("passed", record="ok")
        with pytest.raises(ConflictError, match="stop it there"):
            host.tasks.delete(batch.id)
    assert host.tasks.delete(batch.id) == 2


def test_what_a_runner_never_reached_ends_when_its_first_log_closes(host):
    journal = host.get(Journal)
    with journal.open("mine") as batch:
        with journal.open("mine", join=batch.id) as joined:
            joined.plan([Case("A", "")])
        assert host.tasks.batch(batch.id).counts == {"queued": 1}
    [task] = tasks_of(host, batch.id)
    assert (task.status, task.started_at) == ("cancelled", None)
    assert host.tasks.cut_off(task)
    assert host.tasks.batch(batch.id).tallies == {"not_run": 1}


def test_an_unreached_task_that_a_person_judged_is_counted_once(host):
    with host.get(Journal).open("mine") as batch:
        batch.plan([Case("A", ""), Case("B", "")])
    judged = host.tasks.reverify(tasks_of(host, batch.id)[0].id, "failed", "by hand", "me")
    assert not host.tasks.cut_off(judged)
    assert host.tasks.batch(batch.id).tallies == {"failed": 1, "not_run": 1}


def test_a_file_past_the_limit_is_shown_as_missing(open_host, tmp_path):
    host = open_host(settings={"limits.attachment_mb": 1})
    (large := tmp_path / "large").write_bytes(bytes(2**20 + 1))
    with host.get(Journal).open("mine") as batch:
        task = batch.begin(Case("A", ""))
        for data in (large, large.read_bytes(), bytes(2**20)):
            task.attach(data, name="dump", media_type="application/octet-stream")
    stored = host.tasks.get(task.id)
    assert [file.size for file in stored.files] == [2**20]
    said = [event.data["message"] for event in stored.events if event.kind == "task.warning"]
    assert [text.endswith("it is larger than limits.attachment_mb") for text in said] == [True] * 2


def test_results_extend_only_a_batch_that_they_hold_whole(host):
    def store(*results):
        return host.get(Journal).store(results, extend=True)

    first = store(result("A", "failed"), result("B"))
    grown = store(result("A"), result("A", "failed"), result("B"), result("B"))
    assert grown.id == first.id
    assert [(task.case_id, task.round, task.verdict) for task in tasks_of(host, first.id)] == [
        ("A", 1, "failed"),
        ("B", 1, "passed"),
        ("A", 2, "passed"),
        ("B", 2, "passed"),
    ]
    assert store(result("B"), result("C")).counts == {"passed": 2}


def test_a_large_file_that_results_share_is_copied_again_only_if_it_changed(host, tmp_path):
    def results():
        for content, changed_at in ((b"a", 1), (b"b", 1), (b"c", 2)):
            (video := tmp_path / "video").write_bytes(content * 2**21)
            os.utime(video, (changed_at, changed_at))
            yield result(files=[ResultFile("video", "video/mp4", video)])

    tasks = tasks_of(host, host.get(Journal).store(results()).id)
    assert [task.files[0].path.read_bytes()[:1] for task in tasks] == [b"a", b"a", b"c"]


def test_a_forked_child_that_outlives_a_kill_does_not_keep_its_task_running(home, open_host):
    outlive = "if not os.fork(): print(flush=True); sys.stdin.read(); os._exit(0)"
    script = KILLED.format(last_act=f"        batch.flush()\n        {outlive}")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script, home], **pipes) as killed:
        killed.stdout.readline()
        killed.wait()
        [batch] = open_host().tasks.batches()
    assert (batch.active, batch.counts) == (False, {"passed": 1, "interrupted": 1, "cancelled": 1})
