"""One test suite with a test case for each task. Only a pass or a skip is not a problem."""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import chain
from shutil import copyfileobj
from tempfile import SpooledTemporaryFile
from typing import BinaryIO
from xml.etree.ElementTree import Element, SubElement, tostring
from xml.sax.saxutils import quoteattr

from artemis_builtins.junit.plain_text import section_lines
from artemis_hookspecs import Report, Task, TaskReport

# Everything else is an error. As `skipped`, a task that never ran would leave a build green.
_ELEMENTS: Mapping[str, str] = {"passed": "", "skipped": "skipped", "failed": "failure"}
_IN_MEMORY = 8 << 20
# Common parsers refuse a text of more than ten million bytes.
_LONGEST_OUTPUT = 1_000_000


def write_results(report: Report, file: BinaryIO) -> None:
    counts, tasks = Counter[str](), []
    with SpooledTemporaryFile(_IN_MEMORY) as cases:
        for case, task in chain(_deleted_tasks(report), _tasks(report)):
            counts.update([case.tag, *(child.tag for child in case)])
            tasks += [task] if task else []
            cases.write(tostring(case, "utf-8") + b"\n")
        totals = {
            "name": report.title,
            "tests": counts["testcase"],
            "failures": counts["failure"],
            "errors": counts["error"],
            "skipped": counts["skipped"],
            "time": f"{sum(map(_seconds, tasks)):.3f}",
        }
        suite = dict(totals)
        if started := min((task.started_at for task in tasks if task.started_at), default=None):
            suite["timestamp"] = started.isoformat(timespec="seconds")
        file.write(b'<?xml version="1.0" encoding="UTF-8"?>\n')
        file.write(_start_tag("testsuites", totals) + _start_tag("testsuite", suite))
        cases.seek(0)
        copyfileobj(cases, file)
        file.write(b"</testsuite>\n</testsuites>\n")


def _deleted_tasks(report: Report) -> Iterator[tuple[Element, Task | None]]:
    if report.batch and report.batch.deleted:
        note = report.translations.ngettext(
            "{count} more task was deleted, so this report is incomplete.",
            "{count} more tasks were deleted, so this report is incomplete.",
            report.batch.deleted,
        ).format(count=report.batch.deleted)
        case = Element("testcase", classname="artemis", name="deleted", time="0")
        SubElement(case, "error", type="deleted", message=note).text = note
        yield case, None


def _tasks(report: Report) -> Iterator[tuple[Element, Task | None]]:
    return ((_test_case(chapter), chapter.task) for chapter in report.tasks())


def _test_case(chapter: TaskReport) -> Element:
    task = chapter.task
    # Servers follow a test's history by these two names, so neither holds a run's id or title.
    case = Element(
        "testcase", classname="artemis", name=chapter.title, time=f"{_seconds(task):.3f}"
    )
    properties = SubElement(case, "properties")
    for name in ("id", "case_id", "round", "status", "verdict", "conclusion"):
        SubElement(
            properties, "property", name=f"artemis.{name}", value=str(getattr(task, name) or "")
        )
    if kind := _ELEMENTS.get(chapter.outcome, "error"):
        reason = task.reason
        if task.conclusion != task.verdict:
            reason = next(it.title for it in chapter.sections if it.id == "reverifications")
        message = ": ".join(filter(None, [chapter.standing.text, reason]))
        problem = SubElement(case, kind, type=chapter.outcome, message=message)
        problem.text = _text(chapter, ("result", "reverifications", "checks"))
    SubElement(case, "system-out").text = _text(chapter)
    return case


def _text(chapter: TaskReport, only: tuple[str, ...] = ()) -> str:
    # The steps come last, so that they are what a long text loses.
    sections = sorted(chapter.sections, key=lambda section: section.id == "steps")
    text = "\n".join(
        line for it in sections if not only or it.id in only for line in section_lines(it)
    )
    if len(text) > _LONGEST_OUTPUT:
        text = f"{text[:_LONGEST_OUTPUT]}\n[… +{len(text) - _LONGEST_OUTPUT}]"
    # Jenkins and GitLab would take this for an order to publish the file that follows.
    return text.replace("[[ATTACHMENT|", "[[ ATTACHMENT|")


def _seconds(task: Task) -> float:
    started, ended = task.started_at, task.ended_at
    return (ended - started).total_seconds() if started and ended else 0


def _start_tag(name: str, attributes: Mapping[str, object]) -> bytes:
    written = "".join(f" {key}={quoteattr(str(value))}" for key, value in attributes.items())
    return f"<{name}{written}>\n".encode()
