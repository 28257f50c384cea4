"""Panels beside the player, and the review fields that people fill in."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from artemis_builtins.workspace.kinds import FIELD_KINDS, PANEL_KINDS, lacking_kinds
from artemis_builtins.workspace.reviews import Reviews
from artemis_builtins.workspace.sections import hidden_reviews, review_columns, review_sections
from artemis_hookspecs import (
    Console,
    Diagnosis,
    FieldKind,
    HostAPI,
    PanelKind,
    Section,
    Service,
    Task,
    TaskColumn,
    TaskRecord,
    TaskView,
    TaskViewPart,
    Workspace,
    hookimpl,
)

if TYPE_CHECKING:
    from starlette.routing import BaseRoute


@hookimpl
def artemis_services() -> list[Service]:
    return [Service(Workspace, Reviews)]


@hookimpl
def artemis_panel_kinds() -> tuple[PanelKind, ...]:
    return PANEL_KINDS


@hookimpl
def artemis_field_kinds() -> tuple[FieldKind, ...]:
    return FIELD_KINDS


@hookimpl
def artemis_diagnose(host: HostAPI) -> Iterable[Diagnosis]:
    return lacking_kinds(host)


@hookimpl
def artemis_catalogs() -> list[Path]:
    return [Path(__file__).with_name("locale")]


@hookimpl
def artemis_report_sections(host: HostAPI, task: TaskRecord, language: str) -> list[Section]:
    return [*review_sections(Reviews(host), task.id), *hidden_reviews(host, task.id, language)]


@hookimpl
def artemis_report_columns(host: HostAPI, tasks: Sequence[Task]) -> list[TaskColumn]:
    return review_columns(Reviews(host), tasks)


@hookimpl
def artemis_routes(host: HostAPI) -> list["BaseRoute"]:
    from artemis_builtins.workspace.api import operations

    console = host.get(Console)
    static = console.static("workspace", Path(__file__).with_name("static"))
    return [static, *map(console.api, operations(host))]


@hookimpl
def artemis_task_view(host: HostAPI, view: TaskView) -> list[TaskViewPart]:
    from artemis_builtins.workspace.panels import task_view_parts

    return task_view_parts(host, view)
