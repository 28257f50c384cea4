"""Checks of a workspace, through the console's own API, on a finished task with no device."""

import uuid
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

import httpx2
from anyio.from_thread import start_blocking_portal

from artemis_builtins.conformance.checks.judging import judge
from artemis_builtins.conformance.trial import PackageTrial
from artemis_hookspecs import (
    Case,
    CheckFailed,
    Exports,
    Facts,
    Field,
    FieldKind,
    NotRun,
    OriginalCase,
    Records,
    Reports,
    WebApp,
    WorkspaceDeclaration,
    hooks,
)

REVIEWS = "task_extensions"


class Reviewer:
    def __init__(self, trial: PackageTrial) -> None:
        self._host, self._id = trial.host, trial.package.id
        original = OriginalCase("已登录", "保存一条便签", "便签出现在列表中")
        case = Case("CHECK", "Review", "保存一条便签", mode="conformance", original=original)
        self.task_id = self._host.tasks.skip(self._host.tasks.enqueue(case).id).id
        self._app: Any = self._host.get(WebApp).asgi(None)

    def request(self, method: str, path: str, body: object = None) -> httpx2.Response:
        async def send() -> httpx2.Response:
            transport = httpx2.ASGITransport(self._app)
            async with httpx2.AsyncClient(transport=transport, base_url="http://localhost") as web:
                return await web.request(method, path, json=body)

        # On a thread of its own, since the caller's may already be running an event loop.
        with start_blocking_portal() as portal:
            reply = portal.call(send)
        if reply.is_error:
            cause = (
                reply.json()["detail"]["message"] if path.startswith("/api") else reply.status_code
            )
            raise CheckFailed(f"the console refused: {cause}; mend that part of `workspace`")
        return reply

    def read(self) -> Any:
        """The package's review, or None if the console shows none."""
        shown = self.request("GET", f"/api/task-extensions/{self.task_id}").json()["extensions"]
        return next((each for each in shown if each["plugin_id"] == self._id), None)

    def save(self, values: Mapping[str, str]) -> None:
        body = {
            "values": values,
            "expected_revision": self.read()["revision"],
            "request_id": str(uuid.uuid4()),
        }
        self.request("PUT", f"/api/task-extensions/{self.task_id}/{self._id}", body)
        if not values.items() <= self.read()["values"].items():
            raise CheckFailed("saved values did not read back as they were")

    def reported(self) -> list[str]:
        """The values in the sections that plugins add to the task's report."""
        sections = self._host.get(Reports).contributed(self._host.tasks.get(self.task_id))
        blocks = (block for each in sections for block in each.blocks if isinstance(block, Facts))
        return [str(value) for block in blocks for value in block.items.values()]


def _declared(trial: PackageTrial) -> WorkspaceDeclaration:
    return trial.package.manifest.workspace or WorkspaceDeclaration()


def _kinds(trial: PackageTrial) -> dict[str, FieldKind]:
    return {each.value.name: each.value for each in trial.host.collect(hooks.artemis_field_kinds)}


def _samples(trial: PackageTrial) -> dict[str, list[str]]:
    """Values that each field must take. An extension's own kind gives its `example`."""
    kinds = _kinds(trial)

    def of(field: Field) -> list[str]:
        text = f"备注 <b>{field.id}</b> 007"[: field.max_length].strip()
        sample = text if field.kind == "text" else kinds[field.kind].example
        return list(field.options) or ([sample] if sample else [])

    return {field.id: values for field in _declared(trial).fields if (values := of(field))}


def _filled(trial: PackageTrial) -> dict[str, str]:
    return {name: values[0] for name, values in _samples(trial).items()}


def panels(trial: PackageTrial) -> str:
    """Every panel is drawn, and every field can be reached."""
    declared, reviewer = _declared(trial), trial.shared(Reviewer)
    if declared.fields and all(panel.kind != "form" for panel in declared.panels):
        raise CheckFailed('nobody can fill in its fields; add a panel with "kind": "form"')
    page = reviewer.request("GET", f"/tasks/{reviewer.task_id}").text
    problems = (
        f"the panel '{panel.id}' is not on the task's page; enable the plugin `workspace`"
        for panel in declared.panels
        if f"panel-{trial.package.id}-{panel.id}" not in page
    )
    return judge(problems, f"{len(declared.panels)} on the task's page")


def fields(trial: PackageTrial) -> str:
    """Every field can be filled in and cleared."""
    if not (samples := _samples(trial)):
        raise NotRun("it has no field with options or an example")
    reviewer = trial.shared(Reviewer)
    for round_ in range(max(map(len, samples.values()))):
        reviewer.save({name: values[round_ % len(values)] for name, values in samples.items()})
    reviewer.save(dict.fromkeys(samples, ""))
    untried = ", ".join(field.id for field in _declared(trial).fields if field.id not in samples)
    return f"{len(samples)} took every value" + (f"; not tried: {untried}" if untried else "")


def export(trial: PackageTrial) -> str:
    """Reports show the values, and a cached report does not outlast them."""
    filled, reviewer = _filled(trial), trial.shared(Reviewer)
    if not (shown := [f for f in _declared(trial).fields if f.report and f.id in filled]):
        raise NotRun("none of its fields is reported")

    def download() -> bytes:
        return trial.host.get(Exports).download(reviewer.task_id, "docx").path.read_bytes()

    blank = download()
    reviewer.save(filled)
    kinds, reported = _kinds(trial), reviewer.reported()
    for field in shown:
        value = kinds[field.kind].format(field, filled[field.id])
        if not value.strip() or value not in reported:
            raise CheckFailed(
                f"the report does not show '{field.id}' as '{filled[field.id]}'; use options that "
                "can be printed, and a kind whose `format` keeps them"
            )
    if download() == blank:
        raise CheckFailed("a report from before the review was served again")
    return f"{len(shown)} fields reached a renewed Word report"


def lifecycle(trial: PackageTrial) -> str:
    """Reviews are hidden while it is disabled or removed, and return with it."""
    filled, reviewer, packages = _filled(trial), trial.shared(Reviewer), trial.host.packages
    reviewer.save(filled)
    for state, remove in (("disabled", packages.disable), ("uninstalled", packages.uninstall)):
        remove(trial.package.id)
        try:
            visible = reviewer.read() or set(filled.values()) & set(reviewer.reported())
        finally:
            trial.install(trial.package.path)
        if visible:
            raise CheckFailed(
                f"its review is still shown once it is {state}; have extensions show the values "
                "of enabled packages only"
            )
        if not filled.items() <= reviewer.read()["values"].items():
            raise CheckFailed(f"its review was lost by being {state}; keep stored values")
    return "hidden when disabled or uninstalled, and back after reinstalling"


def old_data(trial: PackageTrial) -> str:
    """The reviews in the user's data folder still fit the fields."""
    host, declared = trial.user_host, {field.id: field for field in _declared(trial).fields}
    stored = (host.get(Records).get(REVIEWS, task.id) for task in host.tasks.list())
    reviews = [each[trial.package.id]["values"] for each in stored if trial.package.id in each]
    if not reviews:
        raise NotRun("your data folder holds no reviews of this package")

    def misfits() -> Iterator[str]:
        for name, value in (item for review in reviews for item in review.items() if item[1]):
            if not (field := declared.get(name)):
                yield f"the field '{name}' is gone, which hides its values; keep it"
            elif field.options and value not in field.options:
                yield f"'{name}' no longer offers '{value[:40]}'; keep it, or add a new field"
            elif len(value) > field.max_length:
                yield f"'{name}' has longer values than its max_length; raise that"

    problems = (f"{each} (reviews: {count})" for each, count in Counter(misfits()).items())
    return judge(problems, f"{len(reviews)} stored reviews fit")
