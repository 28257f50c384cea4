import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest

from artemis_hookspecs import Facts, Section, Verdict
from tests.support.reports import AWKWARD, exported
from tests.support.staged_runs import REPORTING, contributing, staged

DIES_IN_THE_SECOND_CASE = """
import os, pathlib, sys
from tests.support.staged_runs import staged

with staged(pathlib.Path(sys.argv[1])) as stage:
    stage.batch(stage.ending("passed"), lambda run: os._exit(9), stage.ending("passed"))
"""


@pytest.fixture
def stage(tmp_path):
    with staged(tmp_path, contributing(lambda _task: stage.extra)) as stage:
        stage.extra = []
        yield stage


def suite_of(stage, subject):
    suites = ElementTree.parse(exported(stage, subject, "junit")).getroot()
    [suite] = suites
    assert suites.attrib.items() <= suite.attrib.items()
    return suite


def problem(case):
    found = [(it.tag, it.get("type")) for it in case if it.tag in ("failure", "error", "skipped")]
    return found[0] if found else None


def test_only_a_pass_reads_as_passed_and_the_counts_are_those_of_the_cases(stage):
    plays = [stage.ending("passed"), stage.ending("failed", "wrong total")]
    plays += [
        lambda _run: Verdict("unverified"),
        lambda _run: Verdict("blocked"),
        lambda _run: 1 / 0,
    ]
    batch, tasks = stage.batch(*plays, *[stage.ending("passed")] * 3, ran=5)
    stage.host.tasks.cancel(tasks[5].id)
    stage.host.tasks.skip(tasks[6].id)
    suite = suite_of(stage, batch)
    assert {case.get("name").split()[0]: problem(case) for case in suite} == {
        "TC-1": None,
        "TC-2": ("failure", "failed"),
        "TC-3": ("error", "unverified"),
        "TC-4": ("error", "blocked"),
        "TC-5": ("error", "error"),
        "TC-6": ("error", "cancelled"),
        "TC-7": ("skipped", "skipped"),
        "TC-8": ("error", "queued"),
    }
    assert [suite.get(it) for it in ("tests", "failures", "errors", "skipped")] == list("8151")
    assert suite.find("*/failure").get("message") == "Failed: wrong total"


def test_a_run_that_died_has_errors_for_the_interrupted_and_the_unreached(tmp_path, open_host):
    command = [sys.executable, "-c", DIES_IN_THE_SECOND_CASE, tmp_path]
    assert subprocess.run(command, cwd=Path(__file__).parents[3]).returncode == 9
    host = open_host(only=REPORTING)
    suite = suite_of(SimpleNamespace(host=host), host.tasks.batches()[0])
    assert list(map(problem, suite)) == [("error", "interrupted"), ("error", "queued"), None]


def test_a_reverification_decides_and_a_deleted_task_keeps_the_suite_from_passing(stage):
    batch, (doubted, deleted) = stage.batch(stage.ending("passed"), stage.ending("failed"))
    stage.host.tasks.delete(deleted.id)
    assert [problem(case) for case in suite_of(stage, batch)] == [("error", "deleted"), None]
    stage.host.tasks.reverify(doubted.id, "failed", "the total is wrong", "Tester")
    [case] = suite_of(stage, doubted)
    assert case.find("failure").get("message") == "Failed: Human re-verification"
    assert "the total is wrong" in case.find("failure").text
    assert case.find("*/property[@name='artemis.verdict']").get("value") == "passed"


def test_any_text_stays_text_and_cannot_order_a_file_to_be_published(stage):
    facts = {str(number): text for number, text in enumerate([*AWKWARD, "[[ATTACHMENT|a.txt]]"])}
    stage.extra = [Section("extra", "Extra", [Facts(facts)])]
    [case] = suite_of(stage, stage.run(stage.ending("failed"), title='<"&\x1b'))
    assert case.get("name") == 'TC-1 · <"&<U+001B>'
    output = case.find("system-out").text
    assert [text for text in AWKWARD.values() if text not in output] == []
    assert "[[ ATTACHMENT|a.txt]]" in output
