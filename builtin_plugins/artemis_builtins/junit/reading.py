"""JUnit XML as its many producers write it. Results come from the cases, never from a header."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from lxml import etree

from artemis_builtins.junit.documents import Element, number, parse, tag_of, text_of
from artemis_builtins.junit.endings import (
    earlier_attempts,
    ending_of,
    fold_pytest_reruns,
    message_of,
)
from artemis_hookspecs import (
    PASSED_ON_RETRY,
    Case,
    Ending,
    Result,
    ResultFile,
    ResultFolder,
    ResultStep,
)

_RUNNER = "junit"
_SUITES = ("{*}testsuites", "{*}testsuite")
_OUTPUT = ("{*}system-out", "{*}system-err")
_ATTACHMENT = re.compile(r"\[\[ATTACHMENT\|([^\]|\n]+)")
_YEAR = 366 * 86400


def read_results(files: Sequence[Path]) -> Iterator[Result]:
    first_seen: dict[bytes, Path] = {}
    for path in files:
        root = parse(path)
        repeated = set()
        for suite in list(root.iter("{*}testsuite")):
            fold_pytest_reruns(suite)
            # A merged report, such as Ant's, often lies beside its parts.
            if suite.get("timestamp") and first_seen.setdefault(_identity(suite), path) != path:
                repeated.add(suite)
        yield from _Report(path, root).results(repeated)


def _identity(suite: Element) -> bytes:
    """Equal for copies of one run of a suite. Mergers rename and reformat it."""
    run = [suite.get(name) for name in ("timestamp", "hostname", "time")]
    cases = [
        (*map(each.get, ("classname", "name", "time", "status", "result")), *map(tag_of, each))
        for each in suite.iterchildren("{*}testcase", "{*}error", "{*}failure")
    ]
    return hashlib.sha256(ascii((run, cases)).encode()).digest()


class _Report:
    def __init__(self, path: Path, root: Element) -> None:
        self._path, self._root, self._folder = path, root, ResultFolder(path.parent)
        self._next_start: dict[Element, datetime] = {}
        self._output_kept: set[Element] = set()
        self._hosts: defaultdict[str | None, set[str | None]] = defaultdict(set)
        for suite in root.iter(*_SUITES):
            self._hosts[suite.get("name")].add(suite.get("hostname"))

    def results(self, repeated: set[Element]) -> Iterator[Result]:
        all_well, retried = True, set[Element]()
        for element in self._root.iter("{*}testcase", "{*}error", "{*}failure"):
            if tag_of(element) == "testcase":
                ending, reason = ending_of(element)
            elif next(element.iterancestors("{*}testcase"), None) is None:
                ending, reason = "error", message_of(element)
            else:
                continue
            all_well &= ending in ("passed", "skipped")
            if earlier_attempts(element):
                retried.update(element.iterancestors())
            if element.getparent() not in repeated:
                yield self._result(element, ending, reason)
        # Some producers note a suite that could not start in its header alone.
        for suite in self._root.iter(*_SUITES) if all_well else ():
            if suite not in retried and (
                number(suite.get("errors")) or number(suite.get("failures"))
            ):
                header = etree.Element("testsuite", {str(k): str(v) for k, v in suite.items()})
                reason = "the suite reports errors or failures, but none of its cases has one"
                yield self._result(header, "error", reason)
                break

    def _result(self, element: Element, ending: Ending, reason: str) -> Result:
        suites = list(element.iterancestors(*_SUITES))
        names = [name for suite in reversed(suites) if (name := suite.get("name", "").strip())]
        name = element.get("name", "").strip()
        owner = element.get("classname", "").strip() or "".join(names[-1:])
        case_id = ".".join(filter(None, [owner, name])) or self._path.name
        # Playwright runs a suite once for each project, which it gives as the host.
        if suites and len(self._hosts[suites[0].get("name")]) > 1:
            case_id += f" @{suites[0].get('hostname', '')}"
        started, ended, dated = self._span(element, suites)
        properties = [
            (each.get("name", ""), each.get("value") or each.text or "")
            for each in element.iterfind("{*}properties/{*}property")
        ]
        labels = {"suite": " › ".join(names), "file": element.get("file", ""), **dict(properties)}
        labels["start time"] = "" if dated else "not recorded; the file's own is shown"
        attempts = earlier_attempts(element)
        if attempts and ending == "passed":
            labels["flaky"], reason = "yes", PASSED_ON_RETRY
        record = etree.tostring(element, encoding="utf-8", with_tail=False)
        return Result(
            case=Case(
                case_id,
                name or case_id,
                mode=_RUNNER,
                labels={key: value for key, value in labels.items() if value},
                origin=f"{self._path.name}:{element.sourceline or 1}",
            ),
            runner=_RUNNER,
            ending=ending,
            reason=reason,
            record=ResultFile("testcase.xml", "application/xml", record),
            started_at=started,
            ended_at=ended,
            steps=[
                ResultStep(f"Attempt {nth}", started, started, "failed", error)
                for nth, error in enumerate(attempts, 1)
            ],
            files=self._files(element, properties) + self._suite_output(suites[:1], ending),
        )

    def _files(self, element: Element, properties: list[tuple[str, str]]) -> list[ResultFile]:
        files = []
        references = [value for key, value in properties if key.startswith("attachment")]
        for child in element.iterchildren(*_OUTPUT, "{*}error", "{*}failure"):
            if text := text_of(child):
                files.append(_text_file(tag_of(child), text))
                references += _ATTACHMENT.findall(text)
        return files + [self._folder.file(each.strip()) for each in dict.fromkeys(references)]

    def _suite_output(self, suites: list[Element], ending: Ending) -> list[ResultFile]:
        """It goes with the suite's first error, as one fault may break thousands of cases."""
        if ending != "error" or self._output_kept.issuperset(suites):
            return []
        self._output_kept.update(suites)
        texts = ((tag_of(each), text_of(each)) for each in suites[0].iterchildren(*_OUTPUT))
        return [_text_file(f"suite-{tag}", text) for tag, text in texts if text]

    def _span(self, element: Element, suites: list[Element]) -> tuple[datetime, datetime, bool]:
        """Cases that give no time of their own follow each other from their suite's."""
        owner, start = self._root, None
        for owner in (element, *suites):
            if start := _moment(owner.get("timestamp", "")):
                break
        written = start or datetime.fromtimestamp(self._path.stat().st_mtime, UTC)
        started = self._next_start.get(owner, written)
        ended = started + timedelta(seconds=number(element.get("time"), _YEAR))
        self._next_start[owner] = ended if ended.year < 3000 else started
        return started, ended, start is not None


def _text_file(name: str, text: str) -> ResultFile:
    return ResultFile(f"{name}.txt", "text/plain; charset=utf-8", text.encode())


def _moment(text: str) -> datetime | None:
    with suppress(ValueError):
        if 1980 < (moment := datetime.fromisoformat(text.strip())).year < 3000:
            return moment.astimezone(UTC)
    return None
