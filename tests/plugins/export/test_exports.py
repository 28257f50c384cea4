import json
import os
import re
import shlex
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace
from xml.etree import ElementTree
from zipfile import ZipFile

import docx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from artemis_hookspecs import (
    ArtemisError,
    Check,
    Exports,
    InputError,
    NotFoundError,
    PluginError,
    Receipt,
    ReportFormat,
    Verdict,
)
from tests.support.packages import plugin
from tests.support.reports import AWKWARD, exported, sheet_rows, word_text
from tests.support.staged_runs import staged

DOCS = Path(__file__).parents[3] / "docs"
MANUAL = (DOCS / "reports.md").read_text("utf-8")
EXTENDING = (DOCS / "adding-to-reports.md").read_text("utf-8")


@pytest.fixture
def out(tmp_path):
    (tmp_path / "out").mkdir()
    return tmp_path / "out"


@pytest.fixture
def stage(tmp_path):
    """It has the format `plain`, which is written by whatever `stage.write` is."""
    plain = ReportFormat("plain", ".txt", "text/plain", lambda *given: stage.write(*given))
    with staged(tmp_path, plugin("extra", artemis_report_formats=lambda: [plain])) as stage:
        stage.write = lambda report, file: file.write(report.title.encode())
        stage.exports = stage.host.get(Exports)
        stage.done, [stage.task] = stage.batch(stage.ending("passed"))
        yield stage


def test_missing_folders_are_made_and_a_replaced_file_keeps_its_mode(stage, out):
    path = stage.exports.task(stage.task.id, "plain", to=out / "新" / "报告.txt")
    assert path.read_text(encoding="utf-8") == "TC-1 · Staged"
    path.chmod(0o600)
    assert stage.exports.batch(stage.done.id, "plain", to=str(path)).read_text() == "Nightly"
    assert path.stat().st_mode & 0o777 == 0o600
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize(
    ("fault", "seen"), [(ValueError, PluginError), (KeyboardInterrupt, KeyboardInterrupt)]
)
def test_a_failed_export_leaves_the_old_file_and_nothing_else(stage, out, fault, seen):
    def write(_report, file):
        file.write(b"half")
        raise fault

    stage.write, path = write, out / "report.txt"
    path.write_text("old")
    with pytest.raises(seen) as raised:
        stage.exports.task(stage.task.id, "plain", to=path)
    assert seen is KeyboardInterrupt or raised.value.plugin == "extra"
    assert {file: file.read_text() for file in out.iterdir()} == {path: "old"}
    assert not stage.exports.packing(stage.task.id)


def test_a_full_disk_is_named_as_such(stage, out):
    stage.write = lambda _report, _file: Path("/dev/full").write_bytes(b"x")
    with pytest.raises(ArtemisError, match=r"report\.txt: No space left.*free some space"):
        stage.exports.task(stage.task.id, "plain", to=out / "report.txt")
    assert not list(out.iterdir())


def test_a_place_that_cannot_be_written_is_refused_by_name(stage, out):
    (out / "file").touch()
    os.mkfifo(out / "pipe")
    for place in (out, out / "pipe", out / "file" / "report.txt", out / ("long" * 100)):
        with pytest.raises(InputError, match=f"cannot write {re.escape(str(place))}"):
            stage.exports.task(stage.task.id, "plain", to=place)
    assert sorted(path.name for path in out.iterdir()) == ["file", "pipe"]


def test_a_batch_is_not_taken_for_a_task(stage, out):
    with pytest.raises(NotFoundError):
        stage.exports.task(stage.done.id, "plain", to=out / "report.txt")


def test_exports_of_one_batch_take_turns_and_its_tasks_are_packing_meanwhile(stage, out):
    other = stage.run(lambda _run: None)
    writing, proceed, alone = threading.Event(), threading.Event(), threading.Lock()

    def write(_report, file):
        assert alone.acquire(blocking=False)
        writing.set()
        assert proceed.wait(60)
        file.write(b"whole")
        alone.release()

    stage.write = write
    with ThreadPoolExecutor(4) as pool:
        jobs = [
            pool.submit(stage.exports.batch, stage.done.id, "plain", to=out / "report.txt")
            for _ in range(4)
        ]
        assert writing.wait(60)
        packing = [stage.exports.packing(task.id) for task in (stage.task, other)]
        proceed.set()
    assert packing == [True, False]
    assert [job.result().read_text() for job in jobs] == ["whole"] * 4
    assert not stage.exports.packing(stage.task.id)


def test_the_commands_in_the_manual_write_their_files(stage, artemis):
    ids = {"TASK": stage.task.id[:8], "BATCH": stage.done.id}
    results = [
        artemis.json(*[ids.get(it, it) for it in words])
        for words in map(shlex.split, re.findall(r"^artemis (export .*)", MANUAL, re.MULTILINE))
    ]
    assert [(it["id"], it["kind"], it["format"]) for it in results] == [
        (stage.task.id, "task", "docx"),
        *((stage.done.id, "batch", format) for format in ("docx", "xlsx", "html", "junit")),
    ]
    assert docx.Document(results[1]["path"]).paragraphs[0].text == "测试报告"
    assert Path(results[3]["path"], "index.html").is_file()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--format", "rtf", "-o", "a.docx"], r"no format 'rtf'.*docx"),
        (["-o", "a.rtf"], r"a --format: .*docx"),
        (["--format", "docx", "-o", "a.xlsx"], r"another format; end it in .docx"),
        (["-o", "a.docx", "--language", "tlh"], r"no language 'tlh'.*zh"),
    ],
)
def test_bad_usage_exits_2_with_the_choices(stage, artemis, tmp_path, arguments, cause):
    result = artemis("export", stage.task.id, *arguments, exit=2)
    assert result.stdout == ""
    assert re.fullmatch(f"artemis: .*{cause}.*\n", result.stderr)
    assert not list(tmp_path.glob("a.*"))


def test_the_extension_in_the_manual_adds_its_section_and_format(tmp_path):
    [code] = re.findall(r"```python\n(.*?)```", EXTENDING, re.DOTALL)
    names = {"__name__": "manual"}
    exec(code, names)
    with staged(tmp_path, SimpleNamespace(**names)) as stage:
        task, exports = stage.run(stage.ending("failed")), stage.host.get(Exports)
        listing = exports.task(task.id, "list", to=tmp_path / "a.txt")
        word = docx.Document(exports.task(task.id, "docx", to=tmp_path / "a.docx"))
    assert listing.read_text(encoding="utf-8") == "TC-1 · Staged: Failed\n"
    assert [cell.text for cell in word.tables[-1].rows[0].cells] == ["Calls", "1"]


def test_no_text_breaks_any_format(stage):
    awkward = st.sampled_from([*AWKWARD, "{name}", "%s", "_x0041_", "\r\n", "\u2028", "../", "'"])
    anything = st.text(st.characters(exclude_categories=()), max_size=6)

    @settings(max_examples=8)
    @given(st.lists(awkward | anything, min_size=4, max_size=12).map("".join))
    def check(text):
        def play(run):
            with run.step(text) as step:
                call = stage.call("request", Receipt("completed", summary=text, data={text: text}))
                step.fail(text)
            run.warn(text)
            file = run.attach(b"\xff\0", name=text, media_type="text/plain")
            return Verdict("failed", text, (Check(text, "failed", call.source, (file.id,), text),))

        batch, [task] = stage.batch(play, title=text)
        assert stage.host.tasks.summary(task.id).verdict == "failed"
        ElementTree.parse(exported(stage, batch, "junit"))
        with ZipFile(exported(stage, batch, "zip")) as bundle:
            assert task.id in word_text(bundle.open("report.docx"))
            assert sheet_rows(bundle.open("report.xlsx"), "Cases")[0]["Task ID"].value == task.id
            assert task.id in bundle.read("index.html").decode()
            [entry] = json.loads(bundle.read("index.json").decode())["tasks"]
            assert bundle.read(entry["evidence"][0]["path"]) == b"\xff\0"

    check()
