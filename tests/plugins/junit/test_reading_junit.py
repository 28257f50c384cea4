"""JUnit XML, as producers really write it."""

import subprocess
import sys
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from artemis_hookspecs import Imports, InputError, TaskFilter


@pytest.fixture
def read(host, tmp_path):
    def read(xml):
        path = tmp_path / "results" / "report.xml"
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(xml if isinstance(xml, bytes) else xml.encode())
        where = TaskFilter(batch_id=host.get(Imports).read([path]).id)
        return [host.tasks.get(task.id) for task in host.tasks.list(where, oldest_first=True)]

    return read


def suite(*cases, header=""):
    return f'<testsuite name="shop" {header}>{"".join(cases)}</testsuite>'


def case(body="", attributes='name="t" classname="c"'):
    return f"<testcase {attributes}>{body}</testcase>"


@pytest.mark.parametrize(
    ("xml", "standing", "reason"),
    [
        (case(), "passed", ""),
        (case("<failure>boom</failure>"), "failed", "boom"),
        (case("<failure/>"), "failed", ""),
        (case("<error>boom</error>"), "error", "boom"),
        (case('<skipped message="later"/>'), "skipped", "later"),
        (case('<skipped/><failure message="f"/><error message="e"/>'), "error", "e"),
        (case(attributes='name="t" status="disabled"'), "skipped", ""),
        (case(attributes='name="t" status="run" result="skipped"'), "skipped", ""),
        (case(attributes='name="t" status="FAIL"'), "failed", ""),
        (case(attributes='name="t" status="timeout"'), "unverified", "'timeout'"),
        (case("<skipped/>", 'name="t" status="failed"'), "failed", ""),
        (case('<skipped message="SKIP_RETURN_CODE=7"/>', 'status="notrun"'), "skipped", "SKIP"),
        (case('<skipped message="Unable to find executable"/>'), "error", "Unable"),
        (case('<failure xmlns="urn:x">boom</failure>'), "failed", "boom"),
    ],
)
def test_each_way_of_saying_a_result(read, xml, standing, reason):
    [task] = read(suite(xml))
    assert task.standing == standing
    assert reason in task.reason


def test_counts_come_from_the_cases_of_every_nested_suite(read):
    inner = suite(case(), suite(case("<failure/>", 'name="deep"')))
    tasks = read(f'<testsuites tests="9" failures="0">{inner}{suite(case())}</testsuites>')
    assert [(task.case_id, task.round, task.standing) for task in tasks] == [
        ("c.t", 1, "passed"),
        ("shop.deep", 1, "failed"),
        ("c.t", 2, "passed"),
    ]


@pytest.mark.parametrize(
    "xml",
    [suite(case(), '<error message="no database"/>'), suite(case(), header='errors="1"')],
    ids=["element", "header alone"],
)
def test_an_error_outside_any_case_keeps_the_batch_from_passing(read, host, xml):
    tasks = read(xml)
    assert [task.standing for task in tasks] == ["passed", "error"]
    assert not host.tasks.batch(tasks[0].batch_id).passed


def test_a_flaky_pass_shows_its_earlier_attempts(read):
    [task] = read(suite(case('<flakyFailure message="once"/>'), header='failures="1"'))
    assert (task.verdict, task.case.labels["flaky"]) == ("passed", "yes")
    assert [(step.status, step.error) for step in task.steps] == [("failed", "once")]


def test_cases_follow_each_other_from_their_suites_time(read):
    cases = case(attributes='name="a" time="1,200.5"'), case(attributes='name="b" time="0,5"')
    first, second = read(suite(*cases, header='timestamp="2026-03-01T20:00:00+08:00"'))
    assert first.started_at == datetime(2026, 3, 1, 12, tzinfo=UTC)
    assert second.started_at == first.ended_at == datetime(2026, 3, 1, 12, 20, 0, 500_000, UTC)
    assert (second.ended_at - second.started_at).total_seconds() == 0.5


def test_attachments_are_read_from_the_folder_alone(read, tmp_path):
    (tmp_path / "results" / "shots").mkdir(parents=True)
    (tmp_path / "results" / "shots" / "页面.png").write_bytes(b"picture")
    (private := tmp_path / "private.txt").write_text("private")
    (tmp_path / "results" / "link.txt").symlink_to(private)
    names = ["shots\\页面.png", "../private.txt", private, "link.txt", "gone.png", "shots"]
    output = "".join(f"[[ATTACHMENT|{name}]]\n" for name in names)
    [task] = read(suite(case(f"<system-out>{output}</system-out>")))
    assert [file.name for file in task.files] == ["system-out.txt", "页面.png", "testcase.xml"]
    warnings = [event.data["message"] for event in task.events if event.kind == "task.warning"]
    assert ["outside" in warning for warning in warnings] == [True, True, True, False, False]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gbk"])
def test_any_declared_encoding_is_read(read, encoding):
    declaration = f'<?xml version="1.0" encoding="{encoding.removesuffix("-sig")}"?>'
    [task] = read((declaration + suite(case(attributes='name="登录"'))).encode(encoding))
    assert task.title == "登录"


LAUGHS = "".join(f'<!ENTITY e{n} "{f"&e{n - 1};" * 10}">' for n in range(1, 12))


@pytest.mark.parametrize(
    ("xml", "cause"),
    [
        (suite(case(), case())[:-20], "cut off"),
        ("", "cut off"),
        ("<test-run/>", "not JUnit XML"),
        ('<!DOCTYPE a [<!ENTITY x SYSTEM "private.txt">]>' + suite(case("&x;")), "DOCTYPE"),
        (f'<!DOCTYPE a [<!ENTITY e0 "ha">{LAUGHS}]>' + suite(header='id="&e11;"'), "not XML"),
        ("<testsuite>" * 5000 + "</testsuite>" * 5000, "depth"),
    ],
    ids=["truncated", "empty", "another format", "outside entity", "expansion", "nesting"],
)
def test_a_bad_file_is_refused_by_name(read, host, xml, cause):
    with pytest.raises(InputError, match=rf"report\.xml.*{cause}"):
        read(xml)
    assert host.tasks.batches() == []


@settings(max_examples=60)
@given(
    st.dictionaries(
        st.sampled_from(["name", "classname", "time", "timestamp", "status", "errors"]),
        st.sampled_from(["", " ", "nan", "1e400", "-1", "0001-01-01", "9999-12-31T23:59", "名"]),
    )
)
def test_no_attribute_value_breaks_the_import(read, attributes):
    spelt = " ".join(f'{name}="{value}"' for name, value in attributes.items())
    [task] = read(f"<testsuite {spelt}>{case('<failure/>', spelt)}</testsuite>")
    assert task.verdict == "failed"
    assert task.started_at <= task.ended_at


def test_an_attempt_that_pytest_ran_again_is_no_pass(read, tmp_path):
    (tmp_path / "test_a.py").write_text(
        "tries = []\n"
        "def test_never(): assert False\n"
        "def test_second(): tries.append(1); assert len(tries) > 1\n"
    )
    options = ["--disable-plugin-autoload", "-ppytest_rerunfailures", "--reruns=2", "--junitxml=r"]
    subprocess.run([sys.executable, "-m", "pytest", *options], cwd=tmp_path, capture_output=True)
    tasks = read((tmp_path / "r").read_bytes())
    assert [(task.verdict, len(task.steps)) for task in tasks] == [("failed", 2), ("passed", 1)]


def test_a_flaky_pass_does_not_excuse_another_suites_header(read):
    flaky = suite(case("<flakyFailure/>"), header='failures="1"')
    unstarted = suite(header='errors="1"')
    tasks = read(f'<testsuites failures="1" errors="1">{flaky}{unstarted}</testsuites>')
    assert [task.standing for task in tasks] == ["passed", "error"]


def test_playwrights_projects_are_not_rounds_of_one_case(read):
    suites = (suite(case(), header=f'hostname="{name}"') for name in ("chromium", "webkit"))
    tasks = read(f"<testsuites>{''.join(suites)}</testsuites>")
    assert [(task.case_id, task.round) for task in tasks] == [
        ("c.t @chromium", 1),
        ("c.t @webkit", 1),
    ]


def test_a_suites_output_is_kept_once_however_many_cases_it_broke(read):
    tasks = read(suite(case(), *[case("<error/>")] * 2, "<system-err>no database</system-err>"))
    kept = ["suite-system-err.txt" in [file.name for file in task.files] for task in tasks]
    assert kept == [False, True, False]


def test_a_merged_report_beside_its_parts_adds_only_what_they_lack(host, tmp_path):
    (folder := tmp_path / "reports").mkdir()
    first, second = (suite(case(), header=f'timestamp="2026-03-0{day}T09:00"') for day in "12")
    (folder / "TEST-c.xml").write_text(first)
    (folder / "TESTS-TestSuites.xml").write_text(f"<testsuites>{first}{second}</testsuites>")
    assert host.get(Imports).read([folder]).counts == {"passed": 2}
