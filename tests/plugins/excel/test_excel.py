import csv
import subprocess
from datetime import datetime, timedelta
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import openpyxl
import pytest

from artemis_hookspecs import (
    ConflictError,
    Facts,
    FileRef,
    Missing,
    Receipt,
    Section,
    Table,
    Text,
)
from tests.support.reports import AWKWARD, add_video, exported, sheet_rows
from tests.support.staged_runs import contributing, picture, staged


@pytest.fixture
def stage(tmp_path):
    with staged(tmp_path, contributing(lambda _task: stage.extra)) as stage:
        stage.extra = []
        yield stage


def linked(cell):
    return Path(url2pathname(urlsplit(cell.hyperlink.target).path))


def test_sheets_have_frozen_filtered_headers_and_real_dates_and_numbers(stage):
    batch, (passed, failed) = stage.batch(stage.ending("passed"), stage.ending("failed", "No"))
    path = exported(stage, batch, "xlsx")
    summary, *sheets = openpyxl.load_workbook(path)
    assert [sheet.title for sheet in sheets] == ["Cases", "Checks", "Steps", "Evidence", "Details"]
    assert all((it.freeze_panes, it.auto_filter.ref) == ("B2", it.dimensions) for it in sheets)
    assert {("Failed", 1), ("Passed", 1), ("The batch did not pass", None)} < set(summary.values)
    assert len(summary._charts) == 1

    first, second = sheet_rows(path, "Cases")
    assert (first["Task ID"].value, second["Task ID"].value) == (failed.id, passed.id)
    task = stage.host.tasks.summary(failed.id)
    started = task.started_at.astimezone().replace(tzinfo=None)
    assert isinstance(first["Started"].value, datetime)
    assert abs(first["Started"].value - started) < timedelta(seconds=0.01)
    assert first["Seconds"].value == round((task.ended_at - task.started_at).total_seconds(), 3)
    assert first["Round"].value == 1


def test_links_lead_to_the_evidence_and_a_lost_file_is_stated(stage):
    def play(run):
        call = stage.click(stage.shot("before", picture("red")), stage.shot("after", picture()))
        add_video(run, call, b"video")
        with run.step("Ask"):
            body = stage.file("好的".encode(), "body.txt", "text/plain")
            stage.call("request", Receipt("completed", data={"status": 200}, attachments=(body,)))

    task = stage.run(play)
    task.steps[0].after.path.unlink()
    path = exported(stage, task, "xlsx")
    click, ask = sheet_rows(path, "Steps")
    assert linked(click["Before"]).read_bytes() == picture("red")
    assert (click["After"].value, click["After"].hyperlink) == (
        "after.png: the file is missing.",
        None,
    )
    assert (linked(click["Video"]).read_bytes(), click["Video time"].value) == (b"video", 2)
    assert ask["Details"].value == "status: 200"
    assert [row["Note"].value for row in sheet_rows(path, "Evidence")] == [None, None, "好的", None]


def test_every_block_of_an_added_section_is_listed(stage, tmp_path):
    (own := tmp_path / "自己的 100% #1.bin").write_bytes(b"own")
    blocks = [Text("Title", "heading"), Table(["a", "b"], [["1", "2"]]), FileRef("Own", own)]
    stage.extra = [Section("steps", "Extra", [*blocks, Missing("gone")])]
    rows = sheet_rows(exported(stage, stage.run(lambda _run: None), "xlsx"), "Details")
    contents = [row["Content"] for row in rows if row["Section"].value == "Extra"]
    assert [cell.value for cell in contents] == ["Title", "1", "2", "Own", "gone"]
    assert linked(contents[3]) == own


def test_rows_past_a_sheets_end_go_on_and_links_past_the_limit_are_announced(stage, monkeypatch):
    monkeypatch.setattr("artemis_builtins.excel.workbook.MOST_ROWS", 4)
    for module in ("workbook", "links"):
        monkeypatch.setattr(f"artemis_builtins.excel.{module}.MOST_LINKS", 1)
    batch, _tasks = stage.batch(stage.ending("passed"), stage.ending("passed"))
    path = exported(stage, batch, "xlsx")
    rows = sheet_rows(path, "Evidence") + sheet_rows(path, "Evidence 2")
    assert [bool(row["File"].hyperlink) for row in rows] == [True, False, False, True]
    assert "Only the first 1 files" in str(list(openpyxl.load_workbook(path)["Summary"].values))


def test_a_cancelled_export_leaves_no_rows_in_temporary_files(stage, tmp_path, monkeypatch):
    def cancel(packing):
        if packing.done:
            assert list(scratch.iterdir())
            raise ConflictError("cancelled")

    task = stage.run(stage.ending("passed"))
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(scratch))
    with pytest.raises(ConflictError):
        exported(stage, task, "xlsx", progress=cancel)
    assert list(scratch.iterdir()) == []


def test_libreoffice_reads_any_text_as_the_text_it_is(stage, tmp_path):
    texts = {**AWKWARD, "_x0041_ _x000D_": "_x0041_ _x000D_", "+86": "+86", " padded ": " padded "}
    facts = {f"n{number}": text for number, text in enumerate([*texts, "😀" * 40_000])}
    stage.extra = [Section("extra", "Extra", [Facts(facts)])]
    path = exported(stage, stage.run(stage.ending("failed", "=A1"), title="=B2"), "xlsx", "a.xlsx")
    book = openpyxl.load_workbook(path)
    assert {cell.data_type for sheet in book for row in sheet for cell in row} == {"s", "n", "d"}

    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    sixth_sheet = "csv:Text - txt - csv (StarCalc):44,34,76,1,,0,false,true,false,false,false,6"
    command = ["soffice", profile, "--headless", "--convert-to", sixth_sheet, path]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    with (tmp_path / "a-Details.csv").open(encoding="utf-8", newline="") as lines:
        *shown, long = (it["Content"] for it in csv.DictReader(lines) if it["Section"] == "Extra")
    assert shown == list(texts.values())
    assert "24000 characters left out" in long
    assert len(long.encode("utf-16-le")) // 2 <= 32_767


def test_text_of_many_lines_wraps_in_a_row_as_tall_as_it_needs_or_excel_allows(stage):
    scripts = {str(lines): "\n".join(["- wait: 0"] * lines) for lines in (3, 20, 200)}
    stage.extra = [Section("extra", "Extra", [Facts(scripts)])]
    rows = sheet_rows(exported(stage, stage.run(lambda _run: None), "xlsx"), "Details")
    cells = [row["Content"] for row in rows if row["Section"].value == "Extra"]
    assert all(cell.alignment.wrap_text for cell in cells)
    assert [cell.parent.row_dimensions[cell.row].height for cell in cells] == [51, 340, 409]
