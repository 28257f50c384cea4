"""What the HTTP API tells of a data folder."""

import json
from pathlib import Path

from starlette.testclient import TestClient

from artemis_hookspecs import WebApp

HERE = Path(__file__).parent


def console(host):
    return TestClient(host.get(WebApp).asgi(None))


def reply(api, home, address):
    text = api.get(address).raise_for_status().text
    return json.loads(text.replace(str(home), "<home>"))


def replies(api, home):
    addresses = ["/api/tasks", "/api/batches"]
    for task in reply(api, home, "/api/tasks")["tasks"]:
        addresses += [f"/api/tasks/{task['id']}", f"/api/task-extensions/{task['id']}"]
    return {address: reply(api, home, address) for address in addresses}
