"""Collects case files, with a test for each round of each case."""

import re
from collections.abc import Callable, Generator, Iterator, Sequence
from pathlib import Path
from typing import Any

import pytest

from artemis_hookspecs import ArtemisError, Case, CaseFiles, HostAPI, Task

_USUAL_NAMES = ("test_*.yaml", "test_*.yml")
_SEARCHED_BYTES = 10_000_000


class CaseItem(pytest.Item):
    execute: Callable[[], Task]
    """Set by the recorder, which has the batch."""

    def __init__(self, *, case: Case, **node: Any) -> None:
        super().__init__(**node)
        self.case = case
        self.extra_keyword_matches.add(case.title)

    def runtest(self) -> None:
        try:
            task = self.execute()
        except ArtemisError as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        if task.status == "skipped":
            pytest.skip(task.reason)
        if task.verdict != "passed":
            result = f"{task.verdict or task.status}: {task.reason}"
            pytest.fail(f"{result}\nSee `artemis show {task.id}`", pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        line = self.case.origin.rpartition(":")[2]
        return self.path, int(line) - 1 if line.isdecimal() else 0, f"{self.name} {self.case.title}"


class CaseFile(pytest.File):
    def __init__(self, *, host: Callable[[], HostAPI], **node: Any) -> None:
        super().__init__(**node)
        self._host = host

    def collect(self) -> Iterator[CaseItem]:
        try:
            cases = self._host().get(CaseFiles).read([self.path])
        except ArtemisError as error:
            raise self.CollectError(str(error)) from None
        for case in cases:
            for round_ in range(1, case.rounds + 1):
                name = f"{case.id}[{round_}]" if case.rounds > 1 else case.id
                yield CaseItem.from_parent(self, name=name, case=case)


class Collection:
    def __init__(self, host: Callable[[], HostAPI]) -> None:
        self._host = host

    @pytest.hookimpl(wrapper=True)
    def pytest_collect_file(
        self, file_path: Path, parent: pytest.Collector
    ) -> Generator[None, list[pytest.Collector], list[pytest.Collector]]:
        others = yield
        if others or not self._is_case_file(file_path, parent):
            return others
        return [CaseFile.from_parent(parent, path=file_path, host=self._host)]

    def _is_case_file(self, path: Path, parent: pytest.Collector) -> bool:
        if parent.session.isinitpath(path):
            return path.suffix.lower() in self._host().get(CaseFiles).suffixes()
        if chosen := parent.config.getini("artemis_files"):
            return _named(path, chosen)
        return _named(path, _USUAL_NAMES) and _mentions_cases(path)


def _named(path: Path, patterns: Sequence[str]) -> bool:
    return any(path.match(pattern) for pattern in patterns)


def _mentions_cases(path: Path) -> bool:
    """Suites keep their data under such names too. A case file with mistakes must still count."""
    with path.open("rb") as file:
        start = file.read(_SEARCHED_BYTES)
    # Without the zeros and the byte order mark, UTF-16 spells these keys as UTF-8 does.
    text = start.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe")
    keys = (rb"""(?m)^[{"']*cases["']? *:""", rb"""\b(steps|prompt)["']? *:""")
    return all(re.search(key, text) for key in keys)
