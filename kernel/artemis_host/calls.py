"""The one path from a runner to a tool: check, commit, send once, record."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from artemis_hookspecs import (
    ArtemisError,
    Call,
    CallError,
    Package,
    PluginError,
    Receipt,
    Refusal,
    Source,
    StoreError,
    Tool,
    ToolError,
    ToolSession,
    hooks,
)
from artemis_host.core import Core
from artemis_host.intake import Intake
from artemis_host.launching import resource_names
from artemis_host.ledger import Incoming, Ledger
from artemis_host.spelling import suggest

if TYPE_CHECKING:
    from jsonschema.protocols import Validator

    from artemis_host.run import TaskRun


class CallPath:
    def __init__(self, core: Core, run: "TaskRun", ledger: Ledger) -> None:
        self._core, self._run, self._ledger = core, run, ledger
        self._intake = Intake(core, ledger, run.setting("limits.attachment_mb") * 2**20)
        self._sessions: dict[str, ToolSession] = {}
        self._discovered: dict[str, Mapping[str, Tool]] = {}
        self._validators: dict[tuple[str, str], Validator] = {}
        self._unsafe: set[str] = set()

    def tools(self, package_id: str) -> Mapping[str, Tool]:
        package = self._run.packages.get(package_id)
        if package is None:
            message = f"the case does not list the package '{package_id}' in its plugins"
            raise ToolError("package_not_pinned", message, sent=False)
        if package.manifest.capabilities:
            return package.manifest.capabilities.tools
        if package_id not in self._discovered:
            # Version 1 declares nothing, so its tools get the most cautious declaration.
            self._discovered[package_id] = {
                name: Tool(tool.description, tool.parameters)
                for name, tool in self._session(package).tools().items()
            }
        return self._discovered[package_id]

    def call(self, package_id: str, name: str, arguments: Mapping[str, Any]) -> Call:
        attempt = 1
        while True:
            call, tool = self._attempt(package_id, name, arguments, attempt)
            error = call.error
            retry = (
                call.outcome == "not_executed"
                and tool.retry == "if_not_executed"
                and error is not None
                and error.retryable
                and not error.reobserve
            )
            if not retry or attempt > self._run.setting("run.retries"):
                return call
            self._run.wait(0.1 * attempt)
            attempt += 1

    def _attempt(
        self, package_id: str, name: str, arguments: Mapping[str, Any], attempt: int
    ) -> tuple[Call, Tool]:
        ledger, package = self._ledger, self._run.packages.get(package_id)
        tool, refusal = Tool(), None
        try:
            tool = self._tool(package_id, name)
        except ToolError as error:
            refusal = Refusal(error.code, str(error))
        sources = self._sources(package, tool)
        call = ledger.draft_call(
            package=ledger.mask.text(package_id),
            version=package.manifest.version if package else "",
            tool=ledger.mask.text(name),
            arguments=ledger.mask.data(arguments),
            effect=tool.effect,
            attempt=attempt,
            source=next(iter(sources.values())),
        )
        try:
            revealed = ledger.mask.for_tool(arguments)
        except ValueError as error:
            revealed, refusal = {}, refusal or Refusal("invalid_arguments", str(error))
        if package and not refusal:
            refusal = self._refusal(call, package, tool, revealed, sources)
        if refusal or not package:
            assert refusal is not None
            error_ = CallError(refusal.code, refusal.message)
            receipt = Receipt("not_executed", side_effects="none", error=error_)
            with self._core.store.write():
                return ledger.close_call(ledger.open_call(call, ()), receipt), tool
        if tool.recording:
            self._run.record(call.source)
        return self._dispatch(call, package, name, tool, revealed, sources), tool

    def _tool(self, package_id: str, name: str) -> Tool:
        tools = self.tools(package_id)
        if name not in tools:
            raise ToolError(
                "unknown_tool", f"{package_id} has no tool '{name}'{suggest(name, tools)}"
            )
        return tools[name]

    def _sources(self, package: Package | None, tool: Tool) -> dict[str, Source]:
        if package is None:
            return {"": Source("other")}
        manifest = package.manifest
        usual = manifest.targets[0] if manifest.targets else "other"
        names = resource_names(manifest, self._run.placeholders[package.id], tool)
        kinds = {name: name.partition(":")[0] for name in names or [""]}
        return {
            name: Source(kind if kind in manifest.targets else usual, name)
            for name, kind in kinds.items()
        }

    def _refusal(
        self,
        call: Call,
        package: Package,
        tool: Tool,
        arguments: Mapping[str, Any],
        sources: Mapping[str, Source],
    ) -> Refusal | None:
        if problem := self._argument_problem(call, tool, arguments):
            return Refusal("invalid_arguments", problem)
        if tool.effect == "write" and (barred := self._unsafe.intersection(sources)):
            return Refusal("resource_quarantined", f"an earlier action on {min(barred)} may go on")
        try:
            if refusal := self._core.plugins.first(hooks.artemis_before_call, self._run, call):
                return refusal
        except ArtemisError as error:
            return Refusal("guard_failed", str(error))
        try:
            self._session(package)
        except ToolError as error:
            return Refusal(error.code, str(error))
        return None

    def _argument_problem(self, call: Call, tool: Tool, arguments: Mapping[str, Any]) -> str:
        from jsonschema import Draft202012Validator, validators
        from referencing import Registry

        key = (call.package, call.tool)
        try:
            if key not in self._validators:
                kind = validators.validator_for(tool.parameters, Draft202012Validator)
                # An empty registry: a schema's $ref must never make the host fetch anything.
                self._validators[key] = kind(dict(tool.parameters), registry=Registry())
            errors = list(self._validators[key].iter_errors(arguments))
        except Exception as error:
            return f"the tool's parameter schema is unusable: {error}"
        messages = (
            f"{'.'.join(map(str, each.path))}: {each.message}".removeprefix(": ") for each in errors
        )
        return "; ".join(self._ledger.mask.text(message)[:500] for message in list(messages)[:5])

    def _session(self, package: Package) -> ToolSession:
        if package.id not in self._sessions:
            try:
                session = self._core.plugins.first(hooks.artemis_open_tools, self._run, package)
            except StoreError:
                raise
            except ArtemisError as error:
                cause = error.__cause__ if isinstance(error, PluginError) else None
                message = str(cause if isinstance(cause, ToolError) else error)
                raise ToolError("start_failed", message, sent=False) from error
            if session is None:
                message = (
                    f"no plugin opens the tools of '{package.id}'; is the MCP client disabled?"
                )
                raise ToolError("no_provider", message, sent=False)
            self._sessions[package.id] = session
        return self._sessions[package.id]

    def _dispatch(
        self,
        call: Call,
        package: Package,
        name: str,
        tool: Tool,
        arguments: Mapping[str, Any],
        sources: Mapping[str, Source],
    ) -> Call:
        run, ledger, writes = self._run, self._ledger, tool.effect == "write"
        # Starting a server takes time, in which the task may have been cancelled or run out.
        run.raise_if_stopped()
        timeout = min(tool.timeout_seconds or run.setting("timeouts.tool"), run.remaining())
        exposed = [each for each in sources if each and writes]
        at_risk = [] if tool.cancellation == "confirmed" else exposed
        call = ledger.open_call(call, run.lock_keys(at_risk))
        doubt = f"{call.package}.{call.tool} of task {run.task_id} may still be acting"
        run.mark_devices(at_risk, doubt)
        files: list[Incoming] = []
        from_tool = False
        interrupt: BaseException | None = None
        try:
            try:
                abandon = run.abandon_after(run.setting("timeouts.cancel") if writes else 0)
                envelope = self._sessions[package.id].call(name, arguments, timeout, abandon)
            except ToolError:
                raise
            except Exception as error:
                raise ToolError("provider_failed", f"{type(error).__name__}: {error}") from error
            except BaseException as error:
                interrupt = error
                raise ToolError("cancelled", "the call was abandoned") from error
            capabilities = package.manifest.capabilities
            visual = bool(capabilities and capabilities.kind == "visual")
            receipt, files = self._intake.files(
                call, self._intake.receipt(envelope), sources, visual
            )
            named = (
                receipt.error.resources if receipt.error and receipt.outcome == "unknown" else ()
            )
            unsafe = [each for each in exposed if each in named]
            from_tool = True
        except ToolError as error:
            unsafe = []
            if not error.replied:
                killed = self._kill(package.id)
                unsafe = [] if not error.sent else at_risk if killed else exposed
            receipt = Receipt(
                "unknown" if error.sent else "not_executed",
                side_effects="possible" if error.sent and writes else "none",
                error=CallError(error.code, str(error), False, error.sent, tuple(unsafe)),
            )
        self._unsafe.update(unsafe)
        call = ledger.close_call(call, receipt, files, run.lock_keys(unsafe), from_tool=from_tool)
        run.mark_devices(set(at_risk) - set(unsafe), "")
        run.mark_devices(set(unsafe) - set(at_risk), doubt)
        if interrupt:
            raise interrupt
        return call

    def _kill(self, package_id: str) -> bool:
        try:
            self._sessions.pop(package_id).kill()
        except Exception as error:
            self._run.warn(f"the processes of {package_id} could not be ended: {error}")
            return False
        return True

    def close_sessions(self) -> None:
        while self._sessions:
            package_id, session = self._sessions.popitem()
            try:
                left = max(self._run.remaining(), 1)
                session.close(min(self._run.setting("timeouts.close"), left))
            except Exception as error:
                self._run.warn(f"{package_id} did not close cleanly: {error}")
