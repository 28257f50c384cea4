"""Python tests that use desktops, phones and tools, and case files collected as tests."""

import pytest

from tests.support.android.bench import adb_server
from tests.test_manual import blocks

STEPS, DESKTOP = blocks("docs/pytest.md", "python")
OTHER_VERBS = """
def test_other_verbs(editor):
    editor.device("desktop")
    editor.window("Untitled")
    editor.set(role="textbox", value=42)
    editor.double_click(role="textbox")
    editor.drag({"role": "textbox"}, {"role": "textbox"})
    editor.expect(role="textbox", value="42", for_=0)
    editor.right_click(role="textbox")
    editor.perform({"name": "Close the menu", "press": "Escape"})
"""
CASES = """
settings:
  packages.files.root: ${dir}
cases:
  - id: GOOD
    title: 读文件
    rounds: 2
    steps: [{call: files.read, with: {path: note.txt}}, expect: 你好]
  - id: BAD
    title: Wrong text
    steps: [{call: files.read, with: {path: note.txt}}, expect: 再见]
  - {id: UNCHECKED, title: No check, steps: [wait: 0]}
  - {id: REFUSED, title: Not enabled, steps: [{call: http.request, with: {url: /}}]}
  - {id: MARKED, title: Skipped by a mark, steps: [wait: 0]}
"""
TOOLS = """
import pathlib, pytest
from pytest_artemis import StepFailed

HERE = {"packages.files.root": pathlib.Path(__file__).parent}

@pytest.fixture
def files(artemis):
    return artemis.tools(plugins=["files"], settings=HERE, secrets=["PASSWORD"])

def test_mixed(artemis, files):
    with artemis.step("mine"):
        artemis.attach(b"one", name="one")
    files.call("files.write", path="out.txt", text="${secret.PASSWORD}")
    assert files.call("files.read", path="note.txt").data["text"] == "你好"
    files.expect("你好")
    with pytest.raises(StepFailed):
        files.expect("再见")
    with artemis.step("mine again"):
        artemis.attach(b"two", name="two")
    print(pathlib.Path("out.txt").read_text())

def test_wrong(files):
    files.call("files.read", path="note.txt")
    files.expect("再见")

def test_undecided(files):
    files.call("files.stat", path="absent.txt")
    files.expect("absent.txt")

def test_not_enabled(artemis):
    artemis.desktop()

def test_misspelt(files):
    files.click(nme="Save")
"""


def test_the_manuals_examples_pass_and_the_desktop_is_on_video(project):
    project.host.packages.enable("cua-driver")
    project.write("test_steps.py", STEPS)
    project.write("test_desktop.py", DESKTOP + OTHER_VERBS)
    project.pytest("--artemis", "--artemis-record")
    assert project.batch.counts == {"passed": 4}
    assert [step.status for step in project.tasks()["test_other_verbs"].steps] == ["done"] * 9
    assert project.tasks()["test_total[3]"].title == "购物车合计 [3]"
    task = project.tasks()["test_typing"]
    assert len(task.steps) == 5
    assert task.steps[1].before.sha256 != task.steps[1].after.sha256
    assert task.segments[0].path.stat().st_size > 0
    assert {check.source.kind for check in task.checks} == {"desktop", "pytest"}
    assert project.command.survivors() == []


def test_a_phone_and_a_pass_whose_video_is_missing(project, tmp_path):
    project.host.packages.enable("android")
    project.write(
        "test_phone.py",
        """
        import os

        def test_note(artemis):
            phone = artemis.android(os.environ["SERIAL"], apps={"notes": ["com.example.notes"]})
            phone.launch("notes")
            phone.type("你好", into={"id": "note"})
            phone.click("Save")
            phone.expect("Saved 你好", video=True)
            phone.long_press({"name": "Save"}, role="button")
            phone.wait("Menu")
            phone.scroll("down", amount=1)
            phone.wait(0)
            phone.screenshot("end")
        """,
    )
    with adb_server(tmp_path) as bench:
        env = {"ARTEMIS_ANDROID_SERVER": bench.address, "SERIAL": bench.plug().serial}
        output = project.pytest("--artemis", env=env, exit=1)
        assert bench.unplug_all() == []
    [task] = project.tasks().values()
    assert [step.status for step in task.steps] == ["done"] * 9
    assert (task.verdict, "was not recorded" in task.reason) == ("unverified", True)
    assert "the evidence does not back every pass" in output


def test_nothing_acts_without_the_flag(project):
    project.write("test_a.py", "def test_1(artemis): artemis.desktop()")
    assert "run pytest with --artemis" in project.pytest(exit=1)


@pytest.fixture(scope="module")
def ran(new_project):
    project = new_project()
    project.host.packages.enable("files")
    project.write("note.txt", "你好")
    project.write("test_tools.py", TOOLS)
    project.write("test_cases.yaml", CASES)
    project.write("test_mistake.yml", "cases:\n  - {id: A, title: A, steps: [clik: Save]}")
    project.write("test_data.yaml", "cases: [{input: 1, output: 2}]")
    project.write(
        "conftest.py",
        """
        def pytest_itemcollected(item):
            if item.name == "MARKED":
                item.add_marker("skip")
        """,
    )
    options = ("--artemis", "--continue-on-collection-errors", "-p", "xdist", "-n", "2")
    project.output = project.pytest(*options, env={"PASSWORD": "hunter2-hunter2"}, exit=1)
    return project


def test_each_test_and_case_gets_the_verdict_that_a_script_would(ran):
    assert ran.results() == {
        "test_mistake.yml": "error",
        "GOOD": "passed",
        "GOOD#2": "passed",
        "BAD": "failed",
        "UNCHECKED": "unverified",
        "REFUSED": "blocked",
        "MARKED": "skipped",
        "test_mixed": "passed",
        "test_wrong": "failed",
        "test_undecided": "unverified",
        "test_not_enabled": "blocked",
        "test_misspelt": "failed",
    }
    assert "7 failed, 3 passed, 1 skipped, 1 error" in ran.output


def test_refusals_say_what_to_mend(ran):
    tasks = ran.tasks()
    assert "artemis plugin enable cua-driver" in tasks["test_not_enabled"].reason
    assert "artemis plugin enable http" in tasks["REFUSED"].reason
    assert "test_mistake.yml:2" in tasks["test_mistake.yml"].reason
    assert "nme" in tasks["test_misspelt"].reason
    assert "artemis_builtins" not in ran.output


def test_a_tests_own_steps_and_its_verbs_share_one_timeline(ran):
    task = ran.tasks()["test_mixed"]
    assert [step.status for step in task.steps] == [*["done"] * 4, "failed", "done"]
    assert [call.tool for call in task.calls] == ["attach", "write", "read", "attach"]
    assert task.calls[-1].evidence[0].path.read_bytes() == b"two"


def test_a_named_secret_is_used_but_not_stored(ran):
    assert (ran.folder / "out.txt").read_text() == "hunter2-hunter2"
    stored = [path for path in ran.home.rglob("*") if path.is_file()]
    assert [path for path in stored if b"hunter2" in path.read_bytes()] == []


def test_case_files_are_chosen_by_pattern_or_by_naming_them(project):
    project.write("pytest.ini", blocks("docs/pytest.md", "ini")[0])
    for name in ("a.cases.yaml", "test_b.yaml", "c.yaml"):
        project.write(name, "cases: [{id: A, title: A, steps: [wait: 0]}]")
    listing = ("--artemis", "--collect-only", "-q")
    assert project.pytest(*listing).startswith("a.cases.yaml::A\n\n")
    assert project.pytest(*listing, "c.yaml").startswith("c.yaml::A\n\n")


def test_only_the_chosen_rounds_are_planned_and_a_late_teardown_error_is_kept(project):
    project.write("test_a.py", "def test_1(): pass")
    project.write("test_b.yaml", "cases: [{id: A, title: A, rounds: 3, steps: [wait: 0]}]")
    project.write("test_c.yaml", "cases: [{id: A, title: Another, steps: [wait: 0]}]")
    project.write(
        "conftest.py",
        """
        import pytest

        @pytest.fixture(scope="session", autouse=True)
        def server():
            yield
            raise RuntimeError("it would not stop")
        """,
    )
    project.pytest("--artemis", "--deselect", "test_b.yaml::A[1]", exit=1)
    unchecked = dict.fromkeys(("A", "A#2", "A (2)"), "unverified")
    assert project.results() == {"test_1": "passed", **unchecked, "A (teardown)": "error"}


def test_a_case_file_is_not_overlooked_however_it_was_saved(project):
    for encoding in ("utf-8-sig", "utf-16", "gbk"):
        text = "cases:\r\n  - {id: A, title: 中文, steps: [wait: 0]}\r\n"
        (project.folder / f"test_{encoding}.yaml").write_bytes(text.encode(encoding))
    project.write("test_large_data.yaml", "#" * 10_000_000 + "\ncases: [steps: []]")
    output = project.pytest("--artemis", "--collect-only", "-q", exit=2)
    assert "2 tests collected, 1 error" in output
    assert "test_gbk.yaml:2: is not UTF-8" in output
