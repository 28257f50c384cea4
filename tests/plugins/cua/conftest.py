import shutil
from pathlib import Path

import psutil
import pytest

from tests.support.desktop import CALCULATOR, EDITOR, browser, live_desktop
from tests.support.waiting import eventually

APPS = {
    "editor": EDITOR,
    "calculator": CALCULATOR,
    "browser": browser(Path(__file__).with_name("page.html")),
    "forking": ["sh", "-c", "setsid mousepad --disable-server & exit 0"],
    "opaque": ["env", "NO_AT_BRIDGE=1", *EDITOR],
    "crashing": ["sh", "-c", "echo 配置错误 >&2; exit 3"],
    "windowless": ["sleep", "600"],
    "absent": ["no-such-editor"],
}


@pytest.fixture(scope="module")
def desktop(tmp_path_factory):
    with live_desktop(tmp_path_factory.mktemp("home"), APPS) as desktop:
        yield desktop


@pytest.fixture(scope="module")
def browser_window(desktop):
    return desktop.open("browser")


@pytest.fixture
def page(browser_window):
    """The sample page, freshly loaded, in front and at its full size."""
    window = browser_window
    window.do("activate")
    window.do("observe", max_size=2000)
    loaded = window.control(role="document")["name"]
    window.do("press_key", key="F5")
    eventually(lambda: window.do("observe") and is_new(window, loaded))
    return window


def is_new(window, title):
    ready = window.matching(id="log", name="ready") and not window.data["degraded"]
    return ready and window.control(role="document")["name"] != title


@pytest.fixture
def editor(desktop, request):
    window = desktop.open(getattr(request, "param", "editor"))
    yield window
    pid = window.address["pid"]
    if desktop.find_windows(pid=pid).data["windows"]:
        psutil.Process(pid).kill()
    eventually(lambda: not desktop.find_windows(pid=pid).data["windows"])
    # The next editor would offer to recover this one's text.
    shutil.rmtree(Path(desktop.environment["XDG_DATA_HOME"], "Mousepad"), ignore_errors=True)
