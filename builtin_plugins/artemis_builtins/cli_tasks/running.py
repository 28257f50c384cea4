"""`run`, `rerun` and `resume`."""

from argparse import ArgumentParser, ArgumentTypeError, BooleanOptionalAction
from pathlib import Path

from attrs import evolve

from artemis_builtins.cli_tasks import controlling
from artemis_hookspecs import (
    CaseFiles,
    Command,
    ConflictError,
    HostAPI,
    Invocation,
    Progress,
    Scheduler,
    Task,
    TaskFilter,
)


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError("must be a whole number, 1 or more")
    return int(text)


def _running_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--jobs", type=_positive, metavar="N", help="run up to N tasks at once")
    parser.add_argument("--model", metavar="NAME", help="the model for cases with a prompt")
    parser.add_argument("--model-url", metavar="URL", help="an OpenAI-compatible server for it")


def _host(invocation: Invocation) -> HostAPI:
    options = {"model.name": invocation.args.model, "model.url": invocation.args.model_url}
    chosen = {key: value for key, value in options.items() if value is not None}
    return invocation.open_host(invocation.home, settings=chosen)


def _run_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE", help="case files")
    parser.add_argument(
        "--desktop",
        choices=("private", "current"),
        help="a desktop of the task's own (the default where one can be had), or yours",
    )
    parser.add_argument("--record", action=BooleanOptionalAction, help="record video")
    _running_arguments(parser)


def _run(invocation: Invocation) -> int:
    host, args = _host(invocation), invocation.args
    host.get(Scheduler)  # Its absence must be noticed before anything is stored.
    cases = host.get(CaseFiles).read(args.files)
    options = {"desktop.mode": args.desktop, "recording.enabled": args.record}
    chosen = {key: value for key, value in options.items() if value is not None}
    cases = [evolve(case, settings={**case.settings, **chosen}) for case in cases]
    batch = host.tasks.submit(cases, ", ".join(path.name for path in args.files))
    return _work_through(invocation, host, batch.id)


def _work_through(invocation: Invocation, host: HostAPI, batch_id: str) -> int:
    progress = host.get(Progress)
    batch = progress.run(invocation, batch_id, invocation.args.jobs)
    tasks = host.tasks.list(TaskFilter(batch_id=batch_id), oldest_first=True)
    advice = (
        f"Next: `artemis serve`, `artemis show TASK`, `artemis export {batch_id} -o report.docx`"
    )
    invocation.show(
        {"batch_id": batch_id, "tasks": tasks}, lambda: f"{progress.summary(batch_id)}\n{advice}"
    )
    return 0 if batch.passed else 1


def _rerun_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("ids", nargs="+", metavar="ID", help="tasks or batches")
    parser.add_argument("--failed", action="store_true", help="only those that did not pass")
    _running_arguments(parser)


def _rerun(invocation: Invocation) -> int:
    host, args = _host(invocation), invocation.args
    tasks = [task for each in args.ids for task in controlling.tasks_of(host, each)]
    if args.failed:
        tasks = [task for task in tasks if task.conclusion != "passed" and task.status != "skipped"]
    if not tasks:
        raise ConflictError("there is nothing to rerun: each of those passed or was skipped")
    return _work_through(invocation, host, host.tasks.rerun(task.id for task in tasks).id)


def _resume_arguments(parser: ArgumentParser) -> None:
    controlling.id_argument(parser)
    _running_arguments(parser)


def _resume(invocation: Invocation) -> int:
    host = _host(invocation)
    target = host.tasks.find(invocation.args.id)
    if isinstance(target, Task) or target.active:
        controlling.apply(invocation, "resume")
        return 0
    if not host.tasks.control(target.id, "resume"):
        raise ConflictError(f"batch {target.id} has no task left to start; see `artemis rerun`")
    return _work_through(invocation, host, target.id)


COMMANDS = (
    Command("run", "Run case files as one batch", _run, _run_arguments),
    Command("rerun", "Run the same cases again as a new batch", _rerun, _rerun_arguments),
    Command(
        "resume",
        "Resume what is paused, or finish a batch that was cut off",
        _resume,
        _resume_arguments,
    ),
)
