"""Every route of this plugin."""

from pathlib import Path

from starlette.routing import BaseRoute, Route

from artemis_builtins.web.access import sign_out
from artemis_builtins.web.api import administration, batches, downloads, starting, tasks
from artemis_builtins.web.console import route_builder
from artemis_builtins.web.pages.forms import FormPages
from artemis_builtins.web.pages.lists import ListPages
from artemis_builtins.web.pages.task import TaskPages
from artemis_hookspecs import PALETTE, HostAPI


def routes(host: HostAPI) -> list[BaseRoute]:
    console = route_builder(host)
    lists, task, forms = ListPages(host), TaskPages(host), FormPages(host)
    files = console.templates.files
    return [
        console.page("/", lists.history, "viewer"),
        console.page("/batches", lists.batches, "viewer"),
        console.page("/batches/{batch_id}", lists.batch, "viewer"),
        console.page("/batches/{batch_id}/sections", lists.batch_sections, "viewer"),
        console.page("/queue", lists.queue, "viewer"),
        console.page("/tasks/{task_id}", task.view, "viewer"),
        console.page("/tasks/{task_id}/steps", task.steps, "viewer"),
        console.page("/tasks/{task_id}/findings", task.findings, "viewer"),
        console.page("/new", forms.new_task, "operator"),
        console.page("/resources", forms.resources, "viewer"),
        console.page("/settings", forms.settings),
        console.static("theme", PALETTE.parent),
        console.static("web", Path(__file__).with_name("static")),
        console.allow("viewer", Route(files.route, files.respond)),
        console.allow("viewer", Route("/api/sign-out", sign_out, methods=["POST"])),
        *(
            console.api(operation)
            for area in (starting, tasks, batches, downloads, administration)
            for operation in area.operations(host)
        ),
    ]
