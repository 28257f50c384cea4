"""Reading many tasks at once."""

from datetime import UTC, datetime

import pytest

from artemis_hookspecs import Case, Journal, NotFoundError, Result, ResultFile, ResultStep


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
