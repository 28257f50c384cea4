"""A call through the host and its durable ledger, against the same call through bare `mcp`."""

import statistics
import sys
import time
from contextlib import contextmanager

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

from artemis_hookspecs import Scheduler
from artemis_host import Host
from benchmarks.measure import Result, scratch_folder, wall_seconds
from tests.support.packages import Functions, manifest, passing, write_package

SERVER = """
from typing import Any
from mcp.server.mcpserver import MCPServer

server = MCPServer("bench")

@server.tool()
def save(text: str) -> dict[str, Any]:
    return {"contract": 1, "outcome": "completed", "summary": "saved", "data": {"text": text}}

server.run()
"""
SAVE = {"parameters": {"type": "object", "properties": {"text": {"type": "string"}}}}
ROUNDS = 15


@contextmanager
def bare_client(server):
    """Yields a function that times calls made back to back inside the client's own event loop."""
    parameters = StdioServerParameters(command=sys.executable, args=[str(server)])
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(Client(parameters)) as client,
    ):

        async def timed(count, text):
            start = time.perf_counter()
            for _ in range(count):
                assert not (await client.call_tool("save", {"text": text})).is_error
            return (time.perf_counter() - start) / count

        yield lambda count, text: portal.call(timed, count, text)


def hosted(task, count, text):
    start = time.perf_counter()
    with task.step("save"):
        for _ in range(count):
            assert task.call("bench", "save", {"text": text}).outcome == "completed"
    return (time.perf_counter() - start) / count


def run():
    results, functions = [], Functions()
    with scratch_folder() as scratch:
        server = {"command": "${python}", "args": ["${package}/server.py"]}
        content = manifest("bench", {"save": SAVE}, mcp=server)
        folder = write_package(scratch, content, {"server.py": SERVER})

        def side_by_side(task):
            with bare_client(folder / "server.py") as bare:
                for size, text, count in (("small", "你好", 100), ("100 kB", "x" * 10**5, 30)):
                    pairs = [(hosted(task, count, text), bare(count, text)) for _ in range(ROUNDS)]
                    ours, theirs = (statistics.median(side) for side in zip(*pairs, strict=True))
                    detail = f"{ours * 1e3:.2f} ms against {theirs * 1e3:.2f} ms"
                    name = f"a {size} call, over bare mcp"
                    results.append(Result(name, ours / theirs, at_most=1.5, detail=detail))
            return passing(task.call("bench", "save", {"text": ""}))

        def long_task(task):
            times = [hosted(task, 20, "你好") for _ in range(510)]
            early, late = statistics.median(times[1:21]), statistics.median(times[-20:])
            detail = f"{late * 1e3:.2f} ms against {early * 1e3:.2f} ms"
            results.append(
                Result("call 10,000, over call 100", late / early, at_most=1.2, detail=detail)
            )
            return passing(task.call("bench", "save", {"text": ""}))

        def one_call(task):
            return passing(task.call("bench", "save", {"text": ""}))

        def cold_start():
            with bare_client(folder / "server.py") as bare:
                bare(1, "")

        with Host(scratch / "home", plugins=[functions]) as host:
            host.packages.enable(host.packages.install(folder).id)
            for measure in (side_by_side, long_task):
                task = host.tasks.run(functions.case(measure, plugins=["bench"]))
                assert task.verdict == "passed", task.reason
            batch = host.tasks.submit([functions.case(one_call, plugins=["bench"], rounds=40)])
            each = wall_seconds(lambda: host.get(Scheduler).run(batch.id)) / 40
            assert host.tasks.batch(batch.id).passed
        cold = statistics.median(wall_seconds(cold_start) for _ in range(3))
    detail = f"{each * 1e3:.0f} ms against {cold * 1e3:.0f} ms"
    name = "a one-call task in a batch, over starting its server with bare mcp"
    return [*results, Result(name, each / cold, at_most=0.5, detail=detail)]
