import hashlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from Xlib import X

from tests.support.desktop import processes_on
from tests.support.live_task import ending
from tests.support.waiting import eventually

TEXT = "你好，世界 😀 Éé 00123456789012345678901234567890\n第二行"


def test_gtk3_text_is_saved_through_a_menu_and_a_dialog(editor, tmp_path):
    main, file = dict(editor.address), tmp_path / "备注.txt"
    assert editor.do("type_text", text=TEXT).verified
    assert not editor.matching(name="Save As...")
    editor.click(role="menu", name="File")
    editor.click(role="menuitem", name="Save As...")
    assert editor.set(str(file), role="textbox", name="Name:").verified
    assert editor.id != main["window_id"]

    assert editor.desktop.observe(**main).data["dialog"] == editor.address
    with editor.desktop.watching_input() as presses:
        blocked = editor.desktop.type_text(**main, text="x")
    assert (ending(blocked), presses) == (("not_executed", "blocked_by_dialog"), [])

    editor.do("observe")
    editor.click(role="button", name="Save")
    editor.control(role="menu", name="File")
    assert editor.address == main
    eventually(lambda: file.exists() and file.read_text(encoding="utf-8") == TEXT)


def test_gtk3_context_menu_is_usable_beyond_the_window(editor):
    assert editor.set("旧的", role="textbox").verified
    corner = {"x": editor.data["width"] - 40, "y": editor.data["height"] - 40}
    # Often, because the driver crashed on one in twenty clicks that closed a menu.
    for _ in range(15):
        editor.do("click_at", capture_id=editor.data["capture_id"], button="right", **corner)
        editor.click(role="menuitem", name="Select All")
    assert editor.do("type_text", text="新的").verified
    assert editor.control(role="textbox")["value"] == "新的"


def test_keys_take_modifiers_and_closing_the_last_window_is_reported(editor):
    for key in ("a", "B", "+", "Space", "Enter"):
        editor.do("press_key", key=key)
    assert editor.control(role="textbox", value="aB+ \n")
    editor.do("press_key", key="Q", modifiers=["ctrl"])
    call = editor.click(role="button", name="Don't Save")
    # On a busy machine the main window outlasts its dialog for a moment.
    assert call.data == {"closed": True} or call.data["window"]["title"].endswith("Mousepad")
    assert call.evidence[0].role == "before"
    eventually(lambda: not editor.desktop.find_windows(app="mousepad").data["windows"])


def test_gtk4_buttons_fields_and_menus(desktop):
    calculator = desktop.open("calculator")
    for key in "7×6=":
        calculator.click(role="button", name=key)
    assert calculator.control(role="textbox", value="42")
    assert calculator.set("", role="textbox").verified
    assert calculator.do("type_text", text="12345678901234567890").verified
    assert not [c for c in calculator.data["controls"] if c.get("name", "").startswith("Gtk")]
    calculator.click(role="button", name="Basic")
    calculator.click(role="menuitem", name="Advanced")
    assert calculator.control(role="button", name="Advanced")


def test_screenshot_is_saved_once_and_keeps_tokens_valid(editor):
    token = editor.control(role="textbox")["token"]
    call = editor.do("save_screenshot", filename="截图 1.png")
    (picture,) = call.evidence
    assert picture.name == "截图 1.png"
    assert call.data["sha256"] == hashlib.sha256(picture.path.read_bytes()).hexdigest()
    again = editor.call("save_screenshot", filename="截图 1")
    assert ending(again) == ("not_executed", "file_exists")
    for name in ("../a.png", "/tmp/a.png", "a\\b.png", "..", "nul.png", "a\n.png", "图" * 90):
        call = editor.call("save_screenshot", filename=name)
        assert ending(call) == ("not_executed", "invalid_filename"), name
    editor.do("click", token=token)


def test_filters_of_find_windows_intersect(editor):
    def found(**filters):
        windows = editor.desktop.find_windows(**filters).data["windows"]
        return [window["window_id"] for window in windows]

    pid = editor.address["pid"]
    assert found(app="MOUSEPAD", pid=pid) == found(app="mousepad", pid=None) == [editor.id]
    assert found(app="chromium", pid=pid) == found(title="no such title") == []
    assert editor.desktop.find_windows(pid=-1).outcome == "not_executed"


@pytest.mark.parametrize("editor", ["forking"], indirect=True)
def test_launch_finds_the_window_of_a_launcher_that_forks(editor):
    assert editor.data["focused"]
    assert editor.matching(role="menu", name="File")


@pytest.mark.parametrize(
    ("app", "outcome", "code", "advice"),
    [
        ("sh", "not_executed", "unknown_app", "add it under `apps`"),
        ("absent", "not_executed", "program_missing", "apt install no-such-editor"),
        ("crashing", "failed", "app_exited", "status 3 and left no window. It printed:\n配置错误"),
        ("windowless", "failed", "no_window", "within 2 seconds"),
    ],
)
def test_launch_says_why_there_is_no_window(desktop, app, outcome, code, advice):
    call = desktop.launch(app=app, wait_seconds=2 if app == "windowless" else 60)
    assert ending(call) == (outcome, code)
    assert advice in call.error.message


def test_application_outlives_a_pause_but_its_tokens_do_not(editor):
    desktop, tasks = editor.desktop, editor.desktop.host.tasks
    editor.do("type_text", text="before ")
    token = editor.control(role="textbox")["token"]
    tasks.pause(desktop.task_id)
    with ThreadPoolExecutor(1) as thread:
        held = thread.submit(editor.call, "click", token=token)
        eventually(lambda: tasks.summary(desktop.task_id).status == "paused")
        tasks.resume(desktop.task_id)
    assert held.result().outcome == "not_executed"
    assert ending(editor.call("click", token=token)) == ("not_executed", "stale_token")
    assert editor.do("type_text", text="after").verified
    assert editor.control(role="textbox")["value"] == "before after"


def test_driver_that_died_is_started_again(editor):
    (driver,) = [p for p in processes_on(editor.desktop.environment) if p.name() == "cua-driver"]
    driver.kill()
    eventually(lambda: driver.status() == "zombie" and driver.num_threads() == 1)
    assert editor.do("type_text", text="again").verified


def test_user_settings_and_keyboard_are_left_as_they_were(editor):
    with closing(editor.desktop.connect()) as display:
        keys = [list(key[:2]) for key in display.get_keyboard_mapping(8, 248)]
        editor.do("type_text", text="你好")
        assert [list(key[:2]) for key in display.get_keyboard_mapping(8, 248)] == keys
    settings = Path(editor.desktop.environment["XDG_CONFIG_HOME"], "glib-2.0/settings/keyfile")
    assert not settings.exists() or "screen-reader" not in settings.read_text()


def test_button_left_held_is_released_before_the_next_action(editor):
    editor.click(role="textbox")
    editor.desktop.xdotool("mousedown", 1)
    editor.click(role="menu", name="File")
    assert editor.control(role="menuitem", name="Quit")


def test_drag_cut_off_by_a_crash_is_unknown_and_lets_go_of_the_button(editor):
    (driver,) = [p for p in processes_on(editor.desktop.environment) if p.name() == "cua-driver"]
    drag = {**editor.centre(role="textbox"), "to_x": 90, "to_y": 90, "duration_ms": 10_000}
    with closing(editor.desktop.connect()) as display, ThreadPoolExecutor(1) as thread:

        def held():
            return display.screen().root.query_pointer().mask & X.Button1Mask

        dragging = thread.submit(editor.call, "drag", **drag)
        eventually(held)
        driver.kill()
        assert ending(dragging.result()) == ("unknown", "driver_exited")
        assert not held()
    assert [picture.role for picture in dragging.result().evidence] == ["before", "after"]


@pytest.mark.parametrize("editor", ["opaque"], indirect=True)
def test_window_that_exposes_no_controls_is_degraded_but_takes_keys(desktop, editor):
    assert (editor.data["degraded"], list(editor.data["controls"])) == (True, [])
    assert not editor.do("type_text", text="你好").verified
    eventually(lambda: desktop.find_windows(pid=editor.address["pid"], title="*").data["windows"])
