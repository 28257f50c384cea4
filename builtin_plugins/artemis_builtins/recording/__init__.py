"""Records the sources that a task uses, as segments of video and gaps with reasons."""

from collections.abc import Iterable
from pathlib import Path

from artemis_hookspecs import (
    Diagnosis,
    Gap,
    HostAPI,
    Recording,
    Recordings,
    Run,
    Segment,
    Service,
    Setting,
    Source,
    Task,
    hookimpl,
)


@hookimpl
def artemis_settings() -> Iterable[Setting]:
    return [
        Setting("recording.enabled", False, "Record video of the screens that a task uses"),
        Setting(
            "recording.scope",
            "screen",
            "Record a desktop's whole screen, with all that is visible, or only the window in use",
            ("screen", "window"),
        ),
        Setting(
            "recording.codec",
            "auto",
            "Video codec; `auto` is H.265 with a hardware encoder, and otherwise H.264",
            ("auto", "h264", "hevc"),
        ),
        Setting("recording.long_edge", 1280, "Most pixels on a video's longer side", minimum=160),
        Setting("recording.fps", 15, "Most frames a second of video", minimum=1),
        Setting(
            "recording.bitrate_kbps",
            0,
            "Most kbit/s of video, over a minute; 0 is 1000 for H.265 and 1500 for H.264",
            minimum=0,
        ),
        Setting("recording.segment_seconds", 300, "Longest single video file", minimum=1),
        Setting("recording.reserve_mb", 200, "Free disk space that video leaves alone", minimum=0),
        Setting("recording.retries", 3, "Restarts of a recorder after faults", minimum=0),
    ]


@hookimpl
def artemis_services() -> Iterable[Service]:
    def build(host: HostAPI) -> Recordings:
        from artemis_builtins.recording.unfinished import WorkingFolders

        return WorkingFolders(host)

    return [Service(Recordings, build)]


@hookimpl
def artemis_catalogs() -> Iterable[Path]:
    return [Path(__file__).with_name("locale")]


@hookimpl(trylast=True)
def artemis_start_recording(run: Run, source: Source) -> Recording | None:
    if not run.setting("recording.enabled"):
        return None
    from artemis_builtins.recording.pauses import account_for_pauses
    from artemis_builtins.recording.session import Session

    run.defer(lambda: account_for_pauses(run, source, ending=True))
    return Session(run, source)


@hookimpl
def artemis_salvage(host: HostAPI, task: Task, trace: Path) -> Iterable[Segment | Gap]:
    from artemis_builtins.recording.session import FOLDER
    from artemis_builtins.recording.unfinished import salvage

    return list(salvage(host, host.tasks.get(task.id, limit=0), trace / FOLDER))


@hookimpl
def artemis_diagnose(host: HostAPI) -> Iterable[Diagnosis]:
    from artemis_builtins.recording.diagnosis import diagnose

    return [diagnose(host.settings.get("recording.codec"))]
