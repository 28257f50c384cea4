import pytest

from artemis_hookspecs import Case, Facts, Records, Section
from tests.support.packages import manifest, plugin, write_package

WIDTH = {"preferred": 320, "minimum": 240, "maximum": 480}
FORM = {"id": "form", "title": "Form", "side": "right", "kind": "form", "width": WIDTH}
CAUSE = {"id": "cause", "label": "Cause", "kind": "choice", "options": ["Product", "Lab"]}


@pytest.fixture
def workspace(tmp_path):
    def write(*fields, panels=(FORM,)):
        declared = {"panels": panels, "fields": fields}
        return write_package(tmp_path, manifest("triage", workspace=declared))

    return write


def test_fields_that_nobody_can_fill_in(check, workspace):
    failed = check(workspace(CAUSE | {"max_length": 3}, panels=[])).failed
    assert 'add a panel with "kind": "form"' in failed.pop("workspace.panels")
    assert "cause: has 7 characters; the most is 3" in failed.pop("workspace.fields")
    assert failed == {}


def test_a_value_that_reports_cannot_show(check, workspace):
    failed = check(workspace(CAUSE | {"options": ["\x07"]})).failed
    assert list(failed) == ["workspace.export"]
    assert "use options that can be printed" in failed["workspace.export"]


def test_an_extension_that_shows_the_reviews_of_a_disabled_package(check, workspace):
    def sections(host, task):
        stored = host.get(Records).get("task_extensions", task.id).values()
        return [Section("leak", "Leak", [Facts(each["values"])]) for each in stored]

    failed = check(workspace(CAUSE), plugins=[plugin(artemis_report_sections=sections)]).failed
    assert list(failed) == ["workspace.lifecycle"]
    assert "still shown once it is disabled" in failed["workspace.lifecycle"]


def test_changed_fields_are_compared_with_the_users_reviews(check, workspace, host):
    task = host.tasks.run(Case("TC-1", "Waits", steps=[{"wait": 0.01}]))
    review = {"revision": 1, "values": {"cause": "Test", "note": "慢"}, "history": []}
    host.get(Records).update("task_extensions", task.id, "triage", lambda _: review)
    misfits = check(workspace(CAUSE)).failed["workspace.old_data"]
    assert "'cause' no longer offers 'Test'; keep it" in misfits
    assert "the field 'note' is gone" in misfits
    note = {"id": "note", "label": "Remark", "kind": "text"}
    kept = check(workspace(CAUSE | {"options": ["Test"]}, note), exit=0)
    assert "workspace.old_data" in kept.passed
    assert host.get(Records).get("task_extensions", task.id) == {"triage": review}
