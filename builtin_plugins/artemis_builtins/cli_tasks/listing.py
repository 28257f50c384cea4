"""`tasks`, `batches` and `show`."""

from argparse import ArgumentParser
from collections.abc import Iterator, Sequence
from typing import get_args

from artemis_builtins.cli_tasks import controlling, wording
from artemis_hookspecs import (
    Batch,
    Command,
    Invocation,
    Judgement,
    Status,
    Step,
    Task,
    TaskFilter,
    TaskRecord,
    to_plain,
)

_SCREENFUL = 30


def _limit_argument(parser: ArgumentParser) -> None:
    about = f"list at most N (default: {_SCREENFUL}, or all with --json)"
    parser.add_argument("--limit", type=int, metavar="N", help=about)


def _limit(invocation: Invocation) -> int | None:
    given: int | None = invocation.args.limit
    return given if given is not None or invocation.json else _SCREENFUL


def _tasks_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("text", nargs="*", help="words to look for in id, title and prompt")
    parser.add_argument("--batch", metavar="ID")
    parser.add_argument("--status", choices=get_args(Status), action="append", default=[])
    parser.add_argument("--conclusion", choices=get_args(Judgement), action="append", default=[])
    _limit_argument(parser)


def _tasks(invocation: Invocation) -> None:
    service, args = invocation.host.tasks, invocation.args
    where = TaskFilter(
        text=" ".join(args.text),
        batch_id=service.batch(service.find(args.batch).id).id if args.batch else None,
        status=args.status,
        conclusion=args.conclusion,
    )
    tasks = service.list(where, limit=_limit(invocation))

    def text() -> str:
        if not tasks:
            return "No tasks. Run a case file with `artemis run FILE`, or try `artemis demo`."
        more = service.count(where) - len(tasks)
        return _task_table(invocation, tasks) + (f"\n… and {more} more (--limit)" if more else "")

    invocation.show(tasks, text)


def _task_table(invocation: Invocation, tasks: Sequence[Task]) -> str:
    def status(task: Task) -> str:
        return "not run" if invocation.host.tasks.cut_off(task) else task.status

    return invocation.table(
        ("TASK", "SUBMITTED", "STATUS", "CONCLUSION", "CASE"),
        (
            (
                t.id,
                wording.local_time(t.created_at),
                status(t),
                t.conclusion or "-",
                wording.name(t),
            )
            for t in tasks
        ),
    )


def _batches(invocation: Invocation) -> None:
    batches = invocation.host.tasks.batches(limit=_limit(invocation))
    rows = ((b.id, wording.local_time(b.created_at), b.title, wording.counts(b)) for b in batches)
    invocation.show(
        [_batch_data(batch) for batch in batches],
        lambda: invocation.table(("BATCH", "SUBMITTED", "TITLE", "TASKS"), rows),
    )


def _batch_data(batch: Batch) -> dict[str, object]:
    return {**to_plain(batch), "total": batch.total, "passed": batch.passed}


def _show(invocation: Invocation) -> None:
    service = invocation.host.tasks
    target = service.find(invocation.args.id)
    if isinstance(target, Task):
        task = service.get(target.id)
        invocation.show(task, lambda: "\n".join(_describe(task)))
        return
    tasks = controlling.tasks_of(invocation.host, target.id)
    lines = [
        f"Batch {target.id}: {target.title}",
        _task_table(invocation, tasks),
        wording.counts(target),
    ]
    if "not_run" in target.tallies:
        rest = [task for task in tasks if not task.started_at]
        remedy = wording.runner_of(rest, service.modes, f"artemis resume {target.id}")
        lines.append(f"It was cut off. Run the rest with {remedy}.")
    invocation.show(_batch_data(target) | {"tasks": tasks}, "\n".join(lines))


def _describe(task: TaskRecord) -> Iterator[str]:
    yield wording.name(task)
    facts = {
        "Task": task.id,
        "Batch": task.batch_id,
        "Status": f"{task.status}  {wording.duration(task.started_at, task.ended_at)}".strip(),
        "Verdict": task.verdict or "none",
        "Conclusion": task.conclusion or "none",
        "Reason": task.reason,
        "Packages": ", ".join(f"{pin.id} {pin.version}" for pin in task.pins),
    }
    yield from (f"  {label:<11} {value}" for label, value in facts.items() if value)
    sections = {
        "Re-verified": [
            f"{each.verdict} by {each.by} at {wording.local_time(each.at)}  {each.note}"
            for each in task.reverifications
        ],
        "Steps": [line for step in task.steps for line in _describe_step(step)],
        "Checks": [
            f"{check.outcome:<10}  {check.description}: {check.detail}".removesuffix(": ")
            for check in task.checks
        ],
        "Warnings": [e.data["message"] for e in task.events if e.kind == "task.warning"],
        "Files": [f"{file.name}  {file.path}" for file in task.files],
    }
    for title, lines in sections.items():
        if lines:
            yield f"\n{title}"
            yield from (f"  {line}" for line in lines)


def _describe_step(step: Step) -> Iterator[str]:
    took = wording.duration(step.started_at, step.ended_at)
    yield f"{step.number}. {step.name}  [{step.status} {took}".strip() + "]"
    if step.error:
        yield f"   {step.error}"
    for call in step.calls:
        if not call.auxiliary or len(step.calls) == 1:
            said = call.error.message if call.error else call.summary
            yield f"   {call.package}.{call.tool}: {call.outcome or 'sent'}  {said[:200]}".rstrip()
        yield from (f"   {e.name}: {e.path}" for e in call.evidence if e.kind != "image")
    for label, picture in (("before", step.before), ("after", step.after)):
        if picture:
            yield f"   {label}: {picture.path}"


COMMANDS = (
    Command("tasks", "List tasks, newest first", _tasks, _tasks_arguments),
    Command("batches", "List batches, newest first", _batches, _limit_argument),
    Command("show", "Show a task's steps and evidence, or a batch", _show, controlling.id_argument),
)
