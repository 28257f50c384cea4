from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from artemis_hookspecs import WebApp
from artemis_host import Host
from tests.support.browser import TOKEN, browser, serving  # noqa: F401
from tests.support.packages import completed
from tests.support.video import CodeWindow, Studio, connect

WINDOW = (0, 0, 480, 320)


def two_sources(studio, take):
    """Steps 1 to 8. Each that shows a number shows its own, and step 4 is not recorded."""
    display = connect(take.run.environment("desktop:local"))
    window = CodeWindow(display, WINDOW)

    def draw(number, **metadata):
        with take.run.step(f"Draw <b>{number}</b>"):
            take.draw(window, number, **metadata)

    def show(number):
        with take.run.step(f"Show {number}"):
            take.show(studio.panel, number)

    draw(1, point=[240, 160], to=[360, 240])
    show(2)
    take.run.wait(3)
    draw(3, point="9f3a11c2", sha256=[12, 34])
    with take.run.step("Read the log"):
        take.call("kiosk", "idle", lambda _trace: completed(summary="all quiet"))
    take.pause(0.5)
    show(5)
    draw(6)
    with take.run.step("Wait"):
        window.show(7)
        take.until_filmed(7)
    show(8)
    take.run.defer(display.close)


@pytest.fixture(scope="module")
def filmed(tmp_path_factory):
    """A finished task with video of a real desktop and of a third party's device, served."""
    folder = tmp_path_factory.mktemp("filmed")
    with ExitStack() as stack:
        studio = Studio(lambda **o: stack.enter_context(Host(folder / "home", **o)), folder)
        studio.host.packages.enable("task-review")
        packages, size = ("desk", "panel", "kiosk"), {"desktop.size": "800x600"}
        task = studio.task(lambda take: two_sources(studio, take), packages, **size)
        address = stack.enter_context(serving(studio.host.get(WebApp).asgi(TOKEN)))
        yield SimpleNamespace(studio=studio, host=studio.host, task=task, address=address)
