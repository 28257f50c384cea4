"""The data folder is a small file system of its own, which really runs out of room."""

import json
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import av
import psutil
import pytest

from artemis_host import Host
from tests.support.video import Studio, account, number_in, warnings
from tests.support.waiting import eventually

FULL = "the disk is full"


def numbers_in(path):
    seen = {}
    with av.open(path) as video, suppress(av.FFmpegError):
        for frame in video.decode(video=0):
            seen[number_in(frame)] = True
    return list(seen)


def squeeze(home, reserve_mb):
    """Another program takes all but half of the reserve for a while."""
    ballast = home / "ballast"

    def play(take):
        take.show(studio.panel, 1)
        take.until_filmed(1)
        (recorder,) = studio.panel.recorders()
        with suppress(OSError):
            ballast.write_bytes(bytes(shutil.disk_usage(home).free - reserve_mb * 2**19))
        studio.panel.set(noise=True)
        eventually(lambda: not psutil.pid_exists(recorder), "the recorder has run out of room")
        studio.panel.set(2)
        if reserve_mb:
            take.call("panel")
        else:
            eventually(lambda: len(studio.panel.recorders()) > 1, "it has been tried again")
        ballast.unlink()
        take.until_filmed(2)
        take.show(studio.panel, 3)

    studio = Studio(lambda **options: Host(home, **options), home.parent)
    with studio.host:
        task = studio.task(play, reserve_mb=reserve_mb, retries=8)
        kept = [numbers_in(file.path) for file in task.files]
        print(json.dumps([account(task), warnings(task), kept]))


@pytest.mark.parametrize("reserve_mb", [8, 0])
def test_a_full_disk_is_one_alert_and_a_gap_and_keeps_what_was_recorded(home, reserve_mb):
    home.mkdir()
    script = 'mount -t tmpfs -o size=32m tmpfs "$1" && exec "$0" -m "$3" "$1" "$2"'
    arguments = [sys.executable, home, str(reserve_mb), __name__]
    own_mounts = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, *arguments]

    output = subprocess.check_output(own_mounts, cwd=Path(__file__).parents[3])

    (*earlier, after), alerts, kept = json.loads(output)
    gaps = [each for each in earlier if isinstance(each, str)]
    # With no room at all, the first video cannot be stored until the task ends.
    (before,) = [each for each in earlier if each not in gaps] if reserve_mb else kept
    assert (before[:2], after) == ([0, 1], [2, 3])
    assert {gap.partition(": ")[0] for gap in gaps} == {FULL}
    assert [FULL in alert for alert in alerts] == [True]


if __name__ == "__main__":
    squeeze(Path(sys.argv[1]), int(sys.argv[2]))
