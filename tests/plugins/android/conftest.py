import json

import pytest

from tests.support.android.bench import adb_server
from tests.support.android.live import APPS, LiveScreen
from tests.support.live_task import live_task


@pytest.fixture(scope="session")
def _adb(tmp_path_factory):
    with adb_server(tmp_path_factory.mktemp("adb")) as bench:
        yield bench


@pytest.fixture(autouse=True)
def bench(_adb, _nothing_shared_with_the_user, monkeypatch):
    """No test here can reach the user's own adb server."""
    monkeypatch.setenv("ARTEMIS_ANDROID_SERVER", _adb.address)
    monkeypatch.setenv("ARTEMIS_RUN_APPS", json.dumps(APPS))
    yield _adb
    assert _adb.unplug_all() == []


@pytest.fixture
def device(bench):
    return bench.plug()


@pytest.fixture
def task(device, home):
    with live_task(home, "android") as task:
        yield task


@pytest.fixture
def notes(task):
    return LiveScreen(task, task.launch(app="notes"))
