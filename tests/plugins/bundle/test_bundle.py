import json
import re
import subprocess
from io import BytesIO
from pathlib import Path, PureWindowsPath
from urllib.parse import unquote
from zipfile import ZIP_BZIP2, ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

import pytest
from attrs import evolve

from artemis_hookspecs import FileRef, Receipt, Section
from artemis_host.cli import main
from tests.support.reports import add_video, bundle_index, exported, sheet_rows, word_text
from tests.support.staged_runs import contributing, picture, staged

VIDEO = bytes(5000)
NAMES = ["CON", "nul.txt", "a/../../b", "C:\\x", 'a<>:"|?*', "dot. ", "..", "长" * 90, "Ab", "aB"]


@pytest.fixture(scope="module")
def stage(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bundle")
    (own := folder / "own.csv").write_text("a,b")
    extra = contributing(lambda _task: [Section("extra", "Extra", [FileRef("Table", own)])])
    with staged(folder, extra) as stage:
        yield stage


@pytest.fixture(scope="module")
def task(stage):
    def play(run):
        add_video(run, stage.click(stage.shot("after", picture("red"))), VIDEO)
        stage.click(stage.shot("before", picture("red")), stage.shot("after", picture("green")))
        with run.step("Ask"):
            body = stage.file(b"{}", "body.json", "application/json", "response")
            stage.call("request", Receipt("completed", attachments=(body,)))
        run.attach(b"started", name="stage.log", media_type="text/plain", kind="log")

    task = stage.run(play)
    task.steps[1].after.path.write_bytes(b"overwritten")
    return task


@pytest.fixture(scope="module")
def bundle(stage, task):
    return exported(stage, task, "zip")


@pytest.fixture
def verify(capsys, monkeypatch):
    """The command, in this process: its exit status, and its JSON or its error."""
    monkeypatch.setattr("signal.signal", lambda *_given: None)

    def run(path):
        status = main(["verify", str(path), "--json"], only=["bundle"])
        out, error = capsys.readouterr()
        return status, json.loads(out) if out else error

    return run


def repacked(bundle, path, changes, method=ZIP_DEFLATED):
    with ZipFile(bundle) as source, ZipFile(path, "w", method) as target:
        contents = {name: source.read(name) for name in source.namelist()} | changes
        for name, content in contents.items():
            if content is not None:
                target.writestr(name, content)
    return path


def faults(result):
    return {key: result[key] for key in ("changed", "missing", "added") if result[key]}


def test_the_index_links_step_call_source_and_video_time_and_says_what_is_missing(bundle, task):
    [entry] = bundle_index(bundle)["tasks"]
    filmed, unfilmed, asked = (step["calls"][0] for step in entry["steps"])
    [segment] = entry["segments"]
    assert (filmed["id"], filmed["source"]["resource"]) == (task.calls[0].id, "desktop:stage")
    assert (filmed["package"], filmed["version"]) == ("stage", "1.2.3")
    assert filmed["video"] == {
        "segment": segment["evidence_id"],
        "path": segment["path"],
        "seconds": 2,
    }
    assert unfilmed["video"] == {"missing": "No video · the encoder failed"}
    assert asked["video"] is None
    assert entry["steps"][0]["missing"] == {"before": "no picture was captured"}

    evidence = {file["id"]: file for file in entry["evidence"]}
    damaged = evidence.pop(entry["steps"][1]["after"])
    assert damaged["path"] is None
    assert "damaged" in damaged["missing"]
    with ZipFile(bundle) as archive:
        packed = {archive.read(file["path"]) for file in evidence.values()}
        assert packed == {picture("red"), b"{}", b"started", VIDEO}
        assert sum(name.endswith(".png") for name in archive.namelist()) == 1
        assert archive.getinfo(segment["path"]).compress_type == ZIP_STORED
        record = archive.read(entry["record"]).decode()
    assert json.loads(record)["steps"][0]["calls"][0]["arguments"] == {"name": "Save"}
    assert str(task.steps[0].after.path.parent) not in record


def test_a_bundle_unpacks_with_working_reports_and_passes_sha256sum(bundle, tmp_path):
    subprocess.run(["unzip", "-q", bundle], cwd=tmp_path, check=True)
    subprocess.run(["sha256sum", "--check", "--quiet", "SHA256SUMS"], cwd=tmp_path, check=True)
    assert {"index.html", "report.docx", "report.xlsx"} < {path.name for path in tmp_path.iterdir()}
    links = [
        tmp_path / unquote(cell.hyperlink.target)
        for title in ("Evidence", "Details")
        for row in sheet_rows(tmp_path / "report.xlsx", title)
        for cell in row.values()
        if cell.hyperlink
    ]
    assert {picture("red"), b"a,b"} < {link.read_bytes() for link in links}


def test_any_names_unpack_on_windows_by_case_and_round_and_none_overwrites_another(stage, verify):
    def play(run):
        for name in NAMES if run.case.id == "CON" else ["1.png"]:
            run.attach(f"{run.task_id} {name}".encode(), name=name, media_type="text/plain")

    cases = [evolve(stage.case(play), id=name, rounds=1 + (name == "Ab")) for name in NAMES]
    stage._plays |= dict.fromkeys(NAMES, play)
    batch = stage.host.tasks.submit(cases)
    for queued in stage.host.tasks.list(oldest_first=True):
        if queued.batch_id == batch.id:
            stage.host.tasks.execute(queued.id)
    bundle = exported(stage, batch, "zip")
    with ZipFile(bundle) as archive:
        names = archive.namelist()
        for entry in bundle_index(bundle)["tasks"]:
            for file in entry["evidence"]:
                assert archive.read(file["path"]).decode() == f"{entry['id']} {file['name']}"
                assert f"/round-{entry['round']}-{entry['id']}/" in file["path"]
    assert len({name.casefold() for name in names}) == len(names)
    for name in names:
        assert len(name) < 160
        for part in name.split("/"):
            assert not PureWindowsPath(part).is_reserved()
            assert part == part.strip(". ") != ""
            assert not set(part) & set('<>:"\\|?*')
    assert verify(bundle)[0] == 0


def test_the_commands_in_the_manual_make_a_bundle_and_accept_it(stage, artemis):
    batch, _tasks = stage.batch(stage.ending("passed"))
    manual = (Path(__file__).parents[3] / "docs" / "bundles.md").read_text(encoding="utf-8")
    export, verify = re.findall(r"^artemis (.*)", manual.replace("BATCH", batch.id), re.MULTILINE)
    artemis(*export.split(), "--home", stage.host.home)
    assert "files match the index" in artemis(*verify.split()).stdout


def test_verify_names_each_changed_missing_and_added_file(bundle, tmp_path, artemis):
    video = bundle_index(bundle)["tasks"][0]["segments"][0]["path"]
    changes = {video: b"\1" + VIDEO[1:], "report.docx": None, "extra.txt": b"", "folder/": b""}
    result = artemis("verify", repacked(bundle, tmp_path / "b.zip", changes), exit=1)
    assert result.stdout.splitlines()[:-1] == [
        f"changed: {video}",
        "missing: report.docx",
        "added: extra.txt",
    ]


def test_a_change_to_any_one_file_is_found_the_index_included(bundle, tmp_path, verify):
    with ZipFile(bundle) as archive:
        contents = {name: archive.read(name) for name in archive.namelist()}
    for name, content in contents.items():
        for fault, change in [("changed", content + b" "), ("changed", b"x"), ("missing", None)]:
            status, result = verify(repacked(bundle, tmp_path / "b.zip", {name: change}))
            assert (status, faults(result)) == (1, {fault: [name]})


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_a_flipped_bit_and_a_second_entry_of_one_name_are_found(bundle, tmp_path, verify):
    (path := tmp_path / "b.zip").write_bytes(bundle.read_bytes().replace(VIDEO, b"\1" + VIDEO[1:]))
    with ZipFile(path, "a") as archive:
        archive.writestr("report.docx", archive.read("report.docx"))
    video = bundle_index(bundle)["tasks"][0]["segments"][0]["path"]
    assert faults(verify(path)[1]) == {"changed": [video], "added": ["report.docx"]}


def test_what_is_no_bundle_is_refused_by_name(bundle, tmp_path, verify):
    (cut := tmp_path / "cut.zip").write_bytes(bundle.read_bytes()[:-300])
    newer = json.dumps({"format": "artemis-bundle", "version": 2})
    for path, cause in [
        (tmp_path / "absent.zip", "No such file"),
        (tmp_path, "Is a directory"),
        (cut, "cut short"),
        (repacked(bundle, tmp_path / "a.zip", {"index.json": b"[]", "SHA256SUMS": None}), "not an"),
        (repacked(bundle, tmp_path / "b.zip", {"index.json": newer}), "newer release"),
        (repacked(bundle, tmp_path / "c.zip", {"index.json": bytes(10**7)}), "200 times"),
        (repacked(bundle, tmp_path / "d.zip", {}, ZIP_BZIP2), "other than Deflate"),
    ]:
        status, error = verify(path)
        assert (status, str(path) in error, cause in error) == (2, True, True), error


def test_past_a_size_the_word_report_names_pictures_instead_of_holding_them_again(
    stage, monkeypatch
):
    monkeypatch.setattr("artemis_builtins.word.blocks.MOST_PICTURE_BYTES_IN_A_BUNDLE", 1)
    task = stage.run(stage.ending("passed"))
    with ZipFile(exported(stage, task, "zip")) as bundle:
        word = BytesIO(bundle.read("report.docx"))
        [place] = re.findall(r"After · .*: the picture is in this bundle, at (.*)", word_text(word))
        assert bundle.read(place) == task.steps[0].after.path.read_bytes()
    for file, count in ((word, 1), (exported(stage, task, "docx"), 2)):
        with ZipFile(file) as package:
            assert sum("/media/" in name for name in package.namelist()) == count


@pytest.mark.parametrize("encoding", ["utf-8", "gbk"])
def test_a_change_is_named_in_a_bundle_that_a_file_manager_packed_again(
    stage, verify, tmp_path, encoding
):
    class Unmarked(ZipInfo):
        def _encodeFilenameFlags(self):
            return self.filename.encode(encoding), self.flag_bits

    def play(run):
        run.attach(b"a", name="备注.txt", media_type="text/plain")

    path = tmp_path / "again.zip"
    with ZipFile(exported(stage, stage.run(play), "zip")) as bundle, ZipFile(path, "w") as again:
        [note] = [name for name in bundle.namelist() if "备注" in name]
        for name in bundle.namelist():
            again.writestr(Unmarked(f"资料/{name}"), b"b" if name == note else bundle.read(name))
    status, result = verify(path)
    assert (status, faults(result)) == (1, {"changed": [note]})
