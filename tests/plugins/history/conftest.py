from datetime import UTC, datetime, timedelta

import pytest

from artemis_hookspecs import Case, Journal, Result, ResultFile
from tests.support.browser import address, api, browser, page
from tests.support.in_process import command

__all__ = ["address", "api", "browser", "command", "page"]

ENDINGS = {"p": "passed", "f": "failed", "e": "error", "s": "skipped", "u": "unverified"}


@pytest.fixture
def host(open_host):
    return open_host(settings={"language": "auto"})


@pytest.fixture
def record(host):
    """Stores a batch. `record(A="fp")` has the case A fail its first round and pass its second."""

    def store(title="Nightly", reasons=None, case_title=None, **rounds):
        now, account = datetime.now(UTC), ResultFile("result.txt", "text/plain", b"as recorded")
        results = [
            Result(
                case=Case(case_id, case_title or f"Case {case_id}"),
                runner="junit",
                ending=ENDINGS[letter],
                record=account,
                started_at=now,
                ended_at=now + timedelta(seconds=number),
                reason=(reasons or {}).get(case_id, ""),
            )
            for case_id, letters in rounds.items()
            for number, letter in enumerate(letters, 1)
        ]
        return host.get(Journal).store(results, title)

    return store
