"""The server of a device farm: it queues this home's tasks for workers, and keeps their records."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from artemis_hookspecs import (
    N_,
    Diagnosis,
    HostAPI,
    Messages,
    NavigationLink,
    Problem,
    Resource,
    Run,
    Scheduler,
    Section,
    Setting,
    TaskRecord,
    TaskView,
    TaskViewPart,
    Text,
    UnavailableError,
    hookimpl,
)

if TYPE_CHECKING:
    from starlette.routing import BaseRoute

    from artemis_builtins.farm.service import Farm


def _check_address(text: str) -> str | None:
    # A setting is shown, listed and backed up.
    if re.search(r"password\s*=|://[^/@]*:([^/@]*|[^?@]*)@", text):
        return "an address with no password (put that in ~/.pgpass or the variable PGPASSWORD)"
    is_address = not text or "=" in text or text.startswith(("postgresql://", "postgres://"))
    return None if is_address else "an address like postgresql://HOST/NAME"


def _check_word(text: str) -> str | None:
    return None if re.fullmatch(r"[\w.@-]{0,64}", text) else "one word of up to 64 characters"


@hookimpl
def artemis_settings() -> Iterable[Setting]:
    return [
        Setting(
            "farm.database",
            "",
            N_("PostgreSQL's address. With it, workers run the tasks; restart after a change"),
            check=_check_address,
            per_case=False,
        ),
        Setting(
            "farm.lost_after",
            60.0,
            N_("Seconds of silence after which a worker's tasks are interrupted"),
            minimum=1,
            per_case=False,
        ),
        Setting(
            "farm.task_megabytes",
            10_240,
            N_("The most that a worker may send for one task, in MiB"),
            minimum=1,
            per_case=False,
        ),
        Setting(
            "farm.free_megabytes",
            1024,
            N_("Free space, in MiB, below which the server lets workers' uploads wait"),
            minimum=1,
            per_case=False,
        ),
        Setting(
            "farm.records",
            "agent",
            N_("Namespaces of plugins' records that a worker may add to its task"),
            per_case=False,
        ),
        Setting(
            "farm.platform",
            "any",
            N_("The system that a task's worker must run"),
            choices=("any", "linux", "darwin", "win32"),
        ),
        Setting(
            "farm.labels", "", N_("Labels that a task's worker must have, separated by commas")
        ),
        Setting(
            "farm.lock",
            "",
            N_("Tasks with the same lock take turns across the whole farm"),
            check=_check_word,
        ),
    ]


@hookimpl
def artemis_scheduler(host: HostAPI) -> Scheduler | None:
    if not host.settings.get("farm.database"):
        return None
    from artemis_builtins.farm.service import Farm

    return Farm(host)


@hookimpl
def artemis_validate_case(host: HostAPI) -> Iterable[Problem]:
    # No rule, but the farm must exist before a task is stored, or it takes that for an old one.
    _farm(host)
    return []


@hookimpl(tryfirst=True)
def artemis_resource(host: HostAPI, name: str) -> Resource | None:
    """The server needs no desktop or phone: what stands behind a name is for a worker to say."""
    return Resource(name, "task", _refuse) if _farm(host) else None


def _farm(host: HostAPI) -> "Farm | None":
    if not host.settings.get("farm.database"):
        return None
    from artemis_builtins.farm.service import farm_of

    return farm_of(host)


def _refuse(_run: Run) -> Mapping[str, str]:
    raise UnavailableError("this home's tasks run on workers (farm.database); use another home")


@hookimpl
def artemis_report_sections(host: HostAPI, task: TaskRecord, language: str) -> Iterable[Section]:
    for event in task.events:
        if event.kind == "task.lent":
            _ = host.get(Messages).translations(language).gettext
            return [Section("worker", _("Worker"), [Text(event.data["holder"])])]
    return []


@hookimpl
def artemis_task_view(host: HostAPI, view: TaskView) -> Iterable[TaskViewPart]:
    if view.task.status != "queued" or not (farm := _farm(host)):
        return []
    from artemis_builtins.farm.console import why_it_waits

    return why_it_waits(host, farm.serve(), view)


@hookimpl
def artemis_diagnose(host: HostAPI) -> Iterable[Diagnosis]:
    if not (address := host.settings.get("farm.database")):
        return []
    try:
        from artemis_builtins.farm.job_queue import prepare

        prepare(address)
    except (ImportError, UnavailableError) as error:
        remedy = "install 'artemis-host[farm]', start PostgreSQL, and check farm.database"
        return [Diagnosis("Farm", False, str(error), remedy, required=True)]
    return [Diagnosis("Farm", True, "PostgreSQL answers")]


@hookimpl
def artemis_catalogs() -> Iterable[Path]:
    return [Path(__file__).with_name("locale")]


@hookimpl
def artemis_navigation() -> Iterable[NavigationLink]:
    return [NavigationLink(N_("Workers"), "/workers", 790, needs_setting="farm.database")]


@hookimpl
def artemis_routes(host: HostAPI) -> Iterable["BaseRoute"]:
    from artemis_builtins.farm.routes import routes

    return routes(host)
