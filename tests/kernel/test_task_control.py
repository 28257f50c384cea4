"""Pausing, cancelling, budgets and quarantine."""

import contextlib
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import psutil
import pytest

from artemis_hookspecs import ConflictError, InputError, Resource, Resources, TaskStopped, Verdict
from tests.support.packages import install_probe, passing, plugin
from tests.support.waiting import eventually


@pytest.fixture
def background():
    with ThreadPoolExecutor() as pool:
        yield pool.submit


@pytest.fixture
def start(background, host, functions):
    install_probe(host)

    def start(function, **options):
        task = host.tasks.enqueue(functions.case(function, plugins=["probe"], **options))
        return task.id, background(host.tasks.execute, task.id)

    yield start
    host.close()


def reaches(host, task_id, status):
    eventually(lambda: host.tasks.summary(task_id).status == status, f"the task is {status}")


def test_a_pause_frees_the_resource_and_session_but_keeps_what_the_tool_launched(
    host, start, open_host
):
    def first(run):
        server, *launched = run.call("probe", "spawn").data["pids"]
        open_host().tasks.pause(run.task_id)
        again = run.call("probe", "look")
        assert (run.resumes, psutil.pid_exists(server)) == (1, False)
        assert all(map(psutil.pid_exists, launched))
        return passing(again)

    paused, finishing = start(first)
    reaches(host, paused, "paused")
    assert host.get(Resources).in_use() == {}
    assert start(lambda run: passing(run.call("probe", "echo")))[1].result().verdict == "passed"
    host.tasks.resume(paused)
    assert finishing.result().verdict == "passed"
    task = host.tasks.get(paused)
    assert [e.kind[5:] for e in task.events] == [
        "queued",
        "running",
        "paused",
        "running",
        "completed",
    ]
    assert not any(map(psutil.pid_exists, task.calls[0].data["pids"]))


def test_a_resumed_task_waits_for_its_resource(host, start, tmp_path):
    paused, finishing = start(
        lambda run: host.tasks.pause(run.task_id) and passing(run.call("probe", "echo"))
    )
    reaches(host, paused, "paused")
    holder, holding = start(
        lambda run: passing(run.call("probe", "hang", {"until": str(tmp_path / "go")}))
    )
    reaches(host, holder, "running")
    assert host.tasks.resume(paused).status == "paused"
    (tmp_path / "go").touch()
    assert (holding.result().verdict, finishing.result().verdict) == ("passed", "passed")
    assert host.tasks.get(paused).calls[0].started_at > host.tasks.summary(holder).ended_at


def test_a_paused_task_can_be_cancelled(host, start):
    task_id, finishing = start(lambda run: host.tasks.pause(run.task_id) and run.wait(600))
    reaches(host, task_id, "paused")
    host.tasks.cancel(task_id)
    assert (finishing.result().status, finishing.result().verdict) == ("cancelled", None)


def test_cancelling_lets_a_short_action_finish_and_sends_no_other(host, start, tmp_path):
    files = {"started": str(tmp_path / "started"), "until": str(tmp_path / "until")}
    task_id, finishing = start(
        lambda run: run.call("probe", "hang", files) and run.call("probe", "echo"),
        settings={"timeouts.cancel": 60},
    )
    eventually((tmp_path / "started").exists)
    host.tasks.cancel(task_id)
    (tmp_path / "until").touch()
    assert finishing.result().status == "cancelled"
    assert [call.outcome for call in host.tasks.get(task_id).calls] == ["completed"]
    assert host.get(Resources).quarantined() == []


def test_cancelling_while_a_server_starts_sends_it_nothing(open_host, functions):
    sent = []

    def open_tools(run):
        run.host.tasks.cancel(run.task_id)
        return SimpleNamespace(call=lambda tool, *_: sent.append(tool), close=lambda _timeout: None)

    host = open_host(only=[], plugins=[functions, plugin(artemis_open_tools=open_tools)])
    install_probe(host)
    task = host.tasks.run(functions.case(lambda run: run.call("probe", "echo"), plugins=["probe"]))
    assert (task.status, task.calls, sent) == ("cancelled", (), [])


def test_cancelling_confirms_nothing_and_only_a_person_lifts_the_quarantine(
    host, start, open_host, tmp_path
):
    hang = {"started": str(tmp_path / "started")}
    task_id, finishing = start(
        lambda run: run.call("probe", "hang", hang), settings={"timeouts.cancel": 0}
    )
    eventually((tmp_path / "started").exists)
    host.tasks.cancel(task_id)
    assert finishing.result().status == "cancelled"
    assert [call.outcome for call in host.tasks.get(task_id).calls] == ["unknown"]
    host.tasks.delete(task_id)

    def next_task():
        return start(lambda run: passing(run.call("probe", "echo")))[1].result()

    resources = open_host().get(Resources)
    assert next_task().verdict == "blocked"
    with pytest.raises(InputError, match="needs a note"):
        resources.release("file:probe", " ", "tester")
    resources.release("file:probe", "the file is intact", "tester")
    assert next_task().verdict == "passed"
    assert [each.note for each in resources.quarantined(include_released=True)] == [
        "the file is intact"
    ]


def test_a_runner_cannot_turn_being_stopped_into_a_pass(host, probe):
    def stubborn(run):
        call = run.call("probe", "echo")
        host.tasks.cancel(run.task_id)
        for _ in range(2):
            with contextlib.suppress(TaskStopped):
                run.call("probe", "echo")
        return passing(call)

    task = probe(stubborn)
    assert (task.status, task.verdict, len(task.calls)) == ("cancelled", None, 1)


def test_the_time_budget_bounds_every_wait(probe):
    for waiting in (
        lambda run: run.wait(600),
        lambda run: run.call("probe", "look", {"until": "/no"}),
    ):
        task = probe(waiting, settings={"run.timeout": 0.5})
        assert (task.status, task.verdict, "run.timeout" in task.reason) == ("failed", None, True)


def test_the_step_budget_ends_a_loop(probe):
    task = probe(
        lambda run: [run.call("probe", "echo") for _ in range(9)], settings={"run.max_steps": 3}
    )
    assert (task.status, task.step_count, "3 steps" in task.reason) == ("failed", 3, True)


def test_time_spent_paused_is_not_charged(host, start, monkeypatch):
    task_id, finishing = start(
        lambda run: host.tasks.pause(run.task_id) and passing(run.call("probe", "echo")),
        settings={"run.timeout": 100},
    )
    reaches(host, task_id, "paused")
    real = time.monotonic
    monkeypatch.setattr(time, "monotonic", lambda: real() + 1000)
    host.tasks.resume(task_id)
    assert finishing.result().verdict == "passed"


def test_a_task_runs_once(host, probe):
    task = probe(lambda run: Verdict("failed"))
    for again in (host.tasks.execute, host.tasks.pause, host.tasks.resume, host.tasks.cancel):
        with pytest.raises(ConflictError):
            again(task.id)


def test_closing_the_host_cancels_what_runs_and_leaves_the_rest_queued(host, start, open_host):
    running, _ = start(lambda run: run.wait(600))
    reaches(host, running, "running")
    waiting, _ = start(lambda run: Verdict("failed"))
    host.close()
    assert [open_host().tasks.summary(each).status for each in (running, waiting)] == [
        "cancelled",
        "queued",
    ]


def test_cleanups_run_in_reverse_and_one_failing_stops_no_other(probe):
    log = []

    def run(run):
        for cleanup in (lambda: log.append("first"), lambda: 1 / 0, lambda: log.append("last")):
            run.defer(cleanup)
        raise RuntimeError

    task = probe(run)
    assert log == ["last", "first"]
    assert "task.warning" in [event.kind for event in task.events]


def test_a_device_is_locked_across_homes(tmp_path, open_host, functions, background):
    device = plugin(artemis_resource=lambda name: Resource(f"android:{tmp_path}", "user"))
    hosts = [open_host(tmp_path / name / "home", plugins=[functions, device]) for name in "ab"]
    for each in hosts:
        install_probe(each)
    case = functions.case(lambda run: run.wait(0.3) or Verdict("failed"), plugins=["probe"])
    finishing = [background(each.tasks.run, case) for each in hosts]
    first, second = sorted((each.result() for each in finishing), key=lambda task: task.started_at)
    assert first.ended_at < second.started_at


def test_a_devices_quarantine_reaches_the_users_other_homes(tmp_path, open_host, functions):
    first, second = (open_host(tmp_path / name / "home", plugins=[functions]) for name in "ab")

    def run(host, tool):
        install_probe(host, resources=["desktop:rig"])
        return host.tasks.run(
            functions.case(lambda run: passing(run.call("probe", tool)), plugins=["probe"])
        )

    assert (run(first, "echo").verdict, run(second, "echo").verdict) == ("passed", "passed")
    run(first, "crash")
    blocked = run(second, "echo")
    assert (blocked.verdict, str(first.home) in blocked.reason) == ("blocked", True)
    second.get(Resources).release("desktop:rig", "checked", "tester")
    assert run(second, "echo").verdict == "passed"


def test_an_interrupt_just_as_a_task_starts_cancels_it(host, functions):
    def interrupt(event):
        if event.kind == "task.running":
            raise KeyboardInterrupt

    host.subscribe(interrupt)
    with pytest.raises(KeyboardInterrupt):
        host.tasks.run(functions.case(print))
    assert [task.status for task in host.tasks.list()] == ["cancelled"]


def test_a_task_that_has_yet_to_run_cannot_be_rerun(host, functions):
    with pytest.raises(ConflictError, match="would run twice"):
        host.tasks.rerun([host.tasks.enqueue(functions.case(print)).id])


def test_a_rerun_keeps_the_round_and_only_cases_are_taken(host, functions):
    batch = host.tasks.submit([functions.case(print, rounds=3)])
    *_, third = host.tasks.control(batch.id, "skip")
    assert host.tasks.rerun([third.id]).total == 1
    assert host.tasks.list()[0].round == 3
    for wrong in (
        lambda: host.tasks.run("cases.yaml"),
        lambda: host.tasks.submit(functions.case(print)),
    ):
        with pytest.raises(InputError, match="made from a Case"):
            wrong()
