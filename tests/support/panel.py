"""A device whose screen shows a number, and mishaps to bring about in its recorder's process.

A number is drawn as 16 black or white squares in the top left corner, lowest bit first.
"""

import json
import os
import pkgutil
import resource
import signal
import time
from pathlib import Path

import av
from PIL import Image, ImageDraw

from artemis_hookspecs import Frame, NoPicture, UnavailableError

BITS, SQUARE = 16, 24
GROUND = (70, 110, 170)


def coded(number, size=(480, 320)):
    image = Image.new("RGB", size, GROUND)
    for bit in range(BITS):
        box = bit * SQUARE, 0, (bit + 1) * SQUARE - 1, SQUARE - 1
        ImageDraw.Draw(image).rectangle(box, "white" if number >> bit & 1 else "black")
    return image


class Panel:
    """The `Capture` of a device that does whatever a file says. It runs in the recorder."""

    def __init__(self, path):
        self._path, self._state = Path(path), None
        with self._path.with_suffix(".opened").open("a") as log:
            print(os.getpid(), file=log)
        if why := json.loads(self._path.read_bytes()).get("unavailable"):
            raise UnavailableError(why)

    def read(self, timeout):
        state = json.loads(self._path.read_bytes())
        if state == self._state and not state.get("noise"):
            self._path.with_suffix(".seen").write_text(state["id"])
            time.sleep(min(timeout, 0.005))
            return None
        if "broken" in state:
            raise RuntimeError(state["broken"])
        self._state, at, size = state, time.monotonic(), tuple(state["size"])
        if "run" in state:
            # Once only, even if the recorder does not survive it.
            name = state.pop("run")
            self._path.write_text(json.dumps(state))
            pkgutil.resolve_name(name)()
        if "unseen" in state:
            return NoPicture(at, state["unseen"])
        if state.get("noise"):
            image = Image.effect_noise(size, 80).convert("RGB")
        else:
            image = Image.new("RGB", size) if state.get("black") else coded(state["number"], size)
        return Frame(at + state.get("skew", 0), av.VideoFrame.from_image(image))

    def follow(self, target, bounds):
        pass

    def close(self):
        pass


def _video():
    return max(Path().glob("*.mp4"))


def crash():
    os.kill(os.getpid(), signal.SIGKILL)


def hang():
    time.sleep(600)


def chatter():
    os.write(1, b"not json\n" * 50_000)


def limit_files():
    resource.setrlimit(resource.RLIMIT_FSIZE, (_video().stat().st_size + 40,) * 2)


def break_the_encoder():
    """The encoder in use is told that its input has ended, so it refuses the next frame."""
    import gc

    for each in gc.get_objects():
        if isinstance(each, av.VideoStream):
            each.encode(None)


def spoil_h264():
    from artemis_builtins.recording.encoders import candidates

    for encoder in candidates("h264", {}):
        encoder.options["preset"] = "no-such-preset"


def empty_the_video():
    _video().unlink()
    max(Path().glob("*.journal")).with_suffix(".mp4").touch()


def mistime_the_video():
    """Move every fragment but the first three a day ahead, as a faulty device's clock would."""
    data = bytearray(_video().read_bytes())
    places = [at for at in range(len(data)) if data.startswith(b"tfdt", at)]
    for at in places[3:]:
        ticks = int.from_bytes(data[at + 8 : at + 16]) + 86_400 * 16_000
        data[at + 8 : at + 16] = ticks.to_bytes(8)
    with _video().open("r+b") as file:
        file.write(data)
