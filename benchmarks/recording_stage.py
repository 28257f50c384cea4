"""A real task on a 1080p private desktop, on which Chromium shows recording_scene.html."""

import os
import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path

import psutil
from playwright.sync_api import sync_playwright

from artemis_hookspecs import Verdict
from artemis_host import Host
from benchmarks.measure import cpu_so_far
from tests.support.packages import Functions, InProcessTools, completed
from tests.support.video import recordable

SCENE = Path(__file__).with_name("recording_scene.html")
SCALE = 1280 / 1920


class Stage:
    def __init__(self, run, page, environment):
        self.run, self.page, self.environment = run, page, environment
        self.x_server = next(p for p in psutil.Process().children(True) if p.name() == "Xvfb")

    def record(self):
        """Use the desktop, which starts the recording. Returns the recorder's process."""
        self.run.call("stage", "look")
        children = psutil.Process().children(True)
        return next(p for p in children if Path(p.cwd()).parent.name == "recording")


@contextmanager
def performed(play):
    """Runs `play(stage)` as a task, and gives its record and what `play` returned."""
    functions, results = Functions(), []

    def case(run):
        environment = {**run.environment("desktop:local"), "PATH": os.environ["PATH"]}
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch_persistent_context(
                "",
                executable_path=shutil.which("chromium"),
                headless=False,
                no_viewport=True,
                env=environment,
                args=["--kiosk", "--disable-gpu", "--test-type", "--disable-features=Translate"],
            )
            (page,) = browser.pages
            page.goto(SCENE.as_uri())
            page.wait_for_function("innerHeight >= 1079")
            page.wait_for_timeout(1000)
            results.append(play(Stage(run, page, environment)))
            browser.close()
        return Verdict("unverified")

    tools = InProcessTools("stage", look=lambda _trace: completed())
    settings = {"desktop.mode": "private", "desktop.size": "1920x1080", "recording.enabled": True}
    with (
        tempfile.TemporaryDirectory() as folder,
        Host(Path(folder, "home"), plugins=[functions, tools], settings=settings) as host,
    ):
        recordable(host, "stage", "desktop:local")
        task = host.tasks.run(functions.case(case, plugins="stage"))
        assert results, task.reason
        yield task, results[0]


def cpu(*processes):
    return sum(cpu_so_far(process.pid) for process in processes)
