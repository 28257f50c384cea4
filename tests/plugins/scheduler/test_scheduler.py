import itertools
import threading

import pytest

from artemis_hookspecs import ConflictError, Resource, Scheduler, TaskFilter, Verdict
from tests.support.packages import install, manifest, plugin
from tests.support.waiting import eventually


@pytest.fixture
def host(open_host, functions):
    private = plugin(
        artemis_resource=lambda name: Resource(name, "task") if "own" in name else None
    )
    host = open_host(plugins=[functions, private])
    for name in ("a", "b", "own"):
        install(host, manifest(name, {"act": {}}, resources=[f"file:{name}"]))
    return host


def briefly(run):
    run.wait(0.02)
    return Verdict("unverified")


def meeting(parties):
    """Ends well only if that many tasks are running at once."""
    barrier = threading.Barrier(parties, timeout=60)
    return lambda run: Verdict("unverified", str(barrier.wait()))


def until(event):
    def run(run):
        while not event.is_set():
            run.wait(0.01)
        return Verdict("unverified")

    return run


def tasks_of(host, batch):
    return host.tasks.list(TaskFilter(batch_id=batch.id), oldest_first=True)


def took_turns(tasks):
    return all(first.ended_at <= then.started_at for first, then in itertools.pairwise(tasks))


def test_every_round_is_stored_before_the_first_starts(host, functions):
    counts = []
    case = functions.case(
        lambda run: counts.append(host.tasks.count()) or briefly(run), "A", rounds=2
    )
    batch = host.tasks.submit([case, functions.case(briefly, "B", rounds=3)])
    host.get(Scheduler).run(batch.id)
    tasks = tasks_of(host, batch)
    assert [(t.case_id, t.round) for t in tasks] == [
        ("A", 1),
        ("B", 1),
        ("A", 2),
        ("B", 2),
        ("B", 3),
    ]
    assert (counts, took_turns(tasks)) == ([5, 5], True)


def test_tasks_on_different_resources_run_at_once(host, functions):
    meet = meeting(3)
    batch = host.tasks.submit([functions.case(meet, plugins=[name]) for name in ("a", "b", "own")])
    assert host.get(Scheduler).run(batch.id).counts == {"unverified": 3}


def test_tasks_on_one_resource_run_in_order_whatever_the_jobs(host, functions):
    needs = [["a"], ["a", "b"], ["b"], ["a"], ["b", "a"], ["b"]]
    batch = host.tasks.submit([functions.case(briefly, plugins=each) for each in needs])
    host.get(Scheduler).run(batch.id, jobs=6)
    for name in "ab":
        assert took_turns(
            t for t, each in zip(tasks_of(host, batch), needs, strict=True) if name in each
        )


def test_private_resources_multiply_only_with_jobs(host, functions):
    alone = host.tasks.submit([functions.case(briefly, plugins=["own"], rounds=3)])
    host.get(Scheduler).run(alone.id)
    assert took_turns(tasks_of(host, alone))
    together = host.tasks.submit([functions.case(meeting(3), plugins=["own"], rounds=6)])
    assert host.get(Scheduler).run(together.id, jobs=3).counts == {"unverified": 6}


def test_a_later_batch_of_another_host_waits_for_an_earlier_one(host, open_host, functions):
    other, go = open_host(plugins=[functions]), threading.Event()
    first = host.tasks.submit([functions.case(until(go), plugins=["a"], rounds=4)])
    host.get(Scheduler).start(first.id)
    second = other.tasks.submit([functions.case(briefly, plugins=["a"], rounds=2)])
    other.get(Scheduler).start(second.id)
    with pytest.raises(ConflictError, match="already being run"):
        other.get(Scheduler).run(first.id)
    go.set()
    eventually(lambda: not other.tasks.batch(second.id).active)
    assert took_turns([*tasks_of(host, first), *tasks_of(host, second)])


def test_a_batch_that_nobody_runs_holds_no_other_back_and_stays_put(host, functions):
    abandoned = host.tasks.submit([functions.case(briefly, plugins=["a"])])
    later = host.tasks.submit([functions.case(briefly, plugins=["a"])])
    assert host.get(Scheduler).run(later.id).counts == {"unverified": 1}
    assert host.tasks.batch(abandoned.id).counts == {"queued": 1}


def test_held_skipped_and_cancelled_tasks_let_the_rest_pass(host, functions):
    batch = host.tasks.submit([functions.case(briefly, plugins=["a"], rounds=4)])
    held, skipped, cancelled, last = (task.id for task in tasks_of(host, batch))
    host.tasks.pause(held)
    host.tasks.skip(skipped)
    host.tasks.cancel(cancelled)
    host.get(Scheduler).start(batch.id)
    eventually(lambda: host.tasks.summary(last).finished)
    assert host.tasks.batch(batch.id).active
    host.tasks.resume(held)
    eventually(lambda: not host.tasks.batch(batch.id).active)
    assert [t.status for t in tasks_of(host, batch)] == [
        "completed",
        "skipped",
        "cancelled",
        "completed",
    ]


def test_a_resumed_task_gets_ahead_of_a_later_one_that_is_already_waiting(host, functions):
    scheduler, go = host.get(Scheduler), threading.Event()
    blocker = host.tasks.enqueue(functions.case(until(go), plugins=["a"]))
    scheduler.start_task(blocker.id)
    eventually(lambda: host.tasks.summary(blocker.id).status == "running")
    cases = [functions.case(briefly, plugins=[name]) for name in "aab"]
    batch = host.tasks.submit(cases)
    held, _, free = tasks_of(host, batch)
    host.tasks.pause(held.id)
    scheduler.start(batch.id)
    eventually(lambda: host.tasks.summary(free.id).finished)
    host.tasks.resume(held.id)
    go.set()
    eventually(lambda: not host.tasks.batch(batch.id).active)
    assert took_turns(tasks_of(host, batch)[:2])


def test_closing_the_host_leaves_the_rest_of_a_batch_to_be_resumed(host, open_host, functions):
    batch = host.tasks.submit([functions.case(until(threading.Event()), plugins=["a"], rounds=3)])
    host.get(Scheduler).start(batch.id)
    eventually(lambda: "running" in host.tasks.batch(batch.id).counts)
    host.close()
    batch = open_host().tasks.batch(batch.id)
    assert (batch.active, batch.counts) == (False, {"cancelled": 1, "queued": 2})


def test_a_paused_task_keeps_its_turn_on_private_resources(host, functions):
    def pausing(run):
        host.tasks.pause(run.task_id)
        return briefly(run)

    needs = [(pausing, ["own", "a"]), (briefly, ["own"]), (briefly, ["a"])]
    batch = host.tasks.submit([functions.case(run, plugins=each) for run, each in needs])
    paused, private, shared = tasks_of(host, batch)
    host.get(Scheduler).start(batch.id)
    eventually(lambda: host.tasks.summary(shared.id).finished)
    assert host.tasks.summary(private.id).status == "queued"
    host.tasks.resume(paused.id)
    eventually(lambda: not host.tasks.batch(batch.id).active)
    assert took_turns(tasks_of(host, batch)[:2])
