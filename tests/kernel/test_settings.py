import pytest

from artemis_hookspecs import Case, InputError
from tests.support.packages import install_probe, passing


def test_each_layer_wins_over_the_one_before(open_host, monkeypatch):
    settings = open_host().settings
    assert [settings.get(f"timeouts.{each}") for each in ("start", "tool", "close")] == [30, 60, 15]
    settings.save("run.retries", "3")
    assert (open_host().settings.get("run.retries"), settings.origin("run.retries")) == (3, "saved")
    monkeypatch.setenv("ARTEMIS_RUN_RETRIES", "4")
    assert settings.get("run.retries") == 4
    given = open_host(settings={"run.retries": 5}).settings
    assert given.get("run.retries") == 5
    assert given.get("run.retries", Case("A", "a", settings={"run.retries": 6})) == 6
    monkeypatch.delenv("ARTEMIS_RUN_RETRIES")
    settings.save("run.retries", None)
    assert (settings.get("run.retries"), settings.origin("run.retries")) == (2, "default")


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("run.retrys", 1, "did you mean 'run.retries'"),
        ("run.retries", "many", "whole number"),
        ("run.retries", 1.5, "whole number"),
        ("run.retries", True, "whole number"),
        ("run.timeout", 0, "at least"),
        ("run.timeout", "inf", "ordinary size"),
        ("run.timeout", "nan", "ordinary size"),
        ("run.apps", '{"editor": "mousepad"}', "must be JSON such as"),
        ("desktop.mode", "mine", "one of"),
    ],
)
def test_a_bad_value_is_refused_in_every_layer(host, open_host, functions, key, value, message):
    for attempt in (
        lambda: host.settings.save(key, value),
        lambda: open_host(settings={key: value}),
        lambda: host.tasks.submit([functions.case(print, settings={key: value})]),
    ):
        with pytest.raises(InputError, match=message):
            attempt()


def test_a_bad_environment_variable_is_named(host, monkeypatch):
    monkeypatch.setenv("ARTEMIS_TIMEOUTS_TOOL", "soon")
    with pytest.raises(InputError, match="ARTEMIS_TIMEOUTS_TOOL: must be a number"):
        host.settings.get("timeouts.tool")


def test_package_settings_reach_the_server_as_text_without_a_shell(host, functions, monkeypatch):
    declared = [
        {"id": "root", "label": "目录", "required": True},
        {"id": "deep", "label": "Deep", "type": "boolean", "default": False},
        {"id": "port", "label": "Port", "type": "integer"},
    ]
    env = {"GOT": "${settings.root}|${settings.deep}|${settings.port}|${device}"}
    install_probe(host, settings=declared, env=env)
    case = functions.case(
        lambda run: passing(run.call("probe", "env")), plugins=["probe"], device="d1"
    )
    with pytest.raises(InputError, match=r"artemis config set packages\.probe\.root VALUE"):
        host.tasks.run(case)

    host.settings.save("packages.probe.root", "$(id) ${trace} 目录")
    monkeypatch.setenv("SOME_API_KEY", "not for tools")
    seen = host.tasks.run(case).calls[0].data["env"]
    assert seen["GOT"] == "$(id) ${trace} 目录|false||d1"
    assert "SOME_API_KEY" not in seen


def test_a_case_cannot_widen_a_scope_that_the_home_has_fixed(host, functions):
    install_probe(host, settings=[{"id": "root", "label": "Root", "required": True}])
    case = functions.case(print, plugins=["probe"], settings={"packages.probe.root": "/"})
    assert host.tasks.enqueue(case).status == "queued"
    host.settings.save("packages.probe.root", "/srv/qa")
    with pytest.raises(InputError, match="fixed at '/srv/qa'"):
        host.tasks.enqueue(case)
