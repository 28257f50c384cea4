import pytest
from starlette.testclient import TestClient

from tests.support.browser import address, api, browser
from tests.support.console import CONSOLE
from tests.support.packages import install
from tests.support.staged_runs import MANIFEST, Stage

__all__ = ["address", "api", "browser"]


@pytest.fixture
def stage(open_host):
    stage = Stage()
    stage.host = open_host(only={*CONSOLE, "access"}, plugins=[stage])
    install(stage.host, MANIFEST)
    stage.host.packages.enable("task-review")
    return stage


@pytest.fixture
def host(stage):
    return stage.host


@pytest.fixture
def as_a(api):
    """A client with a new token of a role."""

    def client(role, name=None):
        made = api.post("/api/tokens", json={"name": name or role, "role": role})
        headers = {"authorization": f"Bearer {made.raise_for_status().json()['token']}"}
        return TestClient(api.app, base_url=api.base_url, headers=headers)

    return client
