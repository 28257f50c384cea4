"""Runs the command line inside the test's process, which saves importing everything again."""

import json
import signal

import pytest

from artemis_host.cli import main


class InProcess:
    def __init__(self, home, output):
        self._home, self._output = home, output

    def __call__(self, *args, exit=0, plugins=()):
        """Returns all that it printed."""
        printed = self._run(args, exit, plugins)
        return printed.out + printed.err

    def json(self, *args, exit=0, plugins=()):
        return json.loads(self._run(("--json", *args), exit, plugins).out)

    def _run(self, args, exit, plugins):
        handler = signal.getsignal(signal.SIGTERM)
        try:
            status = main(["--home", str(self._home), *map(str, args)], plugins=plugins)
        finally:
            signal.signal(signal.SIGTERM, handler)
        printed = self._output.readouterr()
        assert status == exit, f"exit {status}\n{printed.out}\n{printed.err}"
        return printed


@pytest.fixture
def command(home, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    return InProcess(home, capsys)
