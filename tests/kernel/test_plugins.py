import subprocess
import sys
from types import SimpleNamespace
from typing import Protocol

import pytest
from importlib_metadata import entry_points

from artemis_hookspecs import (
    Exports,
    PluginError,
    Runner,
    Service,
    Setting,
    StoreError,
    UnavailableError,
    Verdict,
    hookimpl,
    hooks,
)
from artemis_host import Host
from artemis_host.cli import main
from tests.support.packages import Functions, plugin

BUILT_IN = sorted(point.name for point in entry_points(group="artemis_host"))


def test_a_host_with_no_plugins_opens_and_names_what_is_missing(open_host):
    host = open_host(only=[])
    assert (list(host.plugins), host.tasks.list(), host.packages.list()) == ([], [], [])
    with pytest.raises(UnavailableError, match="Provided by the `export` plugin"):
        host.get(Exports)


@pytest.mark.parametrize("name", BUILT_IN)
def test_each_built_in_can_be_disabled(name, open_host, functions, capsys):
    host = open_host(disable=[name], plugins=[functions])
    assert set(host.plugins) == set(BUILT_IN) - {name} | {"Functions"}
    task = host.tasks.run(functions.case(lambda run: Verdict("failed", "as designed")))
    assert (task.status, task.verdict) == ("completed", "failed")
    for setting in host.settings.declared():
        host.settings.get(setting.key)
    host.collect(hooks.artemis_diagnose, host)
    for offer in host.collect(hooks.artemis_services):
        try:
            host.get(offer.value.protocol)
        except UnavailableError as error:
            assert f"`{name}`" in str(error)  # noqa: PT017
    assert main(["--disable", name, "--version"]) == 0
    assert "artemis-host" in capsys.readouterr().out


def test_the_kernel_names_no_built_in_plugin():
    from pathlib import Path

    import artemis_host

    source = "".join(p.read_text("utf-8") for p in Path(artemis_host.__file__).parent.glob("*.py"))
    assert "artemis_builtins" not in source
    assert [name for name in BUILT_IN if "_" in name and name in source] == []


def test_opening_a_host_imports_no_heavy_library(home):
    heavy = {"mcp", "av", "docx", "openpyxl", "starlette", "jinja2", "PIL", "yaml", "jsonschema"}
    program = (
        "import sys; from artemis_host import Host\n"
        "with Host(sys.argv[1]) as host: host.tasks.list(); host.packages.list()\n"
        "print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", program, home], text=True).split()
    assert {f"artemis_builtins.{name}" for name in BUILT_IN} <= set(loaded)
    assert heavy.intersection(loaded) == set()


def test_two_hosts_in_one_process_share_nothing(tmp_path, open_host):
    ours, theirs, heard = Functions(), Functions(), []
    first = open_host(tmp_path / "a", plugins=[ours], settings={"run.retries": 7})
    second = open_host(tmp_path / "b", plugins=[theirs], disable=["word"])
    first.subscribe(heard.append)
    task = second.tasks.run(theirs.case(lambda run: Verdict("unverified")))
    assert (first.tasks.list(), heard) == ([], [])
    assert (second.settings.get("run.retries"), "word" in first.plugins) == (2, True)
    first.close()
    assert second.tasks.get(task.id).verdict == "unverified"
    with pytest.raises(StoreError, match="closed"):
        first.tasks.list()


def test_a_second_host_on_the_same_home_sees_a_running_task_as_alive(host, open_host, functions):
    seen = []

    def look_from_another_host(run):
        seen.append(open_host().tasks.summary(run.task_id).status)
        return Verdict("unverified")

    assert host.tasks.run(functions.case(look_from_another_host)).status == "completed"
    assert seen == ["running"]


async def _async_listener(event):
    pass


@pytest.mark.parametrize(
    ("broken", "message"),
    [
        (
            plugin("typo", artemis_report_section=lambda: None),
            "did you mean 'artemis_report_sections'",
        ),
        (plugin("typo", artemis_event=lambda evnt: None), "evnt"),
        (plugin("typo", artemis_event=_async_listener), "not async"),
        (SimpleNamespace(__name__="typo", artemis_runners=list), "lacks the @hookimpl"),
        (plugin("typo", artemis_settings=lambda: 1 / 0), "ZeroDivisionError"),
        (plugin("typo", artemis_runners=lambda: ["no runner"]), "artemis_runners"),
        (plugin("typo", artemis_runners=lambda: [Runner("script", print)]), "plugin 'script'"),
        (plugin("typo", artemis_settings=lambda: [Setting("run.timeout", 1, "")]), "kernel"),
    ],
)
def test_a_broken_plugin_is_reported_by_name(home, broken, message):
    with pytest.raises(PluginError, match="plugin 'typo'") as error:
        Host(home, plugins=[broken])
    assert message in str(error.value)


def test_a_misspelt_plugin_name_is_reported(home):
    with pytest.raises(PluginError, match=r"plugin 'schedular'.*did you mean 'scheduler'"):
        Host(home, disable=["schedular"])


def _distribution(folder, name, entry):
    info = folder / f"{name}-1.0.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(f"[artemis_host]\n{entry}\n")
    return {"PYTHONPATH": str(folder)}


def test_an_extension_that_cannot_be_imported_is_named_and_can_be_left_out(artemis, tmp_path):
    env = _distribution(tmp_path / "site", "acme", "acme_reports = no_such_module")
    message = artemis("tasks", exit=2, env=env).stderr
    assert "plugin 'acme_reports'" in message
    assert "--disable acme_reports" in message
    assert artemis.json("tasks", "--disable", "acme_reports", env=env) == []


def test_two_distributions_with_one_plugin_name_are_both_named(artemis, tmp_path):
    message = artemis(
        "tasks", exit=2, env=_distribution(tmp_path / "s", "acme", "word = json")
    ).stderr
    assert all(name in message for name in ("'word'", "acme", "artemis-host"))


def test_a_service_is_built_once_on_first_use_and_closed_with_the_host(home):
    class Greeter(Protocol): ...

    log = []

    def build(_host):
        log.append("built")
        return SimpleNamespace(close=lambda: log.append("closed"))

    with Host(home, plugins=[plugin(artemis_services=lambda: [Service(Greeter, build)])]) as host:
        assert log == []
        assert host.get(Greeter) is host.get(Greeter)
    assert log == ["built", "closed"]


def test_hooks_run_in_name_order_unless_they_ask_otherwise(open_host):
    def offering(name, **options):
        return SimpleNamespace(__name__=name, artemis_catalogs=hookimpl(**options)(lambda: [name]))

    plugins = [
        offering("c"),
        offering("z", tryfirst=True),
        offering("b"),
        offering("a", trylast=True),
    ]
    found = open_host(only=[], plugins=plugins).collect(hooks.artemis_catalogs)
    assert [each.plugin for each in found] == ["z", "b", "c", "a"]


def test_a_listener_hears_only_what_is_committed_and_cannot_break_the_task(open_host, functions):
    statuses = []

    def listen(host, event):
        statuses.append((event.kind, observer.tasks.summary(event.task_id).status))
        raise RuntimeError("a faulty listener")

    observer, host = open_host(), open_host(plugins=[functions, plugin(artemis_event=listen)])
    assert host.tasks.run(functions.case(lambda run: Verdict("failed"))).status == "completed"
    assert statuses == [(f"task.{each}", each) for each in ("queued", "running", "completed")]


def test_every_hook_says_what_happens_when_it_raises():
    specs = [spec for name, spec in vars(hooks).items() if name.startswith("artemis_")]
    assert len(specs) > 20
    assert [spec.__name__ for spec in specs if "rais" not in spec.__doc__.lower()] == []
