"""Evidence and reports."""

import re
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from attrs import frozen
from starlette.background import BackgroundTask
from starlette.responses import FileResponse, Response

from artemis_builtins.web.stored_files import send_file
from artemis_hookspecs import (
    ApiCall,
    Exports,
    HostAPI,
    InputError,
    Operation,
    ReportFormat,
    UnavailableError,
)


@frozen
class FormatChoice:
    name: str
    suffix: str
    media_type: str


def report_formats(host: HostAPI) -> Sequence[ReportFormat]:
    try:
        return host.get(Exports).formats()
    except UnavailableError:
        return ()


def operations(host: HostAPI) -> list[Operation]:
    def evidence(call: ApiCall) -> Response:
        file = host.tasks.evidence(call.path["evidence_id"])
        return send_file(file.path, file.name, file.media_type, immutable=True)

    def formats(_call: ApiCall) -> list[FormatChoice]:
        return [FormatChoice(f.name, f.suffix, f.media_type) for f in report_formats(host)]

    def task_report(call: ApiCall) -> Response:
        task = host.tasks.summary(call.path["task_id"])
        return download(call, host.get(Exports).task, task.id, f"{task.case_id} {task.title}")

    def batch_report(call: ApiCall) -> Response:
        batch = host.tasks.batch(call.path["batch_id"])
        return download(call, host.get(Exports).batch, batch.id, batch.title)

    def download(call: ApiCall, export: Callable[..., Path], subject: str, title: str) -> Response:
        known = {choice.name: choice for choice in report_formats(host)}
        if (chosen := known.get(call.path["format"])) is None:
            raise InputError(f"there is no such format; choose one of: {', '.join(known)}")
        name = "-".join([*re.findall(r"\w+", title[:60]), subject[:8]]) + chosen.suffix
        with ExitStack() as cleanup:
            folder = Path(cleanup.enter_context(TemporaryDirectory(prefix="artemis-report-")))
            language = call.query.get("language")
            path = export(subject, chosen.name, to=folder / name, language=language)
            remove = BackgroundTask(cleanup.pop_all().close)
        return FileResponse(path, media_type=chosen.media_type, filename=name, background=remove)

    language = {"language": {"type": "string", "description": "Such as `en` or `zh`."}}
    return [
        Operation(
            "GET", "/api/evidence/{evidence_id}", "Download stored evidence", evidence, bytes
        ),
        Operation("GET", "/api/formats", "List report formats", formats, list[FormatChoice]),
        Operation(
            "GET",
            "/api/tasks/{task_id}/export/{format}",
            "Download a task's report",
            task_report,
            bytes,
            query=language,
        ),
        Operation(
            "GET",
            "/api/batches/{batch_id}/export/{format}",
            "Download a batch's report",
            batch_report,
            bytes,
            query=language,
        ),
    ]
