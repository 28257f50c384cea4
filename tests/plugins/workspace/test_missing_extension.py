"""What a user is told after uninstalling an extension that reviews relied on."""

from starlette.testclient import TestClient

from artemis_hookspecs import Case, Exports, FieldKind, WebApp
from tests.support.console import CONSOLE
from tests.support.in_process import command as command
from tests.support.packages import manifest, plugin, write_package
from tests.support.reports import word_text

WIDTH = {"preferred": 320, "minimum": 240, "maximum": 480}
EFFORT = manifest(
    "effort",
    workspace={
        "panels": [{"id": "p", "title": "Effort", "side": "right", "kind": "form", "width": WIDTH}],
        "fields": [{"id": "spent", "label": "Spent", "kind": "minutes"}],
    },
)


def minutes(*bundled):
    kind = FieldKind("minutes", lambda _field, _value: None)
    return plugin(artemis_field_kinds=lambda: [kind], artemis_packages=lambda: bundled)


def console(host):
    return TestClient(host.get(WebApp).asgi(None))


def reviewed_task(host):
    host.packages.enable("effort")
    task = host.tasks.run(Case("TC-1", "Waits", steps=[{"wait": 0}]))
    request = "00000000-0000-4000-8000-000000000001"
    review = {"values": {"spent": "95"}, "expected_revision": 0, "request_id": request}
    console(host).put(f"/api/task-extensions/{task.id}/effort", json=review).raise_for_status()
    return task


def test_a_kind_that_has_gone_is_named_and_its_values_stay(open_host, command, tmp_path):
    before = open_host(only=CONSOLE, plugins=[minutes()])
    before.packages.install(write_package(tmp_path, EFFORT))
    task = reviewed_task(before)
    assert "effort uses the field kind 'minutes', which no" in command("doctor", exit=1)
    after = console(open_host(only=CONSOLE))
    assert "the extension for the kind minutes" in after.get(f"/tasks/{task.id}").text
    assert "the extension for the kind" not in console(before).get(f"/tasks/{task.id}").text
    [review] = after.get(f"/api/task-extensions/{task.id}").json()["extensions"]
    assert review["values"] == {"spent": "95"}


def test_a_bundled_package_that_has_gone_is_named_until_disabled(open_host, command, tmp_path):
    task = reviewed_task(
        open_host(only=CONSOLE, plugins=[minutes(write_package(tmp_path, EFFORT))])
    )
    host, gone = open_host(), "effort is enabled, but no loaded extension offers it"
    assert gone in command("doctor", exit=1)
    assert gone in console(host).get("/plugins").text

    def report():
        host.get(Exports).task(task.id, "docx", to=tmp_path / "report.docx", language="en")
        return word_text(str(tmp_path / "report.docx"))

    assert "A review is saved for effort" in report()
    command("plugin", "disable", "effort")
    assert host.packages.faults() == []
    assert "A review is saved" not in report()
