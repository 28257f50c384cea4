"""Cuts a slow call off, and compares what then goes on with what the tool declares."""

import json
import shutil
import time
from concurrent.futures import wait

from attrs import evolve
from packaging.version import Version

from artemis_builtins.conformance.examples import FILE, Example
from artemis_builtins.conformance.loopback import READING_METHODS
from artemis_builtins.conformance.rehearsal import ending
from artemis_builtins.conformance.trial import PackageTrial
from artemis_hookspecs import Call, CheckFailed, NotRun, Resources

CUT_SECONDS = 1.0
WATCH_SECONDS = 0.3
_DEVICES = ("desktop:", "android:")


def timeout(trial: PackageTrial) -> str:
    """A call that runs out of time is `unknown`, and stops as declared."""
    slow, manifest = _slow(trial), trial.package.manifest
    if manifest.capabilities is None:
        return _cut_off(trial, slow, cancel=False)
    # A declared time limit wins over any setting, so a copy with a short one stands in.
    hurried = shutil.copytree(trial.package.path, trial.folder / "hurried")
    content = json.loads((hurried / "plugin.json").read_bytes())
    content["capabilities"]["tools"][slow.tool]["timeout_seconds"] = CUT_SECONDS
    content["version"] = f"{Version(manifest.version).public}+hurried"
    (hurried / "plugin.json").write_bytes(json.dumps(content).encode())
    trial.install(hurried)
    try:
        return _cut_off(trial, slow, cancel=False)
    finally:
        trial.install(trial.package.path)


def cancel(trial: PackageTrial) -> str:
    """A call whose task is cancelled is `unknown`, and stops as declared."""
    return _cut_off(trial, _slow(trial), cancel=True)


def _slow(trial: PackageTrial) -> Example:
    if not (slow := trial.examples.slow):
        raise NotRun(f"give a safe call that takes 30 s or more as `slow` in {FILE}")
    return evolve(slow, arguments=trial.expand(slow.arguments))


def _cut_off(trial: PackageTrial, slow: Example, cancel: bool) -> str:
    host, earlier = trial.host, len(trial.service.requests)
    trial.reset_scratch()
    settings = {"timeouts.cancel": 0} if cancel else {"timeouts.tool": CUT_SECONDS}
    with trial.session("Cancel" if cancel else "Time out", settings=settings) as session:
        session.do(id)
        needs = host.tasks.needs([session.task_id])[session.task_id]
        if any(shared and key.startswith(_DEVICES) for key, shared in needs.items()):
            raise NotRun("no call is cut off on a real device, since that could quarantine it")
        reply = session.submit(session.calling(slow.tool, slow.arguments))
        while not ((task := host.tasks.get(session.task_id)).calls or task.finished):
            time.sleep(0.02)
        if cancel and not task.finished and not wait([reply], CUT_SECONDS).done:
            host.tasks.cancel(session.task_id)
    barred = [q for q in host.get(Resources).quarantined() if q.task_id == session.task_id]
    for each in barred:
        host.get(Resources).release(each.resource, "cut off on purpose", "artemis check")
    call = host.tasks.get(session.task_id).calls[-1]
    if not call.error or call.error.code not in ("timeout", "cancelled"):
        raise CheckFailed(
            f"slow ({slow.tool}) ended {ending(call)} before it could be cut off; give a call "
            f"that takes 30 s or more in {FILE}"
        )
    if barred:
        return "the call was unknown, and its resource was quarantined"
    _require_stopped(trial, call, earlier)
    return "the call was unknown, and nothing was seen to go on"


def _require_stopped(trial: PackageTrial, call: Call, earlier_requests: int) -> None:
    at_first = trial.snapshot()
    time.sleep(WATCH_SECONDS)
    held = [
        each
        for each in trial.service.requests[earlier_requests:]
        if each.path.startswith("/slow") and each.method not in READING_METHODS
    ]
    if held or trial.snapshot() != at_first:
        how = "the server still had its request" if held else "files still changed"
        raise CheckFailed(
            f"{how} after {call.tool} was cut off, yet nothing was quarantined; declare it with "
            '"effect": "write", "cancellation": "none" and a resource'
        )
