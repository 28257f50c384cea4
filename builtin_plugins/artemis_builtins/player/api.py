"""The timeline, the video files and single frames, over HTTP."""

from contextlib import suppress

from starlette.responses import FileResponse, Response

from artemis_builtins.player.lanes import Lanes
from artemis_builtins.player.steps import timeline_of
from artemis_builtins.player.timeline import Timeline
from artemis_hookspecs import (
    ApiCall,
    Gap,
    HostAPI,
    Messages,
    NotFoundError,
    Operation,
    Recordings,
    Segment,
    TaskRecord,
    UnavailableError,
)

_NUMBER = {"type": "integer", "minimum": 0, "maximum": 10**12, "default": 0}
_UNCHANGING = {"cache-control": "private, max-age=31536000, immutable"}


def operations(host: HostAPI) -> list[Operation]:
    def lanes_of(task: TaskRecord, language: str) -> Lanes:
        footage: list[Segment | Gap] = [*task.segments, *task.gaps]
        if not task.finished:
            with suppress(UnavailableError):
                footage += host.get(Recordings).in_progress(task)
        return Lanes(task, footage, host.get(Messages), language)

    def timeline(call: ApiCall) -> Timeline:
        task = host.tasks.get(call.path["task_id"], offset=call.query["offset"])
        worded = host.get(Messages).worded(task, language := call.query["language"])
        return timeline_of(worded, lanes_of(task, language))

    def video(call: ApiCall) -> Response:
        file = host.tasks.evidence(call.path["evidence_id"])
        if file.media_type != "video/mp4" or not file.path.is_file():
            raise NotFoundError(f"{file.id} is not a stored video")
        return FileResponse(file.path, media_type="video/mp4", headers=_UNCHANGING)

    def frame(call: ApiCall) -> Response:
        from artemis_builtins.player.stills import still

        lanes = lanes_of(host.tasks.get(call.path["task_id"], limit=0), "en")
        resource, time = call.query["resource"], call.query["time"]
        if resource not in lanes.by_resource:
            raise NotFoundError(f"the task has no video of '{resource}'")
        span, segment = next(lanes.from_(resource, time))
        if not segment or time >= span.end:
            raise NotFoundError(f"there is no video at that time: {span.reason or 'it had ended'}")
        jpeg = still(segment.path, time - span.start, growing=not segment.evidence_id)
        return Response(jpeg, media_type="image/jpeg")

    return [
        Operation(
            "GET",
            "/api/tasks/{task_id}/replay",
            "Get a task's video, gaps and steps on one timeline",
            timeline,
            Timeline,
            query={
                "language": {"type": "string", "default": "en"},
                "offset": _NUMBER | {"description": "Steps to leave out at the start."},
            },
            role="viewer",
        ),
        Operation(
            "GET",
            "/api/tasks/{task_id}/frame",
            "Get one frame of a task's video as JPEG",
            frame,
            bytes,
            query={
                "resource": {"type": "string", "default": "desktop:local"},
                "time": _NUMBER | {"description": "Milliseconds from the task's start."},
            },
            role="viewer",
        ),
        Operation(
            "GET", "/api/video/{evidence_id}", "Play a stored video", video, bytes, role="viewer"
        ),
    ]
