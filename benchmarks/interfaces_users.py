"""One user for each interface, who does the jobs that it offers. A job is a method.

Submitting or running sets `batch`. `task` is one from the middle of it, `long` a long task.
Clients are imported where they are used, so that they do not count as the Python host's memory.
"""

import json
import os
import resource
import subprocess
import sys
import time
import uuid
from contextlib import ExitStack, suppress

import psutil

from artemis_hookspecs import CaseFiles, Exports, Scheduler, TaskFilter
from artemis_host import Host
from benchmarks.interfaces_shop import RARE_WORD
from benchmarks.measure import cpu_so_far, peak_in, peak_megabytes

ROWS = 50
ARTEMIS = [sys.executable, "-m", "artemis_host"]
# A child's `ru_maxrss` starts from its parent's peak, so the command reports its own.
_REPORTING_PEAK = """
import atexit, runpy, sys
atexit.register(lambda: print(open("/proc/self/status").read(), file=sys.stderr))
runpy.run_module("artemis_host", run_name="__main__")
"""


class User(ExitStack):
    """The cost is that of the process `pid`, in which the host runs."""

    batch = task = pid = None

    def __init__(self, home, cases, long):
        super().__init__()
        self.home, self.cases, self.long = home, cases, long
        self.report = home.parent / f"{home.name}.docx"

    def cpu(self):
        return cpu_so_far(self.pid)

    def peak(self):
        return peak_megabytes(self.pid)

    def _serve(self):
        from tests.support.browser import TOKEN

        command = [*ARTEMIS, "--home", self.home, "serve", "--port", "0"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
        server = subprocess.Popen(command, env=os.environ | {"ARTEMIS_TOKEN": TOKEN}, **pipes)
        self.enter_context(server)
        self.callback(server.terminate)
        self.pid = server.pid
        return server.stdout.readline().partition("/?")[0]

    def _wait_for_batch(self):
        """Watched from outside, so that the cost does not depend on how often it is asked."""
        with Host(self.home, only=[]) as host:
            while host.tasks.count(TaskFilter(status=("queued", "running"))):
                time.sleep(0.1)


class Python(User):
    def open(self):
        self.host, self.pid = self.enter_context(Host(self.home)), os.getpid()
        self.tasks = self.host.tasks

    def submit_batch(self):
        self.batch = self.tasks.submit(self.host.get(CaseFiles).read([self.cases])).id

    def run_batch(self):
        self.host.get(Scheduler).run(self.batch)

    def list_tasks(self):
        assert self.tasks.list(limit=ROWS)

    def search_tasks(self):
        assert self.tasks.list(TaskFilter(text=RARE_WORD), limit=ROWS)

    def open_batch(self):
        assert self.tasks.batch(self.batch).total

    def open_long_task(self):
        assert self.tasks.get(self.long, limit=ROWS).steps

    def read_long_task(self):
        assert self.tasks.get(self.long).steps

    def export_batch(self):
        self.host.get(Exports).batch(self.batch, "docx", to=self.report)

    def delete_batch(self):
        assert self.tasks.delete(self.batch)


class Command(User):
    def open(self):
        self._peak = 0

    def cpu(self):
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    def peak(self):
        return self._peak

    def _artemis(self, *arguments, status=0):
        command = [sys.executable, "-c", _REPORTING_PEAK, "--home", self.home, *arguments]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
        assert done.returncode == status, done.stderr
        self._peak = max(self._peak, peak_in(done.stderr))
        return done.stdout

    def run_batch(self):
        self.batch = json.loads(self._artemis("run", self.cases, "--json", status=1))["batch_id"]

    def list_tasks(self):
        self._artemis("tasks")

    def search_tasks(self):
        assert "No tasks" not in self._artemis("tasks", RARE_WORD)

    def open_batch(self):
        self._artemis("tasks", "--batch", self.batch)

    def read_long_task(self):
        self._artemis("show", self.long)

    def export_batch(self):
        self._artemis("export", self.batch, "-o", self.report)

    def delete_batch(self):
        self._artemis("delete", self.batch)

    def prune(self):
        assert "Deleted 1 task" in self._artemis("prune", "--older-than", "0")


class Http(User):
    def open(self):
        import httpx2

        from tests.support.browser import TOKEN

        options = {"headers": {"authorization": f"Bearer {TOKEN}"}, "timeout": None}
        client = httpx2.Client(base_url=self._serve(), trust_env=False, **options)
        self._client, self._revision = self.enter_context(client), 0

    def _ask(self, path, body=None, method="GET"):
        return self._client.request(method, f"/api/{path}", json=body).raise_for_status()

    def run_batch(self):
        upload = {"filename": self.cases.name, "content": self.cases.read_text("utf-8")}
        self.batch = self._ask("batches", upload, "POST").json()["id"]
        self._wait_for_batch()

    def list_tasks(self):
        self._ask(f"tasks?limit={ROWS}")

    def search_tasks(self):
        assert self._ask(f"tasks?q={RARE_WORD}").json()["tasks"]

    def open_batch(self):
        self._ask(f"batches/{self.batch}")

    def open_long_task(self):
        self._ask(f"tasks/{self.long}?limit={ROWS}")

    def read_long_task(self):
        self._ask(f"tasks/{self.long}")

    def save_review(self):
        values = {"result_correctness": "通过", "result_note": f"已核对 {self._revision}"}
        body = {"expected_revision": self._revision, "request_id": str(uuid.uuid4())}
        self._ask(f"task-extensions/{self.task}/task-review", body | {"values": values}, "PUT")
        self._revision += 1

    def next_to_review(self):
        assert self._ask(f"task-extensions/{self.task}").json()["navigation"]["next"]

    def next_failure(self):
        assert self._ask(f"tasks/{self.task}/next-failure").json()

    def export_batch(self):
        self._ask(f"batches/{self.batch}/export/docx")

    def delete_batch(self):
        self._ask(f"batches/{self.batch}", method="DELETE")


class Page(User):
    """The cost is the server's and Chromium's together; the memory is the server's."""

    def open(self):
        from tests.support.browser import chromium, signed_in, visiting

        address, browser = self._serve(), self.enter_context(chromium())
        self._page = signed_in(self.enter_context(visiting(browser, address)), "/new")
        self._page.set_default_timeout(120_000)
        self._seen = {}

    def cpu(self):
        for child in psutil.Process().children(recursive=True):
            with suppress(psutil.Error, OSError):
                if child.pid == self.pid or "chrom" in child.name():
                    self._seen[child.pid] = cpu_so_far(child.pid)
        return sum(self._seen.values())

    def _visit(self, path, shown):
        self._page.goto(path)
        self._page.wait_for_selector(shown, state="attached")

    def run_batch(self):
        self._page.get_by_text("Case file", exact=True).click()
        self._page.set_input_files("[name=file]", self.cases)
        self._page.get_by_role("button", name="Start", exact=True).click()
        self._page.wait_for_url("**/batches/*")
        self.batch = self._page.url.rpartition("/")[2]
        self._wait_for_batch()

    def list_tasks(self):
        self._visit("/", ".row-link")

    def search_tasks(self):
        self._visit(f"/?q={RARE_WORD}", ".row-link")

    def open_batch(self):
        with self._page.expect_response("**/sections"):
            self._visit(f"/batches/{self.batch}", ".row-link")

    def read_long_task(self):
        self._visit(f"/tasks/{self.long}", "#checks:not([data-source])")

    def next_to_review(self):
        self._visit(f"/tasks/{self.task}", "form.review")

    def save_review(self):
        with self._page.expect_response(lambda it: it.request.method == "PUT") as saved:
            self._page.dispatch_event("form.review [aria-pressed=false]", "click")
        assert saved.value.ok

    def export_batch(self):
        self._page.goto(f"/batches/{self.batch}")
        with self._page.expect_download():
            self._page.dispatch_event("a[data-report*=docx]", "click")

    def delete_batch(self):
        self._page.dispatch_event("[data-call^=DELETE]", "click")
        self._page.click("#confirm [value=yes]")
        self._page.wait_for_url("**/batches")


class Mcp(User):
    def open(self):
        from anyio.from_thread import start_blocking_portal
        from mcp import Client, StdioServerParameters

        arguments = [*ARTEMIS[1:], "--home", str(self.home), "mcp"]
        server = StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
        self._portal = self.enter_context(start_blocking_portal())
        self._client = self.enter_context(self._portal.wrap_async_context_manager(Client(server)))
        [self.pid] = [it.pid for it in psutil.Process().children() if "mcp" in it.cmdline()]

    def _call(self, tool, **arguments):
        result = self._portal.call(self._client.call_tool, tool, arguments)
        assert not result.is_error, result.content
        return json.loads(result.content[0].text)

    def run_batch(self):
        self.batch = self._call("run_files", paths=[str(self.cases)], wait=3600)["batch_id"]

    def list_tasks(self):
        self._call("list_tasks", limit=ROWS)

    def search_tasks(self):
        assert self._call("list_tasks", text=RARE_WORD)["tasks"]

    def open_batch(self):
        assert self._call("follow", id=self.batch)["finished"]

    def open_long_task(self):
        self._call("get_task", id=self.long)

    def export_batch(self):
        self._call("export_report", id=self.batch, format="docx", path=str(self.report))
