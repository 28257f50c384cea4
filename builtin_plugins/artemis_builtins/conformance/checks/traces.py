"""Checks of what all the earlier tasks left behind."""

import hashlib
import zipfile
from collections.abc import Iterator

from artemis_builtins.conformance.checks.judging import judge
from artemis_builtins.conformance.examples import FILE
from artemis_builtins.conformance.trial import PackageTrial
from artemis_hookspecs import CheckFailed, Evidence, Exports, NotRun
from artemis_hookspecs.pictures import open_picture


def cleanup(trial: PackageTrial) -> str:
    """The server exits by itself when its task ends."""
    tasks = trial.tasks()
    warnings = (
        str(event.data["message"])
        for task in tasks
        for event in task.events
        if event.kind == "task.warning"
    )
    problems = (
        f"{warning}; make the server exit when its standard input closes"
        for warning in warnings
        if warning.startswith(f"{trial.package.id} did not")
    )
    return judge(problems, f"{len(tasks)} tasks ended in good order")


def pinning(trial: PackageTrial) -> str:
    """The files that a task is pinned to stay as they were."""
    with trial.session("Find the pinned files") as session:
        pinned = session.do(lambda run: run.packages[trial.package.id])
    with trial.host.packages.unpacked(pinned.path) as now:
        if now.digest != trial.package.digest:
            raise CheckFailed(
                "the server changed files in its own folder, so tasks with one version would run "
                "different things; write to ${trace}, or to a folder that a setting names"
            )
    return "the stored copy is unchanged"


def export(trial: PackageTrial) -> str:
    """The evidence can be read, and exported once the package is gone."""
    tasks = [task for task in trial.tasks() if task.calls and task.finished]
    if not tasks:
        raise NotRun("no call was made")
    evidence = [(call.tool, each) for t in tasks for call in t.calls for each in call.evidence]
    judge((f"{tool}: {fault}" for tool, each in evidence for fault in _faults(each)), "")
    task = max(tasks, key=lambda task: sum(len(call.evidence) for call in task.calls))
    trial.host.packages.uninstall(trial.package.id)
    try:
        bundle = trial.host.get(Exports).task(task.id, "zip", to=trial.folder / "evidence.zip")
    finally:
        trial.install(trial.package.path)
    with zipfile.ZipFile(bundle) as archive:
        packed = {hashlib.sha256(archive.read(name)).hexdigest() for name in archive.namelist()}
    lost = (
        f"{call.tool}: {each.name} is missing from the bundle; leave attached files as they are"
        for call in task.calls
        for each in call.evidence
        if each.sha256 not in packed
    )
    return judge(lost, f"{len(evidence)} files are sound, and a task was bundled")


def _faults(evidence: Evidence) -> Iterator[str]:
    if evidence.kind != "image":
        return
    try:
        with open_picture(evidence.path) as picture:
            picture.load()
            media_type = picture.get_format_mimetype()
    except ValueError:
        yield f'{evidence.name} is no readable picture; attach it with the kind "file"'
        return
    if media_type != evidence.media_type:
        yield f"{evidence.name} is {media_type}; give that as its media type"


def coverage(trial: PackageTrial) -> str:
    """Every declared tool completed a call."""
    capabilities = trial.package.manifest.capabilities
    if capabilities is None:
        raise NotRun("a version 1 manifest declares no tools")
    calls = [call for task in trial.tasks() for call in task.calls]
    completed = {call.tool for call in calls if call.outcome == "completed"}
    promised = {each.tool for each in trial.examples.calls if each.outcome == "completed"}
    if broken := sorted((promised & {call.tool for call in calls}) - completed):
        raise CheckFailed(
            f"no call of {', '.join(broken)} completed, though {FILE} says that one does; "
            "mend the tool or its example"
        )
    if untried := [name for name in capabilities.tools if name not in completed]:
        raise NotRun(f"no call of {', '.join(untried)} completed; give examples in {FILE}")
    return "every tool completed a call"
