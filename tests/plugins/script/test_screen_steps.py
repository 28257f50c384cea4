import threading

import pytest
import yaml

from artemis_builtins.cua.observations import MAX_TEXT, capped
from artemis_hookspecs import CallError, Case
from tests.support.scripted_screen import ScriptedScreen, Window, control

PATIENT = 60


@pytest.fixture
def screen():
    return ScriptedScreen()


@pytest.fixture
def host(open_host, screen):
    host = open_host(plugins=[screen], settings={"script.timeout": 0, "script.settle": 0})
    host.packages.enable("cua-driver")
    return host


@pytest.fixture
def run(host):
    def run(*steps, **settings):
        script = [{"launch": "app"}, *map(yaml.safe_load, steps)]
        settings = {f"script.{key}": value for key, value in settings.items()}
        return host.tasks.run(Case("A", "T", steps=script, apps={"app": ["x"]}, settings=settings))

    return run


def text(words, **keys):
    return control("text", words, **keys)


def basket():
    return [
        control("row", "", text(tea), control("button", "Remove", id=f"remove-{tea}"))
        for tea in ("Longjing", "Jasmine")
    ]


def test_a_check_cites_a_fresh_picture_and_every_step_has_both_pictures(screen, run):
    label = text("Ready")
    screen.show(label, control("button", "Save", on=lambda: label.update(name="已保存")))
    task = run("{name: Save it, click: Save}", "expect: 已保存", "screenshot: 结果/1")
    assert (task.verdict, task.pins[0].id) == ("passed", "cua-driver")
    assert [step.name for step in task.steps[:3]] == ["launch app", "Save it", "expect 已保存"]
    assert all(step.before and step.after for step in task.steps[1:])
    (check,), step = task.checks, task.steps[2]
    assert (check.step_id, check.evidence) == (step.id, (step.calls[-1].id, step.after.id))
    assert screen.inputs[-1] == ("save_screenshot", {"filename": "04-结果-1.png"})


def test_verbs_become_one_input_each_and_reuse_the_last_observation(screen, run):
    screen.show(control("textbox", "Note", value=""), control("list", "Teas"), text("Note"))
    task = run(
        "double_click: Note",
        "right_click: Note",
        "type: {text: '007', into: Note}",
        "press: Ctrl+Shift+S",
        "press: ctrl++",
        "press: esc",
        "click: {name: Note, times: 3}",
        "set: {name: Note, value: ''}",
        "scroll: down",
        "scroll: {direction: up, amount: 5, in: Teas}",
        "drag: {from: Note, to: {role: list}}",
    )
    assert screen.inputs == [
        ("click", {"on": "Note", "count": 2}),
        ("click", {"on": "Note", "button": "right"}),
        ("click", {"on": "Note"}),
        ("type_text", {"text": "007"}),
        ("press_key", {"key": "s", "modifiers": ["ctrl", "shift"]}),
        ("press_key", {"key": "+", "modifiers": ["ctrl"]}),
        ("press_key", {"key": "Escape", "modifiers": []}),
        ("click", {"on": "Note", "count": 3}),
        ("set_value", {"on": "Note", "value": ""}),
        ("scroll", {"x": 50, "y": 200, "direction": "down"}),
        ("scroll", {"x": 50, "y": 30, "direction": "up", "amount": 5}),
        ("drag", {"x": 50, "y": 10, "to_x": 50, "to_y": 30}),
    ]
    assert "observe" not in {call.tool for call in task.calls}
    assert task.verdict == "unverified"
    assert "no `expect`" in task.reason


@pytest.mark.parametrize(
    "selector",
    [
        "{id: remove-Jasmine}",
        "{name: Remove, index: 2}",
        "{role: button, index: -1}",
        "{name: Remove, within: {role: row, text: Jas}}",
        "{text: Rem, within: {role: row, index: 2}}",
    ],
)
def test_selectors_narrow_to_one_control(screen, run, selector):
    screen.show(*basket())
    run(f"click: {selector}")
    assert screen.inputs == [("click", {"on": "remove-Jasmine"})]


@pytest.mark.parametrize(
    ("step", "said"),
    [
        ("click: Remove", "matches 2 controls: {role: button, name: Remove, id: remove-Longjing}"),
        ("expect: {name: Remove}", "matches 2 controls"),
        ("click: Remvoe", "nearest: {role: button, name: Remove"),
        ("click: {name: Remove, index: 3}", "saw none"),
        ("click: Pay", "it is disabled"),
        ("wait: {text: Jasmin tea}", 'nearest on screen: "Jasmine"'),
        ("window: Settings", 'saw 0; open windows: "App"'),
    ],
)
def test_a_step_that_finds_no_single_target_fails_and_sends_nothing(screen, run, step, said):
    screen.show(*basket(), control("button", "Pay", enabled=False))
    task = run(step, "expect: Longjing")
    assert (task.verdict, screen.inputs) == ("failed", [])
    assert task.reason.startswith("step 2 (")
    assert said in task.reason
    assert [step.status for step in task.steps] == ["done", "failed"]


def test_a_selector_waits_for_its_control_to_appear_and_be_enabled(screen, run):
    window, button = screen.show(), control("button", "Pay…", enabled=False)
    screen.later = [lambda: window.controls.append(button), lambda: button.update(enabled=True)]
    run("click: Pay...", timeout=PATIENT)
    assert screen.inputs == [("click", {"on": "Pay…"})]
    assert not screen.later


@pytest.mark.parametrize(
    ("condition", "verdict"),
    [
        ("{text: 'Total:  42'}", "passed"),
        ("{text: total}", "failed"),
        ("{name: '42'}", "failed"),
        ("{text: Company logo}", "failed"),
        ("{name: Code, value: '007'}", "passed"),
        ("{name: Code, value: 7}", "failed"),
        ("{value: '007'}", "passed"),
        ("{role: textbox, value: '007'}", "passed"),
        ("{role: textbox, value: '008'}", "failed"),
        ("{role: textbox, index: 2, value: '007'}", "unverified"),
        ("{name: Volume, value: 5}", "passed"),
        ("{name: Password, value: x}", "unverified"),
        ("{name: Gift, checked: true, enabled: true}", "passed"),
        ("{name: Gift, checked: false}", "failed"),
        ("{name: Code, checked: false}", "unverified"),
        ("{name: Gift, selected: false}", "unverified"),
        ("{role: listitem, text: Jasmine, absent: true}", "unverified"),
        ("{role: row, text: Oolong, absent: true}", "passed"),
        ("{name: Remove, count: 2}", "passed"),
        ("{name: Remove, count: 1}", "failed"),
        ("{title: Ap}", "passed"),
        ("{title: Ap, absent: true}", "failed"),
        ("{title: Other, text: Total}", "failed"),
        ("{text: Error, absent: true}", "passed"),
        ("{text: Error, absent: true, within: Nowhere}", "failed"),
        ("{text: Footer}", "unverified"),
        ("{text: Footer, absent: true}", "unverified"),
        ("{text: Total, absent: true}", "failed"),
        ("{text: Toast}", "unverified"),
        ("{role: status, text: Toast}", "unverified"),
        ("{text: 'Count: 7'}", "passed"),
        ("{text: '7 Far'}", "failed"),
    ],
)
def test_an_expectation_holds_only_for_what_the_screen_shows(screen, run, condition, verdict):
    screen.show(
        *basket(),
        text("Total: 42"),
        text("Footer", frame=None),
        control("status", "", text("Toast", drawn=False)),
        text("Count:", frame=[0, 380, 30, 20]),
        text("7", frame=[33, 380, 10, 20]),
        text("Far", frame=[70, 380, 30, 20]),
        control("image", "Company logo"),
        control("textbox", "Code", value="007"),
        control("textbox", "Password"),
        control("slider", "Volume", value="5.0"),
        control("checkbox", "Gift", checked=True),
    )
    task = run(f"expect: {condition}")
    assert [task.verdict] == [check.outcome for check in task.checks] == [verdict]


@pytest.mark.parametrize(
    ("marks", "step", "verdict"),
    [
        ({"truncated": True}, "expect: Ready", "passed"),
        ({"truncated": True}, "expect: Error", "unverified"),
        ({"truncated": True}, "expect: {text: Error, absent: true}", "unverified"),
        ({"degraded": True}, "expect: {text: Ready, count: 1}", "unverified"),
        ({"degraded": True}, "click: Save", "blocked"),
        ({"truncated": True}, "click: {role: text, index: -1}", "blocked"),
        ({"truncated": True}, "click: {role: text, index: 1}", "blocked"),
        ({"title": ""}, "expect: {title: Error, absent: true}", "unverified"),
        ({"flaw": "covered"}, "expect: Ready", "unverified"),
        ({"flaw": "blank"}, "expect: Error", "unverified"),
    ],
)
def test_a_poor_observation_decides_only_what_it_can(screen, run, marks, step, verdict):
    screen.show(text("Ready"), **marks)
    assert run(step).verdict == verdict


@pytest.mark.parametrize("condition", ["{text: Error, absent: true}", "{text: Ready}"])
def test_a_screen_that_has_not_reacted_yet_does_not_pass(screen, run, condition):
    label = text("Ready")
    screen.show(label, control("button", "Save"))
    screen.later = [None, None, lambda: label.update(name="Error")]
    assert run("click: Save", f"expect: {condition}", settle=PATIENT).verdict == "failed"


def test_a_change_that_the_input_brought_about_passes_without_waiting(screen, run):
    label = text("Ready")
    screen.show(label, control("button", "Save", on=lambda: label.update(name="Saved")))
    task = run("click: Save", "expect: Saved", settle=PATIENT)
    assert (task.verdict, len(task.steps[-1].calls)) == ("passed", 1)


def test_a_check_that_asks_for_video_does_not_pass_without_it(screen, run):
    screen.show(text("Ready"), control("button", "Save"))
    task = run("click: Save", "expect: {text: Ready, video: true}")
    assert task.verdict == "unverified"
    assert task.checks[0].video == (task.calls[1].started_at, task.calls[-1].ended_at)


def test_an_absence_passes_once_it_has_lasted(screen, run):
    window = screen.show(text("Loading"))
    screen.later = [None, window.controls.clear]
    task = run("expect: {text: Loading, absent: true, for: 0.3}", timeout=PATIENT)
    first_absence, *_, last = task.steps[-1].calls[1:]
    assert task.verdict == "passed"
    assert (last.started_at - first_absence.ended_at).total_seconds() >= 0.3


def test_a_refusal_that_asks_for_it_is_followed_by_a_new_observation(screen, run):
    screen.show(control("button", "Save"))
    screen.faults["click"] = [("not_executed", CallError("window_changed", reobserve=True))]
    task = run("click: Save")
    assert [call.tool for call in task.steps[1].calls] == ["click", "observe", "click"]
    assert len(screen.inputs) == 1


@pytest.mark.parametrize(
    ("outcome", "code", "verdict", "sent"),
    [
        ("unknown", "no_effect_seen", "unverified", 1),
        ("partial", "text_differs", "unverified", 1),
        ("unknown", "tool_error", "blocked", 1),
        ("not_executed", "window_covered", "blocked", 0),
        ("not_executed", "blocked_by_dialog", "failed", 0),
    ],
)
def test_an_action_that_does_not_complete_ends_the_case(screen, run, outcome, code, verdict, sent):
    screen.show(text("Ready"))
    screen.faults["type_text"] = [(outcome, CallError(code, "why", reobserve=True))] * 20
    task = run("expect: Ready", "type: abc", "expect: Ready")
    assert (task.verdict, len(screen.inputs), len(task.steps)) == (verdict, sent, 3)
    assert f"why ({code})" in task.reason


def test_a_program_that_does_not_start_blocks_the_case(screen, run):
    screen.faults["launch"] = [("failed", CallError("app_exited", "it exited with 1"))]
    assert run("expect: Ready").verdict == "blocked"


def test_a_pause_voids_the_last_observation(screen, host, run):
    screen.show(control("button", "Save"))

    def pause_once(event):
        if event.kind == "call.ended" and not paused:
            paused.append(host.tasks.pause(event.task_id))
        elif event.kind == "task.paused":
            threading.Thread(target=host.tasks.resume, args=[event.task_id]).start()

    paused = []
    host.subscribe(pause_once)
    task = run("click: Save")
    assert [call.tool for call in task.steps[1].calls][-2:] == ["observe", "click"]
    assert len(screen.inputs) == 1


def test_a_script_follows_dialogs_that_open_late_and_close_by_themselves(screen, run):
    main = screen.show(text("Saved"))

    def open_dialog():
        screen.windows.append(Window("Progress", [text("Saving")], id=2))
        main.marks["dialog"] = {"pid": 4242, "window_id": 2}

    def close_dialog():
        screen.windows.pop()
        main.marks.clear()

    screen.later = [open_dialog, None, close_dialog]
    task = run("expect: Saving", "expect: Saved")
    assert task.verdict == "passed"
    assert [check.source.target for check in task.checks] == ["window:2", "window:1"]


def test_window_switches_to_the_one_that_matches(screen, run):
    screen.show(title="Notes")
    screen.windows += [Window("Notes 2", [text("second")], 2), Window("Notes 21", [], 3)]
    assert run("window: Notes 2", "expect: second").verdict == "passed"
    assert 'saw 3; they are: "Notes", "Notes 2"' in run("window: Note").reason


def test_an_application_that_has_gone_passes_nothing(screen, run):
    screen.show(control("button", "Save", on=lambda: screen.windows.clear()))
    task = run("click: Save", "expect: {text: Error, absent: true}")
    assert task.verdict == "failed"
    assert "closed or crashed" in task.reason


def test_a_page_comes_before_the_browser_around_it(screen, run):
    screen.show(
        control("toolbar", "", control("button", "Back", id="own", browser=True), browser=True),
        control("document", "Orders", control("button", "Back", id="page")),
    )
    run("click: Back", "click: {name: Back, browser: true, within: {role: toolbar}}")
    assert [arguments["on"] for _, arguments in screen.inputs] == ["page", "own"]


@pytest.mark.parametrize(
    ("condition", "verdict"),
    [
        ("'PIN ${secret.PIN}'", "passed"),
        ("PIN tea", "passed"),
        ("{text: '4711', absent: true}", "failed"),
        ("secret", "failed"),
        ("'${secret.PIN}0'", "failed"),
    ],
)
def test_a_secret_on_the_screen_is_checked_as_it_is_and_never_recorded(
    screen, run, monkeypatch, condition, verdict
):
    monkeypatch.setenv("PIN", "tea-4711")
    screen.show(text("PIN tea-4711"))
    task = run("type: ${secret.PIN}", f"expect: {condition}")
    assert task.verdict == verdict, task.reason
    assert "tea-4711" not in repr(task)


@pytest.mark.parametrize(
    ("shown", "ending"),
    [("\u22125", "U+2212 MINUS SIGN"), ("-5\u200b", "U+200B ZERO WIDTH SPACE"), ("-五", '"-五"')],
)
def test_a_value_that_only_looks_the_same_says_what_differs(screen, run, shown, ending):
    screen.show(control("textbox", "Result", value=shown))
    assert run("expect: {name: Result, value: '-5'}").reason.endswith(ending)


def test_a_value_that_was_cut_short_is_not_saved(screen, run):
    screen.show(control("textbox", "Log", value=capped("x" * (MAX_TEXT + 1))), truncated=True)
    task = run("{expect: {name: Log}, save: {log: value}}", "type: ${saved.log}")
    assert (task.verdict, screen.inputs) == ("unverified", [])


def test_a_value_read_from_the_screen_reaches_later_steps(screen, run):
    screen.show(control("textbox", "Order", value="0042"), control("textbox", "Note", value=""))
    run("{expect: {name: Order}, save: {order: value}}", "type: 'no. ${saved.order} ${other}'")
    assert screen.inputs == [("type_text", {"text": "no. 0042 ${other}"})]
    task = run("{expect: {name: Note}, save: {note: value}}", "expect: '${saved.note}'")
    assert task.verdict == "failed"
