"""Replays a task's video on its page, tied to the steps."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from artemis_hookspecs import Console, HostAPI, Player, Service, TaskView, TaskViewPart, hookimpl

if TYPE_CHECKING:
    from starlette.routing import BaseRoute

_HERE = Path(__file__).parent
_SWITCH = "recording.enabled"


@hookimpl
def artemis_catalogs() -> Iterable[Path]:
    return [_HERE / "locale"]


@hookimpl
def artemis_services() -> Iterable[Service]:
    def build(host: HostAPI) -> Player:
        from artemis_builtins.player.offline import OfflinePlayer

        return OfflinePlayer(host)

    return [Service(Player, build)]


@hookimpl
def artemis_routes(host: HostAPI) -> Iterable["BaseRoute"]:
    from artemis_builtins.player.api import operations

    console = host.get(Console)
    return [console.static("player", _HERE / "static"), *map(console.api, operations(host))]


@hookimpl
def artemis_task_view(host: HostAPI, view: TaskView) -> Iterable[TaskViewPart]:
    task = view.task
    expected = not task.finished and (
        any(event.kind == "recording.started" for event in task.events)
        or (
            any(setting.key == _SWITCH for setting in host.settings.declared())
            and host.settings.get(_SWITCH, task.case)
        )
    )
    if not (task.segments or task.gaps or expected):
        return []
    return [
        TaskViewPart("head", view.page.render(_HERE / "templates/head.html", task=task)),
        TaskViewPart("player", view.page.render(_HERE / "templates/player.html")),
    ]
