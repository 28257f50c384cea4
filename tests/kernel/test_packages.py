import json
import stat
import zipfile
from pathlib import Path

import pytest

from artemis_hookspecs import ConflictError, InputError, NotFoundError, Storage, Verdict, hooks
from tests.support.packages import install_probe, manifest, passing, plugin, write_package

MANIFEST = json.dumps(manifest())


def zipped(path, entries):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in entries.items():
            archive.writestr(name, content)
    return path


def states(host, package_id):
    return [(p.manifest.version, p.enabled) for p in host.packages.list() if p.id == package_id]


def test_an_installed_package_is_a_disabled_copy(host, tmp_path):
    folder = write_package(tmp_path, manifest(), {"说明.txt": "原文"})
    package = host.packages.install(folder)
    (folder / "说明.txt").write_text("changed")
    assert (package.path / "说明.txt").read_text("utf-8") == "原文"
    assert states(host, "notes") == [("1.0.0", False)]


def test_a_version_is_never_overwritten(host, tmp_path):
    first = host.packages.install(write_package(tmp_path, manifest()))
    assert host.packages.install(write_package(tmp_path, manifest())) == first
    for version in ("1.0.0", "1.0"):
        with pytest.raises(ConflictError, match="never overwritten"):
            host.packages.install(write_package(tmp_path, manifest(version=version), {"x": "new"}))
    assert not (first.path / "x").exists()


def test_installing_a_newer_version_switches_nothing_until_it_is_enabled(host, tmp_path):
    host.packages.install(write_package(tmp_path, manifest(version="1.0+artemis.9")))
    host.packages.enable("notes")
    host.packages.install(write_package(tmp_path, manifest(version="1.0+artemis.10")))
    assert states(host, "notes") == [("1.0+artemis.9", True), ("1.0+artemis.10", False)]
    assert host.packages.enable("notes").manifest.version == "1.0+artemis.10"
    host.packages.enable("notes", "1.0+artemis.9")
    assert states(host, "notes") == [("1.0+artemis.9", True), ("1.0+artemis.10", False)]


def test_a_zip_gives_the_same_package_as_its_folder(host, tmp_path):
    entries = {"notes/plugin.json": MANIFEST, "__MACOSX/notes/._plugin.json": "junk"}
    from_zip = host.packages.install(zipped(tmp_path / "notes.zip", entries))
    assert from_zip.pin == host.packages.install(write_package(tmp_path, manifest())).pin


def _link():
    info = zipfile.ZipInfo("link")
    info.external_attr = (stat.S_IFLNK | 0o777) << 16
    return info


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ({"../escape.txt": "x"}, "outside the package"),
        ({"..\\escape.txt": "x"}, "outside the package"),
        ({"/escape.txt": "x"}, "outside the package"),
        ({"C:/escape.txt": "x"}, "outside the package"),
        ({_link(): "target"}, "link or special file"),
        ({"a.py": "", "A.py": ""}, "collide"),
        ({"a": "", "a/b": ""}, "bad.zip"),
        ({"plugin.json": "{"}, "not valid JSON"),
        ({"plugin.json": json.dumps(manifest(platforms=["win32"]))}, "does not include this one"),
    ],
)
def test_a_bad_archive_is_refused_and_leaves_nothing(host, tmp_path, entries, message):
    with pytest.raises(InputError, match=message):
        host.packages.install(zipped(tmp_path / "bad.zip", {"plugin.json": MANIFEST} | entries))
    assert (states(host, "notes"), list((host.home / "packages").iterdir())) == ([], [])
    assert list(tmp_path.rglob("escape.txt")) == []


def test_what_is_no_package_is_named(host, tmp_path):
    (tmp_path / "text.zip").write_text("not a zip")
    for name, message in (
        ("text.zip", "nor a readable ZIP"),
        ("absent", "No such"),
        ("", "no plugin"),
    ):
        with pytest.raises(InputError, match=message):
            host.packages.install(tmp_path / name)


def test_a_case_is_refused_with_the_command_that_enables_its_package(host, functions):
    install_probe(host)
    host.packages.disable("probe")
    cases = [functions.case(print), functions.case(print, plugins=["probe"])]
    with pytest.raises(InputError, match="`artemis plugin enable probe`"):
        host.tasks.submit(cases)
    with pytest.raises(NotFoundError, match="did you mean 'probe'"):
        host.packages.enable("prob")
    assert (host.tasks.list(), host.tasks.batches()) == ([], [])


def test_a_queued_task_keeps_its_version_through_upgrade_and_uninstall(host, functions):
    pinned = install_probe(host, env={"WHICH": "old"})
    case = functions.case(lambda run: passing(run.call("probe", "env")), plugins=["probe"])
    queued = host.tasks.enqueue(case)
    newer = install_probe(host, version="2.0.0", env={"WHICH": "new"})
    host.packages.uninstall("probe")
    assert (states(host, "probe"), newer.path.exists()) == ([], False)

    [call] = host.tasks.get(host.tasks.execute(queued.id).id).calls
    assert (call.version, call.data["env"]["WHICH"]) == ("1.0.0", "old")
    host.get(Storage).collect_garbage()
    assert not pinned.path.exists()


def test_evidence_outlives_its_package(host, probe):
    task = probe(lambda run: passing(run.call("probe", "attach", {"text": "证据"})))
    host.packages.uninstall("probe")
    assert host.tasks.get(task.id).calls[0].evidence[0].path.read_text("utf-8") == "证据"


def test_a_bundled_package_is_disabled_until_enabled_and_follows_its_extension(
    open_host, tmp_path, functions
):
    def bundling(version):
        folder = write_package(tmp_path, manifest(tools={"save": {}}, version=version))
        return open_host(plugins=[functions, plugin(artemis_packages=lambda: [folder])])

    host = bundling("1.0.0")
    assert states(host, "notes") == [("1.0.0", False)]
    host.packages.enable("notes")
    versions = []
    case = functions.case(
        lambda run: versions.append(run.packages["notes"].manifest.version) or Verdict("failed"),
        plugins=["notes"],
    )
    queued = host.tasks.enqueue(case)
    upgraded = bundling("1.1.0")
    assert states(upgraded, "notes") == [("1.1.0", True)]
    upgraded.tasks.execute(queued.id)
    assert versions == ["1.0.0"]
    assert states(open_host(), "notes") == []


def test_uninstalling_a_version_disables_it_alone_after_pip_upgraded_a_bundle(open_host, tmp_path):
    def bundling(version):
        folder = write_package(tmp_path, manifest(version=version))
        return open_host(only=[], plugins=[plugin(artemis_packages=lambda: [folder])])

    bundling("1.0").packages.enable("notes")
    host = bundling("2.0")
    host.packages.install(write_package(tmp_path, manifest(version="1.0")))
    host.packages.uninstall("notes", "1.0")
    assert states(host, "notes") == [("2.0", True)]
    host.packages.uninstall("notes", "2.0")
    assert states(host, "notes") == [("2.0", False)]


def test_every_bundled_manifest_is_valid(host):
    folders = [each.value for each in host.collect(hooks.artemis_packages)]
    assert {"cua-driver", "task-review"} <= {host.packages.read_manifest(f).id for f in folders}
    assert host.packages.enabled() == []


def test_listing_survives_another_host_uninstalling_meanwhile(open_host, tmp_path, monkeypatch):
    ours, theirs = open_host(only=[]), open_host(only=[])
    theirs.packages.install(write_package(tmp_path, manifest()))
    really_open = Path.open

    def just_too_late(path, *args):
        monkeypatch.setattr(Path, "open", really_open)
        theirs.packages.uninstall("notes")
        return really_open(path, *args)

    monkeypatch.setattr(Path, "open", just_too_late)
    assert ours.packages.list() == []


@pytest.mark.parametrize("damage", [None, "{", json.dumps(manifest(version="one"))])
def test_a_damaged_package_blocks_no_other_and_installing_mends_it(open_host, tmp_path, damage):
    first, folder = open_host(only=[]).packages, write_package(tmp_path, manifest())
    first.install(write_package(tmp_path, manifest("sound")))
    stored = first.install(folder).path / "plugin.json"
    first.enable("notes")
    stored.write_text(damage) if damage else stored.unlink()
    packages = open_host(only=[]).packages
    assert [each.id for each in packages.list()] == [packages.enable("sound").id]
    assert [(each.id, each.enabled) for each in packages.faults()] == [("notes", True)]
    with pytest.raises(InputError, match=r"`artemis plugin uninstall notes --version 1\.0\.0`"):
        packages.enable("notes")
    with pytest.raises(ConflictError, match="never overwritten"):
        packages.install(write_package(tmp_path, manifest(name="Other")))
    assert packages.install(folder).enabled
    assert packages.faults() == []


def test_a_damaged_package_can_be_uninstalled(open_host, tmp_path):
    package = open_host(only=[]).packages.install(write_package(tmp_path, manifest()))
    (package.path / "plugin.json").unlink()
    packages = open_host(only=[]).packages
    packages.uninstall("notes", "1.0.0")
    assert (packages.list(), packages.faults(), package.path.exists()) == ([], [], False)


def test_faulty_bundles_block_no_other(open_host, tmp_path):
    contents = (manifest(), manifest("twin"), manifest("twin"), manifest("odd", version="one"))
    folders = [tmp_path / "absent", *(write_package(tmp_path, each) for each in contents)]
    packages = open_host(only=[], plugins=[plugin(artemis_packages=lambda: folders)]).packages
    assert [each.id for each in packages.list()] == ["notes"]
    absent, odd, twins = map(str, packages.faults())
    assert "plugin 'test_plugin' bundles an unreadable package" in absent
    assert "'one' is not a version" in odd
    assert "each bundle 'twin'" in twins


def test_installing_again_adds_an_executable_bit_and_keeps_the_pin(open_host, tmp_path):
    packages = open_host(only=[]).packages
    folder = write_package(tmp_path, manifest(), {"serve": "#!/bin/sh"})
    first = packages.install(folder)
    for mode in (0o755, 0o644):
        (folder / "serve").chmod(mode)
        assert packages.install(folder).pin == first.pin
        assert (first.path / "serve").stat().st_mode & stat.S_IXUSR
