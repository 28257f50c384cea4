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
from tests.support.desktop import EDITOR, browser, live_desktop
from tests.support.scripted_model import ScriptedModel
from tests.support.scripted_screen import ScriptedScreen, control
from tests.support.scripted_tester import PASS, Player, do

PAGE = """<!doctype html><meta charset="utf-8"><title>Orders</title><h1>Orders</h1>
<input aria-label="Item"><button onclick="add()">Add</button><p id="count">Added: 0</p>
<table>{rows}</table>
<script>
  let added = 0;
  function add() {{
    document.querySelector("input").value = "";
    document.querySelector("#count").textContent = `Added: ${{++added}}.`;
  }}
</script>"""
ITEMS, LONG_TASK = 10, 500
# Or a slow machine would cut the tree short.
PATIENT = {"timeout_ms": 30_000}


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


def order_form(folder, count):
    rows = "".join(
        f"<tr><td>SKU-{number:03}<td>Jasmine tea, grade {number}<td><button>Remove</button>"
        for number in range(count)
    )
    (page := Path(folder, f"{count}.html")).write_text(PAGE.format(rows=rows), encoding="utf-8")
    return browser(page)


def turns():
    yield do("launch", app="15 rows")
    yield do("wait", text="Added: 0")
    for number in range(ITEMS):
        yield do("set", 'textbox "Item"', value=f"茉莉花茶 {number}", intent="Name the item")
        yield do("click", 'button "Add"', intent="Add it")
    yield do("expect", claim="All were added", text=f"Added: {ITEMS}.")
    yield do("launch", app="100 rows")
    yield do("wait", text="Added: 0")
    yield do("launch", app="Mousepad")
    yield do("expect", claim="The editor is empty", role="textbox", value="")
    yield PASS


def size(tools):
    return len(json.dumps(tools, ensure_ascii=False, separators=(",", ":")))


def raw_sizes(home, apps):
    """The driver's tool list, and the text of its default observation of each window."""
    trees = {}
    with live_desktop(home, apps) as desktop, closing(Driver()) as driver:
        with patch.dict(os.environ, desktop.environment):
            driver.call("list_windows")
        listed = driver._request("tools/list", {})["tools"]
        for app in apps:
            window = desktop.open(app)
            window.control(role="textbox")
            request = {"name": "get_window_state", "arguments": window.address | PATIENT}
            blocks = driver._request("tools/call", request)["content"]
            trees[app] = sum(len(block.get("text", "")) for block in blocks)
    tools = [
        {
            "name": each["name"],
            "description": each["description"],
            "parameters": each["inputSchema"],
        }
        for each in listed
    ]
    return size(tools), trees


def growth():
    """A long task on a scripted screen: its largest question, against the fiftieth."""
    screen = ScriptedScreen()
    screen.show(control("textbox", "Amount", value=""))
    entries = [do("set", "textbox", value=f"{number:04}") for number in range(LONG_TASK)]
    check = do("expect", "textbox", claim="The last stays", value=f"{LONG_TASK - 1:04}")
    player = Player(do("launch", app="form"), *entries, check, PASS)
    with tempfile.TemporaryDirectory() as home, ScriptedModel(player) as model:
        settings = model.settings | {"agent.max_steps": 2 * LONG_TASK}
        with Host(Path(home), plugins=[screen], settings=settings) as host:
            host.packages.enable("cua-driver")
            task = host.tasks.run(Case("LONG", "Long", "Enter amounts.", apps={"form": ["form"]}))
    assert task.verdict == "passed", task.reason
    *sizes, audit = (len(each.text) for each in model.asked)
    detail = f"{max(sizes):,} characters; the audit has {audit:,}"
    name = f"largest of {LONG_TASK} turns, against the fiftieth"
    return Result(name, max(sizes) / sizes[50], at_most=1.05, detail=detail)


def run():
    yield growth()
    device, player, thinking, cpu = DeviceClock(), Player(*turns()), [], []

    def decide(asked):
        start = time.perf_counter()
        reply = player(asked)
        thinking.append((start, time.perf_counter()))
        cpu.append(time.process_time())
        return reply

    with tempfile.TemporaryDirectory() as folder, ScriptedModel(decide) as model:
        apps = {f"{count} rows": order_form(folder, count) for count in (15, 100)}
        apps["Mousepad"] = EDITOR
        case = Case("ORDERS", "Orders", f"Add {ITEMS} items and see them counted.", apps=apps)
        settings = model.settings | {"desktop.mode": "private", "script.timeout": 30}
        with Host(Path(folder, "home"), plugins=[device], settings=settings) as host:
            host.packages.enable("cua-driver")
            first = host.tasks.run(case)
            asked = list(model.asked)
            second = host.tasks.run(case)
        assert first.verdict == second.verdict == "passed", (first.reason, second.reason)
        tools, trees = raw_sizes(Path(folder, "raw"), apps)

    calls = len(model.asked) - len(asked)
    yield Result("model calls in a rerun", calls, "", at_most=0, detail=f"at first: {len(asked)}")
    # The last question about each window, which has the most history.
    for app, last in zip(apps, (asked[-6], asked[-4], asked[-2]), strict=True):
        sent = len(last.text) + size(list(last.tools.values()))
        yield Result(
            f"text per step, against the driver's tool list and tree: {app}",
            sent / (tools + trees[app]),
            at_most=0.2,
            detail=f"{sent:,} characters against {tools:,} + {trees[app]:,}",
        )
    # From each reply that acts on the form to the next request.
    acting = slice(2, 3 + 2 * ITEMS)
    own = [
        until - since - sum(end - start for start, end in device.spans if since < start < until)
        for (_, since), (until, _) in pairwise(thinking[acting])
    ]
    used = mean(later - earlier for earlier, later in pairwise(cpu[acting]))
    yield Result(
        "own time per step",
        1000 * mean(own),
        "ms",
        at_most=50,
        detail=f"mean of {len(own)}, with the provider's client and the scripted server's HTTP; "
        f"{1000 * used:.0f} ms of CPU",
    )
