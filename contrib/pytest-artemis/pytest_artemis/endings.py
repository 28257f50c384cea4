"""Reads pytest's reports as the ending of a task."""

from collections.abc import Sequence

import pytest

from artemis_hookspecs import Ending

Report = pytest.TestReport | pytest.CollectReport


def subtest_name(report: Report) -> str:
    """Empty unless the report is a subtest's."""
    context = getattr(report, "context", None)
    if not hasattr(context, "kwargs") or context is None:
        return ""
    values = ", ".join(f"{name}={value}" for name, value in context.kwargs.items())
    return " ".join(str(part) for part in ("subtest", context.msg, values) if part)


def went_wrong(report: Report) -> bool:
    return not (report.passed or report.skipped)  # A failure that will be retried is `rerun`.


def message(report: Report) -> str:
    """Why it failed or was skipped, without the traceback."""
    if report.skipped and hasattr(report, "wasxfail"):
        return f"expected failure: {report.wasxfail}".removesuffix(": ")
    if isinstance(report.longrepr, tuple):
        return str(report.longrepr[2]).removeprefix("Skipped: ")
    if crash := getattr(report.longrepr, "reprcrash", None):
        return _brief(crash.message)
    text = report.longreprtext
    marked = [line[1:].strip() for line in text.splitlines() if line.startswith("E   ")]
    return _brief("\n".join(marked) or text)


def _brief(text: str) -> str:
    text = text.strip()
    return text if len(text) <= 2000 else f"{text[:2000]}…"


def ending(reports: Sequence[Report]) -> tuple[Ending, str]:
    """The worst of a test's phases and subtests, and the reason."""
    for report in reports:
        if went_wrong(report):
            if report.when in ("setup", "teardown", "collect"):
                phase = "collection" if report.when == "collect" else report.when
                return "error", f"error in {phase}: {message(report)}"
            return "failed", f"{subtest_name(report)}: {message(report)}".removeprefix(": ")
    own = [report for report in reports if not subtest_name(report)]
    for report in own:
        if report.skipped and report.when != "teardown":
            return "skipped", message(report)
    for report in own:
        if report.when == "call":
            if hasattr(report, "wasxfail"):
                return "passed", f"unexpected pass: {report.wasxfail}".removesuffix(": ")
            return "passed", ""
    return "unverified", "pytest reported no result for it"


def account(reports: Sequence[Report]) -> str:
    """pytest's own word on each phase, with its tracebacks."""
    lines = []
    for report in reports:
        lines.append(f"{subtest_name(report) or report.when}: {report.outcome}")
        if hasattr(report, "wasxfail"):
            lines.append(f"expected to fail: {report.wasxfail}".removesuffix(": "))
        if report.longrepr:
            lines += [
                message(report) if isinstance(report.longrepr, tuple) else report.longreprtext,
                "",
            ]
    return "\n".join(lines)
