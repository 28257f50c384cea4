"""One suite with every kind of result, alone and under pytest-xdist."""

import json
import re
from collections import Counter
from xml.etree import ElementTree

import pytest

from artemis_hookspecs import Exports, Storage

SUITE = r'''
import logging, sys, unittest
import pytest

def test_passes(artemis):
    """保存便签

    Open it, then save it.
    """
    with artemis.step("打开"):
        artemis.attach("你好", name="greeting.txt")
        with artemis.step("保存"):
            artemis.attach(b"\x00\xff", name="raw", media_type="application/x-raw")
    artemis.attach('{"a": 1}', "reply.json")
    print("out \x1b[31m\x00 <b>")
    print("错误", file=sys.stderr)
    logging.getLogger("app").warning("logged")

def test_fails(artemis):
    with artemis.step("first"):
        pass
    with artemis.step("second"):
        assert 1 + 1 == 3
    with artemis.step("third"):
        pass

def test_fails_on_purpose(artemis):
    with artemis.step("give up"):
        pytest.fail("no good")

@pytest.fixture
def broken():
    print("setting up")
    raise RuntimeError("no database")

@pytest.fixture
def messy(artemis):
    yield
    with artemis.step("tidy"):
        pass
    raise RuntimeError("left a mess")

def test_setup_error(broken): pass
def test_teardown_error(messy): pass
def test_fails_and_teardown_error(messy): assert False, "first fault"

@pytest.mark.skip(reason="not today")
def test_skipped(): pass

def test_skips_in_a_step(artemis):
    with artemis.step("look"):
        pytest.skip("no printer")

@pytest.mark.xfail(reason="known bug")
def test_xfail(): assert False

@pytest.mark.xfail(reason="known bug")
def test_xpass(): pass

@pytest.mark.xfail(reason="known bug", strict=True)
def test_xpass_strict(): pass

def test_exits(): sys.exit(0)

def test_subtests(subtests):
    for n in range(3):
        with subtests.test("number", n=n):
            print("sub", n)
            assert n != 1

def test_skipped_subtest(subtests):
    with subtests.test("optional"):
        pytest.skip("absent")

class TestOld(unittest.TestCase):
    def test_unittest_subtests(self):
        for n in range(2):
            with self.subTest(n=n):
                self.assertEqual(n, 0)

class Unprintable:
    def __repr__(self): raise RuntimeError

@pytest.mark.filterwarnings("error")
@pytest.mark.smoke
@pytest.mark.parametrize(
    "value", ["中文", "a/b\n\x00", "\udcff", "x" * 5000, Unprintable(), 10**5000],
    ids=["chinese", "control", "surrogate", "long", "unprintable", "huge"],
)
def test_values(value): pass

@pytest.mark.parametrize("word", ["登录"])
def test_named(word): pass
'''
EXPECTED = {
    "test_passes": "passed",
    "test_fails": "failed",
    "test_fails_on_purpose": "failed",
    "test_setup_error": "error",
    "test_teardown_error": "error",
    "test_fails_and_teardown_error": "failed",
    "test_skipped": "skipped",
    "test_skips_in_a_step": "skipped",
    "test_xfail": "skipped",
    "test_xpass": "passed",
    "test_xpass_strict": "failed",
    "test_exits": "failed",
    "test_subtests": "failed",
    "test_skipped_subtest": "passed",
    "test_unittest_subtests": "failed",
    **{
        f"test_values[{name}]": "passed"
        for name in ("chinese", "control", "surrogate", "long", "unprintable", "huge")
    },
    r"test_named[\u767b\u5f55]": "passed",
    "test_malformed.py": "error",
    "test_unwanted.py": "skipped",
    "test_sums.txt": "passed",
}
OPTIONS = ("--continue-on-collection-errors", "-rA", "-o", "markers=smoke")


def outcomes(output):
    lines = re.findall(r"^(?:PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS|SUBFAILED).*", output, re.M)
    return Counter(lines), re.search(r"=+ (.*) in [\d.]+s", output.splitlines()[-1])[1]


@pytest.fixture(scope="module", params=[(), ("-p", "xdist", "-n", "2")], ids=["alone", "xdist"])
def ran(request, new_project):
    project = new_project()
    project.write("test_suite.py", SUITE)
    project.write("test_malformed.py", "import no_such_module")
    project.write("test_unwanted.py", "import pytest; pytest.importorskip('no_such_module')")
    project.write("test_sums.txt", ">>> 1 + 1\n2")
    project.plain = project.pytest(*OPTIONS, *request.param, exit=1)
    project.stored_without_the_flag = project.home.exists()
    project.output = project.pytest(*OPTIONS, *request.param, "--artemis", exit=1)
    return project


@pytest.fixture(scope="module")
def tasks(ran):
    return ran.tasks()


def content(files):
    return {file.name: file.path.read_bytes() for file in files}


def timeline(task):
    return [(step.name, step.status) for step in task.steps]


def test_the_flag_changes_no_outcome(ran):
    assert outcomes(ran.output) == outcomes(ran.plain)
    assert not ran.stored_without_the_flag


def test_the_session_is_one_batch_and_each_test_one_task(ran):
    assert ran.results() == EXPECTED
    [batch] = ran.host.tasks.batches()
    assert (batch.title, batch.active) == ("pytest project", False)
    assert f"artemis: batch {batch.id}: 11 passed, 7 failed, 3 error, 4 skipped" in ran.output
    assert list(ran.host.get(Storage).check()) == []


def test_each_task_says_why_it_ended_so(tasks):
    reasons = {
        "test_fails": "assert (1 + 1) == 3",
        "test_fails_on_purpose": "Failed: no good",
        "test_setup_error": "error in setup: RuntimeError: no database",
        "test_teardown_error": "error in teardown: RuntimeError: left a mess",
        "test_fails_and_teardown_error": "AssertionError: first fault\nassert False",
        "test_skipped": "not today",
        "test_xfail": "expected failure: known bug",
        "test_xpass": "unexpected pass: known bug",
        "test_xpass_strict": "[XPASS(strict)] known bug",
        "test_subtests": "subtest number n=1: assert 1 != 1",
        "test_malformed.py": "error in collection: ModuleNotFoundError: No module named "
        "'no_such_module'",
    }
    assert {name: tasks[name].reason for name in reasons} == reasons


def test_steps_keep_their_order_and_their_ends(tasks):
    assert timeline(tasks["test_passes"]) == [("打开", "done"), ("打开 › 保存", "done")]
    assert timeline(tasks["test_fails"]) == [("first", "done"), ("second", "failed")]
    assert timeline(tasks["test_fails_on_purpose"]) == [("give up", "failed")]
    assert timeline(tasks["test_skips_in_a_step"]) == [("look", "done")]
    assert timeline(tasks["test_fails_and_teardown_error"]) == [
        ("tidy", "done"),
        ("teardown", "failed"),
    ]


def test_each_subtest_is_a_step_with_its_output(tasks):
    task = tasks["test_subtests"]
    assert [step.status for step in task.steps] == ["done", "failed", "done"]
    assert content(task.steps[1].calls[0].evidence) == {"stdout.txt": b"sub 1\n"}


def test_attachments_and_output_are_kept_byte_for_byte(tasks):
    task = tasks["test_passes"]
    assert [content(call.evidence) for call in task.calls] == [
        {"greeting.txt": "你好".encode()},
        {"raw": b"\x00\xff"},
    ]
    files = content(task.files)
    assert json.loads(files["reply.json"]) == {"a": 1}
    assert task.files[0].media_type.startswith("application/json")
    assert files["stdout.txt"] == b"out \x1b[31m\x00 <b>\n"
    assert files["stderr.txt"] == "错误\n".encode()
    assert b"logged" in files["log.txt"]
    assert content(tasks["test_setup_error"].files)["stdout.txt"] == b"setting up\n"


def test_the_verdict_cites_pytests_own_report(ran, tasks):
    [check] = tasks["test_fails"].checks
    [cited] = map(ran.host.tasks.evidence, check.evidence)
    assert cited.source.kind == tasks["test_fails"].mode == "pytest"
    assert ">           assert 1 + 1 == 3" in cited.path.read_text()


def test_a_case_shows_its_docstring_place_marks_and_parameters(tasks):
    case = tasks["test_passes"].case
    assert (case.id, case.title) == ("test_suite.py::test_passes", "保存便签")
    assert (case.origin, case.original.steps) == ("test_suite.py:5", "Open it, then save it.")
    assert tasks["test_values[chinese]"].case.labels == {"value": "中文", "pytest.mark": "smoke"}
    assert len(tasks["test_values[long]"].case.labels["value"]) == 500
    assert tasks[r"test_named[\u767b\u5f55]"].title == "test_named[登录]"


def test_the_batch_can_be_exported(ran, tmp_path):
    ran.host.get(Exports).batch(ran.batch.id, "junit", to=tmp_path / "report.xml")
    assert len(ElementTree.parse(tmp_path / "report.xml").findall(".//testcase")) == len(EXPECTED)
