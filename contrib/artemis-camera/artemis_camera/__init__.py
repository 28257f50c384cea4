"""Records a device through a network camera, in place of its own screen capture."""

import json
import os
from pathlib import Path
from urllib.parse import urlsplit

from artemis_hookspecs import FrameSource, Run, Setting, Source, hookimpl

PASSWORD = "CAMERA_PASSWORD"


def _check(text: str) -> str | None:
    try:
        addresses = [urlsplit(each) for each in json.loads(text).values()]
    except (ValueError, AttributeError, TypeError, RecursionError):
        return 'JSON such as {"android:R58M": "rtsp://camera.lab/live"}'
    for each in addresses:
        if each.scheme not in ("rtsp", "rtsps", "http", "https"):
            return "rtsp, rtsps, http or https addresses"
        if each.password:
            return f"addresses without a password; put that in the variable {PASSWORD}"
    return None


@hookimpl
def artemis_settings() -> list[Setting]:
    about = "The camera that films each resource, as JSON: resource to address"
    # Not per case, so that a case file cannot say where the password goes.
    return [Setting("camera.sources", "{}", about, check=_check, per_case=False)]


@hookimpl
def artemis_catalogs() -> list[Path]:
    return [Path(__file__).with_name("locale")]


@hookimpl(tryfirst=True)
def artemis_frame_source(run: Run, source: Source) -> FrameSource | None:
    address = json.loads(run.setting("camera.sources")).get(source.resource)
    if not address:
        return None
    env = {PASSWORD: os.environ.get(PASSWORD, "")}
    return FrameSource("artemis_camera.stream:Camera", {"address": address}, env)
