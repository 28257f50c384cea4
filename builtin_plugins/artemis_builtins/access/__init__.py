"""Named tokens with roles, what a case from each role may do, and who deleted what."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from artemis_builtins.access import audit, case_rules
from artemis_builtins.access.commands import COMMANDS
from artemis_builtins.access.tokens import TokenFile
from artemis_hookspecs import (
    N_,
    Caller,
    Callers,
    Case,
    Command,
    Event,
    HostAPI,
    NavigationLink,
    Problem,
    Service,
    Setting,
    Tokens,
    UnavailableError,
    hookimpl,
)

if TYPE_CHECKING:
    from starlette.routing import BaseRoute


@hookimpl
def artemis_settings() -> Iterable[Setting]:
    return case_rules.SETTINGS


@hookimpl
def artemis_services() -> Iterable[Service]:
    return [Service(Tokens, TokenFile)]


@hookimpl
def artemis_commands() -> Iterable[Command]:
    return COMMANDS


@hookimpl
def artemis_validate_case(host: HostAPI, case: Case) -> Iterable[Problem]:
    caller = _caller(host)
    return case_rules.objections(host, case) if caller and not caller.may("administrator") else []


@hookimpl
def artemis_event(host: HostAPI, event: Event) -> None:
    if event.kind == "task.deleted":
        audit.note_deletion(host, event, _caller(host))


@hookimpl
def artemis_backup_folders() -> Iterable[str]:
    return [audit.FOLDER]


@hookimpl
def artemis_catalogs() -> Iterable[Path]:
    return [Path(__file__).with_name("locale")]


@hookimpl
def artemis_navigation() -> Iterable[NavigationLink]:
    return [NavigationLink(N_("Access"), "/access", 890, role="administrator")]


@hookimpl
def artemis_routes(host: HostAPI) -> Iterable["BaseRoute"]:
    from artemis_builtins.access.routes import routes

    return routes(host)


def _caller(host: HostAPI) -> Caller | None:
    try:
        return host.get(Callers).current()
    except UnavailableError:
        return None
