"""Sessions that end early never read as passed, and keep what had happened."""

import signal

import pytest

from tests.support.waiting import eventually

HANGS = """
import pathlib, threading, pytest

@pytest.fixture
def tidy(artemis):
    yield
    with artemis.step("tidy"):
        pass

def test_1(): pass
def test_2(): pass

def test_3(artemis, tidy):
    with artemis.step("first"):
        artemis.attach(b"kept", name="proof")
    with artemis.step("second"):
        pathlib.Path("reached").touch()
        threading.Event().wait()

def test_4(): pass
"""
CUT_OFF = {"test_1": "passed", "test_2": "passed", "test_3": "interrupted", "test_4": "not run"}


def stop_in_the_third_test(project, how):
    project.write("test_hangs.py", HANGS)
    process = project.start("--artemis")
    eventually((project.folder / "reached").exists)
    assert project.batch.active
    process.send_signal(how)
    process.communicate()
    return process.returncode


def test_a_kill_keeps_the_running_tests_steps(project):
    stop_in_the_third_test(project, signal.SIGKILL)
    assert project.results() == CUT_OFF
    steps = project.tasks()["test_3"].steps
    assert [(s.name, s.status) for s in steps] == [("first", "done"), ("second", "interrupted")]
    assert steps[0].calls[0].evidence[0].path.read_bytes() == b"kept"
    assert "1 not run" in project.command("batches").stdout


def test_ctrl_c_still_records_the_teardown(project):
    assert stop_in_the_third_test(project, signal.SIGINT) == 2
    assert project.results() == CUT_OFF
    steps = project.tasks()["test_3"].steps
    assert [step.status for step in steps] == ["done", "interrupted", "done"]


def test_tests_after_the_first_failure_are_not_run(project):
    project.write("test_a.py", "def test_1(): assert False\ndef test_2(): pass")
    assert "1 failed, 1 not run" in project.pytest("--artemis", "-x", exit=1)
    assert project.results() == {"test_1": "failed", "test_2": "not run"}


def test_a_file_that_cannot_be_loaded_stops_the_session_and_is_named(project):
    project.write("test_a.py", "def test_1(): pass")
    project.write("test_b.py", "def test_2(:")
    project.pytest("--artemis", exit=2)
    assert project.results() == {"test_b.py": "error", "test_1": "not run"}
    assert "SyntaxError" in project.tasks()["test_b.py"].reason


def test_leaving_with_exit_code_zero_is_no_pass(project):
    project.write("test_a.py", "import pytest\ndef test_1(): pytest.exit('enough', returncode=0)")
    project.pytest("--artemis")
    [task] = project.tasks().values()
    assert (task.status, task.reason) == ("interrupted", "pytest was interrupted: enough")


@pytest.mark.parametrize(
    ("hook", "code"),
    [
        ("def pytest_sessionfinish(session): session.exitstatus = 1", 1),
        ("def pytest_runtest_logfinish(): raise RuntimeError('a bad plugin')", 3),
    ],
    ids=["such as too little coverage", "an internal error"],
)
def test_a_fault_outside_every_test_keeps_the_batch_from_passing(project, hook, code):
    project.write("conftest.py", hook)
    project.write("test_a.py", "def test_1(): pass")
    project.pytest("--artemis", exit=code)
    task = project.tasks()["pytest"]
    assert task.status == "failed"
    assert f"exit code {code}" in task.reason


def test_a_crashed_worker_loses_nothing(project):
    project.write(
        "test_a.py",
        """
        import os, pathlib, pytest

        def test_1(): pass

        @pytest.mark.flaky(reruns=1)
        def test_2(artemis):
            with artemis.step("before"):
                pass
            if not os.path.exists("crashed"):
                pathlib.Path("crashed").touch()
                os._exit(9)

        def test_3(): pass
        """,
    )
    project.pytest("--artemis", "-p", "xdist", "-n", "1", "-p", "rerunfailures", "--reruns", "1")
    passed = dict.fromkeys(("test_1", "test_2#2", "test_3"), "passed")
    assert project.results() == passed | {"test_2": "interrupted"}
    assert [step.name for step in project.tasks()["test_2"].steps] == ["before"]


def test_a_session_that_can_no_longer_be_stored_stops_and_fails(project):
    project.write(
        "test_a.py",
        """
        import pathlib, resource

        def test_1():
            resource.setrlimit(resource.RLIMIT_FSIZE, (1, resource.RLIM_INFINITY))

        def test_2():
            pathlib.Path("ran").touch()
        """,
    )
    output = project.pytest("--artemis", "-s", "-p", "no:cacheprovider", exit=2)
    assert "artemis: not everything was stored" in output
    assert not (project.folder / "ran").exists()
    assert project.results() == {"test_1": "interrupted", "test_2": "not run"}
