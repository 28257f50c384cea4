import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from artemis_builtins.market import catalog
from artemis_builtins.market.offers import offers
from artemis_builtins.publish.channels import CHANNELS
from artemis_hookspecs import CodedConflict, InputError, Market, grant_lines, grants, to_plain
from tests.support.packages import install, manifest, write_package


def standing(host):
    return {
        each.entry.manifest.version: each.state + "*" * each.recommended
        for each in host.get(Market).browse().offers
    }


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ({"sha256": "abc"}, "sha256: must be 64"),
        ({"size": True}, "size: must be"),
        ({"size": 2**30 + 1}, "size: must be"),
        ({"preview": "no"}, "preview: must be"),
        ({"url": "https://user:password@127.0.0.1/a.zip"}, "no user name"),
        ({"verification": {"platforms": "linux"}}, "lists of text"),
        ({"verification": {"verified": ["\ud800"]}}, "broken text"),
        ({"manifest": manifest("bad", colour="red")}, "unknown key 'colour'"),
        ({"manifest": manifest("../bad")}, "manifest.id"),
        ({"manifest": manifest("bad", version="newest")}, "manifest.version"),
        ({"manifest": manifest("bad", schema_version=9)}, "manifest.schema_version"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_entry_is_named_and_hides_no_other(host, site, fault, words):
    site.offer(site.entry(manifest("bad")) | fault, site.entry(manifest()), None)
    listing = host.get(Market).browse()
    assert [each.entry.manifest.id for each in listing.offers] == ["notes"]
    first, last = map(str, listing.problems)
    assert (first.startswith("plugins[0] ("), words in first) == (True, True), first
    assert last == "plugins[2]: must be an object"


def test_a_version_listed_twice_is_offered_only_if_both_agree(host, site):
    same, other = site.entry(manifest()), site.entry(manifest(version="1.0"), {"a": "b"})
    site.offer(same, same)
    assert standing(host) == {"1.0.0": "available*"}
    site.offer(same, other)
    with pytest.raises(InputError, match="is listed twice"):
        host.get(Market).install("notes")


@pytest.mark.parametrize(
    ("content", "code"),
    [
        ("<html>Sign in</html>", "bad_catalog"),
        ("[" * 100_000, "bad_catalog"),
        ('{"schema_version": 6, "plugins": []}', "bad_catalog"),
        ('{"schema_version": 4, "plugins": {}}', "bad_catalog"),
        (json.dumps({"schema_version": 4, "plugins": [0] * 5001}), "too_large"),
    ],
    ids=range(5),
)
def test_what_is_no_catalog_is_refused(host, site, content, code):
    (site.folder / "catalog-v4.json").write_text(content)
    with pytest.raises(CodedConflict) as refusal:
        host.get(Market).browse()
    assert refusal.value.code == code


def test_a_catalog_saved_by_notepad_reads(host, site):
    content = {"schema_version": 2, "plugins": [site.entry(manifest(name="便签"))]}
    text = json.dumps(content, ensure_ascii=False, indent=1)
    (site.folder / "catalog-v4.json").write_text(text, "utf-8-sig", newline="\r\n")
    assert host.get(Market).install("notes").manifest.name == "便签"


@pytest.mark.parametrize(
    ("address", "official", "fetched"),
    [
        ("", "/market", "/market/catalog-v4.json"),
        ("/market/catalog.json", "/market/", "/market/catalog-v4.json"),
        ("/market/catalog-v3.json", "/market", "/market/catalog-v4.json"),
        ("/market/catalog-v5.json", "/market", "/market/catalog-v5.json"),
        ("/market/ours/catalog.json", "/market", "/market/ours/catalog.json"),
        ("/market/catalog.json", "", "/market/catalog.json"),
    ],
)
def test_only_the_official_older_addresses_lead_to_v4(host, site, address, official, fetched):
    address, official = (path and site.url + path for path in (address, official))
    host.settings.save("market.address", address)
    host.settings.save("market.official_base", official)
    with pytest.raises(CodedConflict, match="404"):
        host.get(Market).browse()
    assert (site.asked, host.settings.get("market.address")) == ([fetched], address)


def test_no_market_is_set_by_default(command):
    assert "artemis config set market.address" in command("market", "list", exit=2)


def test_the_newest_stable_version_that_runs_here_is_recommended(host, site):
    site.offer(
        site.entry(manifest(version="1.0+artemis.9")),
        site.entry(manifest(version="1.0+artemis.10")),
        site.entry(manifest(version="2.0"), preview=True),
        site.entry(manifest(version="3.0", platforms=["win32"])),
        site.entry(manifest(version="4.0", artemis_version=">=3.0.0,<4.0.0")),
    )
    assert [*standing(host).items()] == [
        ("4.0", "other_host"),
        ("3.0", "other_platform"),
        ("2.0", "available"),
        ("1.0+artemis.10", "available*"),
        ("1.0+artemis.9", "available"),
    ]
    host.get(Market).install("notes", "1.0+artemis.9")
    assert [*standing(host).values()][2:] == ["update", "update*", "installed"]


def test_a_preview_is_recommended_only_to_those_with_no_stable_version(host, site):
    site.offer(*(site.entry(manifest(version=each), preview=True) for each in ("2.0", "2.1")))
    assert standing(host) == {"2.1": "available*", "2.0": "available"}
    install(host, manifest())
    assert host.get(Market).update("notes").package.manifest.version == "1.0.0"
    host.packages.enable("notes", host.get(Market).install("notes", "2.0").manifest.version)
    assert standing(host) == {"2.1": "update*", "2.0": "installed"}


RICH = manifest(
    tools={"save": {"resources": ["file:a"], "parameters": {"type": "object"}}},
    mcp={"command": "${python}", "args": ["a b"], "env": {"A": "${settings.n}"}},
    skills=[
        {
            "id": "usage",
            "path": "plugin.json",
            "requires": {"artemis_version": ">=2", "tools": ["save"]},
        }
    ],
    settings=[{"id": "n", "label": "N", "type": "number", "default": 1.5}],
    secrets=[{"id": "key", "label": "Key", "env": "KEY"}],
    workspace={"fields": [{"id": "f", "label": "F", "kind": "choice", "options": ["a"]}]},
)
ODD = [
    "",
    "\0",
    "\ud800",
    "x" * 5000,
    "1" * 5000,
    ">=2.4.0,==2.*",
    "~=2.4",
    "===x",
    "!=2.*",
    "1!2",
    10**400,
]
VALUES = st.recursive(
    st.sampled_from(ODD) | st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(), inner, max_size=2),
    max_leaves=3,
)


def places(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from places(value[key], (*path, key))


def changed(sound):
    """`sound`, with one value at any depth replaced."""

    def replaced(path, value):
        root = parent = [json.loads(json.dumps(sound))]
        *leading, last = (0, *path)
        for key in leading:
            parent = parent[key]
        parent[last] = value
        return root[0]

    return st.builds(replaced, st.sampled_from([*places(sound)]), st.sampled_from(ODD) | VALUES)


ENTRY = {"manifest": RICH, "url": "https://127.0.0.1/a.zip", "sha256": "0" * 64, "size": 1}
ENTRY |= {"preview": False, "verification": {"platforms": ["linux"]}}


@settings(max_examples=400)
@given(entry=changed(ENTRY))
def test_no_entry_crashes_a_catalog_or_hides_its_neighbour(host, entry):
    sound = ENTRY | {"manifest": manifest("neighbour")}
    content = json.dumps({"schema_version": 4, "plugins": [entry, sound]}).encode()
    found, problems = catalog.read(content, "catalog", host.packages)
    listed = [*offers(found.plugins, host.packages.list())]
    assert len(listed) + len(problems) == 2
    assert "neighbour" in [each.entry.manifest.id for each in listed]
    lines = [grant_lines(grants(each.entry.manifest)) for each in listed]
    channels = [one.lists(each.entry.manifest) for one in CHANNELS for each in listed]
    json.dumps(to_plain([listed, problems, lines, channels]), ensure_ascii=False).encode()


@settings(max_examples=300)
@given(content=changed(RICH))
def test_no_manifest_crashes_an_install_or_the_settings(host, tmp_path, content):
    folder = write_package(tmp_path, {}, {"plugin.json": json.dumps(content)})
    with suppress(InputError):
        package = host.packages.enable(host.packages.install(folder).id)
        assert host.settings.declared()
        host.packages.uninstall(package.id)
    assert all(each.bundled for each in host.packages.list())


def test_the_manifest_that_those_start_from_is_sound(host):
    assert install(host, RICH).enabled
