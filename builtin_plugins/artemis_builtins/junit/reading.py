"""JUnit XML as its many producers write it. Results come from the cases, never from a header."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from lxml import etree

from artemis_hookspecs import (
    Case,
    Ending,
    InputError,
    Result,
    ResultFile,
    ResultFolder,
    ResultStep,
    files_ending,
)

Element = etree._Element

_RUNNER = "junit"
_ROOTS = ("testsuites", "testsuite", "testrun")
_SUITES = ("{*}testsuites", "{*}testsuite")
# The worst comes first, because a case may hold several.
_ELEMENTS: dict[str, Ending] = {"error": "error", "failure": "failed", "skipped": "skipped"}
_WORDS: dict[Ending, str] = {
    "error": "error errored broken",
    "failed": "fail failed failure",
    "skipped": "skip skipped disabled notrun suppressed ignored pending untested",
    "passed": "pass passed success successful ok run completed 0",
}
_EARLIER_ATTEMPTS = ("flakyFailure", "flakyError", "rerunFailure", "rerunError", "rerun")
_ATTACHMENT = re.compile(r"\[\[ATTACHMENT\|([^\]|\n]+)")
_YEAR = 366 * 86400


def find_files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    candidates = files_ending(path, ".xml")
    # An attachment in an Allure folder may itself be a report.
    return [each for each in candidates if "-attachment." not in each.name and _may_be_junit(each)]


def _may_be_junit(path: Path) -> bool:
    """Only what is plainly something else is left out: a damaged report must be refused."""
    if not path.is_file():
        return False
    with suppress(etree.XMLSyntaxError), path.open("rb") as file:
        _, root = next(iter(etree.iterparse(file, ("start",), resolve_entities=False)))
        return _tag(root) in _ROOTS
    return True


def read_results(files: Sequence[Path]) -> Iterator[Result]:
    for path in files:
        yield from _Report(path).results()


def _parse(path: Path) -> Element:
    parser = etree.XMLParser(resolve_entities=False, huge_tree=True, remove_comments=True)
    try:
        root = etree.fromstring(path.read_bytes().lstrip(), parser)
    except etree.XMLSyntaxError as error:
        raise InputError(f"{path} is cut off, or is not XML: {error.msg}") from None
    if root.getroottree().docinfo.internalDTD is not None:
        raise InputError(f"{path} has a <!DOCTYPE>, which JUnit XML has no use for; remove it")
    if _tag(root) not in _ROOTS:
        raise InputError(
            f"{path} is not JUnit XML: it starts with <{_tag(root)}>, not <testsuites> or "
            "<testsuite>. Have its tool write JUnit XML"
        )
    return root


class _Report:
    def __init__(self, path: Path) -> None:
        self._path, self._root, self._folder = path, _parse(path), ResultFolder(path.parent)
        self._next_start: dict[Element, datetime] = {}

    def results(self) -> Iterator[Result]:
        root, explained = self._root, False
        for element in root.iter("{*}testcase", "{*}error", "{*}failure"):
            if _tag(element) == "testcase":
                result = self._result(element, *_ending(element))
            elif next(element.iterancestors("{*}testcase"), None) is None:
                result = self._result(element, "error", _message(element))
            else:
                continue
            explained |= result.ending not in ("passed", "skipped") or bool(result.steps)
            yield result
        # Some producers note a suite that could not start in its header alone.
        for suite in () if explained else root.iter(*_SUITES):
            if any(_number(suite.get(name)) for name in ("errors", "failures")):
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
        started, ended, dated = self._span(element, suites)
        properties = [
            (each.get("name", ""), each.get("value") or each.text or "")
            for each in element.iterfind("{*}properties/{*}property")
        ]
        labels = {"suite": " › ".join(names), "file": element.get("file", ""), **dict(properties)}
        labels["start time"] = "" if dated else "not recorded; the file's own is shown"
        attempts = [each for each in element if _tag(each) in _EARLIER_ATTEMPTS]
        labels["flaky"] = "yes" if attempts and ending == "passed" else ""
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
                ResultStep(f"Attempt {number}", started, started, "failed", _message(each))
                for number, each in enumerate(attempts, 1)
            ],
            files=self._files(element, properties, suites[:1] if ending == "error" else []),
        )

    def _files(
        self, element: Element, properties: list[tuple[str, str]], suites: list[Element]
    ) -> list[ResultFile]:
        files = []
        references = [value for key, value in properties if key.startswith("attachment")]
        for owner in (element, *suites):
            own = owner is element
            for child in owner.iterchildren(
                *("{*}system-out", "{*}system-err"), *(("{*}error", "{*}failure") if own else ())
            ):
                if text := _text(child):
                    name = f"{'' if own else 'suite-'}{_tag(child)}.txt"
                    files.append(ResultFile(name, "text/plain; charset=utf-8", text.encode()))
                    references += _ATTACHMENT.findall(text) if own else ()
        return files + [self._folder.file(each.strip()) for each in dict.fromkeys(references)]

    def _span(self, element: Element, suites: list[Element]) -> tuple[datetime, datetime, bool]:
        """Cases that give no time of their own follow each other from their suite's."""
        owner, start = self._root, None
        for owner in (element, *suites):
            if start := _moment(owner.get("timestamp", "")):
                break
        written = start or datetime.fromtimestamp(self._path.stat().st_mtime, UTC)
        started = self._next_start.get(owner, written)
        ended = started + timedelta(seconds=_number(element.get("time")))
        self._next_start[owner] = ended if ended.year < 3000 else started
        return started, ended, start is not None


def _ending(case: Element) -> tuple[Ending, str]:
    children = {_tag(child): child for child in reversed(case)}
    for tag, ending in _ELEMENTS.items():
        if tag in children:
            return ending, _message(children[tag])
    said = {case.get(name, "").strip().lower() for name in ("status", "result")} - {""}
    for ending, words in _WORDS.items():
        if said <= set(words.split()) if ending == "passed" else said & set(words.split()):
            return ending, ""
    return "unverified", f"its status, '{', '.join(sorted(said))}', is not one that is known"


def _tag(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def _text(element: Element) -> str:
    return "".join(map(str, element.itertext())).strip()


def _message(element: Element) -> str:
    message = element.get("message", "").strip()
    return (message or _text(element) or element.get("type", ""))[:2000]


def _number(text: str | None) -> float:
    """A comma is a thousands mark beside a point, and else a decimal one."""
    text = text or ""
    with suppress(ValueError):
        number = float(text.replace(",", "" if "." in text else "."))
        if 0 < number < _YEAR:
            return number
    return 0


def _moment(text: str) -> datetime | None:
    with suppress(ValueError):
        if 1980 < (moment := datetime.fromisoformat(text.strip())).year < 3000:
            return moment.astimezone(UTC)
    return None
