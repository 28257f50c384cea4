"""What a worker offers, and what it refuses to start with."""

import gzip
import re
from contextlib import closing

import pytest

from artemis_builtins.worker.link import MAX_ANSWER_BYTES, Away, Link
from artemis_hookspecs import Case, InputError, WorkerReport
from artemis_host import Host
from tests.support.android.bench import adb_server
from tests.support.scripted_model import Raw, ScriptedModel, in_turn
from tests.support.scripted_tester import PASS, Player, do
from tests.support.waiting import eventually


def test_a_worker_offers_a_phone_while_it_is_plugged_in_and_runs_a_case_on_it(lab, tmp_path):
    lab.host.packages.enable("android")
    lab.serve()
    (tmp_path / "adb").mkdir()
    with adb_server(tmp_path / "adb") as bench:
        lab.command("config", "set", "android.server", bench.address, "--home", tmp_path / "rack")
        phone = bench.plug()
        lab.worker("rack", "--device", "android")
        steps = [{"call": "android.find_windows"}]
        [task_id] = lab.submit(Case("PHONE", "Looks", steps=steps, device="android"))
        task = lab.finished(task_id)
        assert (task.status, task.calls[0].outcome) == ("completed", "completed")
        assert lab.workers()["rack"]["devices"][0]["name"] == f"android:{phone.serial}"
        assert bench.unplug_all() == []
        [later] = lab.submit(Case("LATER", "Waits for a phone", steps=steps, device="android"))
        eventually(lambda: not lab.workers()["rack"]["devices"], "the phone is withdrawn")
        assert lab.host.tasks.summary(later).status == "queued"


def test_a_prompt_uses_the_workers_model_and_its_script_comes_back(lab, tmp_path):
    (root := tmp_path / "root").mkdir()
    (root / "note.txt").write_text("你好", encoding="utf-8")
    lab.host.packages.enable("files")
    turns = (
        do("files_read", path="note.txt"),
        do("expect_result", claim="Greets", text="你好"),
        PASS,
    )
    with ScriptedModel(Player(*turns)) as model, ScriptedModel(Player(PASS)) as servers:
        for key, value in {**servers.settings, "packages.files.root": str(root)}.items():
            lab.host.settings.save(key, value)
        with Host(tmp_path / "rack") as rack:
            for key, value in model.settings.items():
                rack.settings.save(key, value)
        lab.serve()
        lab.worker("rack")
        [task_id] = lab.submit(Case("ASK", "Reads", "读便签", plugins="files"))
        task = lab.finished(task_id)
    assert (task.verdict, servers.asked) == ("passed", []), task.reason
    assert "files.read" in lab.api.get(f"/api/tasks/{task_id}/script").text


@pytest.mark.parametrize(
    ("address", "token", "advice"),
    [
        ("http://qa.invalid", "t", "--allow-http"),
        ("qa.invalid", "t", "https://qa.example.com"),
        ("http://127.0.0.1:1/?token=x", "t", "address alone"),
        ("https://qa.invalid", "令牌", "copy it again"),
    ],
)
def test_an_unsafe_or_unusable_address_is_refused_before_any_request(address, token, advice):
    with pytest.raises(InputError, match=re.escape(advice)):
        Link(address, token)


def answered_with(reply):
    with ScriptedModel(in_turn(reply)) as other, closing(Link(other.origin, "token")) as link:
        link.orders(WorkerReport("1", "machine", "session", "linux", 1, ()))


@pytest.mark.parametrize(
    "body", ["", "<html>", "null", '{"ok": true}', '{"assignments": [1]}', "[" * 100_000], ids=len
)
def test_another_programs_answer_counts_as_none_and_stops_no_task(body):
    with pytest.raises(Away):
        answered_with(Raw(200, body))


def test_an_answer_is_limited_by_its_unpacked_size():
    packed = gzip.compress(b" " * 2**20) * (MAX_ANSWER_BYTES // 2**20) + gzip.compress(b"{}")
    with pytest.raises(Away, match="over 128 MiB"):
        answered_with(Raw(200, packed, {"Content-Encoding": "gzip"}))


def test_a_worker_without_a_token_says_how_to_get_one(artemis):
    assert "artemis token create" in artemis("worker", "https://qa.invalid", exit=2).stderr
