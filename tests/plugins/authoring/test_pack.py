import os
import zipfile
from pathlib import Path

from tests.support.packages import manifest, write_package

FILES = {"说明.txt": "你好", "run.sh": "true"}


def test_the_same_files_give_the_same_bytes(command, host, tmp_path):
    first = write_package(tmp_path, manifest(), FILES)
    second = write_package(tmp_path, manifest(), dict(reversed(FILES.items())))
    (first / "run.sh").chmod(0o755)
    (second / "run.sh").chmod(0o700)
    os.utime(second / "说明.txt", (0, 0))
    (second / "__pycache__").mkdir()
    (second / "__pycache__/a.pyc").touch()
    packed = command.json("plugin", "pack", first)
    command("plugin", "pack", second, "-o", "out/second.zip")
    assert Path("notes-1.0.0.zip").read_bytes() == Path("out/second.zip").read_bytes()
    assert {each.date_time[0] for each in zipfile.ZipFile(packed["path"]).infolist()} == {1980}
    installed = host.packages.install(packed["path"])
    assert installed.digest == host.packages.install(first).digest
    assert os.access(installed.path / "run.sh", os.X_OK)


def test_a_zip_inside_the_folder_is_not_packed_into_the_next(command, tmp_path):
    folder = write_package(tmp_path, manifest(platforms=["win32"]))
    once, twice = (command.json("plugin", "pack", folder, "-o", folder / "a.zip") for _ in "12")
    assert (twice["files"], twice["sha256"]) == (["plugin.json"], once["sha256"])


def test_nothing_is_packed_or_replaced_when_it_is_refused(command, tmp_path):
    invalid = write_package(tmp_path, manifest(version="first"))
    assert "version: 'first'" in command("plugin", "pack", invalid, "-o", "a.zip", exit=2)
    unportable = write_package(tmp_path, manifest(), {"a:b": ""})
    assert "rename it" in command("plugin", "pack", unportable, "-o", "a.zip", exit=2)
    assert not Path("a.zip").exists()
    sound = write_package(tmp_path, manifest())
    assert "is no ZIP" in command("plugin", "pack", sound, "-o", sound / "plugin.json", exit=2)
    assert "name too long" in command("plugin", "pack", sound, "-o", "x" * 300, exit=2)


def test_packing_from_inside_puts_the_zip_beside_the_folder(command, tmp_path, monkeypatch):
    monkeypatch.chdir(write_package(tmp_path, manifest()))
    assert command.json("plugin", "pack", ".")["path"] == str(tmp_path / "notes-1.0.0.zip")


def test_a_file_that_usually_holds_secrets_is_not_packed(command, tmp_path):
    folder = write_package(tmp_path, manifest(), {".env": "KEY=made-up"})
    assert "'.env' usually holds secrets" in command("plugin", "pack", folder, exit=2)
    assert list(tmp_path.glob("*.zip")) == []
