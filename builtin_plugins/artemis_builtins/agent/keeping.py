"""Scripts are kept with the tasks that ran them, so they go when those are deleted or overruled."""

import hashlib
import json
from collections.abc import Iterable, Sequence

from attrs import frozen

from artemis_builtins.agent.instructions import skills
from artemis_builtins.agent.modes import NAMESPACE
from artemis_builtins.agent.moves import Move
from artemis_hookspecs import HostAPI, Records, Run, Task, TaskFilter, to_plain

_LOOK_BACK = 1000
_KEY = "steps"


@frozen
class Script:
    fingerprint: str
    author: str
    """The task in which a model chose its checks, which every repair of it inherits."""
    origin: str
    """The task in which a model last wrote or repaired it."""
    moves: Sequence[Move]
    obstacle: str = ""
    """Why it cannot be replayed, if so."""


def fingerprint(run: Run) -> str:
    """What makes two runs the same case. Command lines may differ, as between test servers."""
    case = run.case
    facts = [case.title, case.prompt, case.mode, case.device.partition(":")[0], sorted(case.apps)]
    facts += [sorted(case.plugins), skills(run)]
    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()


def keep(run: Run, script: Script) -> None:
    run.host.get(Records).update(NAMESPACE, run.task_id, _KEY, lambda _old: to_plain(script))


def kept_with(host: HostAPI, task_id: str) -> Script | None:
    if not (stored := host.get(Records).get(NAMESPACE, task_id).get(_KEY)):
        return None
    return Script(**{**stored, "moves": [Move(**move) for move in stored["moves"]]})


def script_for(run: Run) -> Script | None:
    """The script of the case's latest run, unless the model failed the case since it was made."""
    wanted, earlier = fingerprint(run), _runs(run.host, run.case.id)
    for task in earlier:
        script = kept_with(run.host, task.id) if task.mode == run.case.mode else None
        if script and script.fingerprint == wanted:
            proven = task.verdict == "passed" or script.origin != task.id
            usable = proven and not (script.obstacle or _overruled(run.host, earlier, script))
            return script if usable else None
    return None


def overruled(host: HostAPI, case_id: str, script: Script) -> Task | None:
    """A run of these checks that a person has turned from a pass, or into one."""
    return _overruled(host, _runs(host, case_id), script)


def _overruled(host: HostAPI, tasks: Iterable[Task], script: Script) -> Task | None:
    for task in tasks:
        disputed = (task.verdict == "passed") != (task.conclusion == "passed")
        if disputed and (its := kept_with(host, task.id)) and its.author == script.author:
            return task
    return None


def _runs(host: HostAPI, case_id: str) -> Sequence[Task]:
    return host.tasks.list(TaskFilter(case_id=case_id, status=["completed"]), limit=_LOOK_BACK)
