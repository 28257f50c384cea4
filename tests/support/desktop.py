"""A real private desktop inside one running task, and applications to start on it."""

import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from unittest.mock import patch

import psutil
import Xlib.display
from Xlib.ext import xinput

from artemis_hookspecs import Case, Runner, hookimpl
from artemis_host import Host
from tests.support.live_task import LiveTask
from tests.support.waiting import eventually

PACKAGE = "cua-driver"
EDITOR = ["mousepad", "--disable-server"]
# With no refresh interval it fetches no currency rates.
CALCULATOR = [
    *("sh", "-c"),
    'mkdir -p "$XDG_CONFIG_HOME/glib-2.0/settings" && cd "$XDG_CONFIG_HOME/glib-2.0/settings" && '
    "printf '[org/gnome/calculator]\\nrefresh-interval=0\\n' >> keyfile && exec gnome-calculator",
]


def browser(page):
    """Chromium showing a local file, cut off from the network."""
    return [
        *("chromium", "--no-sandbox", "--test-type", "--disable-gpu", "--disable-dev-shm-usage"),
        *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
        *("--password-store=basic", "--host-resolver-rules=MAP * ~NOTFOUND"),
        *("--window-size=900,640", "--window-position=20,20", f"--app={page.as_uri()}"),
    ]


def processes_on(environment):
    """The live processes that were given a private desktop's HOME."""
    return [
        process
        for process in psutil.process_iter(["environ", "name"])
        if (process.info["environ"] or {}).get("HOME") == environment["HOME"]
    ]


class LiveDesktop(LiveTask):
    """`desktop.launch(app="editor")` returns the recorded `Call`."""

    def __init__(self):
        super().__init__(PACKAGE)
        self.environment = {}
        self.host = self.task_id = None

    def _serve(self, run):
        self.environment.update(run.server_command(run.packages[PACKAGE]).env)
        return super()._serve(run)

    def open(self, app):
        return LiveWindow(self, self.launch(app=app))

    def xdotool(self, *arguments):
        """Act or ask behind the adapter's back, as a person at the desktop would."""
        command = ["xdotool", *map(str, arguments)]
        return subprocess.check_output(command, env=self.environment, text=True, timeout=30).strip()

    def active_window(self):
        return int(self.xdotool("getactivewindow"))

    def connect(self):
        with patch.dict(os.environ, XAUTHORITY=self.environment["XAUTHORITY"]):
            return Xlib.display.Display(self.environment["DISPLAY"])

    @contextmanager
    def watching_input(self):
        """Gives a list that afterwards holds every key and button press that the X server saw."""
        display, presses = self.connect(), []
        display.xinput_query_version()
        mask = xinput.RawKeyPressMask | xinput.RawButtonPressMask
        display.screen().root.xinput_select_events([(xinput.AllMasterDevices, mask)])
        display.sync()
        try:
            yield presses
            display.sync()
            events = [display.next_event() for _ in range(display.pending_events())]
            presses += [event.evtype for event in events if hasattr(event, "evtype")]
        finally:
            display.close()


class LiveWindow:
    """Calls tools on whichever window the latest observation shows."""

    def __init__(self, desktop, call):
        assert call.outcome == "completed", call.error
        self.desktop, self.data = desktop, call.data

    @property
    def id(self):
        return self.data["window"]["window_id"]

    @property
    def address(self):
        return {"pid": self.data["window"]["pid"], "window_id": self.id}

    def call(self, tool, **arguments):
        call = getattr(self.desktop, tool)(**{**self.address, **arguments})
        if "controls" in call.data:
            self.data = call.data
        return call

    def do(self, tool, **arguments):
        call = self.call(tool, **arguments)
        assert call.outcome == "completed", call.error
        return call

    def matching(self, **keys):
        return [control for control in self.data["controls"] if keys.items() <= control.items()]

    def control(self, **keys):
        """The first control with these keys, observing again until there is one."""

        def look():
            if not self.matching(**keys):
                call = self.call("observe")
                if call.error and call.error.code == "window_not_found":
                    found = self.desktop.find_windows(pid=self.address["pid"]).data["windows"]
                    self.call("observe", window_id=found[0]["window_id"])
                elif "dialog" in call.data:
                    self.call("observe", **call.data["dialog"])
            return self.matching(**keys)

        return eventually(look)[0]

    def click(self, **keys):
        return self.do("click", token=self.control(**keys)["token"])

    def set(self, value, **keys):
        return self.call("set_value", token=self.control(**keys)["token"], value=value)

    def centre(self, **keys):
        """The arguments that aim a pixel action at a control."""
        x, y, width, height = self.control(**keys)["frame"]
        return {"capture_id": self.data["capture_id"], "x": x + width // 2, "y": y + height // 2}


@contextmanager
def live_desktop(home, apps, **settings):
    desktop = LiveDesktop()

    class Remote:
        @hookimpl
        def artemis_runners(self):
            return [Runner("live", desktop._serve)]

    with Host(home, plugins=[Remote()]) as host, ThreadPoolExecutor(1) as thread:
        host.packages.enable(PACKAGE)
        settings = {"desktop.mode": "private", **settings}
        case = Case(
            "LIVE", "Live", "live", mode="live", plugins=PACKAGE, apps=apps, settings=settings
        )
        desktop.host, desktop.task_id = host, host.tasks.enqueue(case).id
        running = thread.submit(host.tasks.execute, desktop.task_id)
        try:
            eventually(lambda: desktop.environment or running.done(), 60)
            assert desktop.environment, running.result().reason
            yield desktop
        finally:
            desktop._requests.put(None)
            running.result()
