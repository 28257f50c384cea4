"""Evidence and reports."""

from collections.abc import Sequence

from attrs import frozen
from starlette.responses import FileResponse, Response

from artemis_builtins.web.stored_files import send_file
from artemis_hookspecs import (
    ApiCall,
    Exports,
    HostAPI,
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
        return download(call, host.tasks.summary(call.path["task_id"]).id)

    def batch_report(call: ApiCall) -> Response:
        return download(call, host.tasks.batch(call.path["batch_id"]).id)

    def download(call: ApiCall, subject: str) -> Response:
        language = call.query.get("language")
        ready = host.get(Exports).download(subject, call.path["format"], language=language)
        return FileResponse(ready.path, media_type=ready.media_type, filename=ready.name)

    language = {"language": {"type": "string", "description": "Such as `en` or `zh`."}}
    return [
        Operation(
            "GET",
            "/api/evidence/{evidence_id}",
            "Download stored evidence",
            evidence,
            bytes,
            role="viewer",
        ),
        Operation(
            "GET", "/api/formats", "List report formats", formats, list[FormatChoice], role="viewer"
        ),
        Operation(
            "GET",
            "/api/tasks/{task_id}/export/{format}",
            "Download a task's report",
            task_report,
            bytes,
            query=language,
            role="viewer",
        ),
        Operation(
            "GET",
            "/api/batches/{batch_id}/export/{format}",
            "Download a batch's report",
            batch_report,
            bytes,
            query=language,
            role="viewer",
        ),
    ]
