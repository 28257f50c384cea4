from datetime import timedelta

import pytest
from attrs import evolve

from artemis_hookspecs import (
    Check,
    Clock,
    ConflictError,
    Gap,
    InputError,
    OriginalCase,
    Segment,
    Source,
    Verdict,
)
from tests.support.packages import InProcessTools, attachment, completed, install, manifest, plugin

DESKTOP, PHONE = "desktop:test-rig", "android:test-rig"
TOOLS = {
    "look": {"effect": "read", "resources": [DESKTOP], "recording": True},
    "look_at_phone": {"effect": "read", "resources": [PHONE]},
    "show": {"effect": "read", "resources": [DESKTOP]},
    "act": {"effect": "write", "resources": [DESKTOP]},
}


def capture(trace, pictures=(("after", "window:1"),), resource=DESKTOP, **fields):
    files = []
    for role, target in pictures:
        name = f"{len(list(trace.iterdir()))}.png"
        view = {"resource": resource, "target": target, "capture_id": name, "width": 1, "height": 1}
        files.append(attachment(trace, name.encode(), name, role=role, view=view, **fields))
    return completed(attachments=files)


def show(trace, content):
    return completed(attachments=[attachment(trace, content.encode())])


@pytest.fixture
def rig(open_host, functions):
    def run(function, *extensions, **options):
        phone = lambda trace: capture(trace, resource=PHONE)  # noqa: E731
        tools = InProcessTools("rig", look=capture, act=capture, look_at_phone=phone, show=show)
        host = open_host(only=[], plugins=[functions, tools, *extensions])
        install(host, manifest("rig", TOOLS, "visual", targets=["desktop", "android"]))
        return host.tasks.run(functions.case(function, plugins=["rig"], **options))

    return run


def seen(call, **changes):
    return evolve(Check("it shows", "passed", call.source, (call.evidence[0].id,)), **changes)


def claiming(*checks):
    return Verdict("passed", checks=checks)


def test_a_pass_with_evidence_from_its_source_stands(rig):
    task = rig(
        lambda run: claiming(seen(run.call("rig", "look")), seen(run.call("rig", "look_at_phone")))
    )
    assert (task.status, task.verdict, task.conclusion) == ("completed", "passed", "passed")
    assert [check.source.kind for check in task.checks] == ["desktop", "android"]


@pytest.mark.parametrize(
    ("claim", "reason"),
    [
        (lambda look, phone: claiming(), "nothing was checked"),
        (lambda look, phone: claiming(seen(look, evidence=())), "cites no evidence"),
        (
            lambda look, phone: claiming(seen(look, evidence=(look.id + "9",))),
            "not evidence of this",
        ),
        (
            lambda look, phone: claiming(seen(look, evidence=(look.step_id,))),
            "not evidence of this",
        ),
        (lambda look, phone: claiming(seen(phone, source=look.source)), f"comes from {PHONE}"),
        (lambda look, phone: claiming(seen(look, source=phone.source)), f"comes from {DESKTOP}"),
        (lambda look, phone: claiming(seen(look, evidence=(look.id, phone.id))), "comes from"),
        (
            lambda look, phone: claiming(seen(look, source=Source("desktop", DESKTOP, "window:2"))),
            "window:1",
        ),
        (lambda look, phone: claiming(seen(look), seen(look, outcome="unverified")), "it shows"),
    ],
)
def test_a_pass_that_the_evidence_does_not_back_is_unverified(rig, claim, reason):
    task = rig(lambda run: claim(run.call("rig", "look"), run.call("rig", "look_at_phone")))
    assert (task.status, task.verdict) == ("completed", "unverified")
    assert reason in task.reason


def test_another_tasks_evidence_backs_nothing(rig):
    earlier = rig(lambda run: claiming(seen(run.call("rig", "look"))))
    later = rig(lambda run: run.call("rig", "look") and claiming(*earlier.checks))
    assert (earlier.verdict, later.verdict) == ("passed", "unverified")


def test_a_flawed_picture_backs_nothing(rig):
    task = rig(lambda run: claiming(seen(run.call("rig", "look", {"metadata": {"flaw": "blank"}}))))
    assert (task.verdict, "blank" in task.reason) == ("unverified", True)


def test_a_failed_check_outweighs_the_runners_pass(rig):
    def run(run):
        look = run.call("rig", "look")
        return claiming(seen(look, outcome="unverified"), seen(look, outcome="failed", detail="no"))

    task = rig(run)
    assert (task.verdict, task.reason) == ("failed", "it shows: no")


@pytest.mark.parametrize(
    "runner",
    [
        lambda run: 1 / 0,
        lambda run: "passed",
        lambda run: Verdict("ok"),
        lambda run: claiming(Check("x", "failed", None)),
        lambda run: claiming(Check("x", "failed", Source("host"), (object(),))),
    ],
)
def test_a_faulty_runner_gives_no_verdict_and_leaves_its_traceback(rig, runner):
    task = rig(runner)
    assert (task.status, task.verdict, task.conclusion) == ("failed", None, None)
    assert "Traceback" in task.files[0].path.read_text()


def test_a_runner_never_sees_the_original_case(rig):
    original = OriginalCase("预置", "步骤", "预期")
    task = rig(lambda run: Verdict("failed", repr(run.case.original)), original=original)
    assert (task.reason, task.case.original) == ("None", original)


def test_re_verification_takes_priority_and_hides_nothing(host, functions):
    task = host.tasks.run(functions.case(lambda run: Verdict("failed", "the total is wrong")))
    host.tasks.reverify(task.id, "blocked", "the rig was down", "first reviewer")
    host.tasks.reverify(task.id, "passed", "人工核对", "second reviewer")
    task = host.tasks.get(task.id)
    assert (task.status, task.verdict, task.conclusion) == ("completed", "failed", "passed")
    assert task.reason == "the total is wrong"
    assert [(each.verdict, each.note) for each in task.reverifications] == [
        ("blocked", "the rig was down"),
        ("passed", "人工核对"),
    ]
    host.tasks.rerun([task.id])
    again = host.tasks.get(host.tasks.list()[0].id)
    assert (again.status, again.conclusion, again.reverifications) == ("queued", None, ())
    with pytest.raises(ConflictError, match="has not ended"):
        host.tasks.reverify(again.id, "passed", "", "")
    with pytest.raises(InputError):
        host.tasks.reverify(task.id, "fine", "", "")


def test_a_steps_pictures_show_one_target_and_are_never_borrowed(rig):
    one, two = "window:1", "window:2"
    script = [
        ("act", [("after", one)]),
        ("act", [("before", one), ("after", one), ("output", two)]),
        ("look", [("after", one)]),
        ("act", [("before", one), ("output", two)]),
        ("look", [("after", one)]),
        ("act", []),
    ]
    task = rig(lambda run: [run.call("rig", t, {"pictures": p}) for t, p in script] and claiming())
    shown = [tuple(each and each.name for each in (s.before, s.after)) for s in task.steps]
    assert shown == [
        (None, "0.png"),
        ("1.png", "2.png"),
        ("2.png", "4.png"),
        ("5.png", None),
        (None, "7.png"),
        (None, None),
    ]


def test_a_range_of_steps_still_has_the_picture_that_came_before_it(rig, open_host):
    task = rig(lambda run: [run.call("rig", "look") for _ in range(4)] and claiming())
    page = open_host().tasks.get(task.id, offset=2, limit=1)
    assert (page.step_count, page.steps) == (4, task.steps[2:3])
    assert page.steps[0].before == task.steps[1].after


class Camera:
    def __init__(self, run, source, gap):
        self.run, self.source, self.gap = run, source, gap
        self.started = run.host.get(Clock).now()

    def stop(self):
        (video := self.run.trace / "a.mp4").write_bytes(b"video")
        span = self.started, self.run.host.get(Clock).now()
        self.run.add_footage(Segment(self.source, video, "h264", *span, {"width": 1280}))
        if self.gap:
            self.run.add_footage(Gap(self.source, "the encoder stalled", *span))


def needing_video(run, early=0):
    look = run.call("rig", "look")
    return claiming(seen(look, video=(look.started_at - timedelta(seconds=early), look.ended_at)))


def test_a_check_that_needs_video_passes_only_with_all_of_it(rig):
    def camera(gap=False):
        return plugin(artemis_start_recording=lambda run, source: Camera(run, source, gap))

    task = rig(needing_video, camera())
    [segment] = task.segments
    assert (task.verdict, task.files, segment.details) == ("passed", (), {"width": 1280})
    assert segment.path.read_bytes() == b"video"
    assert "not recorded" in rig(lambda run: needing_video(run, early=60), camera()).reason
    assert "the encoder stalled" in rig(needing_video, camera(gap=True)).reason


def test_a_recorder_that_raises_warns_once_and_the_task_goes_on(rig):
    task = rig(
        lambda run: run.call("rig", "look") and needing_video(run),
        plugin(artemis_start_recording=lambda: 1 / 0),
    )
    assert (task.status, task.verdict, len(task.calls)) == ("completed", "unverified", 2)
    assert [event.kind for event in task.events].count("task.warning") == 1


def test_a_picture_from_before_a_pause_is_not_what_a_later_step_started_from(rig):
    def resume(host, event):
        if event.kind == "task.paused":
            host.tasks.resume(event.task_id)

    def run(run):
        run.call("rig", "look")
        run.host.tasks.pause(run.task_id)
        return claiming(seen(run.call("rig", "look")))

    task = rig(run, plugin(artemis_event=resume))
    assert (task.verdict, task.steps[1].before) == ("passed", None)


def test_a_picture_that_names_no_target_or_is_empty_or_lost_backs_nothing(rig):
    def lost(run):
        look = run.call("rig", "look")
        look.evidence[0].path.unlink()
        return claiming(seen(look))

    def showing(**picture):
        return lambda run: claiming(seen(run.call("rig", "show", picture)))

    for run, reason in (
        (showing(content="pixels"), "does not say what it shows"),
        (showing(content=""), "the picture is empty"),
        (lost, "its file is missing"),
    ):
        task = rig(run)
        assert (task.verdict, reason in task.reason) == ("unverified", True), task.reason


def test_video_of_another_source_backs_nothing(rig):
    phone = plugin(artemis_start_recording=lambda run: Camera(run, Source("android", PHONE), False))
    task = rig(needing_video, phone)
    assert (task.verdict, len(task.segments)) == ("unverified", 1)
