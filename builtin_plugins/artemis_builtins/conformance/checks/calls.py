"""Checks that every package with tools must pass."""

from collections.abc import Iterator, Mapping

from artemis_builtins.conformance.checks.judging import judge
from artemis_builtins.conformance.examples import FILE
from artemis_builtins.conformance.rehearsal import ending, rehearsal
from artemis_builtins.conformance.trial import PackageTrial
from artemis_hookspecs import (
    CheckFailed,
    Manifest,
    NotRun,
    PluginError,
    Run,
    Tool,
    ToolError,
    UnavailableError,
    hooks,
)

_HOSTS_OWN_CODES = ("malformed_result", "crashed", "protocol_error", "timeout", "evidence_")


def _has_own_server(manifest: Manifest) -> bool:
    """A version 1 or wrapped package starts someone else's, which has a version of its own."""
    wraps = manifest.mcp is not None and "artemis_hookspecs.bridge" in manifest.mcp.args
    return manifest.schema_version > 1 and not wraps


def start(trial: PackageTrial) -> str:
    """The server starts and offers the tools that are declared."""
    manifest = trial.package.manifest

    def offered(run: Run) -> Mapping[str, Tool]:
        package = run.packages[manifest.id]
        if manifest.mcp:
            # Opens its resources. A desktop or phone that is missing is not the package's fault.
            run.server_command(package)
        try:
            tools = run.host.first(hooks.artemis_open_tools, run, package)
        except UnavailableError as error:
            raise ToolError("start_failed", str(error)) from error
        if tools is None:
            raise CheckFailed("nothing serves its tools; add `mcp` to the manifest")
        try:
            announced = getattr(tools, "version", "")
            if _has_own_server(manifest) and announced not in ("", manifest.version):
                raise CheckFailed(
                    f"the server calls itself {announced}, and plugin.json says "
                    f"{manifest.version}; give both the same version"
                )
            return tools.tools() if manifest.mcp else run.tools(manifest.id)
        finally:
            tools.close(run.setting("timeouts.close"))

    trial.reset_scratch()
    with trial.session("Start") as session:
        try:
            served = session.do(offered)
        except (PluginError, ToolError) as error:
            cause = error.__cause__ if isinstance(error, PluginError) else error
            raise CheckFailed(f"{cause}\nMend the server, or `mcp` in the manifest") from None

    def problems() -> Iterator[str]:
        if manifest.capabilities is None:
            needed = (name for skill in manifest.skills for name in skill.requires.tools)
            for name in (name for name in needed if "." not in name and name not in served):
                yield f"a Skill needs '{name}', which the server does not offer; add the tool"
            return
        for name, tool in manifest.capabilities.tools.items():
            if name not in served:
                yield f"the server does not offer '{name}'; add it there, or drop its declaration"
                continue
            for each in served[name].parameters.get("required", ()):
                if each not in tool.parameters.get("required", ()):
                    yield f"{name}: the server requires '{each}'; list it under `required`"

    return judge(problems(), f"tools on offer: {len(served)}")


def contract(trial: PackageTrial) -> str:
    """Each example ends as it says, in a sound envelope."""
    if not trial.examples.calls:
        raise NotRun(f"no call is guessed; list safe ones under `calls` in {FILE}")

    def problems() -> Iterator[str]:
        for each in trial.shared(rehearsal):
            example, call = each.example, each.call
            code = call.error.code if call.error else ""
            if call.outcome == "unknown" and code.startswith(_HOSTS_OWN_CODES):
                yield f"{each} ended {ending(call)}; return a result envelope that holds true"
            elif call.outcome != example.outcome or example.error not in ("", code):
                expected = f"{example.outcome} {example.error}".strip()
                yield f"{each} ended {ending(call)}, not {expected}; mend the tool or the example"

    return judge(problems(), f"{len(trial.examples.calls)} calls ended as stated")


def errors(trial: PackageTrial) -> str:
    """A call that does not complete says why."""
    failures = [(each, each.call.error) for each in trial.shared(rehearsal) if each.call.error]
    if not failures:
        raise NotRun(f"add a call with an `outcome` other than completed to {FILE}")
    problems = (
        f"{each} ended {each.call.outcome} with no reason; give its error a code and a message"
        for each, error in failures
        if not (error.code.strip() and error.message.strip())
    )
    seen = sorted({str(each.call.outcome) for each, _ in failures})
    return judge(problems, f"seen with the outcomes {', '.join(seen)}")


def side_effects(trial: PackageTrial) -> str:
    """A call that changes files admits it."""
    performed = trial.shared(rehearsal)
    if "${scratch}" not in repr(trial.examples):
        raise NotRun("its examples do not use ${scratch}, the one folder that is watched")

    def problems() -> Iterator[str]:
        for each in performed:
            if not (changed := {name for name, _ in each.before.items() ^ each.after.items()}):
                continue
            did = f"{each} changed {min(changed)}"
            if each.call.outcome == "not_executed":
                yield f"{did} but said not_executed; refuse before acting, or report partial"
            elif each.call.effect == "read":
                yield f'{did}; declare the tool with "effect": "write"'
            elif each.call.side_effects == "none":
                yield f"{did} but said it had no side effects; report possible or applied"

    return judge(problems(), f"the scratch folder was compared around {len(performed)} calls")


def exclusion(trial: PackageTrial) -> str:
    """Two tasks never act on one thing at once."""
    manifest = trial.package.manifest
    tools = manifest.capabilities.tools if manifest.capabilities else {}
    unguarded = [
        name
        for name, tool in tools.items()
        if tool.effect == "write" and not (tool.resources or manifest.resources)
    ]
    if unguarded and manifest.targets:
        raise CheckFailed(
            f"nothing keeps two tasks from using {', '.join(unguarded)} at once; name what is "
            f'changed under `resources`, such as "{manifest.targets[0]}:{manifest.id}"'
        )
    with trial.session("Hold the resources") as first:
        first.do(id)
        needs = trial.host.tasks.needs([first.task_id]).get(first.task_id, {})
        if not needs:
            raise NotRun("it declares no resources")
        if not any(needs.values()):
            return "each task gets resources of its own"
        with trial.session("Wait for the resources") as second:
            if second.admitted(0.2):
                raise CheckFailed("a second task did not wait; give each resource a fixed key")
            first.close()
            second.do(id)
    return "a second task waited for the first"
