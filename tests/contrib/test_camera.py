import json
import time
from base64 import b64encode
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from io import BytesIO
from threading import Thread

import pytest

from artemis_hookspecs import Gap, InputError
from tests.support.panel import coded
from tests.support.video import Studio, account, warnings
from tests.support.waiting import eventually

PASSWORD = "p@ss/word-of-the-lab"


class Mjpeg(BaseHTTPRequestHandler):
    """A network camera that sees `server.number`, or sends nothing while that is None."""

    def do_GET(self):
        expected = "Basic " + b64encode(f"lab:{PASSWORD}".encode()).decode()
        allowed = self.headers["authorization"] == expected
        self.send_response(200 if allowed else 401)
        self.send_header("www-authenticate", 'Basic realm="camera"')
        self.send_header("content-type", "multipart/x-mixed-replace; boundary=frame")
        self.end_headers()
        with suppress(OSError):
            while allowed and self.server.on:
                if (number := self.server.number) is not None:
                    coded(number).save(jpeg := BytesIO(), "JPEG")
                    head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {jpeg.tell()}"
                    self.wfile.write(f"{head}\r\n\r\n".encode() + jpeg.getvalue() + b"\r\n")
                time.sleep(0.05)

    def log_message(self, *_):
        pass


@pytest.fixture
def camera():
    with ThreadingHTTPServer(("127.0.0.1", 0), Mjpeg) as server:
        server.number, server.on = 1, True
        Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.on = False
        server.shutdown()


@pytest.fixture
def studio(contrib, open_host, tmp_path, camera, monkeypatch):
    contrib("artemis-camera")
    monkeypatch.setenv("CAMERA_PASSWORD", PASSWORD)
    sources = {"panel:1": f"http://lab@127.0.0.1:{camera.server_port}/video"}
    return Studio(open_host, tmp_path, **{"camera.sources": json.dumps(sources)})


def test_the_camera_is_filmed_in_place_of_the_screen_and_silence_is_a_gap(studio, camera):
    def play(take):
        take.call("panel")
        take.until_filmed(1)
        camera.number = 2
        take.until_filmed(2)
        camera.number = None
        eventually(lambda: isinstance(latest(take), Gap), "the silence is a gap")
        camera.number = 3
        take.until_filmed(3)

    def latest(take):
        return max(take.in_progress(), key=lambda each: each.started_at, default=None)

    story = account(studio.task(play))
    told = [item for each in story for item in (each if isinstance(each, list) else [each])]
    assert list(dict.fromkeys(item for item in told if isinstance(item, int))) == [1, 2, 3]
    assert "the camera sends no pictures" in told[told.index(2) : told.index(3)]
    assert studio.panel.recorders() == []


def test_a_refusing_camera_warns_without_telling_the_password(studio, monkeypatch, home):
    monkeypatch.setenv("CAMERA_PASSWORD", "a-wrong-password")

    def play(take):
        take.call("panel")
        eventually(lambda: warnings(take.record()), "the fault is told")

    task = studio.task(play, retries=0)
    assert "401" in warnings(task)[0]
    assert task.segments == ()
    stored = [path for path in home.rglob("*") if path.is_file()]
    assert [path for path in stored if b"a-wrong-password" in path.read_bytes()] == []


@pytest.mark.parametrize(
    ("sources", "advice"),
    [
        ("[]", "JSON such as"),
        ('{"panel:1": 7}', "JSON such as"),
        ('{"panel:1": "clip.mp4"}', "http or https addresses"),
        ('{"panel:1": "rtsp://lab:pw@127.0.0.1/live"}', "CAMERA_PASSWORD"),
    ],
)
def test_unfit_sources_are_refused(contrib, open_host, sources, advice):
    contrib("artemis-camera")
    with pytest.raises(InputError, match=advice):
        open_host(only=["camera"]).settings.save("camera.sources", sources)
