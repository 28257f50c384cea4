"""ZIPs as people make them, as attackers do, and at random."""

import io
import json
import os
import signal
import subprocess
import sys
import zipfile
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from artemis_hookspecs import CodedConflict, InputError, NotFoundError, Pin
from tests.support.market import stored, zipped
from tests.support.packages import manifest, write_package

MANIFEST = json.dumps(manifest())
NOTHING = ([], [])


@pytest.fixture
def host(open_host):
    return open_host(only=[])


def named_in(encoding, entries):
    """A ZIP whose names do not say how they are spelt, as Finder and Explorer write them."""
    spelt = {name.encode(encoding): content for name, content in entries.items()}
    standins = {str(n).encode().ljust(len(name), b"~"): name for n, name in enumerate(spelt)}
    archive = zipped({standin.decode(): spelt[name] for standin, name in standins.items()})
    for standin, name in standins.items():
        archive = archive.replace(standin, name)
    return io.BytesIO(archive)


@pytest.mark.parametrize(
    ("encoding", "wrapping", "clutter"),
    [
        ("utf-8", "便签/", {"__MACOSX/便签/._plugin.json": "x", "便签/.DS_Store": "x"}),
        ("gbk", "便签 - 副本/", {"便签 - 副本/": ""}),
        ("gbk", "下载\\便签\\", {}),
    ],
    ids=["finder", "explorer", "powershell"],
)
def test_a_zip_from_macos_or_windows_is_its_folder(host, tmp_path, encoding, wrapping, clutter):
    files = {"plugin.json": f"\ufeff{MANIFEST}\r\n", "使用说明.txt": "你好"}
    folder = write_package(tmp_path, {}, files)
    archive = named_in(encoding, {wrapping + name: text for name, text in files.items()} | clutter)
    assert host.packages.install(archive).pin == host.packages.install(folder).pin


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ({"a/.. /b": ""}, "outside the package"),
        ({"a.txt:stream": ""}, "outside the package"),
        ({"Lib/a": "", "lib/b": ""}, "'Lib/' and 'lib/' collide"),
        ({"A": "", "a/b": ""}, "collide"),
        ({"a.py": "", "a.py.": ""}, "collide"),
        ({"caf\xe9": "", "cafe\u0301": ""}, "collide"),
        ({"a/" * 64 + "b": ""}, "more than 64 levels"),
        ({"n" * 300: ""}, "too long"),
        ({f"{n}/" + "a/" * 60 + "b": "" for n in range(900)}, "50,000 files or folders"),
    ],
    ids=range(9),
)
def test_names_that_some_system_cannot_hold_are_refused(host, entries, message):
    with pytest.raises(InputError, match=message):
        host.packages.install(io.BytesIO(zipped({"plugin.json": MANIFEST} | entries)))
    assert stored(host) == NOTHING


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("file_size", 2**30, "1 GiB"),
        ("file_size", 10, "Bad CRC"),
        ("flag_bits", 1, "has a password"),
        ("compress_type", zipfile.ZIP_BZIP2, "not compressed with Deflate"),
    ],
)
def test_an_entry_is_held_to_what_it_declares(host, key, value, message):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("plugin.json", MANIFEST)
        archive.writestr("zeros", bytes(2**20))
        setattr(archive.getinfo("zeros"), key, value)
    with pytest.raises(InputError, match=message):
        host.packages.install(buffer)
    assert stored(host) == NOTHING


def test_a_pipe_is_refused_and_not_waited_for(host, tmp_path):
    os.mkfifo(tmp_path / "pipe.zip")
    with pytest.raises(InputError, match=r"has no plugin\.json"):
        host.packages.install(tmp_path / "pipe.zip")


def test_a_pinned_package_moves_to_another_home_by_its_digest(host, open_host, tmp_path):
    pin = host.packages.install(write_package(tmp_path, manifest(), {"说明.txt": "原文"})).pin
    host.packages.pack(host.packages.find(pin), archive := io.BytesIO())
    other = open_host(tmp_path / "other", only=[])
    with pytest.raises(CodedConflict, match="not 000") as refusal:
        other.packages.install(archive, digest="0" * 64)
    assert (refusal.value.code, stored(other)) == ("other_content", NOTHING)
    assert other.packages.install(archive, digest=pin.digest).pin == pin
    for wrong in (Pin("../..", "1", pin.digest), Pin("notes", "1.0.0", pin.digest[:24] + "0" * 40)):
        with pytest.raises(NotFoundError):
            host.packages.find(wrong)


KILLED_AT = """
import os, pathlib, signal, sys
from artemis_host import Host

home, folder, moment = sys.argv[1:]
step = getattr(pathlib.Path, moment)

def step_and_stop(*arguments):
    step(*arguments)
    os.kill(os.getpid(), signal.SIGSTOP)

host = Host(home, only=[])
setattr(pathlib.Path, moment, step_and_stop)
host.packages.install(folder)
"""


@pytest.mark.parametrize("moment", ["chmod", "rename"], ids=["copying", "before-its-commit"])
def test_an_install_that_is_killed_leaves_nothing(host, open_host, tmp_path, moment):
    folder = write_package(tmp_path, manifest(), {"a": "1", "b": "2"})
    with subprocess.Popen([sys.executable, "-c", KILLED_AT, host.home, folder, moment]) as child:
        try:
            assert os.WIFSTOPPED(os.waitpid(child.pid, os.WUNTRACED)[1])
            midway = stored(host)
            assert stored(open_host(only=[])) == midway != NOTHING, "a live install is left alone"
        finally:
            child.send_signal(signal.SIGKILL)
    assert stored(open_host(only=[])) == NOTHING
    assert (host.packages.install(folder).path / "b").read_text() == "2"


def installs_or_leaves_nothing(host, archive):
    with suppress(InputError):
        host.packages.uninstall(host.packages.install(io.BytesIO(archive)).id)
    assert stored(host) == NOTHING
    assert [path.name for path in host.home.parent.iterdir()] == ["home"]


PARTS = st.sampled_from(
    ["..", ".", "", "a", "A", "便签", "C:", "plugin.json", " ", "\0", "x" * 256]
)
NAMES = st.builds(
    str.join, st.sampled_from("/\\"), st.lists(PARTS | st.text(), min_size=1, max_size=4)
)


@settings(max_examples=150)
@given(
    entries=st.dictionaries(
        NAMES.filter(lambda name: name[:1] not in "\0"), st.binary(max_size=4), max_size=4
    )
)
def test_no_names_crash_an_install(host, entries):
    installs_or_leaves_nothing(host, zipped({"plugin.json": MANIFEST} | entries))


SOUND = zipped(
    {zipfile.ZipInfo("p/plugin.json"): MANIFEST, zipfile.ZipInfo("p/便签.txt"): "x" * 99}
)


@settings(max_examples=400)
@given(
    changes=st.dictionaries(st.integers(-220, 60), st.integers(0, 255), min_size=1, max_size=4),
    cut=st.just(0) | st.integers(0, 30),
)
def test_no_damage_crashes_an_install(host, changes, cut):
    archive = bytearray(SOUND)
    for place, byte in changes.items():
        archive[place] = byte
    installs_or_leaves_nothing(host, archive[: len(archive) - cut])
