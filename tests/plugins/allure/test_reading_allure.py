"""Allure result folders."""

import json
import subprocess
import sys

import pytest

from artemis_hookspecs import Imports, InputError, TaskFilter


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "allure-results").mkdir()
    return folder


@pytest.fixture
def read(host, folder):
    def read(**files):
        for name, content in files.items():
            text = content if isinstance(content, str) else json.dumps(content)
            (folder / f"{name.replace('_', '-')}.json").write_text(text)
        where = TaskFilter(batch_id=host.get(Imports).read([folder]).id)
        return [host.tasks.get(task.id) for task in host.tasks.list(where, oldest_first=True)]

    return read


def result(status="passed", **more):
    return {"uuid": "u", "name": "t", "status": status, "start": 1_770_000_000_000, **more}


SUITE = """
import allure, pytest

@pytest.fixture
def shop():
    yield

@allure.feature("登录")
@pytest.mark.parametrize("user", ["甲"])
def test_signs_in(shop, user):
    allure.dynamic.parameter("password", "hunter2", mode=allure.parameter_mode.MASKED)
    with allure.step("打开"), allure.step("输入"):
        allure.attach(b"pixels", "页面", allure.attachment_type.PNG)

def test_fails():
    assert 1 == 2
"""


def test_what_allure_pytest_writes(read, folder, tmp_path, host):
    (tmp_path / "test_shop.py").write_text(SUITE, "utf-8")
    options = ["--disable-plugin-autoload", "-p", "allure_pytest.plugin", f"--alluredir={folder}"]
    subprocess.run([sys.executable, "-m", "pytest", *options], cwd=tmp_path, capture_output=True)
    passed, failed = sorted(read(), key=lambda task: task.verdict, reverse=True)
    assert [step.name for step in passed.steps][:3] == ["Set-up: shop", "打开", "打开 › 输入"]
    assert passed.steps[2].after.path.read_bytes() == b"pixels"
    assert passed.case.labels["feature"] == "登录"
    assert "user='甲'" in passed.case_id
    assert (failed.verdict, failed.reason) == ("failed", "AssertionError: assert 1 == 2")
    files = (path for path in host.home.rglob("*") if path.is_file())
    assert [path for path in files if b"hunter2" in path.read_bytes()] == []


@pytest.mark.parametrize(
    ("content", "standing"),
    [
        (result("broken"), "error"),
        (result("SKIPPED"), "skipped"),
        (result("unknown"), "unverified"),
        (result(None, steps=None, start=None), "unverified"),
        (result(stage="running"), "interrupted"),
        (result(start=1e30, stop=-1, name="\ud83d"), "passed"),
    ],
)
def test_only_a_finished_pass_is_a_pass(read, content, standing):
    assert [task.standing for task in read(a_result=content)] == [standing]


def test_retries_are_rounds_in_the_order_they_ran(read):
    tasks = read(
        a_result=result("passed", historyId="h", start=3000),
        b_result=result("failed", historyId="h", start=1000),
        c_result=result("passed", historyId="other", start=2000),
    )
    assert [(task.case_id, task.round, task.verdict) for task in tasks] == [
        ("t", 1, "failed"),
        ("t #other", 1, "passed"),
        ("t", 2, "passed"),
    ]


def test_a_missing_or_outside_attachment_is_shown_as_missing(read, tmp_path):
    (tmp_path / "private.txt").write_text("private")
    attachments = [{"name": "a", "source": source} for source in ("gone", "../private.txt", None)]
    [task] = read(a_result=result(steps=[{"name": "s", "attachments": attachments}]))
    assert [(call.error.code, call.evidence) for call in task.calls] == [
        ("evidence_missing", ())
    ] * 3


BROKEN = {"name": "database", "status": "broken", "statusDetails": {"message": "refused"}}


@pytest.mark.parametrize(
    "outside",
    [
        {"b_container": {"uuid": "c", "children": ["u"], "afters": [BROKEN]}},
        {"b_container": {"uuid": "c", "children": [], "befores": [BROKEN]}},
        {"b_globals": {"errors": [{"message": "refused"}]}},
    ],
    ids=["tear-down", "fixture of no test", "global"],
)
def test_an_error_outside_any_test_keeps_the_batch_from_passing(read, outside):
    tasks = read(a_result=result(), **outside)
    assert [(task.standing, task.reason) for task in tasks] == [
        ("passed", ""),
        ("error", "refused"),
    ]


def test_fixtures_of_containers_inside_containers_are_steps(read):
    outer = {"uuid": "outer", "children": ["inner"], "befores": [{"name": "a", "start": 1}]}
    inner = {"uuid": "inner", "children": ["u", "outer"], "befores": [{"name": "b", "start": 2}]}
    [task] = read(a_result=result(), b_container=outer, c_container=inner)
    assert [step.name for step in task.steps] == ["Set-up: a", "Set-up: b"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"name": "t", "sta', "cut off"),
        ("{}", "names no test"),
        (result(steps=[{"name": 7}]), r"steps\[0\]\.name"),
        ('{"name": "t", "steps": [' * 200 + "]}" * 200, "nested"),
        ("[" * 100_000, "nested"),
    ],
    ids=["truncated", "empty", "wrong type", "deep steps", "deep JSON"],
)
def test_a_bad_file_is_refused_by_name_and_nothing_is_stored(read, host, content, cause):
    with pytest.raises(InputError, match=rf"b-result\.json.*{cause}"):
        read(a_result=result(), b_result=content)
    assert host.tasks.count() == 0


def test_more_results_than_a_batch_holds_are_refused_before_any_is_read(read, monkeypatch):
    monkeypatch.setattr("artemis_builtins.allure.MAX_TASKS", 2)
    assert len(read(a_result=result(), b_result=result(name="u"), c_container={})) == 2
    with pytest.raises(InputError, match="allure-results has too many results"):
        read(d_result="never parsed")


def test_the_step_that_only_holds_an_attachment_was_not_interrupted(read, folder):
    (folder / "shot.png").write_bytes(b"pixels")
    steps = [{"name": "screenshot", "attachments": [{"source": "shot.png"}]}, {"name": "cut off"}]
    [task] = read(a_result=result(steps=steps))
    assert [step.status for step in task.steps] == ["done", "interrupted"]


def test_a_long_name_is_not_repeated_in_full_for_each_step_inside(read):
    [task] = read(a_result=result(steps=[{"name": "x" * 100_000, "steps": [{"name": "in"}]}]))
    assert [len(step.name) for step in task.steps] == [100_000, 505]
