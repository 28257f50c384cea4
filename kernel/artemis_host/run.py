"""A task in progress, as runners see it: steps, budgets, pausing and cleaning up."""

import io
import json
import os
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from attrs import define, evolve

from artemis_hookspecs import (
    ArtemisError,
    Call,
    Case,
    ConflictError,
    Evidence,
    EvidenceKind,
    Gap,
    HostAPI,
    InputError,
    Judgement,
    Package,
    Recording,
    Segment,
    ServerCommand,
    Source,
    Status,
    StoreError,
    TaskStopped,
    Tool,
    UnavailableError,
    hooks,
)
from artemis_host.admission import Admission, resolve
from artemis_host.calls import CallPath
from artemis_host.core import Core
from artemis_host.launching import resource_names, server_command
from artemis_host.ledger import Ledger
from artemis_host.locks import device_locks
from artemis_host.masking import Mask
from artemis_host.secrets import check_secrets


class Stop(TaskStopped):
    def __init__(self, status: Status, reason: str, verdict: Judgement | None = None) -> None:
        super().__init__(reason)
        self.status, self.verdict = status, verdict


@define
class _Step:
    id: str
    error: str | None = None

    def fail(self, message: str) -> None:
        self.error = message


def _mask(core: Core, task_id: str, case: Case, stored: Mapping[str, Mapping[str, str]]) -> Mask:
    # What one case of a batch types, the next may well read back.
    query = (
        "select max(secrets) from batches join tasks on batch_id = batches.id where tasks.id = ?"
    )
    of_batch = (
        os.environ.get(name) for name in json.loads(core.store.value(query, task_id) or "[]")
    )
    of_packages = (value for each in stored.values() for value in each.values())
    referenced = {name: os.environ[name] for name in case.secrets}
    return Mask(referenced, filter(None, (*of_packages, *of_batch)))


class TaskRun:
    def __init__(self, core: Core, task_id: str) -> None:
        case, pins = core.queries.submitted(task_id)
        self._core = core
        self.host: HostAPI = core.host
        self.task_id = task_id
        self.case = evolve(case, original=None)
        self.packages = {pin.id: core.packages.pinned(pin) for pin in pins}
        self.resumes = 0
        self.placeholders = {
            package.id: core.settings.placeholders(package.manifest, case)
            for package in self.packages.values()
        }
        self._resources = resolve(core, self.case, self.packages.values())
        self.admission = Admission(core, task_id, self._resources.values())
        # Read once, so that a secret changed in mid-task is never given out unmasked.
        self._stored_secrets = core.packages.secrets.all()
        check_secrets(core.packages.secrets, case, self.packages.values())
        self.ledger = Ledger(core, task_id, _mask(core, task_id, case, self._stored_secrets))
        self.trace = self.ledger.trace
        self._settings: dict[str, Any] = {}
        self._calls = CallPath(core, self, self.ledger)
        self._environments: dict[str, Mapping[str, str]] = {}
        self._recordings: dict[Source, Recording | None] = {}
        self._cleanups: list[Callable[[], object]] = []
        self._warnings: set[str] = set()
        self._step: _Step | None = None
        self._deadline = 0.0
        self.stopped: BaseException | None = None
        """Set once and for all, so that a runner cannot carry on by catching it."""

    def begin(self) -> None:
        self._deadline = time.monotonic() + self.setting("run.timeout")
        with self._core.store.explaining():
            self.ledger.workplace.parent.mkdir(mode=0o700, exist_ok=True)
            self.trace.mkdir(mode=0o700, parents=True, exist_ok=True)
            if self.ledger.mask.active:
                (self.ledger.workplace / "has-secrets").touch()

    def setting(self, key: str) -> Any:
        if key not in self._settings:
            self._settings[key] = self._core.settings.get(key, self.case)
        return self._settings[key]

    def remaining(self) -> float:
        return self._deadline - time.monotonic()

    def lock_keys(self, names: Iterable[str]) -> list[str]:
        return [self._resources[n].key for n in names if self._resources[n].scope != "task"]

    def mark_devices(self, names: Iterable[str], why: str) -> None:
        """Tell the user's other homes that a device is unsafe; with no reason, that it is safe."""
        for each in (self._resources[name] for name in names):
            if each.scope == "user":
                device_locks().mark(each.key, why and f"{why}, in the data folder {self.host.home}")

    @contextmanager
    def step(self, name: str) -> Iterator[_Step]:
        if self._step:
            raise ConflictError("steps do not nest")
        self._checkpoint()
        if self.ledger.steps >= (budget := self.setting("run.max_steps")):
            self._stop(Stop("failed", f"it used up its budget of {budget} steps (run.max_steps)"))
        with self._storing():
            step = self._step = _Step(self.ledger.open_step(name))
        status = "done"
        try:
            yield step
        except BaseException as error:
            status = "failed" if isinstance(error, Exception) else "interrupted"
            step.error = step.error or str(error) or type(error).__name__
            raise
        finally:
            self._step = None
            status = "failed" if status == "done" and step.error is not None else status
            with self._storing():
                self.ledger.close_step(name, status, step.error or "")

    def tools(self, package: str) -> Mapping[str, Tool]:
        return self._calls.tools(package)

    def call(self, package: str, tool: str, arguments: Mapping[str, Any] | None = None) -> Call:
        if self._step is None:
            with self.step(f"{package}.{tool}") as step:
                call = self.call(package, tool, arguments)
                if call.error:
                    step.fail(call.error.message or call.error.code)
                return call
        self._checkpoint()
        with self._storing():
            call = self._calls.call(package, tool, arguments or {})
        if call.outcome != "completed":
            # A call cut short by the task's end is not a result for the runner to judge.
            self.raise_if_stopped()
        return call

    def wait(self, seconds: float) -> None:
        self._checkpoint()
        end = self.remaining() - seconds
        while (left := self.remaining() - end) > 0:
            self._core.events.wait(min(left, 0.1))
            self._checkpoint()

    def attach(
        self, data: bytes | Path, *, name: str, media_type: str, kind: EvidenceKind = "file"
    ) -> Evidence:
        # A pipe or a device has no size, and may have no end.
        if isinstance(data, Path) and not data.is_file():
            raise InputError(f"cannot attach '{name}': {data} is missing, or is not a plain file")
        size = data.stat().st_size if isinstance(data, Path) else len(data)
        if size > (most := self.setting("limits.attachment_mb")) * 2**20:
            raise InputError(
                f"cannot attach '{name}': it is over {most} MiB (limits.attachment_mb)"
            )
        with (
            data.open("rb") if isinstance(data, Path) else io.BytesIO(data) as file,
            self._storing(),
        ):
            return self.ledger.attach(file, name, media_type, kind)

    def warn(self, message: str) -> None:
        if message not in self._warnings:
            # A warning never stops anything, least of all the cleaning up after a full disk.
            with suppress(StoreError):
                self._core.events.record("task.warning", self.task_id, message=self.mask(message))
                self._warnings.add(message)

    def note(self, kind: str, **data: object) -> None:
        if kind.startswith(("task.", "step.", "call.", "resource.")):
            raise InputError(f"events of the kind '{kind}' are the kernel's own")
        self._core.events.record(kind, self.task_id, **self.ledger.mask.data(data))

    def add_footage(self, footage: Segment | Gap) -> None:
        self.ledger.add_footage(footage)

    def mask(self, text: str) -> str:
        return self.ledger.mask.text(text)

    def reveal(self, value: Any) -> Any:
        return self.ledger.mask.reveal(value)

    def defer(self, cleanup: Callable[[], object]) -> None:
        self._cleanups.append(cleanup)

    def environment(self, resource: str) -> Mapping[str, str]:
        if resource not in self._environments:
            self._environments[resource] = self._resources[resource].open(self)
        return self._environments[resource]

    def server_command(self, package: Package) -> ServerCommand:
        manifest, values = package.manifest, self.placeholders[package.id]
        env: dict[str, str] = {}
        for name in resource_names(manifest, values):
            env |= self.environment(name)
        if manifest.capabilities and manifest.capabilities.kind == "visual":
            env["ARTEMIS_APPS"] = json.dumps(self._core.settings.apps(self.case))
            env["ARTEMIS_APPS_CWD"] = str(Path.cwd())
        stored = self._stored_secrets.get(package.id, {})
        env |= {each.env: stored[each.id] for each in manifest.secrets if each.id in stored}
        return server_command(package, values, self.trace, env)

    def record(self, source: Source) -> None:
        if source not in self._recordings:
            self._recordings[source] = None
            try:
                start = hooks.artemis_start_recording
                self._recordings[source] = self._core.plugins.first(start, self, source)
            except ArtemisError as error:
                self.warn(f"{source.resource} is not recorded: {error}")

    def cancelled(self) -> bool:
        return self._request() == "cancel"

    def abandon_after(self, grace: float) -> Callable[[], bool]:
        """Tells a waiting call to give up, `grace` seconds after the task was cancelled."""
        since: list[float] = []

        def abandon() -> bool:
            if not since and self.cancelled():
                since.append(time.monotonic())
            return bool(since) and time.monotonic() - since[0] >= grace

        return abandon

    def _request(self) -> str | None:
        if self._core.closing.is_set():
            return "cancel"
        query = "select request from tasks where id = ?"
        return self._core.store.value(query, self.task_id) or None

    def raise_if_stopped(self) -> str | None:
        if self.stopped:
            raise self.stopped
        if (request := self._request()) == "cancel":
            self._stop(Stop("cancelled", "it was cancelled"))
        if self.remaining() <= 0:
            budget = self.setting("run.timeout")
            self._stop(Stop("failed", f"it used up its budget of {budget:g} s (run.timeout)"))
        return request

    def _stop(self, cause: BaseException) -> None:
        self.stopped = self.stopped or cause
        raise self.stopped

    @contextmanager
    def _storing(self) -> Iterator[None]:
        try:
            yield
        except StoreError as error:
            self.stopped = self.stopped or error
            raise

    def _checkpoint(self) -> None:
        while self.raise_if_stopped() == "pause":
            left = self.remaining()
            self.let_go()
            with self._storing():
                self.admission.step_aside()
            try:
                if not self.admission.acquire():
                    self._stop(Stop("cancelled", "it was cancelled"))
            except UnavailableError as error:
                self._stop(Stop("failed", str(error), "blocked"))
            self._deadline = time.monotonic() + left
            self.resumes += 1
            self.ledger.pictures.forget()

    def let_go(self) -> None:
        while self._recordings:
            source, recording = self._recordings.popitem()
            try:
                if recording:
                    recording.stop()
            except Exception as error:
                self.warn(f"the recording of {source.resource} failed: {error}")
        self._calls.close_sessions()
        self._environments = {
            name: env
            for name, env in self._environments.items()
            if self._resources[name].scope == "task"
        }

    def clean_up(self) -> None:
        try:
            self.let_go()
        finally:
            while self._cleanups:
                try:
                    self._cleanups.pop()()
                except Exception as error:
                    self.warn(f"cleaning up failed: {type(error).__name__}: {error}")
