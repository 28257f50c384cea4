"""A real PostgreSQL on loopback, in a folder of its own."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil
import psycopg

from tests.support.waiting import eventually


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def _programs():
    # Debian keeps the server's programs off PATH.
    found = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")), shutil.which("initdb")]
    assert any(found), "PostgreSQL is missing; install the package `postgresql`"
    return Path(next(filter(None, found))).resolve().parent


class Postgres:
    def __init__(self, syncing=False):
        # Syncing matters when a machine dies, not when its processes are killed.
        self._options = () if syncing else ("-F",)
        # It refuses to run as root, and another user cannot enter pytest's folders.
        self._user = {"user": "nobody", "extra_groups": []} if os.geteuid() == 0 else {}
        self._folder = Path(tempfile.mkdtemp(prefix="artemis-postgres-", dir="/tmp"))
        if self._user:
            shutil.chown(self._folder, "nobody")
        self._port, self._process = free_port(), None
        self._address = f"postgresql://artemis@127.0.0.1:{self._port}/postgres"

    def _run(self, program, *arguments):
        with (self._folder / "log").open("ab") as log:
            command = [_programs() / program, "-D", self._folder / "data", *arguments]
            return subprocess.Popen(command, cwd=self._folder, stdout=log, stderr=log, **self._user)

    def __enter__(self):
        options = ("--no-sync", "--auth=trust", "--username=artemis", "--locale=C", "-E", "UTF8")
        assert self._run("initdb", *options).wait() == 0, (self._folder / "log").read_text()
        self.start()
        return self

    def start(self):
        where = ("-h", "127.0.0.1", "-p", str(self._port), "-k", "")
        self._process = self._run("postgres", *where, *self._options)

        def answers():
            assert self._process.poll() is None, (self._folder / "log").read_text()
            with suppress(psycopg.OperationalError), psycopg.connect(self._address):
                return True

        eventually(answers, "PostgreSQL answers")

    def kill(self):
        postmaster = psutil.Process(self._process.pid)
        postmaster.suspend()
        children = postmaster.children()
        for process in children:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        eventually(lambda: all(each.status() == psutil.STATUS_ZOMBIE for each in children))
        self._process.kill()
        self._process.wait()

    def empty_database(self):
        """Its one database, emptied: new ones would take seconds to remove."""
        with psycopg.connect(self._address) as connection:
            connection.execute("drop schema public cascade; create schema public")
        return self._address

    def __exit__(self, *_):
        if self._process.poll() is None:
            self._process.send_signal(signal.SIGQUIT)  # Its immediate shutdown.
            self._process.wait()
        shutil.rmtree(self._folder)
