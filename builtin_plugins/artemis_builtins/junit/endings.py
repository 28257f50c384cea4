"""How a `<testcase>` ended, in the ways that its many producers say it."""

from collections import defaultdict

from artemis_builtins.junit.documents import Element, number, tag_of, text_of
from artemis_hookspecs import Ending

# The worst comes first, because a case may say several.
_SIGNS: tuple[tuple[Ending, str, set[str]], ...] = (
    ("error", "error", {"error", "errored", "broken"}),
    ("failed", "failure", {"fail", "failed", "failure"}),
    (
        "skipped",
        "skipped",
        {"skip", "skipped", "disabled", "notrun", "suppressed", "ignored", "pending", "untested"},
    ),
)
_PASSED = {"", "pass", "passed", "success", "successful", "ok", "run", "completed", "0"}
# CTest fails a run for these, yet writes them as skips.
_NOT_STARTED = (
    "Unable to find executable",
    "Required Files Missing",
    "Fixture dependency failed",
    "Missing Configuration",
    "Failed to start",
    "Failed to change working directory",
)
_EARLIER_ATTEMPTS = ("flakyFailure", "flakyError", "rerunFailure", "rerunError", "rerun")


def ending_of(case: Element) -> tuple[Ending, str]:
    children = {tag_of(child): child for child in reversed(case)}
    said = {case.get(name, "").strip().lower() for name in ("status", "result")}
    for ending, tag, words in _SIGNS:
        if tag in children:
            reason = message_of(children[tag])
            return "error" if tag == "skipped" and reason in _NOT_STARTED else ending, reason
        if said & words and "failure" not in children:
            return ending, ""
    if said <= _PASSED:
        return "passed", ""
    return "unverified", f"its status, '{', '.join(sorted(said - {''}))}', is not one that is known"


def message_of(element: Element) -> str:
    message = element.get("message", "").strip()
    return (message or text_of(element) or element.get("type", ""))[:2000]


def earlier_attempts(case: Element) -> list[str]:
    return [message_of(each) for each in case if tag_of(each) in _EARLIER_ATTEMPTS]


def fold_pytest_reruns(suite: Element) -> None:
    """pytest writes an attempt that it ran again just like a pass, but leaves it out of `tests`."""
    root, cases = suite.getroottree().getroot(), suite.findall("{*}testcase")
    by_pytest = suite.get("name") == "pytest" or root.get("name") == "pytest tests"
    if not (by_pytest and 0 < number(suite.get("tests")) < len(cases)):
        return
    attempts = defaultdict(list)
    for case in cases:
        attempts[case.get("classname"), case.get("name")].append(case)
    for *earlier, last in attempts.values():
        for case in earlier:
            if ending_of(case)[0] == "passed":
                case.tag = "rerun"
                case.set("message", "pytest ran it again, and did not record why")
                last.append(case)
