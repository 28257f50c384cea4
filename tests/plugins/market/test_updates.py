import json
import shutil

import pytest

from artemis_hookspecs import (
    ConflictError,
    Grant,
    Market,
    NotFoundError,
    Publisher,
    Storage,
    grants,
)
from tests.support.market import verified
from tests.support.packages import install, manifest, passing, plugin, probe_package

SERVER = {"command": "node", "args": ["a", "b"]}
BASE = manifest(tools={"save": {}, "find": {"effect": "read"}}, mcp=SERVER)


def enabled(host):
    return [each.manifest.version for each in host.packages.enabled()]


def from_market(host, site, content):
    site.publish(host, content)
    host.packages.enable(host.get(Market).install(content["id"]).id)


def tools(**declared):
    return {"capabilities": {"kind": "other", "tools": BASE["capabilities"]["tools"] | declared}}


@pytest.mark.parametrize(
    ("change", "asks"),
    [
        ({"description": "Better"}, []),
        (tools(save={"effect": "read"}), []),
        ({"capabilities": {"kind": "other", "tools": {}}}, []),
        (tools(find={}), [Grant("writing_tool", "find")]),
        (tools(list={"effect": "read"}), [Grant("reading_tool", "list")]),
        (tools(save={"resources": ["desktop:local"]}), [Grant("resource", "desktop:local")]),
        ({"targets": ["android"]}, [Grant("target", "android")]),
        ({"mcp": SERVER | {"args": ["a b"]}}, [Grant("program", 'node "a b"')]),
        ({"mcp": SERVER | {"env": {"DEBUG": "1"}}}, [Grant("variable", "DEBUG", "1")]),
        ({"secrets": [{"id": "key", "label": "", "env": "KEY"}]}, [Grant("secret", "key", "KEY")]),
        (
            {"settings": [{"id": "root", "label": "", "default": "/"}]},
            [Grant("setting", "root", '"/"')],
        ),
        ({"schema_version": 1, "capabilities": None}, [Grant("any_tool", "*")]),
    ],
    ids=range(12),
)
def test_what_counts_as_asking_for_more(open_host, change, asks):
    parse = open_host(only=[]).packages.parse_manifest
    old, new = (
        parse(json.dumps({k: v for k, v in each.items() if v is not None}).encode())
        for each in (BASE, BASE | change)
    )
    assert grants(new, beyond=old) == asks


def test_an_update_that_asks_for_more_waits_for_a_new_grant(host, site, command):
    site.publish(host, BASE)
    assert "Tools that write: save" in command("market", "install", "notes")
    assert enabled(host) == []
    command("plugin", "enable", "notes")
    assert "1.0.0 is up to date" in command("market", "update")

    site.publish(host, BASE | {"version": "1.1.0"})
    assert "Switched notes from 1.0.0 to 1.1.0" in command("market", "update")
    site.publish(host, BASE | {"version": "1.2.0"} | tools(shred={}))
    for _asked_again in range(2):
        told = command("market", "update", "notes", exit=1)
        assert "asks for more:\n  Tools that write: shred\n" in told
        assert enabled(host) == ["1.1.0"]
    assert command.json("plugin", "show", "notes")["asks"] == [
        {"kind": "writing_tool", "subject": "shred", "detail": ""}
    ]
    assert "1.1.0 did not ask for" in command("plugin", "enable", "notes", "--version", "1.2.0")
    assert enabled(host) == ["1.2.0"]


def test_an_update_enables_nothing_that_was_disabled(host, site):
    install(host, BASE)
    release = site.publish(host, BASE | {"version": "1.1.0"})

    def disabled_meanwhile(handler):
        host.packages.disable("notes")
        del site.faults[handler.path]
        handler.do_GET()

    site.faults[release.entry.url.removeprefix(site.url)] = disabled_meanwhile
    update = host.get(Market).update("notes")
    assert (update.package.manifest.version, enabled(host)) == ("1.1.0", [])


def test_an_update_does_not_undo_a_disabling_at_the_last_moment(open_host, site):
    def disable(host, manifest):
        if len(host.packages.list()) == 2:
            host.packages.disable(manifest.id)
        return []

    host = open_host(
        only=["market", "publish"], plugins=[plugin(artemis_validate_manifest=disable)]
    )
    from_market(host, site, BASE)
    site.publish(host, BASE | {"version": "1.1.0"})
    with pytest.raises(ConflictError, match="disabled or switched"):
        host.get(Market).update("notes")
    assert enabled(host) == []


def test_a_market_does_not_replace_your_own_package_of_the_same_id(host, site, command):
    install(host, BASE)
    site.publish(host, BASE | {"version": "2.0"})
    assert "did not come from this market" in command("market", "update")
    assert (len(host.packages.versions("notes")), enabled(host)) == (1, ["1.0.0"])
    told = command("market", "update", "notes", exit=1)
    assert (f"another source: {site.url}\n" in told, enabled(host)) == (True, ["1.0.0"])

    command("plugin", "enable", "notes", "--version", "2.0")
    site.publish(host, BASE | {"version": "2.1"})
    assert "Switched notes from 2.0 to 2.1" in command("market", "update")


def test_an_update_follows_its_market_across_channels_but_not_to_another(host, site):
    from_market(host, site, BASE)
    site.offer(site.entry(BASE | {"version": "2.0"}), channel=5, name="catalog-v5.json")
    assert host.get(Market).update("notes", catalog=f"{site.url}/catalog-v5.json").asks == ()
    (site.folder / "other").mkdir()
    site.offer(site.entry(BASE | {"version": "3.0"}), name="other/catalog-v4.json")
    update = host.get(Market).update("notes", catalog=f"{site.url}/other/catalog-v4.json")
    assert (update.asks, enabled(host)) == ((Grant("origin", f"{site.url}/other"),), ["2.0"])


def test_a_backup_knows_which_market_a_package_came_from(host, site, open_host, tmp_path):
    from_market(host, site, BASE)
    host.get(Storage).backup(tmp_path / "copy")
    site.offer(site.entry(BASE | {"version": "2.0"}))
    market = {key: host.settings.get(key) for key in ("market.address", "market.ca_file")}
    restored = open_host(tmp_path / "copy", only=["market"], settings=market)
    assert restored.get(Market).update("notes").asks == ()


def test_an_update_that_would_let_cases_choose_its_folder_waits(host, site):
    root = {"id": "root", "label": "Folder", "required": True}
    from_market(host, site, BASE | {"settings": [root]})
    site.publish(host, BASE | {"version": "2.0", "settings": [root | {"required": False}]})
    update = host.get(Market).update("notes")
    assert (update.asks, enabled(host)) == ((Grant("open_setting", "root"),), ["1.0.0"])


def test_disabling_and_enabling_does_not_grant_a_waiting_update(host, site, command):
    from_market(host, site, BASE)
    site.publish(host, BASE | {"version": "2.0"} | tools(shred={}))
    command("market", "update", exit=1)
    command("plugin", "disable", "notes")
    assert "1.0.0, 2.0; name one with --version" in command("plugin", "enable", "notes", exit=2)
    assert enabled(host) == []


def test_one_failed_update_does_not_stop_the_others(host, site, command):
    for name in ("alpha", "beta"):
        from_market(host, site, manifest(name))
        site.publish(host, manifest(name, version="2.0"))
    shutil.rmtree(site.folder / "releases" / "alpha")
    result = command.json("market", "update", exit=1)
    assert ([each["id"] for each in result["failed"]], enabled(host)) == (
        ["alpha"],
        ["1.0.0", "2.0"],
    )


def test_a_task_keeps_its_version_through_an_update_in_mid_run(
    open_host, site, functions, tmp_path
):
    host = open_host(plugins=[functions])
    folders = [verified(host, probe_package(tmp_path, version=each)) for each in ("1.0", "2.0")]
    host.get(Publisher).publish(folders, site.folder, site.url)
    host.packages.enable(host.get(Market).install("probe", "1.0").id)

    def updating(run):
        assert host.get(Market).update("probe").package.enabled
        host.packages.uninstall("probe", "1.0")
        assert host.packages.find(run.packages["probe"].pin).path.exists()
        return passing(run.call("probe", "look"))

    task = host.tasks.run(functions.case(updating, plugins=["probe"]))
    assert (task.verdict, task.calls[0].version, enabled(host)) == ("passed", "1.0", ["2.0"])


def test_secrets_stay_until_the_last_version_goes(host, command, functions, open_host):
    secret = {"secrets": [{"id": "key", "label": "Key", "env": "KEY"}]}
    for version in ("1.0", "2.0"):
        install(host, BASE | secret | {"version": version})
    host.packages.set_secret("notes", "key", "private")
    with pytest.raises(NotFoundError, match=r"only 1\.0, 2\.0"):
        host.packages.uninstall("notes", "3.0")
    assert "Removed notes 1.0." in command("plugin", "uninstall", "notes", "--version", "1.0")
    assert (enabled(host), host.packages.secrets_set("notes")) == (["2.0"], {"key"})

    tasks = open_host(plugins=[functions]).tasks
    queued = tasks.enqueue(functions.case(print, plugins=["notes"]))
    with pytest.raises(ConflictError, match="cancel them first"):
        host.packages.uninstall("notes", "2.0")
    assert enabled(host) == ["2.0"]
    tasks.cancel(queued.id)
    assert "notes 2.0. Its secrets are removed." in command("plugin", "uninstall", "notes")
    assert (enabled(host), host.packages.secrets_set("notes")) == ([], frozenset())


def test_the_listing_and_an_entry_say_what_is_not_proven(host, site, command):
    site.offer(site.entry(manifest(name="便签"), preview=True), site.entry(manifest("mail")), 7)
    listed = command("market", "list", "便")
    assert ("1.0.0 (preview)" in listed, "mail" in listed) == (True, False)
    assert "Left out: plugins[2]" in listed
    assert len(command.json("market", "list")["offers"]) == 2
    assert "has not verified it on" in command("market", "show", "notes")
    assert "only 1.0.0" in command("market", "install", "notes", "--version", "9", exit=2)
