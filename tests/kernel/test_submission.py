"""What is refused when cases are submitted."""

import itertools

import pytest

from artemis_hookspecs import Case, InputError
from artemis_host import submission


def test_a_case_past_the_size_limit_is_named_and_nothing_is_stored(host, functions):
    large = functions.case(print, id="LARGE", labels={"log": "字" * 10_000_000})
    with pytest.raises(InputError, match="case LARGE: a case holds at most 10,000,000 characters"):
        host.tasks.submit([functions.case(print), large])
    assert host.tasks.count() == 0


def test_rounds_count_towards_the_size_of_a_batch(host, functions, monkeypatch):
    monkeypatch.setattr(submission, "MAX_BATCH_CHARACTERS", 50_000)
    case = {"labels": {"log": "x" * 1000}}
    with pytest.raises(InputError, match="counting each round"):
        host.tasks.submit([functions.case(print, rounds=50, **case)])
    assert host.tasks.submit([functions.case(print, rounds=20, **case)]).total == 20


def test_an_endless_supply_of_cases_is_refused(host, functions):
    with pytest.raises(InputError, match="at most 100,000 tasks"):
        host.tasks.submit(itertools.repeat(functions.case(print)))


def test_a_mistyped_mode_is_called_that_even_in_an_empty_case(host):
    with pytest.raises(InputError, match=r"no installed plugin runs the mode 'scrpt'.*script"):
        host.tasks.submit([Case("A", "a", mode="scrpt")])
