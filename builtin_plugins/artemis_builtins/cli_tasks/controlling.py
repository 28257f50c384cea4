"""`pause`, `cancel`, `skip` and `reverify`. They reach tasks that other processes run."""

import getpass
from argparse import ArgumentParser
from collections.abc import Sequence
from typing import get_args

from artemis_builtins.cli_tasks import wording
from artemis_hookspecs import (
    Command,
    ConflictError,
    Control,
    HostAPI,
    Invocation,
    Judgement,
    Task,
    TaskFilter,
)


def id_argument(parser: ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID", help="a task or a batch; the start of its id will do")


def tasks_of(host: HostAPI, task_or_batch_id: str) -> Sequence[Task]:
    target = host.tasks.find(task_or_batch_id)
    if isinstance(target, Task):
        return [target]
    return host.tasks.list(TaskFilter(batch_id=target.id), oldest_first=True)


def apply(invocation: Invocation, verb: Control) -> None:
    tasks = invocation.host.tasks
    target = tasks.find(invocation.args.id)
    one = isinstance(target, Task)
    changed = [getattr(tasks, verb)(target.id)] if one else tasks.control(target.id, verb)
    if not changed:
        raise ConflictError(f"that batch has no task to {verb}")
    invocation.show(changed, "\n".join(map(_state, changed)))


def _state(task: Task) -> str:
    asked = f", asked to {task.request}" if task.request else ""
    return f"{task.id}  {wording.name(task)}: {task.status}{asked}"


def _control(verb: Control, about: str) -> Command:
    return Command(verb, about, lambda invocation: apply(invocation, verb), id_argument)


def _reverify_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID", help="a finished task")
    parser.add_argument("verdict", choices=get_args(Judgement))
    parser.add_argument("--note", default="", help="what you checked")


def _reverify(invocation: Invocation) -> None:
    tasks, args = invocation.host.tasks, invocation.args
    task = tasks.reverify(tasks.find(args.id).id, args.verdict, args.note, getpass.getuser())
    verdict = task.verdict or "none"
    invocation.show(task, f"{task.id} concludes as {task.conclusion}; its verdict stays {verdict}")


COMMANDS = (
    _control("pause", "Pause a task or batch, freeing its resources"),
    _control("cancel", "Cancel a task or batch"),
    _control("skip", "Skip tasks that have not started"),
    Command("reverify", "Record your own judgement of a task", _reverify, _reverify_arguments),
)
