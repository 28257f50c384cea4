import json
import os
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from artemis_hookspecs import CodedConflict, InputError, Market, NotFoundError, Publisher
from tests.support.market import sending, verified
from tests.support.packages import manifest, write_package

DOCS = Path(__file__).parents[3] / "docs"
INDEXES = {2: "catalog.json", 3: "catalog-v3.json", 4: "catalog-v4.json", 5: "catalog-v5.json"}
UPSTREAM = {"name": "u", "version": "0.38.0", "source": "git", "license": "MIT", "sha256": "ab"}


def listed(site):
    indexes = [json.loads((site.folder / name).read_bytes()) for name in INDEXES.values()]
    return {
        index["schema_version"]: [each["manifest"]["id"] for each in index["plugins"]]
        for index in indexes
    }


def files(folder):
    found = (path for path in folder.rglob("*") if path.is_file() and path.name != ".lock")
    return {path.relative_to(folder): path.read_bytes() for path in found}


def test_the_bundled_packages_are_published_and_installed_elsewhere(
    host, site, command, open_host, tmp_path
):
    bundled = {each.id: each for each in host.packages.list()}
    where = ("--site", site.folder, "--base-url", site.url, "--online")
    assert "proves no platform" in command("market", "publish", "--bundled=android", *where, exit=2)
    command("market", "publish", "--bundled=android", "--preview", *where)
    command(
        "market", "publish", *(f"--bundled={name}" for name in bundled.keys() - {"android"}), *where
    )
    assert {
        name: [v for v, ids in listed(site).items() if name in ids]
        for name in ("task-review", "files")
    } == {"task-review": [4], "files": [4]}
    schema = Draft202012Validator(json.loads((DOCS / "catalog.schema.json").read_bytes()))
    for name in INDEXES.values():
        schema.validate(json.loads((site.folder / name).read_bytes()))
    for folder in site.folder.glob("releases/*/*"):
        subprocess.run(["sha256sum", "--quiet", "-c", "SHA256SUMS.txt"], cwd=folder, check=True)

    given = {key: host.settings.get(key) for key in ("market.address", "market.ca_file")}
    market = open_host(tmp_path / "other", only=["market"], settings=given).get(Market)
    assert {name: market.install(name).pin for name in bundled} == {
        name: each.pin for name, each in bundled.items()
    }
    entries = {each.entry.manifest.id: each.entry for each in market.browse().offers}
    assert (entries["android"].preview, entries["android"].verification.platforms) == (True, ())
    assert entries["cua-driver"].verification.platforms == ("linux",)
    assert "win32: not yet run" in entries["cua-driver"].verification.unverified
    [provenance] = site.folder.glob("releases/cua-driver/*/provenance.json")
    stated = json.loads((bundled["cua-driver"].path / "provenance.json").read_bytes())
    assert json.loads(provenance.read_bytes())["upstream"] == stated["upstream"]


def test_the_same_files_give_the_same_site_and_the_zip_of_pack(host, command, tmp_path):
    folder = verified(host, write_package(tmp_path, manifest(), {"说明.txt": "原文"}))
    for number, mode in enumerate((0o600, 0o664)):
        (folder / "说明.txt").chmod(mode)
        os.utime(folder / "说明.txt", (10**9 * number,) * 2)
        host.get(Publisher).publish([folder], tmp_path / f"site{number}", "https://127.0.0.1/")
    assert files(tmp_path / "site0") == files(tmp_path / "site1")
    [archive] = tmp_path.glob("site0/**/*.zip")
    assert Path(command.json("plugin", "pack", folder)["path"]).read_bytes() == archive.read_bytes()
    (plain := tmp_path / "plain").mkdir()
    assert stat.S_IMODE(archive.parent.stat().st_mode) == stat.S_IMODE(plain.stat().st_mode)


def workspace(kind):
    width = {"preferred": 300, "minimum": 200, "maximum": 400}
    return {"panels": [{"id": "p", "title": "P", "side": "left", "kind": kind, "width": width}]}


@pytest.mark.parametrize(
    ("keys", "channels"),
    [
        ({"schema_version": 2, "artemis_version": ">=2.0.0,<3.0.0"}, [2, 3, 4]),
        ({"schema_version": 2, "artemis_version": ">2.2.7,<2.3"}, [2]),
        ({"artemis_version": ">=2.0.0,<3.0.0"}, [3, 4]),
        ({"artemis_version": ">=2.3.0,<3.0.0", "workspace": workspace("form")}, [3, 4]),
        ({"workspace": workspace("original_case")}, [4]),
        ({"artemis_version": ">=2.6,<4"}, [4, 5]),
        ({"artemis_version": "==3.0.0a1"}, [5]),
    ],
    ids=range(7),
)
def test_an_index_lists_only_what_its_hosts_can_use(host, site, keys, channels):
    site.publish(host, manifest(**keys))
    assert [channel for channel, ids in listed(site).items() if ids] == channels
    [entry] = json.loads((site.folder / INDEXES[channels[0]]).read_bytes())["plugins"]
    assert entry["manifest"] == manifest(**keys)


def test_a_version_is_never_overwritten_even_once_delisted(host, site, command):
    site.publish(host, manifest())
    before = files(site.folder)
    site.publish(host, manifest())
    assert files(site.folder) == before
    installed = host.get(Market).install("notes")

    command("market", "delist", "notes", "--site", site.folder)
    assert (listed(site)[4], host.packages.version("notes")) == ([], installed)
    assert files(site.folder).keys() == before.keys()
    with pytest.raises(NotFoundError, match="does not list notes"):
        host.get(Publisher).delist(site.folder, "notes")
    for version in ("1.0.0", "1.0"):
        with pytest.raises(CodedConflict, match="never overwritten"):
            site.publish(host, manifest(version=version), {"new": "file"})
    site.publish(host, manifest())
    assert files(site.folder) == before


def test_entries_of_others_are_kept_and_not_overwritten(host, site):
    site.offer(theirs := site.entry(manifest("theirs"), extra="kept"), {"broken": "\ud800"})
    site.publish(host, manifest())
    plugins = json.loads((site.folder / "catalog-v4.json").read_bytes())["plugins"]
    assert plugins[:2] == [theirs, {"broken": "\ud800"}]
    with pytest.raises(CodedConflict, match="never overwritten"):
        site.publish(host, manifest("theirs"))
    assert not (site.folder / "releases" / "theirs").exists()


@pytest.mark.parametrize("name", ["notes-1.0.0.zip", "SHA256SUMS.txt"])
def test_no_index_changes_until_the_files_read_back(host, site, name):
    site.publish(host, manifest("earlier"))
    site.faults[f"/releases/notes/1.0.0/{name}"] = sending(b"stale")
    with pytest.raises(CodedConflict, match="No index was changed"):
        site.publish(host, manifest(), online=True)
    site.faults.clear()
    path = site.folder / "releases/notes/1.0.0" / name
    path.write_bytes((sound := path.read_bytes()) + b"!")
    with pytest.raises(InputError, match="does not read back"):
        site.publish(host, manifest())
    assert listed(site)[4] == ["earlier"]
    path.write_bytes(sound)
    site.publish(host, manifest(), online=True)
    assert listed(site)[4] == ["earlier", "notes"]


def test_a_damaged_index_stops_everything(host, site):
    (site.folder / "catalog-v3.json").write_text("{")
    with pytest.raises(InputError, match=r"catalog-v3\.json is not a catalog"):
        site.publish(host, manifest())
    assert files(site.folder) == {Path("catalog-v3.json"): b"{"}


def test_publishers_at_once_lose_no_entry(host, site):
    names = [f"p{number}" for number in range(3)]
    with ThreadPoolExecutor(3) as pool:
        [*pool.map(lambda name: site.publish(host, manifest(name)), names)]
    assert sorted(listed(site)[4]) == names


def adapted(revision=2, **upstream):
    stated = {"upstream": UPSTREAM | upstream, "adapter_revision": revision}
    return {"provenance.json": json.dumps(stated)}


@pytest.mark.parametrize(
    ("extra", "run", "words"),
    [
        (adapted(), None, "has no verification.json"),
        (adapted(), {"failed": {"common.start": "no"}}, f"failed checks on {sys.platform}"),
        (adapted(), {"passed": []}, "no passed check"),
        ({}, {}, "needs a provenance.json"),
        (adapted(license=""), {}, "fill in the upstream's license"),
        (adapted(version="0.37.0"), {}, "upstream version 0.37.0, and the package 0.38.0"),
        (adapted(revision=1), {}, "needs the adapter_revision 2"),
        (adapted(sha256=""), {}, "must pin what was adapted"),
        (adapted() | {".env": "KEY=1"}, {}, "'.env' usually holds secrets"),
        (adapted() | {".env.local": "KEY=1"}, {}, "'.env.local' usually holds secrets"),
    ],
    ids=range(10),
)
def test_one_unfit_package_keeps_all_from_being_published(host, tmp_path, extra, run, words):
    folder = write_package(tmp_path, manifest(version="0.38.0+artemis.2"), extra)
    if run is not None:
        verified(host, folder, **run)
    sound = verified(host, write_package(tmp_path, manifest("sound")))
    with pytest.raises(InputError, match=words):
        host.get(Publisher).publish([sound, folder], tmp_path / "site", "https://127.0.0.1")
    assert not (tmp_path / "site").exists()


def test_the_record_the_tag_and_the_address_must_fit(host, tmp_path):
    folder = verified(host, write_package(tmp_path, manifest()))
    publish, site = host.get(Publisher).publish, tmp_path / "site"
    with pytest.raises(InputError, match="https:// address"):
        publish([folder], site, "http://127.0.0.1")
    with pytest.raises(InputError, match=r"its tag is notes-v1\.0\.0"):
        publish([folder], site, "https://127.0.0.1", tag="notes-v1.0.1")
    with pytest.raises(InputError, match="is inside the package"):
        publish([folder], folder / "site", "https://127.0.0.1")
    (folder / "server.py").write_text("edited after the check")
    with pytest.raises(InputError, match="about other content"):
        publish([folder], site, "https://127.0.0.1")
    assert not site.exists()
