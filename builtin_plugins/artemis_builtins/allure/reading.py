"""Each result file is one task. A retry is the next round of its case."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from functools import cache
from operator import attrgetter
from pathlib import Path

from artemis_builtins.allure import steps
from artemis_builtins.allure.fixtures import Fixtures, has_failed
from artemis_builtins.allure.format import Container, Globals, Step, Test, load
from artemis_hookspecs import Case, Ending, InputError, Result, ResultFile, ResultFolder

_RUNNER = "allure"
_ENDINGS: dict[str | None, Ending] = {
    "passed": "passed",
    "failed": "failed",
    "broken": "error",
    "skipped": "skipped",
}


def read_results(files: Sequence[Path]) -> Iterator[Result]:
    def named(ending: str) -> list[Path]:
        return [path for path in files if path.name.lower().endswith(ending)]

    reading = _Reading(Fixtures(named("-container.json")))
    results = [reading.test(path) for path in named("-result.json")]
    # A fixture that failed after a test had passed must not leave the batch reading as passed.
    all_well = all(result.ending in ("passed", "skipped") for result in results)
    for path, fixture in reading.fixtures.failures(with_tests=all_well):
        results.append(reading.outside_any_test(path, load(path, Container)[1], fixture))
    for path in named("-globals.json"):
        found, record = load(path, Globals)
        for error in found.errors or ():
            fault = Step("Error outside any test", "broken", error)
            results.append(reading.outside_any_test(path, record, fault))
    results.sort(key=attrgetter("started_at"))
    results.reverse()
    while results:
        yield results.pop()


class _Reading:
    def __init__(self, fixtures: Fixtures) -> None:
        self.fixtures = fixtures
        self._folder = cache(lambda name: ResultFolder(Path(name)))
        self._case_ids: dict[str, str] = {}
        self._histories: dict[str, str] = {}

    def test(self, path: Path) -> Result:
        test, record = load(path, Test)
        if not (test.name or test.full_name):
            raise InputError(f"{path} is no Allure result: it names no test")
        labels = _labels(test)
        case_id = self._case_id(test, labels)
        case = Case(case_id, test.name or case_id, mode=_RUNNER, labels=labels, origin=path.name)
        return self._result(path, record, case, test, *self.fixtures.around(test.uuid))

    def outside_any_test(self, path: Path, record: bytes, fault: Step) -> Result:
        name = (fault.name or "").strip() or "Fixture"
        case = Case(name, name, mode=_RUNNER, origin=path.name)
        return self._result(path, record, case, fault, [], [], "error")

    def _result(
        self,
        path: Path,
        record: bytes,
        case: Case,
        test: Step,
        befores: list[Step],
        afters: list[Step],
        ending: Ending | None = None,
    ) -> Result:
        folder = self._folder(str(path).removesuffix(path.name))
        written = datetime.fromtimestamp(0 if test.start else path.stat().st_mtime, UTC)
        started, ended = steps.span(test, written)
        try:
            timeline = steps.flatten(befores, folder, started, "Set-up: ")
            timeline += steps.flatten(test.steps, folder, started)
            timeline += steps.flatten(afters, folder, ended, "Tear-down: ")
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        files, details = steps.attachments(test, folder), test.status_details
        if details and details.trace:
            trace = details.trace.encode("utf-8", "backslashreplace")
            files.append(ResultFile("trace.txt", "text/plain; charset=utf-8", trace))
        ending = ending or _ending(test)
        reason = "" if ending == "passed" else steps.message(details)
        if ending in ("unverified", "interrupted"):
            reason = reason or f"Allure has no result for it ({test.status or test.stage})"
        return Result(
            case=case,
            runner=_RUNNER,
            ending=ending,
            reason=reason,
            record=ResultFile("result.json", "application/json", record),
            started_at=started,
            ended_at=ended,
            steps=timeline,
            files=files,
            warnings=[
                f"the fixture '{each.name}' failed: {steps.message(each.status_details)}"
                for each in (*befores, *afters)
                if has_failed(each)
            ],
        )

    def _case_id(self, test: Test, labels: dict[str, str]) -> str:
        """A readable id that is equal just for the results that Allure takes for one test."""
        if test.history_id and test.history_id in self._case_ids:
            return self._case_ids[test.history_id]
        name = test.full_name or ".".join(filter(None, [labels.get("suite"), test.name]))
        counted = [each for each in steps.shown(test.parameters) if not each.excluded]
        case_id = (f"{name}[{steps.spelt(counted)}]" if counted else name).strip() or "?"
        if history := test.history_id:
            if self._histories.setdefault(case_id, history) != history:
                case_id += f" #{history}"
            self._case_ids[history] = case_id
        return case_id


def _ending(test: Step) -> Ending:
    status = steps.status_of(test)
    if (test.stage or "finished").lower() != "finished" and status in (None, "passed"):
        return "interrupted"
    return _ENDINGS.get(status, "unverified")


def _labels(test: Test) -> dict[str, str]:
    labels: dict[str, str] = {}
    pairs = [(each.name or "label", each.value) for each in test.labels or ()]
    pairs += [("link", each.url or each.name) for each in test.links or ()]
    pairs += [
        ("parameters", steps.spelt(steps.shown(test.parameters))),
        ("description", test.description),
        ("flaky", "yes" if test.status_details and test.status_details.flaky else None),
    ]
    for name, value in pairs:
        if value not in (None, ""):
            labels[name] = f"{labels[name]}, {value}" if name in labels else str(value)
    return labels
