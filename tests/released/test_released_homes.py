"""A data folder written by each release opens whole. A change that fails here needs a migration."""

import hashlib
import json
import shutil
from types import SimpleNamespace

import av
import docx
import pytest

from artemis_hookspecs import Exports, Storage
from artemis_host import Host
from tests.released.reading import HERE, console, reply
from tests.support.in_process import InProcess


@pytest.fixture(scope="module", params=["0.1.0.dev", "0.1.0"])
def old(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    shutil.unpack_archive(HERE / f"{request.param}.zip", folder)
    with Host(folder / "home") as host, console(host) as api:
        told = json.loads((folder / "replies.json").read_text("utf-8"))
        tasks = {task.case_id: host.tasks.get(task.id) for task in host.tasks.list()}
        yield SimpleNamespace(host=host, api=api, told=told, tasks=tasks)


def without_additions(now, then):
    """A later release may tell more, but nothing less and nothing else."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: without_additions(now[key], then[key]) for key in now.keys() & then.keys()}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return [*map(without_additions, now, then)]
    return now


def test_every_task_batch_and_review_reads_as_it_did(old):
    assert len(old.told) == 2 + 2 * len(old.tasks) == 10
    for address, then in old.told.items():
        assert without_additions(reply(old.api, old.host.home, address), then) == then, address


def test_every_file_and_package_is_intact_and_is_served(old):
    assert old.host.get(Storage).check() == []
    task = old.tasks["EDIT-2"]
    files = [file for call in task.calls for file in call.evidence]
    files += [old.host.tasks.evidence(segment.evidence_id) for segment in task.segments]
    assert {"image/png", "video/mp4"} <= {file.media_type for file in files}
    for file in files:
        served = old.api.get(f"/api/evidence/{file.id}").content
        assert hashlib.sha256(served).hexdigest() == file.sha256


def test_the_video_plays(old):
    [segment] = old.tasks["EDIT-2"].segments
    with av.open(segment.path) as video:
        sizes = [(frame.width, frame.height) for frame in video.decode(video=0)]
    assert len(sizes) > 1
    assert set(sizes) == {(800, 600)}


def test_the_page_and_every_report_show_it(old, tmp_path):
    task, exports = old.tasks["EDIT-2"], old.host.get(Exports)
    assert "用例需要修改" in old.api.get(f"/tasks/{task.id}").text
    for each in exports.formats():
        exports.batch(task.batch_id, each.name, to=tmp_path / f"{each.name}{each.suffix}")
    word = docx.Document(tmp_path / "docx.docx")
    assert "预期写错了" in word.element.xml


def test_its_settings_packages_and_tokens_are_kept(old, capsys):
    assert old.host.settings.get("web.title") == "测试台"
    assert {each.id for each in old.host.packages.enabled()} == {"cua-driver", "task-review"}
    assert "reviewers" in InProcess(old.host.home, capsys)("token", "list")
