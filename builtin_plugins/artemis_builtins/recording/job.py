"""What the host tells a recorder's process, and how it starts one."""

import os
import sys
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from attrs import frozen

from artemis_hookspecs import Child, HostAPI, Processes

# Even on a still screen, a frame is written this often.
HEARTBEAT_MS = 2000

_INHERITED = ("PATH", "HOME", "LANG", "TMPDIR", "TEMP", "TMP", "SYSTEMROOT", "USERPROFILE")
_PRELOAD = ("artemis_builtins.recording.recorder", "artemis_builtins.recording.finishing")


@frozen(kw_only=True)
class Job:
    opener: str
    arguments: Mapping[str, Any]
    import_path: list[str]
    codec: str
    long_edge: int
    fps: int
    bitrate_kbps: int
    segment_seconds: int
    reserve_mb: int
    failed_encoders: dict[str, str]
    """Encoders that broke down earlier in this recording, and how."""


def now_ms() -> int:
    """The task's clock. Whole milliseconds let one segment end exactly where the next starts."""
    return time.time_ns() // 1_000_000


def start_program(host: HostAPI, folder: Path, env: Mapping[str, str], *arguments: str) -> Child:
    inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    return host.get(Processes).start(
        [sys.executable, "-m", "artemis_builtins.recording", *arguments],
        env=inherited | dict(env),
        cwd=folder,
        preload=_PRELOAD,
    )


def end_program(child: Child) -> None:
    try:
        child.kill()
    finally:
        for stream in (child.stdin, child.stdout, child.stderr):
            stream.close()
