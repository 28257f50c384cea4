"""Scripts on the phone, and tasks that also use a desktop."""

import re
import shlex

import av
import pytest

from artemis_hookspecs import Case, Check, InputError, Verdict
from tests.plugins.http.service import service
from tests.support.android.screens import NOTES
from tests.support.desktop import EDITOR
from tests.support.packages import Functions
from tests.support.waiting import eventually

QUICK = {"script.timeout": 0, "script.settle": 0}


@pytest.fixture
def examples(pytestconfig):
    manual = (pytestconfig.rootpath / "docs/android.md").read_text(encoding="utf-8")
    return lambda language: re.findall(rf"^```{language}\n(.*?)^```", manual, re.M | re.S)


def test_the_manuals_first_case_passes(artemis, device, examples, tmp_path):
    (tmp_path / "notes.yaml").write_text(examples("yaml")[0], encoding="utf-8")
    outputs = [artemis(*shlex.split(line)[1:]).stdout for line in examples("sh")[1].splitlines()]

    assert device.serial in outputs[1]
    assert "{role: text, name: Home screen}" in outputs[2]
    assert "1 passed" in outputs[3]
    assert NOTES not in device.running


def test_a_script_never_passes_on_what_the_phone_does_not_show(host, device):
    def ending(*steps):
        task = host.tasks.run(Case("A", "A", steps=steps, device="android", settings=QUICK))
        return task.verdict, task.reason

    host.packages.enable("android")
    launch, no_error = {"launch": "notes"}, {"expect": {"text": "Error", "absent": True}}

    verdict, reason = ending(
        launch, {"click": {"id": "count", "times": 4}}, {"expect": {"name": "5"}}
    )
    assert (verdict, device.front["count"].text) == ("failed", "4")

    verdict, reason = ending(launch, {"click": "Crash"}, no_error)
    assert verdict == "failed"
    assert "crashed" in reason

    device.faults = {"uiautomator": lambda _stream: "ERROR: could not get idle state.\n"}
    assert ending(no_error)[0] == "unverified"


def test_a_case_that_names_no_device_runs_on_the_phone(host, device):
    for package in ("android", "cua-driver"):
        host.packages.enable(package)

    task = host.tasks.run(Case("A", "A", steps=[{"expect": "Home screen"}], settings=QUICK))

    assert (task.verdict, task.checks[0].source.kind) == ("passed", "android")


def test_such_a_case_is_refused_while_the_phones_package_is_gone(open_host):
    open_host().packages.enable("android")
    case = Case("A", "A", steps=[{"click": "Save"}])
    with pytest.raises(InputError, match="android is enabled, but no loaded extension offers it"):
        open_host(disable=["android"]).tasks.submit([case])


def test_a_screenshot_is_kept_with_the_task_and_copied_where_the_case_asks(host, device, tmp_path):
    for package in ("android", "files"):
        host.packages.enable(package)
    deliver = {"call": "files.deliver", "with": {"to": "桌面/便签.png"}}
    steps = [{"screenshot": "home"}, {"launch": "notes"}, {"screenshot": "便签"}, deliver]
    settings = QUICK | {"packages.files.root": str(tmp_path)}

    *_, saved, copied = host.tasks.run(Case("A", "A", steps=steps, settings=settings)).calls

    [picture] = saved.evidence
    assert (copied.verified, copied.data["sha256"]) == (True, picture.sha256)
    assert picture.name in copied.summary
    assert (tmp_path / "桌面/便签.png").read_bytes() == picture.path.read_bytes()


def test_one_task_moves_between_http_desktop_phone_and_files(artemis, host, device, examples):
    (artemis.cwd / "order.yaml").write_text(examples("yaml")[1], encoding="utf-8")
    for package in ("android", "cua-driver", "files", "http"):
        host.packages.enable(package)
    with service() as shop:
        host.settings.save("packages.http.base_urls", shop.url)
        (summary,) = artemis.json("run", "order.yaml", "--desktop", "private")["tasks"]

    task = host.tasks.get(summary["id"])
    kinds = [step.calls[-1].source.kind for step in task.steps if step.calls]
    assert kinds == ["api", *["desktop"] * 3, *["android"] * 4, "file", "desktop"]
    assert [check.source.kind for check in task.checks] == ["desktop", "android", "file", "desktop"]
    for step in task.steps:
        pictured = {picture.source.kind for picture in (step.before, step.after) if picture}
        assert pictured <= {call.source.kind for call in step.calls}
    assert (artemis.cwd / "order.txt").read_text("utf-8") == "Saved 已下单"


def test_a_picture_verifies_only_checks_about_its_own_device(open_host, device):
    def mix_them_up(run):
        phone = run.call("android", "launch", {"app": "notes"})
        desktop = run.call("cua-driver", "launch", {"app": "editor"})
        checks = [
            Check("It is shown", "passed", about.source, (cited.evidence[-1].id,))
            for about in (phone, desktop)
            for cited in (phone, desktop)
        ]
        return Verdict("passed", checks=tuple(checks))

    host = open_host(plugins=[functions := Functions()], settings={"desktop.mode": "private"})
    packages = [host.packages.enable(package).id for package in ("android", "cua-driver")]
    task = host.tasks.run(functions.case(mix_them_up, plugins=packages, apps={"editor": EDITOR}))

    assert task.verdict == "unverified"
    outcomes = [check.outcome for check in task.checks]
    assert outcomes == ["passed", "unverified", "unverified", "passed"]
    assert "comes from desktop:local" in task.checks[1].detail
    assert "comes from android:device" in task.checks[2].detail


def test_a_recorded_task_has_a_segment_for_each_way_that_the_phone_was_held(open_host, device):
    def turn_the_phone(run):
        run.call("android", "launch", {"app": "notes"})
        device.rotation = 1
        # A gap is stored when the video goes on.
        eventually(lambda: any("turned" in gap.reason for gap in host.tasks.get(run.task_id).gaps))
        return Verdict("unverified")

    host = open_host(plugins=[functions := Functions()], settings={"recording.enabled": True})
    host.packages.enable("android")
    task = host.tasks.run(functions.case(turn_the_phone, plugins="android"))

    sizes = []
    for segment in task.segments:
        assert task.started_at <= segment.started_at < segment.ended_at <= task.ended_at
        with av.open(segment.path) as video:
            frame = next(video.decode(video=0))
        sizes.append((segment.source.kind, frame.width, frame.height))
    assert sizes == [("android", 360, 640), ("android", 640, 360)]
    assert [event for event in task.events if event.kind == "task.warning"] == []
    eventually(lambda: not device.recordings, "screenrecord has stopped")
