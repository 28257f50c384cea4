"""A farm of real processes on loopback: a server, and workers with homes of their own."""

import json
import socket
import threading
from contextlib import ExitStack, suppress

import httpx2

from artemis_hookspecs import Case, Scheduler
from artemis_host import Host
from tests.support.command import Artemis
from tests.support.postgres import free_port
from tests.support.waiting import eventually

OWNER = "token-of-the-owner"


def script(id, *calls, **options):
    """A case of the probe's tools, each `(tool, arguments)`, that ends in a check."""
    steps = [{"call": f"probe.{tool}", "with": arguments} for tool, arguments in calls]
    steps += [{"call": "probe.echo", "with": {"word": "完成"}}, {"expect": {"text": "完成"}}]
    return Case(id, f"用例 {id}", steps=steps, **options)


class Lab(ExitStack):
    """`host` is the server's home, opened in this process too, as a command line would."""

    def __init__(self, folder, database, **settings):
        super().__init__()
        self.folder, self.port, self._tokens = folder, free_port(), {}
        self.address = f"http://127.0.0.1:{self.port}"
        self.host = self.enter_context(Host(folder / "server"))
        for key, value in {"farm.database": database, **settings}.items():
            self.host.settings.save(key, value)
        self.command = self.enter_context(Artemis(self.host.home, folder))
        self.api = self.client(OWNER)

    def client(self, token):
        headers = {"authorization": f"Bearer {token}"}
        client = httpx2.Client(base_url=self.address, headers=headers, trust_env=False, timeout=60)
        return self.enter_context(client)

    def _start(self, name, *arguments, **environment):
        with (self.folder / f"{name}.log").open("a") as log:
            options = {"env": environment, "stdout": log, "stderr": log}
            return self.command.start(*arguments, "--log", "json", **options)

    def log(self, name):
        lines = (self.folder / f"{name}.log").read_text("utf-8").splitlines(keepends=True)
        return [json.loads(line) for line in lines if line.startswith("{") and line.endswith("\n")]

    def serve(self, *options, **environment):
        arguments = ("serve", "--port", self.port, *options)
        self.server = self._start("server", *arguments, ARTEMIS_TOKEN=OWNER, **environment)

        def is_up():
            assert self.server.poll() is None, (self.folder / "server.log").read_text("utf-8")
            return self.health() == 200

        eventually(is_up, "the server is healthy")

    def health(self):
        with suppress(httpx2.TransportError):
            return self.api.get("/health").status_code

    def token(self, name, role="worker"):
        if name not in self._tokens:
            made = self.api.post("/api/tokens", json={"name": name, "role": role})
            self._tokens[name] = made.raise_for_status().json()["token"]
        return self._tokens[name]

    def worker(self, name, *options, address=None):
        home = ("--home", self.folder / name)
        arguments = ("worker", address or self.address, *home, *(options or ("--device", "none")))
        return self._start(name, *arguments, ARTEMIS_WORKER_TOKEN=self.token(name))

    def workers(self):
        return {each["name"]: each for each in self.api.get("/api/workers").json()["workers"]}

    def await_idle(self, *names):
        def idle():
            return {name for name, each in self.workers().items() if each["state"] == "idle"}

        eventually(lambda: idle() >= set(names), f"{names} are idle", timeout=120)

    def submit(self, *cases):
        batch = self.host.tasks.submit(cases)
        self.host.get(Scheduler).start(batch.id)
        newest = self.host.tasks.list(limit=batch.total)
        return [task.id for task in reversed(newest)]

    def until(self, task_id, condition, what="the task is as expected"):
        def record():
            return task if condition(task := self.host.tasks.get(task_id)) else None

        return eventually(record, what, timeout=120)

    def finished(self, task_id):
        return self.until(task_id, lambda task: task.finished, "the task has ended")


class Cable(ExitStack):
    """Passes connections on to a port on loopback, until it is cut."""

    def __init__(self, port):
        super().__init__()
        self._port, self._sockets = port, []
        self.sent, self.cut_at, self.is_cut = 0, None, False
        self._listener = self.enter_context(socket.create_server(("127.0.0.1", 0)))
        self.address = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        self.callback(self._listener.shutdown, socket.SHUT_RDWR)
        self.callback(self.cut)
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self):
        self.is_cut, self.cut_at = True, None
        for each in self._sockets.copy():
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)

    def mend(self):
        self.is_cut = False

    def _accept(self):
        with suppress(OSError):
            while near := self._listener.accept()[0]:
                threading.Thread(target=self._connect, args=[near], daemon=True).start()

    def _connect(self, near):
        with near, suppress(OSError), socket.create_connection(("127.0.0.1", self._port)) as far:
            self._sockets += [near, far]
            back = threading.Thread(target=self._carry, args=[far, near, False], daemon=True)
            back.start()
            self._carry(near, far, True)
            back.join()

    def _carry(self, source, target, counted):
        with suppress(OSError):
            while not self.is_cut and (data := source.recv(2**16)):
                target.sendall(data)
                self.sent += len(data) * counted
                if self.cut_at and self.sent >= self.cut_at:
                    self.cut()
        for each in (source, target):
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
