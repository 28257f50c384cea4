import sys
import textwrap
from contextlib import ExitStack

import pytest

from artemis_hookspecs import TaskFilter
from artemis_host import Host
from tests.support.command import Artemis
from tests.support.pytest_plugin import install


class Project:
    """A folder of tests, the real pytest to run them, and the data folder that they go to."""

    def __init__(self, folder, environment, stack):
        self.folder, self.home = folder / "project", folder / "home"
        self.write("pytest.ini", "")
        self._environment, self._stack, self._host = environment, stack, None
        self.command = stack.enter_context(Artemis(self.home, self.folder))

    def write(self, name, text):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(textwrap.dedent(text), encoding="utf-8")

    def _options(self, env=None):
        temporary = {"PYTEST_DEBUG_TEMPROOT": str(self.folder.parent)}
        return {
            "program": (sys.executable, "-m", "pytest", "-p", "artemis"),
            "env": self._environment | temporary | (env or {}),
        }

    def start(self, *args):
        return self.command.start(*args, **self._options())

    def pytest(self, *args, exit=0, env=None):
        result = self.command(*args, exit=exit, **self._options(env))
        return result.stdout + result.stderr

    @property
    def host(self):
        self._host = self._host or self._stack.enter_context(Host(self.home))
        return self._host

    @property
    def batch(self):
        self.host.tasks.recover()
        return self.host.tasks.batches()[0]

    def tasks(self):
        """The newest batch's tasks, by test name. Later rounds are `name#2`."""
        found = {}
        for task in self.host.tasks.list(TaskFilter(batch_id=self.batch.id), oldest_first=True):
            name = task.case_id.rpartition("::")[2] + (f"#{task.round}" if task.round > 1 else "")
            assert name not in found
            found[name] = self.host.tasks.get(task.id)
        return found

    def results(self):
        words = {"failed": "error", "cancelled": "not run"}
        return {
            name: task.verdict or words.get(task.status, task.status)
            for name, task in self.tasks().items()
        }


@pytest.fixture(scope="session")
def _installed(tmp_path_factory):
    return install(tmp_path_factory.mktemp("pytest-artemis"))


@pytest.fixture(scope="module")
def new_project(_installed, tmp_path_factory):
    with ExitStack() as stack:
        yield lambda: Project(tmp_path_factory.mktemp("pytest"), _installed, stack)


@pytest.fixture
def project(_installed, tmp_path):
    with ExitStack() as stack:
        yield Project(tmp_path, _installed, stack)
