import hashlib
import os
import shutil
import threading
import time
from types import SimpleNamespace

import pytest

from artemis_builtins.files.server import Files
from artemis_hookspecs import Case, InputError
from artemis_host import Host
from tests.support.live_task import ending, evidence, live_task, package_settings


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def sha256(content):
    return hashlib.sha256(content).hexdigest()


@pytest.fixture(scope="module")
def place(tmp_path_factory):
    return tmp_path_factory.mktemp("files")


@pytest.fixture(scope="module")
def files(place):
    with live_task(place / "home", "files", root=str(place / "根 目录"), max_megabytes=2) as task:
        yield task


@pytest.fixture(autouse=True)
def root(place):
    (folder := place / "根 目录").mkdir()
    yield folder
    shutil.rmtree(folder)


def test_a_chinese_file_is_written_read_back_and_kept(files, root):
    content = "你好，世界\r\n".encode()
    written = files.write(path="报告/一 月.txt", text="你好，世界\r\n")
    assert (written.outcome, written.verified, written.side_effects) == (
        "completed",
        True,
        "applied",
    )
    assert written.data["sha256"] == sha256(content)
    assert evidence(written) == {"一 月.txt": content}
    assert names(root / "报告") == ["一 月.txt"]
    read = files.read(path=str(root / "报告/一 月.txt"))
    assert (read.data["text"], read.data["sha256"]) == ("你好，世界\r\n", sha256(content))
    assert (read.effect, read.source.resource) == ("read", written.source.resource)


def test_only_what_the_task_has_saved_is_delivered(files, root):
    assert ending(files.deliver(to="a.png")) == ("not_executed", "not_found")
    (root / "export.csv").write_bytes(content := "编号,金额".encode())
    assert ending(files.deliver(sha256=sha256(content), to="a")) == ("not_executed", "not_found")
    files.keep(path="export.csv")
    (root / "export.csv").unlink()
    assert files.deliver(sha256=sha256(content).upper(), to="交付/a.csv").verified
    assert (root / "交付/a.csv").read_bytes() == content


@pytest.mark.parametrize("tool", ["write", "copy", "move"])
def test_nothing_is_replaced_unless_the_step_says_so(files, root, tool):
    (root / "new").write_text("new")
    (root / "old").write_text("old")
    arguments = {"path": "old", "text": "new"} if tool == "write" else {"path": "new", "to": "old"}
    assert ending(getattr(files, tool)(**arguments)) == ("not_executed", "exists")
    assert (root / "old").read_text() == "old"

    replaced = getattr(files, tool)(**arguments, overwrite=True)
    assert replaced.verified
    assert replaced.data["sha256"] == sha256(b"new")
    assert replaced.data["replaced_sha256"] == sha256(b"old")
    assert (root / "old").read_text() == "new"
    assert (root / "new").exists() == (tool != "move")


def test_replacing_is_atomic_and_keeps_the_permissions(files, root):
    (root / "key").write_text("old")
    (root / "key").chmod(0o600)
    with (root / "key").open() as reader:
        files.write(path="key", text="new", overwrite=True)
        assert reader.read() == "old"
    files.copy(path="key", to="spare/key")
    assert {(root / name).stat().st_mode & 0o777 for name in ("key", "spare/key")} == {0o600}


def test_moving_a_file_onto_itself_loses_nothing(files, root):
    (root / "a").write_text("kept")
    assert ending(files.move(path="a", to="./a", overwrite=True)) == ("not_executed", "same_file")
    assert files.move(path="a", to="归档/b").verified
    assert names(root) == ["归档"]
    assert (root / "归档/b").read_text() == "kept"


@pytest.mark.parametrize(
    "path", ["../outside/a", "{outside}/a", "{root}2/a", "folder/a", "loop/../folder/a", "sly/a"]
)
def test_no_tool_reaches_outside_the_root(files, root, place, path):
    (outside := place / "outside").mkdir(exist_ok=True)
    (outside / "a").write_text("outside")
    (root / "mine").write_text("mine")
    (root / "folder").symlink_to(outside)
    (root / "loop").symlink_to("loop")
    (root / "sly").symlink_to("loop/../folder")
    path = path.format(outside=outside, root=root)
    calls = [
        *(getattr(files, tool)(path=path) for tool in ("list", "stat", "read", "keep", "delete")),
        files.write(path=path, text="changed", overwrite=True),
        files.copy(path=path, to="taken"),
        files.move(path=path, to="taken"),
        files.copy(path="mine", to=path, overwrite=True),
        files.move(path="mine", to=path, overwrite=True),
        files.deliver(sha256=files.keep(path="mine").data["sha256"], to=path, overwrite=True),
    ]
    refusals = {("not_executed", "outside_root"), ("not_executed", "broken_link")}
    assert {ending(call) for call in calls} <= refusals
    assert [file.read_text() for file in outside.iterdir()] == ["outside"]


def test_links_are_followed_only_inside_the_root_and_deleted_as_links(files, root, tmp_path):
    (root / "real").write_text("inside")
    (tmp_path / "real").write_text("outside")
    (root / "inner").symlink_to("real")
    (root / "outer").symlink_to(tmp_path / "real")
    (root / "dangling").symlink_to(tmp_path / "new")
    assert files.read(path="inner").data["text"] == "inside"
    assert ending(files.read(path="outer")) == ("not_executed", "outside_root")
    assert ending(files.write(path="dangling", text="x")) == ("not_executed", "broken_link")
    assert all(files.delete(path=link).verified for link in ("inner", "outer", "dangling"))
    assert names(root) == names(tmp_path) == ["real"]


def test_deleting_a_full_folder_must_be_asked_for(files, root, tmp_path):
    (tmp_path / "kept").touch()
    (root / "folder").mkdir()
    (root / "folder/link").symlink_to(tmp_path)
    assert ending(files.delete(path="folder")) == ("not_executed", "not_empty")
    assert ending(files.delete(path=".", recursive=True)) == ("not_executed", "invalid_path")
    assert files.delete(path="folder", recursive=True).verified
    assert ending(files.delete(path="folder")) == ("failed", "not_found")
    assert files.delete(path="folder", missing_ok=True).data["deleted"] is False
    assert (tmp_path / "kept").exists()


def test_a_listing_is_sorted_filtered_and_survives_odd_names(files, root):
    (root / "b.csv").write_text("1,2")
    (root / "a.csv").mkdir()
    (root / os.fsdecode(b"\xb1\xa8.txt")).touch()
    listed = files.list(pattern="*.csv").data["entries"]
    assert [(e["name"], e["kind"], e["size"]) for e in listed] == [
        ("a.csv", "folder", None),
        ("b.csv", "file", 3),
    ]
    assert files.list().data["names"] == ["a.csv", "b.csv", r"\xb1\xa8.txt"]


def test_a_huge_folder_is_refused_rather_than_listed_in_part(files, root):
    (root / "0").touch()
    for number in range(1, 5001):
        os.link(root / "0", root / str(number))
    assert ending(files.list()) == ("not_executed", "too_many_entries")
    assert files.list(pattern="499?").data["count"] == 10


def test_stat_waits_for_a_file_and_reports_one_that_never_comes(files, root):
    assert files.stat(path="late", wait_seconds=0.1).data == {"path": "late", "exists": False}
    (root / "draft").write_text("done")
    saving = threading.Timer(0.2, (root / "draft").rename, [root / "late"])
    saving.start()
    assert files.stat(path="late", wait_seconds=60).data["sha256"] == sha256(b"done")
    saving.join()


def test_stat_waits_for_the_writer_and_never_describes_part_of_a_file(root, monkeypatch):
    (download := root / "download").touch()
    pieces = [b"do", b"ne", b"", b"more"]

    def write_meanwhile(_seconds):
        with download.open("ab") as file:
            file.write(pieces.pop(0))

    monkeypatch.setattr(
        "artemis_builtins.files.disk.time",
        SimpleNamespace(sleep=write_meanwhile, monotonic=time.monotonic),
    )
    stat = Files(str(root), 1, root).stat
    assert stat("download", 60).data["sha256"] == sha256(b"done")
    unfinished = stat("download", 1e-9).data
    assert (unfinished["exists"], unfinished["size"], unfinished["sha256"]) == (True, None, None)


def test_a_file_that_cannot_be_looked_up_is_not_called_absent(files):
    assert ending(files.delete(path="x" * 300, missing_ok=True)) == ("failed", "io_error")


def test_encodings_are_named_and_never_guessed(files, root):
    files.write(path="gb.csv", text="编号", encoding="gb18030")
    assert (root / "gb.csv").read_bytes() == "编号".encode("gb18030")
    assert ending(files.read(path="gb.csv")) == ("not_executed", "bad_encoding")
    assert files.read(path="gb.csv", encoding="gb18030").data["text"] == "编号"
    files.write(path="excel.csv", text="编号", encoding="utf-8-sig")
    assert files.read(path="excel.csv").data["text"] == "编号"
    files.write(path="raw.bin", base64="AP8A")
    assert evidence(files.keep(path="raw.bin")) == {"raw.bin": b"\0\xff\0"}


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        ({"path": "a"}, "invalid_arguments"),
        ({"path": "a", "text": "x", "base64": "eA=="}, "invalid_arguments"),
        ({"path": "a", "base64": "?"}, "bad_encoding"),
        ({"path": "a", "text": "中", "encoding": "ascii"}, "bad_encoding"),
        ({"path": "a", "text": "x", "encoding": "nonesuch"}, "bad_encoding"),
        ({"path": "a\0", "text": "x"}, "invalid_path"),
        ({"path": ".", "text": "x", "overwrite": True}, "not_a_file"),
        ({"path": "a", "text": "x" * (2 * 2**20 + 1)}, "too_large"),
    ],
)
def test_a_bad_write_leaves_nothing(files, root, arguments, code):
    assert ending(files.write(**arguments)) == ("not_executed", code)
    assert names(root) == []


def test_what_the_system_refuses_is_a_failure_and_not_an_unknown(files):
    assert ending(files.write(path="长" * 100, text="x")) == ("failed", "io_error")
    missing = files.read(path="无.txt")
    assert (ending(missing), missing.side_effects) == (("failed", "not_found"), "none")
    assert "无.txt" in missing.error.message


def test_large_files_and_pipes_are_refused_but_can_be_described(files, root):
    (root / "medium").write_bytes(bytes(2**20 + 1))
    (root / "large").write_bytes(large := bytes(2 * 2**20 + 1))
    os.mkfifo(root / "pipe")
    assert ending(files.read(path="medium")) == ("not_executed", "too_large")
    assert files.keep(path="medium").evidence[0].size == 2**20 + 1
    assert ending(files.keep(path="large")) == ("not_executed", "too_large")
    assert files.stat(path="large").data["sha256"] == sha256(large)
    assert ending(files.read(path="pipe")) == ("not_executed", "not_a_file")
    assert files.stat(path="pipe").data["kind"] == "other"


def test_the_root_is_one_resource_however_it_is_spelt_and_is_never_relative(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))

    def case(root):
        settings = package_settings("files", root=root)
        return Case("F", "Files", steps=[{"call": "files.list"}], settings=settings)

    with Host(tmp_path / "home") as host:
        host.packages.enable("files")
        with pytest.raises(InputError, match=r"packages\.files\.root must be an absolute path"):
            host.tasks.enqueue(case("data"))
        assert host.tasks.count() == 0
        ids = [host.tasks.enqueue(case(root)).id for root in ("~/data", f"{tmp_path}/./data/")]
        assert [list(keys) for keys in host.tasks.needs(ids).values()] == [
            [f"file:{tmp_path}/data"]
        ] * 2
