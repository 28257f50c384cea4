"""Supplies a desktop's frames to the recorder."""

import sys
from collections.abc import Iterable
from pathlib import Path

from artemis_hookspecs import FrameSource, Run, Source, UnavailableError, hookimpl

_SESSION = ("DISPLAY", "XAUTHORITY", "XDG_SESSION_TYPE", "WAYLAND_DISPLAY")


@hookimpl(trylast=True)
def artemis_frame_source(run: Run, source: Source) -> FrameSource | None:
    if source.kind != "desktop":
        return None
    kind = "WindowCapture" if run.setting("recording.scope") == "window" else "ScreenCapture"
    if sys.platform != "linux":
        return FrameSource(f"{__name__}.portable:{kind}", {"fps": run.setting("recording.fps")})
    environment = run.environment(source.resource)
    if not environment.get("DISPLAY"):
        raise UnavailableError(f"{source.resource} has no X display")
    env = {name: environment[name] for name in _SESSION if name in environment}
    return FrameSource(f"{__name__}.x11:{kind}", env=env)


@hookimpl
def artemis_catalogs() -> Iterable[Path]:
    return [Path(__file__).with_name("locale")]
