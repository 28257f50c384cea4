"""Checks cases and stores their tasks: all of them, or none."""

import secrets
from collections.abc import Iterable, Mapping, Sequence
from operator import itemgetter
from typing import NamedTuple

from attrs import evolve

from artemis_hookspecs import (
    ArtemisError,
    Case,
    InputError,
    Package,
    Problem,
    Resource,
    Runner,
    StoreError,
    UnavailableError,
    hooks,
)
from artemis_host.admission import claim, resolve
from artemis_host.core import Core
from artemis_host.secrets import check_secrets
from artemis_host.spelling import suggest
from artemis_host.store import INSERT_BATCH, INSERT_TASK, Connection, dump, storable

MAX_ROUNDS = 100
MAX_TASKS = 100_000


class Ready(NamedTuple):
    case: Case
    packages: list[Package]
    resources: list[Resource]
    details: tuple[str, str]
    """The case and its pins as they are stored."""


def submit(
    core: Core,
    runners: Mapping[str, Runner],
    cases: Iterable[Case],
    title: str | None,
    rounds: Sequence[int] = (),
) -> tuple[str | None, list[str]]:
    """Returns the ids of the batch and its tasks. With no title there is no batch.

    `rounds` numbers the tasks of a rerun as their originals were.
    """
    given = list(cases) if isinstance(cases, Iterable) else None
    if given is None or not all(isinstance(case, Case) for case in given):
        raise InputError("a task is made from a Case; read files with `host.get(CaseFiles).read`")
    ready = prepare_all(core, runners, given)
    planned = list(zip(rounds, ready, strict=False)) or sorted(
        ((n, each) for each in ready for n in range(1, each.case.rounds + 1)), key=itemgetter(0)
    )
    batch_id, task_ids = None if title is None else new_id("b"), []
    core.store.keep_reserve()
    with core.store.write() as db:
        now = core.clock.seconds()
        if title is not None:
            names = sorted({name for each in ready for name in each.case.secrets})
            db.execute(INSERT_BATCH, (batch_id, storable(title), dump(names), now))
        for package in {each.id: each for one in ready for each in one.packages}.values():
            core.packages.keep(package)
        for round_, each in planned:
            task_ids.append(_insert(core, db, batch_id, round_, each, now))
    return batch_id, task_ids


def _insert(
    core: Core, db: Connection, batch_id: str | None, round_: int, ready: Ready, now: float
) -> str:
    task_id = new_id("t")
    db.execute(INSERT_TASK, task_row(task_id, batch_id, ready.case, round_, now))
    query = 'insert into task_details (task_id, "case", pins) values (?, ?, ?)'
    db.execute(query, (task_id, *ready.details))
    claim(db, task_id, ready.resources)
    core.events.record("task.queued", task_id)
    return task_id


def adopt(core: Core, task_id: str, ready: Ready) -> None:
    """Give a task that another runner planned its real case and pins."""
    with core.store.write() as db:
        for package in ready.packages:
            core.packages.keep(package)
        query = 'update task_details set "case" = ?, pins = ? where task_id = ?'
        db.execute(query, (*ready.details, task_id))
        db.execute("update tasks set mode = ? where id = ?", (ready.case.mode, task_id))


def task_row(
    task_id: str, batch_id: str | None, case: Case, round_: int, now: float
) -> tuple[object, ...]:
    labels = [storable(text) for text in (case.id, case.title, case.mode)]
    search = storable(f"{task_id} {case.id} {case.title} {case.prompt[:500]}").casefold()
    return task_id, batch_id, *labels, round_, search, now


def new_id(kind: str) -> str:
    return kind + secrets.token_hex(6)


def stored(case: Case) -> str:
    try:
        text = dump(case)
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"a case holds only plain JSON data: {error}") from None
    # In JSON text, a lone surrogate's escape needs its backslash doubled to stay as spelt.
    if storable(text) == text:
        return text
    return "".join(f"\\{storable(c)}" if "\ud800" <= c <= "\udfff" else c for c in text)


def prepare_all(core: Core, runners: Mapping[str, Runner], cases: Sequence[Case]) -> list[Ready]:
    if not cases:
        raise InputError("there are no cases to run")
    enabled = {package.id: package for package in core.packages.enabled()}
    ready: list[Ready] = []
    problems: dict[str, Problem] = {}
    for case in cases:
        label = f"{case.origin}: case {case.id}" if case.origin else f"case {case.id}"
        try:
            ready.append(_prepare(core, runners, enabled, case))
        except (UnavailableError, StoreError):
            raise
        except ArtemisError as error:
            found = error.problems if isinstance(error, InputError) else [Problem("", str(error))]
            for each in found:
                located = each.where.startswith(case.origin.rpartition(":")[0] or label)
                where = each.where if located else f"{label}: {each.where}".removesuffix(": ")
                # A cause that many cases share, such as a disabled package, is reported once.
                problems.setdefault(
                    where if each.where else each.message, Problem(where, each.message)
                )
    if problems:
        raise InputError(problems.values())
    if sum(each.case.rounds for each in ready) > MAX_TASKS:
        raise InputError(f"a batch holds at most {MAX_TASKS:,} tasks")
    return ready


def check_named(case: Case) -> None:
    if not (isinstance(case.id, str) and case.id.strip() and isinstance(case.title, str)):
        raise InputError("a case needs an id and a title, both as text")


def _prepare(
    core: Core, runners: Mapping[str, Runner], enabled: Mapping[str, Package], case: Case
) -> Ready:
    check_named(case)
    if type(case.rounds) is not int or not 1 <= case.rounds <= MAX_ROUNDS:
        raise InputError(f"rounds must be from 1 to {MAX_ROUNDS}, not {case.rounds}")
    if case.mode not in runners and not (case.steps or case.prompt):
        raise InputError(f"it was run by {case.mode}, not by the host; run it there again")
    if case.mode not in runners:
        raise InputError(
            f"no installed plugin runs the mode '{case.mode}'{suggest(case.mode, runners)}; "
            f"the modes here are: {', '.join(sorted(runners)) or 'none'}"
            + ("" if case.steps else ". A prompt needs such a plugin; `steps` need none")
        )
    prepared = runners[case.mode].prepare(core.host, evolve(case, original=None))
    case = evolve(prepared, original=case.original)
    if objections := core.plugins.collect(hooks.artemis_validate_case, core.host, case):
        raise InputError(each.value for each in objections)
    return pin(core, enabled, case)


def pin(core: Core, enabled: Mapping[str, Package], case: Case) -> Ready:
    for key in case.settings:
        core.settings.get(key, case)
    packages = []
    for package_id in dict.fromkeys(case.plugins):
        if package_id not in enabled:
            core.packages.versions(package_id)
            raise InputError(
                f"the package '{package_id}' is not enabled; run "
                f"`artemis plugin enable {package_id}`"
            )
        if not enabled[package_id].manifest.executable:
            raise InputError(f"the package '{package_id}' has no tools or skills for a case to use")
        packages.append(enabled[package_id])
    check_secrets(core.packages.secrets, case, packages)
    details = stored(case), dump([package.pin for package in packages])
    return Ready(case, packages, list(resolve(core, case, packages).values()), details)
