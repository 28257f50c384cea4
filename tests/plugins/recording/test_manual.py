import importlib
import re
import shlex
import sys
from pathlib import Path

from tests.support.panel import coded
from tests.support.video import Studio, account, frames, warnings

MANUAL = (Path(__file__).parents[3] / "docs/recording.md").read_text("utf-8")


def example(language):
    return re.search(rf"```{language}\n(.*?)```", MANUAL, re.DOTALL)[1]


def test_the_first_case_records_a_real_application(artemis, open_host, tmp_path):
    (tmp_path / "note.yaml").write_text(example("yaml"), encoding="utf-8")

    for line in example("sh").splitlines():
        artemis(*shlex.split(line)[1:])

    tasks = open_host().tasks
    task = tasks.get(tasks.list()[0].id)
    (segment,) = task.segments
    (_, first), *_, (_, last) = frames(segment)
    assert (task.verdict, task.gaps, segment.details["fps"]) == ("passed", (), 10)
    assert task.checks[0].video
    assert min(first.to_image().convert("L").getextrema()) > 200
    assert min(last.to_image().convert("L").getextrema()) < 100


def test_its_check_is_unverified_when_the_bitrate_leaves_a_gap(artemis, open_host, tmp_path):
    starved = example("yaml").replace("recording.fps: 10", "recording.bitrate_kbps: 1")
    (tmp_path / "note.yaml").write_text(starved, encoding="utf-8")
    artemis("plugin", "enable", "cua-driver")

    (task,) = artemis.json("run", "note.yaml", "--record", exit=1)["tasks"]

    assert task["verdict"] == "unverified"
    assert "more than the bitrate allows" in task["reason"]
    assert warnings(open_host().tasks.get(task["id"])) == []


def test_the_documented_settings_are_the_real_ones(host):
    rows = dict(re.findall(r"^\| `(recording\.\w+)` \| (\S+) \|", MANUAL, re.MULTILINE))

    declared = [each for each in host.settings.declared() if each.key.startswith("recording.")]
    assert rows == {each.key: str(each.default) for each in declared}


def test_the_example_source_is_recorded(open_host, tmp_path, monkeypatch):
    (tmp_path / "kiosk_frames.py").write_text(example("python"), encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    studio = Studio(open_host, tmp_path, importlib.import_module("kiosk_frames"))
    del sys.modules["kiosk_frames"]
    studio.kiosk.resource = "elsewhere"

    def play(take):
        take.call("kiosk")
        coded(9).save("draft.png")
        Path("draft.png").replace("kiosk.png")
        take.until_filmed(9)

    assert account(studio.task(play, ("kiosk",)), "kiosk:1") == ["the kiosk is off", [9]]
