"""Checks of terminal and API packages, whose evidence is their own kind of result."""

from collections import Counter
from collections.abc import Iterator

from artemis_builtins.conformance.checks.judging import judge
from artemis_builtins.conformance.examples import FILE
from artemis_builtins.conformance.loopback import READING_METHODS
from artemis_builtins.conformance.rehearsal import Performance, rehearsal
from artemis_builtins.conformance.trial import PackageTrial
from artemis_hookspecs import NotRun


def not_visual(trial: PackageTrial) -> str:
    """It promises no pictures or video."""
    capabilities = trial.package.manifest.capabilities
    problems = (
        f"{name}: drop `screenshot`, `recording` and the observation `image`; it has no screen"
        for name, tool in (capabilities.tools.items() if capabilities else ())
        if tool.screenshot or tool.recording or tool.observation == "image"
    )
    return judge(problems, "no tool declares pictures or video")


def _commands(trial: PackageTrial) -> list[Performance]:
    performed = trial.shared(rehearsal)
    ran = [
        each
        for each in performed
        if each.call.outcome in ("completed", "failed")
        and (each.call.effect == "write" or "exit_code" in each.call.data)
    ]
    if not ran:
        raise NotRun(f"add a call that runs a command to {FILE}")
    return ran


def command_results(trial: PackageTrial) -> str:
    """A command's result holds its exit code and output."""
    ran = _commands(trial)

    def problems() -> Iterator[str]:
        for each in ran:
            if type(each.call.data.get("exit_code")) is not int:
                yield f"{each}: give the command's `exit_code` as data"
            if "stdout" not in each.call.data and all(e.kind != "log" for e in each.call.evidence):
                yield f'{each}: give `stdout` as data, or attach the output with the kind "log"'

    return judge(problems(), f"{len(ran)} commands gave their exit code and output")


def command_effects(trial: PackageTrial) -> str:
    """A command that ran is not said to have had no effect."""
    problems = (
        f"{each} ran a command but said it had no side effects; report possible"
        for each in _commands(trial)
        if each.call.effect == "write" and each.call.side_effects == "none"
    )
    return judge(problems, "every command admits that it may have changed something")


def _exchanges(trial: PackageTrial) -> list[Performance]:
    if not (reached := [each for each in trial.shared(rehearsal) if each.requests]):
        raise NotRun(f"no call reached ${{server}}; use that address in {FILE}")
    return reached


def response_results(trial: PackageTrial) -> str:
    """A request's result holds the response."""
    reached = _exchanges(trial)
    problems = (
        f'{each}: give the `status` as data, or attach the answer with the kind "response"'
        for each in reached
        if "status" not in each.call.data and all(e.kind != "response" for e in each.call.evidence)
    )
    return judge(problems, f"{len(reached)} calls kept the response")


def request_effects(trial: PackageTrial) -> str:
    """A request that writes is declared, admitted and sent once."""
    reached = _exchanges(trial)

    def problems() -> Iterator[str]:
        for each in reached:
            writes = Counter(r for r in each.requests if r.method not in READING_METHODS)
            for request, count in writes.items():
                sent = f"{each} sent {request.method} {request.path}"
                if count > 1:
                    yield f"{sent} {count} times; never send a write again"
                elif each.call.effect == "read":
                    yield f'{sent}; declare the tool with "effect": "write"'
                elif each.call.side_effects == "none":
                    yield f"{sent} but said it had no side effects; report possible or applied"

    count = sum(len(each.requests) for each in reached)
    return judge(problems(), f"the server saw {count} requests, as the receipts say")
