"""What is stored when, and with which other plugins."""

import pytest

ONE = "def test_1(artemis):\n    with artemis.step('a'): artemis.attach(b'x', name='x')"


def test_without_the_flag_the_host_is_not_even_imported(project):
    project.write(
        "test_a.py",
        """
        import sys

        def test_1(artemis):
            with artemis.step("a"):
                artemis.attach(b"x", name="x")
            assert [name for name in sys.modules if name.startswith("artemis_")] == []
        """,
    )
    project.write("test_cases.yaml", "cases: [{id: A, title: A, steps: [wait: 0]}]")
    assert "1 passed" in project.pytest()
    assert not project.home.exists()


@pytest.mark.parametrize("option", ["--collect-only", "--setup-only", "--fixtures"])
def test_a_session_that_only_looks_stores_nothing(project, option):
    project.write("test_a.py", ONE)
    project.pytest("--artemis", option)
    assert not project.home.exists()


def test_a_session_with_no_tests_leaves_no_batch(project):
    project.write("test_a.py", ONE)
    project.pytest("--artemis", "-k", "nothing", exit=5)
    assert list(project.host.tasks.batches()) == []


def test_an_unusable_data_folder_is_refused_before_any_test(project):
    project.write("test_a.py", ONE)
    project.home.write_text("a file")
    output = project.pytest("--artemis", exit=4)
    assert str(project.home) in output
    assert "passed" not in output


def test_each_rerun_is_a_round_and_the_failure_stays(project):
    project.write(
        "test_a.py",
        """
        tries = []

        def test_1(artemis):
            tries.append(1)
            print("try", len(tries))
            with artemis.step(f"try {len(tries)}"):
                assert len(tries) == 2
        """,
    )
    project.pytest("--artemis", "-p", "rerunfailures", "--reruns", "3", "--artemis-title", "回归")
    assert project.results() == {"test_1": "failed", "test_1#2": "passed"}
    assert project.batch.title == "回归"
    second = project.tasks()["test_1#2"]
    assert [step.name for step in second.steps] == ["try 2"]
    assert second.files[0].path.read_text() == "try 2\n"


def test_a_test_that_runs_several_times_has_a_task_each_time(project):
    project.write("test_a.py", ONE)
    twice = ("--keep-duplicates", "test_a.py", "test_a.py")
    project.pytest("--artemis", *twice, "-p", "xdist", "--dist", "each", "--tx", "2*popen")
    names = [f"test_1{copy} @gw{n}" for copy in ("", " (2)") for n in (0, 1)]
    assert project.results() == dict.fromkeys(names, "passed")


def test_steps_written_for_allure_are_kept(project):
    project.write(
        "test_a.py",
        """
        import allure, pytest

        @allure.step("登录 {user}")
        def log_in(user):
            allure.attach("<p>hi</p>", "page", allure.attachment_type.HTML)

        @allure.feature("账户")
        @allure.severity(allure.severity_level.CRITICAL)
        @allure.title("以 {user} 登录")
        @pytest.mark.parametrize("user", ["ann"])
        def test_1(user):
            log_in(user)
            allure.attach.file(__file__, "source")
            with allure.step("check"):
                assert user == "bob"
        """,
    )
    project.pytest("--artemis", "-p", "allure_pytest", exit=1)
    [task] = project.tasks().values()
    assert [(s.name, s.status) for s in task.steps] == [("登录 'ann'", "done"), ("check", "failed")]
    [page] = task.calls[0].evidence
    assert (page.media_type, page.path.read_text()) == ("text/html", "<p>hi</p>")
    assert task.files[0].path.read_bytes() == (project.folder / "test_a.py").read_bytes()
    assert task.title == "以 ann 登录"
    assert task.case.labels == {"user": "ann", "feature": "账户", "severity": "critical"}
