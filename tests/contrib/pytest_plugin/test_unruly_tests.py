"""Tests patch, fake, fork and start threads. Their record must not notice, nor they the record."""

from datetime import UTC, datetime

import pytest

from artemis_hookspecs import Storage

SUITE = """
import asyncio, gc, multiprocessing, os, pathlib, threading, time
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import freezegun, pytest, time_machine

def record(artemis, text=b"kept", name="step"):
    with artemis.step(name):
        artemis.attach(text, name="proof.txt")

def test_frozen_time(artemis):
    with freezegun.freeze_time("2100-01-01"):
        record(artemis)

def test_time_travel(artemis):
    with time_machine.travel(4102444800):
        record(artemis)

def test_patched_functions(artemis):
    broken = {"side_effect": AssertionError("the record used a patched function")}
    with (
        mock.patch("builtins.open", **broken), mock.patch("os.write", **broken),
        mock.patch("os.replace", **broken), mock.patch("time.time", **broken),
        mock.patch("json.dumps", **broken), mock.patch("os.getpid", return_value=1),
        mock.patch.dict(os.environ, clear=True),
    ):
        record(artemis)

def test_faked_files(artemis, fs):
    fs.create_file("/nowhere/proof.txt", contents="kept")
    record(artemis, pathlib.Path("/nowhere/proof.txt"))

class TestFakedThroughout:
    @pytest.fixture(scope="class", autouse=True)
    @classmethod
    def everything(cls, fs_class):
        with freezegun.freeze_time("2001-01-01"):
            yield

    def test_long_faked(self, artemis):
        record(artemis)
        time.sleep(2.1)  # So that storing is due before the next test.

    def test_still_faked(self, artemis):
        record(artemis)

def test_lost_directory(artemis, tmp_path):
    os.chdir(tmp_path)
    pathlib.Path("proof.txt").write_bytes(b"kept")
    record(artemis, pathlib.Path("proof.txt"))
    pathlib.Path("proof.txt").unlink()
    tmp_path.rmdir()

def test_forked(artemis):
    child = multiprocessing.get_context("fork").Process(target=record, args=[artemis])
    child.start()
    child.join()
    assert child.exitcode == 0

def test_no_thread_is_left_running():
    assert threading.active_count() == 1

def test_threads(artemis):
    together = threading.Barrier(4)
    def work(number):
        with artemis.step(str(number)):
            together.wait()
            artemis.attach(str(number), name="number")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))

def test_coroutines(artemis):
    async def work(number):
        with artemis.step(str(number)):
            await asyncio.sleep(0)
            artemis.attach(str(number), name="number")
    async def main():
        await asyncio.gather(*map(work, range(4)))
    asyncio.run(main())

late = []

def test_outlived(artemis):
    late.append(artemis)

def test_after_the_outlived():
    record(late[0])

def test_bad_attachments(artemis):
    artemis.attach(pathlib.Path("/no/such.png"))
    artemis.attach(b"kept", name="odd", media_type="png")
    with pytest.raises(TypeError, match="not dict"):
        artemis.attach({})
"""


@pytest.fixture(scope="module")
def ran(new_project):
    project = new_project()
    project.write("test_unruly.py", SUITE)
    project.since = datetime.now(UTC)
    project.pytest("--artemis", "-p", "fakefs", "-W", "error", env={"ARTEMIS_HOME": "../home"})
    return project


@pytest.fixture(scope="module")
def tasks(ran):
    return ran.tasks()


def test_all_pass_and_the_store_is_whole(ran):
    assert ran.batch.counts == {"passed": SUITE.count("def test_")}
    assert list(ran.host.get(Storage).check()) == []


@pytest.mark.parametrize(
    "name",
    [
        *("frozen_time", "patched_functions", "faked_files", "long_faked", "still_faked"),
        *("time_travel", "lost_directory", "forked"),
    ],
)
def test_a_step_has_its_file_and_the_real_time(ran, tasks, name):
    task = tasks[f"test_{name}"]
    [step] = task.steps
    assert [file.path.read_bytes() for file in step.calls[0].evidence] == [b"kept"]
    assert ran.since < task.started_at < step.started_at < task.ended_at < datetime.now(UTC)


@pytest.mark.parametrize("name", ["test_threads", "test_coroutines"])
def test_overlapping_steps_keep_their_own_files(tasks, name):
    pairs = [
        (step.name, call.evidence[0].path.read_text())
        for step in tasks[name].steps
        for call in step.calls
    ]
    assert sorted(pairs) == [(n, n) for n in "0123"]


def test_a_late_step_goes_to_no_other_test(tasks):
    assert tasks["test_outlived"].steps == tasks["test_after_the_outlived"].steps == ()


def test_a_missing_file_is_a_warning_and_an_odd_type_loses_nothing(tasks):
    task = tasks["test_bad_attachments"]
    [warning] = [event.data["message"] for event in task.events if event.kind == "task.warning"]
    assert "'such.png' is missing" in warning
    assert task.files[0].path.read_bytes() == b"kept"
