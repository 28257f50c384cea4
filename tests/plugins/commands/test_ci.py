"""Gating a CI job on a run, and choosing its cases."""

import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from artemis_hookspecs import Case, CaseReader, Journal, Verdict
from tests.support.in_process import command  # noqa: F401
from tests.support.packages import install_probe, plugin
from tests.support.reports import word_text
from tests.support.waiting import eventually

PAGE = Path(__file__).parents[3] / "docs" / "ci.md"
ECHO = [{"call": "probe.echo", "with": {"word": "你好"}}, {"expect": {"text": "你好"}}]
LABELS = {
    "PAY-1": {"模块": "支付", "优先级": "P0"},
    "PAY-2": {"模块": "支付", "优先级": "P1"},
    "LOGIN[1]": {"模块": "登录", "优先级": "ｐ0"},
    "a,b=c": {},
}


def write_cases(path, **steps):
    cases = [{"id": id, "title": id, "steps": its} for id, its in steps.items()]
    path.write_text(json.dumps({"cases": cases}))


def problems(path):
    return [
        (each.tag, each.get("type"))
        for each in ElementTree.parse(path).iter()
        if each.tag in ("failure", "error", "skipped")
    ]


@pytest.fixture
def run(command, functions, tmp_path):  # noqa: F811
    """Runs cases that end in one verdict, from the file 回归.cases."""

    def run(*options, verdict="unverified", exit=1):
        cases = [
            functions.case(lambda _run: Verdict(verdict), id, labels=labels)
            for id, labels in LABELS.items()
        ]
        reader = CaseReader("cases", (".cases",), lambda _path: cases)
        (tmp_path / "回归.cases").touch()
        plugins = [functions, plugin(artemis_case_readers=lambda: [reader])]
        return command("run", "回归.cases", *options, exit=exit, plugins=plugins)

    return run


def test_the_documented_job_passes_and_leaves_its_reports(host, tmp_path):
    [job] = re.findall(r"```sh\n(.*?)```", PAGE.read_text("utf-8"), re.DOTALL)
    install_probe(host)
    (tmp_path / "artemis-home").symlink_to(host.home)
    write_cases(tmp_path / "cases.yaml", A=ECHO)
    script = f'artemis() {{ "{sys.executable}" -m artemis_host "$@"; }}\n{job}'
    env = {**os.environ, "BUILD_NUMBER": "41"}
    subprocess.run(["sh", "-c", script], cwd=tmp_path, env=env, check=True, capture_output=True)
    assert problems(tmp_path / "results/junit.xml") == []
    assert "Build 41" in word_text(tmp_path / "results/report.docx")
    assert (tmp_path / "results/report.html.zip").exists()


@pytest.mark.parametrize(
    ("verdict", "element"), [("failed", "failure"), ("unverified", "error"), ("blocked", "error")]
)
def test_what_did_not_pass_fails_the_gate(run, tmp_path, verdict, element):
    run("--only", "PAY-1", "--report", "junit.xml", verdict=verdict)
    assert problems(tmp_path / "junit.xml") == [(element, verdict)]


def test_a_run_that_tested_nothing_fails_the_gate(run, command, tmp_path):  # noqa: F811
    write_cases(tmp_path / "none.json")
    command("run", "none.json", "--report", "junit.xml", exit=2)
    assert not (tmp_path / "junit.xml").exists()
    run("--skip", "*", "--report", "junit.xml")
    assert [tag for tag, _ in problems(tmp_path / "junit.xml")] == ["skipped"] * 4


def test_a_stopped_job_still_leaves_its_reports(artemis, host, tmp_path):
    install_probe(host)
    waiting = [{"call": "probe.look", "with": {"started": str(tmp_path / "started")}}]
    write_cases(tmp_path / "cases.json", A=waiting, B=ECHO)
    process = artemis.start(
        "run", "cases.json", "--report", "junit.xml", env={"ARTEMIS_TIMEOUTS_CANCEL": "0"}
    )
    eventually((tmp_path / "started").exists)
    process.send_signal(signal.SIGTERM)
    assert "--failed" in process.communicate()[0]
    assert process.returncode == 1
    assert problems(tmp_path / "junit.xml") == [("error", "cancelled")] * 2


def test_a_report_of_no_known_format_is_refused_before_the_run(run, host):
    assert "docx (.docx)" in run("--report", "report.pdf", exit=2)
    assert host.tasks.count() == 0


def test_a_report_that_cannot_be_written_fails_the_job_but_not_the_others(run, tmp_path):
    (tmp_path / "taken").touch()
    assert "artemis export b" in run("--report", "taken/a.xml", "--report", "b.xml", exit=2)
    assert len(problems(tmp_path / "b.xml")) == 4


def test_resume_names_the_runner_of_what_the_host_cannot_run(command, host):  # noqa: F811
    with host.get(Journal).open("pytest") as batch:
        batch.plan([Case("A", "A")])
    assert "as a new batch, use pytest" in command("resume", batch.id, exit=2)


def test_rerun_and_resume_write_reports_too(command, host, tmp_path):  # noqa: F811
    batch = host.tasks.submit([Case("A", "A", "Look at it", mode="manual")])
    for verb in ("resume", "rerun"):
        command(verb, batch.id, "--report", f"{verb}.xml", exit=1)
        assert problems(tmp_path / f"{verb}.xml") == [("error", "unverified")]


@pytest.mark.parametrize(
    ("options", "title", "ran", "skipped"),
    [
        ("", "回归", list(LABELS), []),
        ("--only PAY-*", "回归 (PAY-*)", ["PAY-1", "PAY-2"], []),
        ("--only LOGIN[1]，PAY-2", "回归 (LOGIN[1]，PAY-2)", ["PAY-2", "LOGIN[1]"], []),
        ("--only a,b=c --title 冒烟", "冒烟 (a,b=c)", ["a,b=c"], []),
        ("--only 模块=支付 --only 优先级=P0", "回归 (模块=支付; 优先级=P0)", ["PAY-1"], []),
        ("--skip 优先级=P0 --skip PAY-2", "回归", ["a,b=c"], ["PAY-1", "PAY-2", "LOGIN[1]"]),
    ],
)
def test_cases_are_chosen_by_id_or_label(run, host, options, title, ran, skipped):
    run(*options.split())
    tasks = host.tasks.list(oldest_first=True)
    assert host.tasks.batches()[0].title == title
    assert [task.case_id for task in tasks if task.status == "completed"] == ran
    assert [task.case_id for task in tasks if task.status == "skipped"] == skipped


@pytest.mark.parametrize("manual", ["mode=manual", "mode=手工", "执行模式=手工"])
def test_skipping_a_case_does_not_skip_its_namesake_in_another_file(
    manual,
    command,  # noqa: F811
    host,
    tmp_path,
):
    install_probe(host)
    by_hand = {"id": "TC-1", "title": "By hand", "prompt": "Look", "mode": "manual", "rounds": 2}
    (tmp_path / "manual.json").write_text(json.dumps({"cases": [by_hand]}))
    write_cases(
        tmp_path / "auto.json", **{"TC-1": [ECHO[0], {"expect": {"text": "no"}}], "B": ECHO}
    )
    run = command.json("run", "manual.json", "auto.json", "--skip", manual, exit=1)
    endings = [task["conclusion"] or task["status"] for task in run["tasks"]]
    assert endings == ["skipped", "failed", "passed", "skipped"]


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ("--only 优先级=P0,P9", "no 优先级 is 'P9'; there are: P0, P1, ｐ0"),
        ("--skip 级别=P0", "choose by one of: 模块, 优先级, id, mode"),
        ("--only PAY-1 --only PAY-2", "write --only A,B"),
    ],
)
def test_a_choice_that_fits_nothing_is_refused(run, host, options, advice):
    assert advice in run(*options.split(), exit=2)
    assert host.tasks.count() == 0
