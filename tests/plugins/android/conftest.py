import json

import pytest

from artemis_host import Host
from tests.support.android.bench import adb_server
from tests.support.android.live import APPS, LiveScreen
from tests.support.live_task import Remote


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


@pytest.fixture(scope="module")
def _shared_host(_adb, tmp_path_factory):
    """Its first tool server takes a second to start, and each later one next to nothing."""
    settings = {"android.server": _adb.address, "run.apps": json.dumps(APPS)}
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ARTEMIS_DEVICE_LOCKS", str(tmp_path_factory.mktemp("devices")))
        host = Host(
            tmp_path_factory.mktemp("home"), plugins=[remote := Remote()], settings=settings
        )
    with host:
        host.packages.enable("android")
        yield host, remote


@pytest.fixture
def task(device, _shared_host):
    host, remote = _shared_host
    with remote.task(host, "android") as task:
        yield task


@pytest.fixture
def notes(task):
    return LiveScreen(task, task.launch(app="notes"))
