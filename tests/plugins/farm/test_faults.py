"""Real processes are killed, and real connections cut."""

import os
import signal
from collections import Counter

from artemis_hookspecs import Resources, Storage
from artemis_host import Host
from tests.support.farm import Cable, script
from tests.support.waiting import eventually


class Actions:
    """Side effects that can be counted, and gates that hold a task between them."""

    def __init__(self, folder):
        self._folder = folder

    def case(self, id, **options):
        path = str(self._folder / "actions")
        return script(
            id,
            ("append", {"path": path, "line": f"{id} before"}),
            ("hang", {"until": str(self._folder / id), "started": str(self._folder / f"{id}.on")}),
            ("append", {"path": path, "line": f"{id} after"}),
            **options,
        )

    def open(self, id):
        (self._folder / id).touch()

    def done(self):
        return Counter((self._folder / "actions").read_text().splitlines())


def at_its_gate(lab, task_id):
    return lab.until(task_id, lambda task: len(task.calls) == 2, "the task waits at its gate")


def contents(task):
    return [file.path.read_text() for call in task.calls for file in call.evidence]


def quarantined(lab):
    return [entry.resource for entry in lab.host.get(Resources).quarantined()]


def release(lab, resource):
    body = {"resource": resource, "note": "看过了"}
    lab.api.post("/api/resources/release", json=body).raise_for_status()


def test_killing_each_part_in_turn_loses_nothing_and_repeats_nothing(lab, postgres, tmp_path):
    actions = Actions(tmp_path)
    lab.serve()
    worker = lab.worker("w1")
    a, b, c, d = lab.submit(*map(actions.case, "ABCD"))

    at_its_gate(lab, a)
    worker.kill()
    worker.wait()
    lab.worker("w1")
    task = lab.finished(a)
    assert (task.status, task.calls[1].outcome) == ("interrupted", "unknown")
    assert (contents(task), quarantined(lab)) == (["A before"], ["w1/file:probe"])
    assert lab.api.get("/api/workers").json()["waiting"][0]["workers"] == 0
    actions.open("A")
    release(lab, "w1/file:probe")

    at_its_gate(lab, b)
    lab.server.kill()
    lab.server.wait()
    assert contents(lab.host.tasks.get(b)) == ["B before"]
    actions.open("B")
    with Host(tmp_path / "w1", only=[]) as outbox:
        eventually(lambda: outbox.tasks.summary(b).finished, "the worker goes on alone")
    e = lab.host.tasks.enqueue(actions.case("E")).id
    lab.serve()
    assert contents(lab.finished(b)) == ["B before", "B after"]

    at_its_gate(lab, c)
    lab.host.get(Storage).backup(backup := tmp_path / "backup")
    postgres.kill()
    try:
        eventually(lambda: lab.health() == 503, "the health route says so")
        for id in "CDE":
            actions.open(id)
        assert lab.finished(c).verdict == "passed"
        assert lab.host.tasks.summary(d).status == "queued"
    finally:
        postgres.start()

    assert [lab.finished(each).verdict for each in (b, c, d, e)] == ["passed"] * 4
    once = ["A before", *(f"{id} {when}" for id in "BCDE" for when in ("before", "after"))]
    assert lab.host.get(Storage).check() == []
    with Host(tmp_path / "w1", only=[]) as outbox:
        eventually(lambda: not outbox.tasks.count(), "the worker has deleted what it delivered")

    lab.server.terminate()
    assert lab.server.wait(60) == 0
    assert [each for each in lab.log("server") if each["logger"].startswith("uvicorn")] == []
    # The backup has C as running on a worker that has long forgotten it.
    lab.host = lab.enter_context(Host(backup))
    lab.serve("--home", backup, ARTEMIS_FARM_LOST_AFTER="2")
    eventually(lambda: "w1" in lab.workers())
    assert (lab.finished(c).status, lab.host.tasks.summary(d).status) == ("interrupted", "paused")
    assert actions.done() == Counter(once)


def test_a_cut_upload_resumes_and_a_lost_workers_evidence_is_added_later(lab, tmp_path):
    actions, size = Actions(tmp_path), 12 * 2**20
    (folder := tmp_path / "files").mkdir()
    (folder / "big.bin").write_bytes(content := os.urandom(size))
    lab.host.packages.enable("files")
    lab.host.settings.save("packages.files.root", str(folder))
    lab.host.settings.save("farm.lost_after", 6)
    lab.serve()
    cable = lab.enter_context(Cable(lab.port))
    worker = lab.worker("w1", address=cable.address)
    lab.await_idle("w1")

    case = actions.case("A")
    case.steps.insert(1, {"call": "files.keep", "with": {"path": "big.bin"}})
    cable.cut_at = size * 2 // 3
    [task_id] = lab.submit(case)
    eventually(lambda: cable.is_cut and (tmp_path / "A.on").exists(), "the upload is cut", 120)
    lost = lab.finished(task_id)
    assert (lost.status, lost.reason) == ("interrupted", "the worker w1 sent no word of it for 6 s")
    assert "w1/file:probe" in quarantined(lab)
    assert eventually(lambda: lab.workers()["w1"]["state"] == "lost")

    cable.mend()
    task = lab.until(task_id, lambda task: "came back" in str(task.events[-1].data))
    assert (task.status, task.verdict, task.reason) == ("interrupted", None, lost.reason)
    assert task.events[: len(lost.events)] == lost.events
    assert task.calls[1].evidence[0].path.read_bytes() == content
    assert cable.sent < size * 1.3
    assert actions.done() == {"A before": 1}
    worker.send_signal(signal.SIGTERM)
    assert worker.wait(60) == 0
    assert lab.workers()["w1"]["state"] == "stopped"


def test_pause_cancel_and_revocation_reach_a_worker(lab, tmp_path):
    actions = Actions(tmp_path)
    lab.serve()
    worker = lab.worker("w1")
    first = script("A", *[("look", {"until": str(tmp_path / "A")})] * 2)
    large = script("LARGE", ("flood", {"megabytes": 9}))
    a, large, b = lab.submit(first, large, actions.case("B", settings={"timeouts.cancel": 0}))

    lab.until(a, lambda task: task.calls)
    lab.api.post(f"/api/tasks/{a}/pause").raise_for_status()
    with Host(tmp_path / "w1", only=[]) as there:
        eventually(lambda: there.tasks.summary(a).request == "pause")
    actions.open("A")
    assert len(lab.until(a, lambda task: task.status == "paused").calls) == 1
    lab.host.tasks.resume(a)
    assert lab.finished(a).verdict == "passed"
    assert len(lab.finished(large).calls[0].data["text"]) == 9 * 2**20

    at_its_gate(lab, b)
    lab.api.post(f"/api/tasks/{b}/cancel").raise_for_status()
    assert (lab.finished(b).status, actions.done()) == ("cancelled", {"B before": 1})
    assert quarantined(lab) == ["w1/file:probe"]

    lab.api.delete("/api/tokens/w1").raise_for_status()
    lab.submit(script("NEVER"))
    release(lab, "w1/file:probe")
    assert worker.wait(60) == 2
    assert "it may have been revoked" in (tmp_path / "w1.log").read_text()
