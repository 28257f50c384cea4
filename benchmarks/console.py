"""The console with many tasks and long tasks, against itself with few and short ones."""

import statistics
import time
from contextlib import ExitStack, contextmanager

import httpx2
import psutil

from artemis_host import Host
from benchmarks.measure import Result, scratch_folder, wall_seconds
from tests.support.browser import TOKEN, chromium, signed_in, visiting
from tests.support.command import Artemis
from tests.support.packages import install
from tests.support.staged_runs import MANIFEST, Stage, picture

ROUNDS = 15
LISTS = {
    "listing": "/",
    "listing page 10": "/?page=10",
    "searching for a common character": "/?q=签",
    "searching for two rare characters": "/?q=罕见",
    "filtering by conclusion": "/?conclusion=failed",
    "filtering by status": "/?status=queued",
    "listing batches": "/batches",
    "listing the queue": "/queue",
}
# Resolves in the frame after the player's picture is ready, with the time since navigation began.
FIRST_SCREEN = """() => {
  addEventListener("DOMContentLoaded", async () => {
    await document.querySelector("#stage img")?.decode();
    requestAnimationFrame(() => { window.firstScreen = performance.now(); });
  });
}"""


@contextmanager
def staging(home):
    stage = Stage()
    with Host(home, plugins=[stage]) as stage.host:
        install(stage.host, MANIFEST)
        stage.host.packages.enable("task-review")
        yield stage


@contextmanager
def server(home):
    """The real command, in a process of its own. Yields its address and its process."""
    with Artemis(home, home) as artemis:
        process = artemis.start("serve", "--port", 0, env={"ARTEMIS_TOKEN": TOKEN})
        yield process.stdout.readline().partition("/?")[0], psutil.Process(process.pid)


def fill(home, count):
    """One failed task, the oldest, and the rest queued: running them all would take too long."""
    prompt = "打开便签，输入一段文字并保存，然后核对列表中的内容与输入一致。" * 2
    with staging(home) as stage:
        stage.run(stage.ending("failed"), title="罕见的用例")
        for _ in range(count // 1000):
            cases = [stage.case(None, f"保存便签 {n}", prompt, rounds=10) for n in range(100)]
            stage.host.tasks.submit(cases)


def lists(scratch):
    with ExitStack() as stack:
        clients = []
        for count in (1000, 100_000):
            fill(home := scratch / str(count), count)
            address, process = stack.enter_context(server(home))
            headers = {"authorization": f"Bearer {TOKEN}"}
            client = httpx2.Client(base_url=address, headers=headers, trust_env=False)
            clients.append(stack.enter_context(client))

        def milliseconds(client, path):
            return wall_seconds(lambda: client.get(path).raise_for_status()) * 1000

        for name, path in LISTS.items():
            pairs = [[milliseconds(client, path) for client in clients] for _ in range(ROUNDS)]
            few, many = map(statistics.median, zip(*pairs, strict=True))
            limit, detail = round(max(50, 2 * few), 1), f"{few:.1f} ms with 1,000"
            yield Result(f"{name}, 100,000 tasks", many, "ms", at_most=limit, detail=detail)

        before = sum(process.cpu_times()[:2])
        time.sleep(10)
        used = (sum(process.cpu_times()[:2]) - before) * 1000
        yield Result("CPU of an idle server in 10 s", used, "ms", at_most=10)


def first_screens(scratch):
    def clicking(count):
        def play(_run):
            for number in range(count):
                before, after = images[number % 16], images[(number + 1) % 16]
                shots = stage.shot("before", before, size=size, point=[80, 150])
                stage.click(shots, stage.shot("after", after, size=size))

        return stage.run(play).id

    size = (1280, 800)
    images = [picture((16 * shade, 128, 200), size) for shade in range(16)]
    with staging(home := scratch / "steps") as stage:
        tasks = clicking(50), clicking(5000)

    with server(home) as (address, _), chromium() as browser:

        def visit(task_id):
            with visiting(browser, address) as context:
                page, pictures = signed_in(context, "/resources"), []
                page.on("request", lambda r: "/evidence/" in r.url and pictures.append(r))
                page.add_init_script(f"({FIRST_SCREEN})()")
                page.goto(f"/tasks/{task_id}")
                shown = page.wait_for_function("() => window.firstScreen").json_value()
                page.wait_for_selector("#checks:not([data-source])", state="attached")
                return shown, page.evaluate("performance.now()"), len(pictures)

        visits = [[visit(task_id) for task_id in tasks] for _ in range(7)]
    short, long = (
        [statistics.median(figure) for figure in zip(*side, strict=True)]
        for side in zip(*visits, strict=True)
    )
    detail = f"{long[0]:.0f} ms against {short[0]:.0f} ms"
    yield Result(
        "first screen of 5,000 steps, over 50", long[0] / short[0], at_most=2, detail=detail
    )
    yield Result("its checks and plugins' sections have followed after", long[1], "ms")
    yield Result("pictures that it loads, of 10,000", long[2], "", at_most=100)


def run():
    with scratch_folder() as scratch:
        yield from lists(scratch)
        yield from first_screens(scratch)
