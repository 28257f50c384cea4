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
            outcome: Standing = "not_run"
            if check.live and not live:
                detail = "needs --live"
            elif check.needs and result_of(check.needs, (*waiting, name)).outcome != "passed":
                detail = f"needs {_root_cause(check.needs, checks, results)} to pass"
            else:
                announce(check)
                outcome, detail = _attempt(plugin, check, trial)
            results[name] = Result(name, check.title, outcome, detail)
        return results[name]

    return [result_of(name) for name in checks]


def _root_cause(
    name: str, checks: dict[str, Contribution[ConformanceCheck]], results: dict[str, Result]
) -> str:
    earlier = results.get(checks[name].value.needs)
    return (
        _root_cause(earlier.id, checks, results)
        if earlier and earlier.outcome != "passed"
        else name
    )


def _attempt(plugin: str, check: ConformanceCheck, trial: Trial) -> tuple[Standing, str]:
    try:
        return "passed", str(check.run(trial))
    except (NotRun, UnavailableError) as reason:
        return "not_run", str(reason)
    except (CheckFailed, ArtemisError) as error:
        return "failed", str(error)
    except Exception as error:
        return "failed", f"the check, of plugin '{plugin}', raised {type(error).__name__}: {error}"
