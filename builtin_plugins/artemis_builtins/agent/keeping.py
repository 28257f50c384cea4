"""Scripts are kept with the tasks that passed, so they go when those are deleted or overruled."""

import hashlib
import json
from collections.abc import Sequence

from attrs import frozen

from artemis_builtins.agent.course import Move
from artemis_builtins.agent.modes import NAMESPACE
from artemis_hookspecs import Case, HostAPI, Records, Run, TaskFilter, to_plain

_LOOK_BACK = 1000
_KEY = "script"


@frozen
class Script:
    fingerprint: str
    origin: str
    """The task in which a model last wrote or repaired it."""
    moves: Sequence[Move]
    obstacle: str = ""
    """Why it cannot be replayed, if so."""


def fingerprint(case: Case) -> str:
    """What makes two runs the same case. Command lines may differ, as between test servers."""
    facts = [case.title, case.prompt, case.mode, case.device.partition(":")[0], sorted(case.apps)]
    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()


def keep(run: Run, script: Script) -> None:
    run.host.get(Records).update(NAMESPACE, run.task_id, _KEY, lambda _old: to_plain(script))


def kept_with(host: HostAPI, task_id: str) -> Script | None:
    if not (stored := host.get(Records).get(NAMESPACE, task_id).get(_KEY)):
        return None
    return Script(**{**stored, "moves": [Move(**move) for move in stored["moves"]]})


def script_for(host: HostAPI, case: Case) -> Script | None:
    """The script of the case's latest pass, unless a person has overruled a run of it."""
    earlier = host.tasks.list(TaskFilter(case_id=case.id, status=["completed"]), limit=_LOOK_BACK)
    passed = [task for task in earlier if task.verdict == "passed" and task.mode == case.mode]
    scripts, wanted = (kept_with(host, task.id) for task in passed), fingerprint(case)
    script = next((each for each in scripts if each and each.fingerprint == wanted), None)
    if script is None or script.obstacle:
        return None
    overruled = (kept_with(host, task.id) for task in passed if task.conclusion != "passed")
    return None if any(each and each.origin == script.origin for each in overruled) else script
