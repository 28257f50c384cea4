import os
import signal
from contextlib import ExitStack

import pytest
from hypothesis import HealthCheck, settings

from artemis_host import Host
from tests.support.command import Artemis
from tests.support.packages import Functions

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# A shell's background job starts with Ctrl-C ignored, which the commands under test would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def _nothing_shared_with_the_user(monkeypatch, tmp_path_factory):
    for name in [name for name in os.environ if name.startswith("ARTEMIS_")]:
        monkeypatch.delenv(name)
    # Some tests run pytest, and read its output.
    monkeypatch.delenv("PYTEST_ADDOPTS", raising=False)
    monkeypatch.setenv("ARTEMIS_DEVICE_LOCKS", str(tmp_path_factory.mktemp("devices")))


@pytest.fixture
def home(tmp_path):
    return tmp_path / "home"


@pytest.fixture
def open_host(home):
    """Opens hosts, on `home` unless another is given, and closes them after the test."""
    with ExitStack() as stack:
        yield lambda at=home, **options: stack.enter_context(Host(at, **options))


@pytest.fixture
def host(open_host):
    return open_host()


@pytest.fixture
def artemis(home, tmp_path):
    """The real command on `home`, run in `tmp_path`."""
    with Artemis(home, tmp_path) as command:
        yield command


@pytest.fixture
def functions():
    """An extension that runs Python functions as cases. Pass it to `open_host(plugins=...)`."""
    return Functions()
