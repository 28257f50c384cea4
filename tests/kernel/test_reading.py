"""Reading many tasks at once."""

from datetime import UTC, datetime

import pytest

from artemis_hookspecs import (
    Case,
    Journal,
    NotFoundError,
    Records,
    Result,
    ResultFile,
    ResultStep,
    TaskFilter,
    Verdict,
)


def result(number, steps):
    now, file = datetime.now(UTC), ResultFile(f"{number}.txt", "text/plain", b"%d" % number)
    return Result(
        case=Case(f"TC-{number}", "Title"),
        runner="junit",
        ending="failed" if number % 2 else "passed",
        record=file,
        started_at=now,
        ended_at=now,
        steps=[ResultStep(f"{number}.{at}", now, now, files=[file]) for at in range(steps)],
    )


def test_records_are_what_get_gives_in_the_order_asked_for(open_host):
    host = open_host(only=[])
    host.get(Journal).store(result(n, 1300 if n == 3 else n % 3) for n in range(60))
    ids = [task.id for task in host.tasks.list()]
    assert list(host.tasks.records(ids)) == [host.tasks.get(task_id) for task_id in ids]
    with pytest.raises(NotFoundError, match="no task 'gone'"):
        list(host.tasks.records([ids[0], "gone"]))


@pytest.mark.parametrize("others", [0, 600])
def test_standings_are_of_the_cases_asked_for_newest_first(open_host, others):
    host = open_host(only=[])
    host.get(Journal).store(result(n, 0) for n in (1, 2, 3, 1))
    found = host.tasks.standings(case_ids=["TC-1", "TC-2", *map(str, range(others))], limit=2)
    assert [(it.case_id, it.key) for it in found] == [("TC-1", "failed"), ("TC-2", "passed")]


def test_tasks_are_listed_as_they_started_and_by_their_standing(open_host, functions):
    tasks = open_host(only=[], plugins=[functions]).tasks
    cases = [functions.case(lambda run: Verdict("failed"), id=name) for name in "ABCD"]
    batch = tasks.submit(cases)
    a, _b, c, _d = tasks.list(oldest_first=True)
    tasks.execute(c.id)
    tasks.execute(a.id)

    def listed(oldest_first=True, **keys):
        where = TaskFilter(batch_id=batch.id, as_started=True, **keys)
        return "".join(task.case_id for task in tasks.list(where, oldest_first=oldest_first))

    assert [listed(after=task.id) for task in tasks.list()] == ["", "ABD", "D", "BD"]
    assert [listed(False, after=task.id) for task in tasks.list()] == ["BAC", "", "AC", "C"]
    assert (listed(standing=["failed"]), listed(standing=["queued", "error"])) == ("CA", "BD")


def test_a_batchs_records_are_those_of_its_own_tasks_in_one_namespace(open_host):
    host = open_host(only=[])
    for _ in range(2):
        host.get(Journal).store(result(n, 0) for n in range(2))
    records, (own, _without, other, _) = host.get(Records), host.tasks.list()
    for namespace, task in (("notes", own), ("else", own), ("notes", other)):
        records.update(namespace, task.id, namespace, lambda _: ["值"])
    assert records.of_batch("notes", own.batch_id) == {own.id: {"notes": ["值"]}}
