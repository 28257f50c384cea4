"""Runs checks, and keeps the three kinds of result apart."""

from collections.abc import Callable, Sequence
from typing import Literal

from attrs import frozen

from artemis_hookspecs import (
    ArtemisError,
    CheckFailed,
    ConformanceCheck,
    Contribution,
    NotRun,
    PluginError,
    Trial,
    UnavailableError,
)

Standing = Literal["passed", "failed", "not_run"]


@frozen
class Result:
    id: str
    title: str
    outcome: Standing
    detail: str


def run_checks(
    offered: Sequence[Contribution[ConformanceCheck]],
    trial: Trial,
    live: bool,
    announce: Callable[[ConformanceCheck], None],
) -> list[Result]:
    checks: dict[str, Contribution[ConformanceCheck]] = {}
    for each in offered:
        if (other := checks.setdefault(each.value.id, each)) is not each:
            message = f"it offers the check '{each.value.id}', and so does plugin '{other.plugin}'"
            raise PluginError(each.plugin, message)
    results: dict[str, Result] = {}

    def result_of(name: str, waiting: tuple[str, ...] = ()) -> Result:
        plugin, check = checks[name].plugin, checks[name].value
        if check.needs and (check.needs not in checks or check.needs in waiting):
            raise PluginError(plugin, f"its check '{name}' needs '{check.needs}', which cannot run")
        if name not in results:
            if check.needs:
                result_of(check.needs, (*waiting, name))
            results[name] = attempt(name, check.title, lambda: run(check))
        return results[name]

    def run(check: ConformanceCheck) -> str:
        if check.live and not live:
            raise NotRun("needs --live")
        if check.needs and (earlier := results[check.needs]).outcome != "passed":
            passed_on = earlier.outcome == "not_run" and earlier.detail.startswith("needs ")
            raise NotRun(earlier.detail if passed_on else f"needs {check.needs} to pass")
        announce(check)
        return check.run(trial)

    return [result_of(name) for name in checks]


def attempt(id: str, title: str, run: Callable[[], str]) -> Result:
    try:
        return Result(id, title, "passed", str(run()))
    except (NotRun, UnavailableError) as reason:
        return Result(id, title, "not_run", str(reason))
    except (CheckFailed, ArtemisError) as error:
        return Result(id, title, "failed", str(error))
    except Exception as error:
        return Result(id, title, "failed", f"the check broke on {type(error).__name__}: {error}")
