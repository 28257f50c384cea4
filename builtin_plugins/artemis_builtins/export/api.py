"""The HTTP API of background exports."""

from starlette.responses import FileResponse

from artemis_builtins.export.jobs import ExportJob, Jobs
from artemis_hookspecs import ApiCall, Exports, HostAPI, Messages, Operation


def operations(host: HostAPI) -> list[Operation]:
    def start(call: ApiCall) -> ExportJob:
        subject, language = host.tasks.find(call.body["id"]), call.body.get("language")
        if language:
            host.get(Messages).translations(language)
        return host.get(Jobs).start(subject.id, call.body["format"], language or None)

    def state(call: ApiCall) -> ExportJob:
        return host.get(Jobs).state(call.path["export_id"])

    def cancel(call: ApiCall) -> ExportJob:
        return host.get(Jobs).cancel(call.path["export_id"])

    def file(call: ApiCall) -> FileResponse:
        ready = host.get(Jobs).file(call.path["export_id"])
        return FileResponse(ready.path, media_type=ready.media_type, filename=ready.name)

    formats = [format.name for format in host.get(Exports).formats()]
    request = {
        "type": "object",
        "required": ["id", "format"],
        "additionalProperties": False,
        "properties": {
            "id": {"type": "string", "description": "A task's or a batch's id."},
            "format": {"enum": formats},
            "language": {"type": "string", "description": "Such as `en` or `zh`."},
        },
    }
    one = "/api/exports/{export_id}"
    return [
        Operation(
            "POST",
            "/api/exports",
            "Start packing a report",
            start,
            ExportJob,
            body=request,
            status=202,
        ),
        Operation("GET", one, "See how far packing is", state, ExportJob),
        Operation("DELETE", one, "Cancel packing", cancel, ExportJob),
        Operation("GET", f"{one}/file", "Download the packed report", file, bytes),
    ]
