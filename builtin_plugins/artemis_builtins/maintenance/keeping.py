"""`delete`, `prune`, `backup` and `integrity`."""

import getpass
from argparse import ArgumentParser
from datetime import timedelta
from pathlib import Path

from artemis_hookspecs import (
    FINISHED,
    Clock,
    Command,
    InputError,
    Invocation,
    Storage,
    Task,
    TaskFilter,
)


def _delete(invocation: Invocation) -> None:
    tasks = invocation.host.tasks
    # Every id is looked up before the first is deleted, and tasks go before their batches.
    targets = {target.id: target for target in map(tasks.find, invocation.args.ids)}
    whole = [
        each.id
        for each in targets.values()
        if not (isinstance(each, Task) and each.batch_id in targets)
    ]
    deleted = sum(tasks.delete(each, getpass.getuser()) for each in whole)
    invocation.show({"deleted": deleted}, f"Deleted {_tasks(deleted)}.")


def _prune_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--older-than",
        type=float,
        metavar="DAYS",
        help="also delete batches and tasks that ended more than DAYS ago",
    )
    parser.add_argument("--dry-run", action="store_true", help="only say what would be deleted")


def _prune(invocation: Invocation) -> None:
    host, args = invocation.host, invocation.args
    old = {} if args.older_than is None else _ended_before(invocation, args.older_than)
    count = sum(old.values())
    if args.dry_run:
        text = "\n".join([*old, f"Would delete {_tasks(count)}."])
        invocation.show({"would_delete": count, "ids": list(old)}, text)
        return
    deleted = sum(host.tasks.delete(each, getpass.getuser()) for each in old)
    freed = host.get(Storage).collect_garbage()
    invocation.show(
        {"deleted": deleted, "unreferenced_bytes": freed},
        f"Deleted {_tasks(deleted)}, and {freed / 2**20:.1f} MiB that nothing referred to.",
    )


def _ended_before(invocation: Invocation, days: float) -> dict[str, int]:
    """Whole batches and single tasks, with their sizes. Part of a batch could read as a pass."""
    if not 0 <= days <= 36_500:
        raise InputError("--older-than must be from 0 to 36500 days")
    cutoff = invocation.host.get(Clock).now() - timedelta(days=days)
    groups: dict[str, list[bool]] = {}
    for task in invocation.host.tasks.list(TaskFilter(before_time=cutoff)):
        is_old = task.status in FINISHED and task.ended_at is not None and task.ended_at < cutoff
        groups.setdefault(task.batch_id or task.id, []).append(is_old)
    return {key: len(members) for key, members in groups.items() if all(members)}


def _existing_storage(invocation: Invocation) -> Storage:
    # Opening a mistyped folder would make an empty home, which is intact and easy to back up.
    if not any(invocation.home.glob("*.db")):
        raise InputError(f"{invocation.home} is not a data folder")
    return invocation.host.get(Storage)


def _backup(invocation: Invocation) -> None:
    folder: Path = invocation.args.folder
    _existing_storage(invocation).backup(folder)
    invocation.show(
        {"path": folder.resolve()},
        f"Wrote {folder}. It is a data folder without secrets: open it with --home {folder}.",
    )


def _integrity(invocation: Invocation) -> int:
    problems = _existing_storage(invocation).check()
    text = "\n".join(map(str, problems)) or "The store, its evidence and its packages are intact."
    invocation.show({"ok": not problems, "problems": problems}, text)
    return int(bool(problems))


def _tasks(count: int) -> str:
    return f"{count} task{'s' * (count != 1)}"


COMMANDS = (
    Command(
        "delete",
        "Delete tasks or batches with their evidence",
        _delete,
        lambda parser: parser.add_argument("ids", nargs="+", metavar="ID"),
    ),
    Command("prune", "Free space: unreferenced files, and old tasks", _prune, _prune_arguments),
    Command(
        "backup",
        "Copy the data folder consistently, even while tasks run",
        _backup,
        lambda parser: parser.add_argument("folder", type=Path, metavar="NEW_FOLDER"),
    ),
    Command("integrity", "Check the store, and every file against its hash", _integrity),
)
