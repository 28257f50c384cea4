"""One package in a data folder of its own, where checks can do no harm to the user's."""

import hashlib
import shutil
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from attrs import evolve

from artemis_builtins.conformance import examples
from artemis_builtins.conformance.loopback import PracticeService
from artemis_builtins.conformance.session import MODE, Session, SessionRunner
from artemis_hookspecs import (
    Case,
    ConflictError,
    HostAPI,
    InputError,
    Invocation,
    NotRun,
    Package,
    Resources,
    TaskRecord,
    UnavailableError,
)

T = TypeVar("T")

Snapshot = Mapping[str, str]
"""The SHA-256 of each file in the scratch folder, by its path there."""


class PackageTrial:
    """Implements `Trial`, and adds what the built-in checks need."""

    def __init__(self, invocation: Invocation, package: Package, folder: Path) -> None:
        self.package, self.folder, self.scratch = package, folder, folder / "scratch"
        self.user_host: HostAPI = invocation.host
        self.device: str = invocation.args.device
        self._invocation = invocation
        self._runner = SessionRunner()
        self._shared: dict[object, Any] = {}
        self._stack = ExitStack()
        self.lingering = ExitStack()
        """Holds a task that spans several checks. It is ended when any other needs to run."""
        self.scratch.mkdir()

    @cached_property
    def host(self) -> HostAPI:
        theirs = self.user_host.settings
        # The trial's tasks run here, even on a farm's server.
        local = {each.key: "" for each in theirs.declared() if each.key == "farm.database"}
        home = self.folder / "home"
        host = self._invocation.open_host(home, plugins=[self._runner], settings=local)
        self._stack.callback(host.close)
        # A package's own settings point at the user's real data.
        for key in (each.key for each in theirs.declared()):
            if theirs.origin(key) == "saved" and not key.startswith(("packages.", "run.", "farm.")):
                host.settings.save(key, theirs.get(key))
        return host

    @cached_property
    def examples(self) -> examples.Examples:
        return examples.read(self.package.path)

    @cached_property
    def service(self) -> PracticeService:
        return self._stack.enter_context(closing(PracticeService()))

    def install(self, source: Path) -> Package:
        """Install and enable one form of the package, with the secrets of its examples."""
        packages = self.host.packages
        needed = {
            tool.partition(".")[0]
            for skill in self.package.manifest.skills
            for tool in skill.requires.tools
        }
        for other in self.user_host.packages.list():
            if other.id in needed - {self.package.id}:
                packages.install(other.path)
        installed = packages.install(source)
        return packages.enable(installed.id, installed.manifest.version)

    def expand(self, value: Any) -> Any:
        places = {"scratch": str(self.scratch), "server": self.service.address}
        return examples.expand(value, places | {"python": sys.executable})

    def reset_scratch(self) -> None:
        shutil.rmtree(self.scratch)
        self.scratch.mkdir()
        for name, text in self.examples.files.items():
            (self.scratch / name).parent.mkdir(parents=True, exist_ok=True)
            (self.scratch / name).write_bytes(text.encode())

    def snapshot(self) -> Snapshot:
        return {
            path.relative_to(self.scratch).as_posix(): hashlib.sha256(path.read_bytes()).hexdigest()
            for path in self.scratch.rglob("*")
            if path.is_file()
        }

    def has_setting(self, key: str) -> bool:
        return any(each.key == key for each in self.host.settings.declared())

    def _settings(self) -> dict[str, Any]:
        manifest, given = self.package.manifest, self.expand(self.examples.settings)
        prefix = f"packages.{manifest.id}."
        for each in manifest.settings:
            if each.required and not each.default and each.id not in given:
                raise NotRun(
                    f"give a safe value for '{each.id}' under `settings` in {examples.FILE}"
                )
        # Every one is stated, since the environment may hold the user's real ones too.
        declared = self.host.settings.declared()
        settings = {each.key: each.default for each in declared if each.key.startswith(prefix)}
        choices = {"desktop.mode": self._invocation.args.desktop, "recording.enabled": False}
        settings |= {key: value for key, value in choices.items() if self.has_setting(key)}
        return settings | {prefix + key: value for key, value in given.items()}

    def _enqueue(self, case: Case) -> str:
        self.lingering.close()
        host, package = self.host, self.package
        for name, value in self.examples.secrets.items():
            host.packages.set_secret(package.id, name, value)
        for each in package.manifest.secrets:
            if each.required and each.id not in self.examples.secrets:
                raise NotRun(
                    f"give a test value for '{each.id}' under `secrets` in {examples.FILE}"
                )
        case = evolve(
            case,
            plugins=(package.id, *case.plugins),
            device=case.device or self.device,
            settings={**self._settings(), **case.settings},
        )
        try:
            task_id = host.tasks.enqueue(case).id
        except (InputError, UnavailableError) as error:
            cause = str(error).removeprefix(f"case {case.id}: ")
            if cause.startswith("no private desktop"):
                cause += "\nWith `--desktop current`, the check uses your own mouse and keyboard"
            raise NotRun(cause) from None
        needs = host.tasks.needs([task_id]).get(task_id, {})
        for barred in self.user_host.get(Resources).quarantined():
            if barred.resource in needs:
                host.tasks.cancel(task_id)
                raise NotRun(f"{barred.resource} is quarantined: {barred.reason}")
        return task_id

    def run(self, case: Case) -> TaskRecord:
        return self.host.tasks.get(self.host.tasks.execute(self._enqueue(case)).id)

    @contextmanager
    def session(self, title: str, **options: Any) -> Iterator[Session]:
        """A running task. `options` are those of `Case`."""
        task_id = self._enqueue(Case("CHECK", title, mode=MODE, **options))
        session = self._runner.sessions[task_id] = Session(self.host, self.package.id, task_id)
        session.start()
        try:
            yield session
        except KeyboardInterrupt:
            with suppress(ConflictError):
                self.host.tasks.cancel(task_id)
            raise
        finally:
            session.close()

    def tasks(self) -> list[TaskRecord]:
        self.lingering.close()
        tasks = self.host.tasks
        return [tasks.get(each.id) for each in tasks.list(oldest_first=True)]

    def shared(self, make: Callable[[Any], T]) -> T:
        if make not in self._shared:
            # The host comes first, so that it is closed after what uses it.
            _ = self.host
            made = self._shared[make] = make(self)
            if close := getattr(made, "close", None):
                self._stack.callback(close)
        return self._shared[make]  # type: ignore[no-any-return]

    def close(self) -> None:
        with self._stack:
            self.lingering.close()
