"""Checks cases and stores their tasks: all of them, or none."""

import secrets
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from operator import itemgetter
from typing import NamedTuple

from attrs import evolve

from artemis_hookspecs import (
    MAX_ROUNDS,
    MAX_TASKS,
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

MAX_CASE_CHARACTERS = 10_000_000
MAX_BATCH_CHARACTERS = 1_000_000_000


class Ready(NamedTuple):
    case: Case
    packages: list[Package]
    resources: list[Resource]
    details: tuple[str, str]
    """The case and its pins as they are stored."""


def in_rounds(ready: Iterable[Ready]) -> list[tuple[int, Ready]]:
    """Every case's first round, then every second round, and so on."""
    planned = ((n, each) for each in ready for n in range(1, each.case.rounds + 1))
    return sorted(planned, key=itemgetter(0))


def add_batch(core: Core, title: str, planned: Sequence[tuple[int, Ready]]) -> str:
    batch_id = new_id("b")
    names = sorted({name for _, each in planned for name in each.case.secrets})
    core.store.keep_reserve()
    with core.store.write() as db:
        db.execute(INSERT_BATCH, (batch_id, storable(title), dump(names), core.clock.seconds()))
        _add(core, db, batch_id, planned)
    return batch_id


def add_single(core: Core, ready: Ready) -> str:
    core.store.keep_reserve()
    with core.store.write() as db:
        return _add(core, db, None, [(1, ready)])[0]


def _add(
    core: Core, db: Connection, batch_id: str | None, planned: Sequence[tuple[int, Ready]]
) -> list[str]:
    for package in {each.id: each for _, one in planned for each in one.packages}.values():
        core.packages.keep(package)
    task_ids, now = [new_id("t") for _ in planned], core.clock.seconds()
    for task_id, (round_, each) in zip(task_ids, planned, strict=True):
        queue(core, db, task_row(task_id, batch_id, each.case, round_, now), each.details)
        claim(db, task_id, each.resources)
    return task_ids


def queue(core: Core, db: Connection, row: Sequence[object], details: tuple[str, str]) -> None:
    """Store a `task_row` with its case and pins."""
    task_id = str(row[0])
    db.execute(INSERT_TASK, row)
    query = 'insert into task_details (task_id, "case", pins) values (?, ?, ?)'
    db.execute(query, (task_id, *details))
    core.events.record("task.queued", task_id)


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
    if len(text) > MAX_CASE_CHARACTERS:
        raise InputError(f"a case holds at most {MAX_CASE_CHARACTERS:,} characters, as JSON")
    # In JSON text, a lone surrogate's escape needs its backslash doubled to stay as spelt.
    if storable(text) == text:
        return text
    return "".join(f"\\{storable(c)}" if "\ud800" <= c <= "\udfff" else c for c in text)


def prepare_all(core: Core, runners: Mapping[str, Runner], cases: Iterable[Case]) -> list[Ready]:
    given = list(islice(cases, MAX_TASKS + 1)) if isinstance(cases, Iterable) else None
    if given is None or not all(isinstance(case, Case) for case in given):
        raise InputError("a task is made from a Case; read files with `host.get(CaseFiles).read`")
    if not given:
        raise InputError("there are no cases to run")
    too_many = f"a batch holds at most {MAX_TASKS:,} tasks"
    if len(given) > MAX_TASKS:
        raise InputError(too_many)
    enabled = {package.id: package for package in core.packages.enabled()}
    ready: list[Ready] = []
    problems: dict[str, Problem] = {}
    size = 0
    for case in given:
        label = f"{case.origin}: case {case.id}" if case.origin else f"case {case.id}"
        try:
            ready.append(_prepare(core, runners, enabled, case))
            size += len(ready[-1].details[0]) * case.rounds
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
        if size > MAX_BATCH_CHARACTERS:
            raise InputError(
                f"a batch's cases hold at most {MAX_BATCH_CHARACTERS:,} characters, "
                "counting each round; submit fewer at a time"
            )
    if problems:
        raise InputError(problems.values())
    if sum(each.case.rounds for each in ready) > MAX_TASKS:
        raise InputError(too_many)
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
    if case.mode not in runners:
        raise InputError(
            f"no installed plugin runs the mode '{case.mode}'{suggest(case.mode, runners)}; "
            f"the modes here are: {', '.join(sorted(runners)) or 'none'}"
            + (". A prompt needs such a plugin; `steps` need none" if case.prompt else "")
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
