"""Runs the `artemis` command as a user would."""

import json
import os
import subprocess
import sys
import uuid

import psutil

from tests.support.waiting import eventually


class Artemis:
    def __init__(self, home, cwd):
        self.home, self.cwd = home, cwd
        self._started = []
        # Every descendant inherits PATH, so an entry in it finds them even once they are orphans.
        self._marker = f"/nonexistent/{uuid.uuid4().hex}"

    def _environment(self, extra):
        path = f"{os.environ['PATH']}{os.pathsep}{self._marker}"
        return {**os.environ, "ARTEMIS_HOME": str(self.home), "PATH": path, **(extra or {})}

    def start(self, *args, env=None, program=(sys.executable, "-m", "artemis_host"), **options):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        process = subprocess.Popen(
            [*program, *map(str, args)],
            env=self._environment(env),
            cwd=self.cwd,
            encoding="utf-8",
            **pipes | options,
        )
        self._started.append(process)
        return process

    def __call__(self, *args, exit=0, input="", env=None, **options):
        """Runs to the end and checks the exit status (None accepts any)."""
        process = self.start(*args, env=env, **options)
        stdout, stderr = process.communicate(input)
        assert "Traceback" not in stderr, stderr
        assert exit in (None, process.returncode), f"exit {process.returncode}\n{stdout}\n{stderr}"
        return subprocess.CompletedProcess(args, process.returncode, stdout, stderr)

    def json(self, *args, **options):
        return json.loads(self(*args, "--json", **options).stdout)

    def survivors(self):
        """Living processes that descend from any command started here."""
        found = []
        for process in psutil.process_iter():
            try:
                if self._marker in process.environ().get("PATH", ""):
                    found.append(process)
            except psutil.Error:
                continue
        return found

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self._started:
            with process:
                process.kill()
        if self._started:
            eventually(lambda: not self.survivors(), "every process has ended")
