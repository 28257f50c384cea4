"""Folders as destinations, killed exports and the terminal's progress."""

import os
import pty
import signal
import sys
from contextlib import suppress
from zipfile import ZipFile

import pytest

from artemis_hookspecs import ConflictError, Exports, InputError, PluginError, ReportFormat
from tests.support.packages import plugin
from tests.support.reports import exported
from tests.support.staged_runs import staged

STALLS_AFTER_A_TASK = """
import sys
from artemis_hookspecs import Exports
from artemis_host import Host

def stall(packing):
    if packing.done:
        print("halfway", flush=True)
        sys.stdin.read()

home, batch, format, path = sys.argv[1:]
Host(home).get(Exports).batch(batch, format, to=path, progress=stall)
"""


@pytest.fixture
def stage(tmp_path):
    with staged(tmp_path) as stage:
        stage.done, stage.tasks = stage.batch(stage.ending("passed"), stage.ending("failed"))
        yield stage


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_folder_is_replaced_but_no_file_of_anyone_elses_is_lost(stage):
    folder = exported(stage, stage.done, "html", "site")
    (folder / "notes.txt").write_text("mine")
    (folder / "cases" / ".DS_Store").touch()
    exported(stage, stage.run(lambda _run: None), "html", "site")
    assert not (folder / "cases").exists()
    exported(stage, stage.tasks[0], "html", "site")
    [shelf] = (folder / "cases").iterdir()
    assert all(stage.tasks[0].id in path.name for path in shelf.iterdir())
    assert (folder / "notes.txt").read_text() == "mine"

    (shelf / "mine.png").touch()
    (other := folder.with_name("other")).mkdir()
    (other / "index.html").write_text("mine")
    before = contents(folder.parent)
    for name, cause in [
        ("site", f"cases/{shelf.name}/mine.png is not from an earlier export"),
        ("other", "index.html is not from an earlier export"),
        ("site/notes.txt", "it is a file"),
    ]:
        with pytest.raises(InputError, match=cause):
            exported(stage, stage.done, "html", name)
    assert contents(folder.parent) == before


@pytest.mark.parametrize("format", ["docx", "xlsx", "zip", "html", "junit"])
def test_a_cancelled_export_leaves_the_earlier_one_as_it_was(stage, format):
    def cancel(packing):
        if packing.size > heard[-1].size:
            raise ConflictError("cancelled")

    heard = []
    path = exported(stage, stage.done, format, progress=heard.append)
    assert (heard[-1].done, heard[-1].total, heard[-1].size > 0) == (2, 2, True)
    before, heard = contents(path.parent), heard[:1]
    for name in (path.name, "new"):
        with pytest.raises(ConflictError):
            exported(stage, stage.done, format, name, progress=cancel)
    assert contents(path.parent) == before
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("format", ["zip", "html"])
def test_a_killed_export_leaves_only_a_hidden_draft_which_the_next_removes(stage, artemis, format):
    out = stage.host.home.parent / "reports"
    program = sys.executable, "-c", STALLS_AFTER_A_TASK
    process = artemis.start(stage.host.home, stage.done.id, format, out / "a", program=program)
    assert process.stdout.readline() == "halfway\n"
    other = exported(stage, stage.run(stage.ending("passed")), "junit")
    [draft] = set(out.iterdir()) - {other}
    process.send_signal(signal.SIGKILL)
    process.wait()
    assert draft.name.startswith(".")
    assert not stage.host.get(Exports).packing(stage.tasks[0].id)
    path = exported(stage, stage.done, format, "a")
    assert set(out.iterdir()) == {other, path}


def test_a_format_cannot_write_outside_its_folder(tmp_path):
    def fill(_host, _report, folder):
        folder.add("../../../escaped.txt", b"")

    format = ReportFormat("tree", ".tree", "application/zip", fill=fill, unpacked=True)
    with staged(tmp_path, plugin("extra", artemis_report_formats=lambda: [format])) as stage:
        for name in ("folder", "a.zip"):
            with pytest.raises(PluginError, match="not a plain relative path"):
                exported(stage, stage.run(lambda _run: None), "tree", name)


def test_a_terminal_shows_progress_and_is_left_clean(stage, artemis, tmp_path):
    screen, terminal = pty.openpty()
    process = artemis.start("export", stage.done.id, "-o", "a.html.zip", stderr=terminal)
    os.close(terminal)
    shown = b""
    with suppress(OSError), os.fdopen(screen, "rb", 0) as output:
        while chunk := output.read(4096):
            shown += chunk
    assert process.wait() == 0
    assert b"0 of 2 tasks" in shown
    assert shown.split(b"\r")[-2].strip() == b""
    assert "index.html" in ZipFile(tmp_path / "a.html.zip").namelist()
