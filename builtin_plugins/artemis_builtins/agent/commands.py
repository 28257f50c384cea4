"""`artemis compile` and `artemis guide`."""

import getpass

from artemis_hookspecs import (
    Batch,
    Case,
    ConflictError,
    InputError,
    Invocation,
    Prompts,
    Scripts,
    TaskFilter,
)


def guide(invocation: Invocation) -> None:
    host, args = invocation.host, invocation.args
    if isinstance(task := host.tasks.find(args.id), Batch):
        raise InputError(f"{task.id} is a batch; name one of its tasks, from `artemis tasks`")
    guidance = host.get(Prompts).guide(task.id, " ".join(args.text), getpass.getuser())
    invocation.show(guidance, f"Task {task.id} will read it before its next action.")


def compile_cases(invocation: Invocation) -> None:
    host, args = invocation.host, invocation.args
    target = host.tasks.find(args.id)
    if isinstance(target, Batch):
        cases = _of_batch(invocation, target)
    else:
        cases = list(host.get(Prompts).compile(target.id))
    text = host.get(Scripts).case_file(cases)
    if args.output is None:
        invocation.show({"cases": cases, "text": text}, text.rstrip("\n"))
        return
    try:
        with args.output.open("w" if args.force else "x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        raise InputError(f"{args.output} exists; give --force to overwrite it") from None
    except OSError as error:
        raise InputError(f"{args.output} cannot be written: {error.strerror}") from None
    invocation.show({"cases": cases, "path": args.output.resolve()}, f"Wrote {args.output}")


def _of_batch(invocation: Invocation, batch: Batch) -> list[Case]:
    """The latest round of each case that has a script."""
    host = invocation.host
    cases: dict[str, Case] = {}
    refusals: dict[str, ConflictError] = {}
    compiled = set()
    for task in host.tasks.list(TaskFilter(batch_id=batch.id), oldest_first=True):
        try:
            cases |= {case.id: case for case in host.get(Prompts).compile(task.id)}
            compiled.add(task.case_id)
        except ConflictError as refusal:
            refusals[task.case_id] = refusal
    for case_id, why in refusals.items():
        if case_id not in compiled:
            invocation.note(f"Left out: {why}")
    if not cases:
        raise ConflictError(f"no task of batch {batch.id} has a script")
    return list(cases.values())
