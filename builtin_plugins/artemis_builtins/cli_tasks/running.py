"""`run`, `rerun` and `resume`."""

from argparse import ArgumentParser, ArgumentTypeError, BooleanOptionalAction
from collections.abc import Mapping
from pathlib import Path

from attrs import evolve

from artemis_builtins.cli_tasks import choosing, controlling, wording
from artemis_hookspecs import (
    ArtemisError,
    CaseFiles,
    Command,
    ConflictError,
    Exports,
    HostAPI,
    InputError,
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
    parser.add_argument(
        "--report",
        action="append",
        default=[],
        type=Path,
        metavar="PATH",
        help="write this report however the run ends, such as junit.xml or report.docx; repeatable",
    )


def _host(invocation: Invocation) -> HostAPI:
    options = {"model.name": invocation.args.model, "model.url": invocation.args.model_url}
    chosen = {key: value for key, value in options.items() if value is not None}
    return invocation.open_host(invocation.home, settings=chosen)


def _reports(invocation: Invocation, host: HostAPI) -> dict[Path, str]:
    """The format of each, so that a wrong name is refused before the run and not after it."""
    return {path: host.get(Exports).format_of(path) for path in invocation.args.report}


def _run_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE", help="case files")
    parser.add_argument(
        "--desktop",
        choices=("private", "current"),
        help="a desktop of the task's own (the default where one can be had), or yours",
    )
    parser.add_argument("--record", action=BooleanOptionalAction, help="record video")
    parser.add_argument("--title", help="of the batch and its reports (default: the files' names)")
    for option, about in (
        ("--only", "run only these: ids such as TC-1,PAY-*, or a label such as 优先级=P0,P1"),
        ("--skip", "list these as skipped, such as TC-7 or mode=manual"),
    ):
        parser.add_argument(option, action="append", default=[], metavar="CASES", help=about)
    _running_arguments(parser)


def _run(invocation: Invocation) -> int:
    host, args = _host(invocation), invocation.args
    host.get(Scheduler)  # Its absence must be noticed before anything is stored.
    reports, cases = _reports(invocation, host), host.get(CaseFiles).read(args.files)
    only, skip = ([choosing.in_stored_words(host, c) for c in it] for it in (args.only, args.skip))
    cases, skipped = choosing.chosen(cases, only, skip)
    options = {"desktop.mode": args.desktop, "recording.enabled": args.record}
    chosen = {key: value for key, value in options.items() if value is not None}
    cases = [evolve(case, settings={**case.settings, **chosen}) for case in cases]
    title = args.title or ", ".join(path.stem for path in args.files)
    # A report of some of the cases must not read as one of them all.
    batch = host.tasks.submit(cases, f"{title} ({'; '.join(args.only)})" if args.only else title)
    if skipped:
        for task in choosing.tasks_at(skipped, cases, controlling.tasks_of(host, batch.id)):
            host.tasks.skip(task.id)
    return _work_through(invocation, host, batch.id, reports)


def _work_through(
    invocation: Invocation, host: HostAPI, batch_id: str, reports: Mapping[Path, str]
) -> int:
    progress = host.get(Progress)
    batch = progress.run(invocation, batch_id, invocation.args.jobs)
    tasks = host.tasks.list(TaskFilter(batch_id=batch_id), oldest_first=True)
    advice = (
        f"Next: `artemis serve`, `artemis show TASK`, `artemis export {batch_id} -o report.docx`"
    )
    if any(task.status == "cancelled" for task in tasks):
        advice += (
            f"\nTo run what was cancelled or did not pass: `artemis rerun {batch_id} --failed`"
        )
    invocation.show(
        {"batch_id": batch_id, "tasks": tasks}, lambda: f"{progress.summary(batch_id)}\n{advice}"
    )
    _write(invocation, host, batch_id, reports)
    return 0 if batch.passed else 1


def _write(
    invocation: Invocation, host: HostAPI, batch_id: str, reports: Mapping[Path, str]
) -> None:
    """One report that cannot be written does not cost the others."""
    failures = []
    for path, format in reports.items():
        try:
            invocation.note(f"Wrote {host.get(Exports).batch(batch_id, format, to=path)}")
        except ArtemisError as error:
            failures.append(str(error))
    if failures:
        advice = f"the results are kept; write it again with `artemis export {batch_id}`"
        raise InputError("\n".join([*failures, advice]))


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
    reports = _reports(invocation, host)
    return _work_through(invocation, host, host.tasks.rerun(task.id for task in tasks).id, reports)


def _resume_arguments(parser: ArgumentParser) -> None:
    controlling.id_argument(parser)
    _running_arguments(parser)


def _resume(invocation: Invocation) -> int:
    host = _host(invocation)
    target, reports = host.tasks.find(invocation.args.id), _reports(invocation, host)
    if isinstance(target, Task) or target.active:
        if reports:
            raise ConflictError("--report is for a batch that was cut off; use `artemis export`")
        controlling.apply(invocation, "resume")
        return 0
    if not host.tasks.control(target.id, "resume"):
        tasks, rerun = controlling.tasks_of(host, target.id), f"artemis rerun {target.id} --failed"
        raise ConflictError(
            f"batch {target.id} has no task left to start; to run what was cancelled or did not "
            f"pass as a new batch, use {wording.runner_of(tasks, host.tasks.modes, rerun)}"
        )
    return _work_through(invocation, host, target.id, reports)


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
