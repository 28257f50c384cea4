"""What a prompt case costs: a scripted model, over HTTP, fills in an order form in Chromium."""

import json
import os
import tempfile
import time
from contextlib import closing
from itertools import pairwise
from pathlib import Path
from statistics import mean
from unittest.mock import patch

from artemis_builtins.cua.driver import Driver
from artemis_hookspecs import Case, hookimpl, hooks
from artemis_host import Host
from benchmarks.measure import Result
from tests.support.desktop import browser, live_desktop
from tests.support.scripted_model import ScriptedModel
from tests.support.scripted_tester import PASS, Player, do

ROWS = "".join(
    f"<tr><td>SKU-{number:03}<td>Jasmine tea, grade {number}<td><button>Remove</button>"
    for number in range(15)
)
PAGE = f"""<!doctype html><meta charset="utf-8"><title>Orders</title><h1>Orders</h1>
<input aria-label="Item"><button onclick="add()">Add</button><p id="count">Added: 0</p>
<table>{ROWS}</table>
<script>
  let added = 0;
  function add() {{
    document.querySelector("input").value = "";
    document.querySelector("#count").textContent = `Added: ${{++added}}.`;
  }}
</script>"""
ITEMS = 10


class DeviceClock:
    """An extension that notes how long each call spends in the package's server."""

    def __init__(self):
        self.spans, self._session, self._opening = [], None, False

    @hookimpl(tryfirst=True)
    def artemis_open_tools(self, run, package):
        if self._opening:
            return None
        self._opening = True
        self._session = run.host.first(hooks.artemis_open_tools, run, package)
        self._opening = False
        return self

    def call(self, *request):
        start = time.perf_counter()
        try:
            return self._session.call(*request)
        finally:
            self.spans.append((start, time.perf_counter()))

    def close(self, timeout):
        self._session.close(timeout)

    def kill(self):
        self._session.kill()


def turns():
    yield do("launch", app="orders")
    yield do("wait", text="Added: 0")
    for number in range(ITEMS):
        yield do("set", 'textbox "Item"', value=f"茉莉花茶 {number}", intent="Name the item")
        yield do("click", 'button "Add"', intent="Add it")
    yield do("expect", claim="All were added", text=f"Added: {ITEMS}.")
    yield PASS


def characters(asked):
    return len(asked.text) + len(json.dumps(asked.body["tools"], ensure_ascii=False))


def raw_characters(home, apps):
    """The driver's tool list, and the text of its default observation of the same window."""
    with live_desktop(home, apps) as desktop, closing(Driver()) as driver:
        window = desktop.open("orders")
        window.control(name="SKU-014")
        with patch.dict(os.environ, desktop.environment):
            driver.call("list_windows")
        tools = driver._request("tools/list", {})["tools"]
        request = {"name": "get_window_state", "arguments": window.address}
        blocks = driver._request("tools/call", request)["content"]
    offered = [{key: tool[key] for key in ("name", "description", "inputSchema")} for tool in tools]
    tree = "".join(block.get("text", "") for block in blocks)
    return len(json.dumps(offered, ensure_ascii=False)), len(tree)


def run():
    device, player, thinking = DeviceClock(), Player(*turns()), []

    def decide(asked):
        start = time.perf_counter()
        reply = player(asked)
        thinking.append((start, time.perf_counter()))
        return reply

    with tempfile.TemporaryDirectory() as folder, ScriptedModel(decide) as model:
        page = Path(folder, "orders.html")
        page.write_text(PAGE, encoding="utf-8")
        apps = {"orders": browser(page)}
        case = Case("ORDERS", "Orders", f"Add {ITEMS} items and see them counted.", apps=apps)
        settings = model.settings | {"desktop.mode": "private", "script.timeout": 30}
        with Host(Path(folder, "home"), plugins=[device], settings=settings) as host:
            host.packages.enable("cua-driver")
            first = host.tasks.run(case)
            asked = list(model.asked)
            second = host.tasks.run(case)
        assert first.verdict == second.verdict == "passed", (first.reason, second.reason)
        tools, tree = raw_characters(Path(folder, "raw"), apps)

    # From one reply to the next request, without the launch and the wait for the page.
    own = [
        until - since - sum(end - start for start, end in device.spans if since < start < until)
        for (_, since), (until, _) in pairwise(thinking[2 : len(asked)])
    ]
    sent = max(map(characters, asked))
    return [
        Result(
            "model calls in a rerun",
            len(model.asked) - len(asked),
            "",
            at_most=0,
            detail=f"the first run made {len(asked)}",
        ),
        Result(
            "text sent in the largest step, against the driver's tool list and tree",
            sent / (tools + tree),
            at_most=0.2,
            detail=f"{sent:,} characters against {tools:,} + {tree:,}",
        ),
        Result(
            "own time per step",
            1000 * mean(own),
            "ms",
            at_most=50,
            detail=f"mean of {len(own)}, with the provider's client and the scripted server's "
            f"HTTP; the longest took {1000 * max(own):.0f} ms",
        ),
    ]
