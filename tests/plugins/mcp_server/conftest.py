import json
import os
import re
import sys
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

from artemis_host import Host
from tests.support.packages import install_probe
from tests.support.scripted_model import ScriptedModel

PAGE = (Path(__file__).parents[3] / "docs/mcp.md").read_text("utf-8")
PATH = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
PASSWORD = "correct-horse-battery"


class Assistant:
    """The SDK's client on a real `artemis mcp`. `host` is the same home, as a person has it."""

    def __init__(self, portal, client, host):
        self.portal, self.client, self.host = portal, client, host

    def tools(self):
        return {tool.name: tool for tool in self.portal.call(self.client.list_tools).tools}

    def result(self, tool, arguments, **options):
        return self.portal.call(partial(self.client.call_tool, tool, arguments, **options))

    def __call__(self, tool, **arguments):
        result = self.result(tool, arguments)
        assert not result.is_error, result.content[0].text
        return json.loads(result.content[0].text)

    def refusal(self, tool, **arguments):
        result = self.result(tool, arguments)
        assert result.is_error
        return result.content[0].text


@contextmanager
def connected(host, **env):
    """Starts the server as the manual tells an assistant to."""
    entry = json.loads(re.findall(r"```json\n(.*?)```", PAGE, re.DOTALL)[0])["mcpServers"]
    env |= {"ARTEMIS_HOME": str(host.home), "PATH": PATH}
    env["ARTEMIS_DEVICE_LOCKS"] = str(host.home.with_name("devices"))
    client = Client(StdioServerParameters(**entry["artemis"], env=env), read_timeout_seconds=120)
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(client):
        yield Assistant(portal, client, host)


@pytest.fixture(scope="module")
def model():
    with ScriptedModel(None) as scripted:
        yield scripted


@pytest.fixture(scope="module")
def assistant(tmp_path_factory, model):
    with Host(tmp_path_factory.mktemp("mcp") / "home") as host:
        install_probe(host)
        host.packages.enable("cua-driver")
        with connected(host, PASSWORD=PASSWORD, ARTEMIS_MODEL_URL=model.url) as connection:
            yield connection
