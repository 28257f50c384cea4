"""One batch on a server with three worker processes, against the same batch run alone."""

import os
import re
import shutil
import ssl
import subprocess
from contextlib import contextmanager
from pathlib import Path
from zipfile import ZipFile

import httpx2
import trustme

from artemis_hookspecs import TaskFilter
from artemis_host import Host
from tests.support.command import Artemis
from tests.support.farm import OWNER
from tests.support.packages import install_probe
from tests.support.postgres import free_port
from tests.support.reports import bundle_index
from tests.support.waiting import eventually

ACCESS = Path(__file__).parents[3] / "docs" / "access.md"
CASES = """
apps:
  editor: [mousepad, --disable-server]
cases:
  - id: EDIT
    title: 输入中文
    settings: {recording.enabled: true, recording.segment_seconds: 1}
    steps:
      - launch: editor
      - type: 你好，世界
      - expect: {text: 你好，世界}
      - {call: probe.look, with: {until: GATE}}
  - id: PASS
    title: Attaches a file
    settings: {farm.labels: far}
    steps:
      - {call: probe.attach, with: {text: 证据, name: 证据.txt}}
      - expect: {text: done}
  - id: FAIL
    title: Expects the wrong thing
    steps:
      - {call: probe.echo, with: {word: one}}
      - expect: {text: other}
  - id: UNCHECKED
    title: Checks nothing
    settings: {farm.labels: 甲}
    steps:
      - {call: probe.attach}
  - id: REFUSED
    title: The tool says no
    steps:
      - call: probe.reply
        with: {envelope: {contract: 1, outcome: failed, error: {code: nope}}}
"""


def test_a_farms_export_has_the_conclusions_and_evidence_of_a_local_run(lab, tmp_path):
    gate = tmp_path / "gate"
    (tmp_path / "cases.yaml").write_text(CASES.replace("GATE", str(gate)), encoding="utf-8")
    lab.host.packages.enable("cua-driver")
    lab.serve()
    lab.worker("desk", "--device", "desktop")
    lab.worker("甲")
    public, ca_file = lab.enter_context(documented_proxy(tmp_path, lab.port))
    lab.worker("far", "--device", "none", "--ca-file", ca_file, address=public)
    trust = ssl.create_default_context(cafile=ca_file)
    form = {"data": {"token": OWNER}, "headers": {"origin": public}}
    assert (
        "Secure" in httpx2.post(public, verify=trust, trust_env=False, **form).headers["set-cookie"]
    )
    lab.await_idle("desk", "甲", "far")

    running = lab.command.start("run", "cases.yaml")
    [edit] = eventually(lambda: lab.host.tasks.list(TaskFilter(case_id="EDIT")))
    live = lab.until(
        edit.id, lambda task: task.finished or (task.segments and task.step_count == 4)
    )
    assert (live.status, live.steps[1].after.media_type) == ("running", "image/png")
    assert lab.api.get(f"/api/video/{live.segments[0].evidence_id}").content[4:8] == b"ftyp"
    assert "输入中文" in lab.api.get(f"/tasks/{edit.id}").text
    assert lab.workers()["desk"]["devices"] == [{"name": "desktop", "state": "busy"}]
    gate.touch()

    with Host(tmp_path / "local") as local, Artemis(local.home, tmp_path) as alone:
        install_probe(local)
        local.packages.enable("cua-driver")
        batch_id = alone.json("run", "cases.yaml", exit=1)["batch_id"]
        assert running.wait(120) == 1
        exporting = alone.start("export", batch_id, "--format", "zip", "-o", "local.zip")
        exported = lab.api.get(f"/api/batches/{edit.batch_id}/export/zip")
        (tmp_path / "farm.zip").write_bytes(exported.raise_for_status().content)
        assert exporting.wait(120) == 0
        alone("verify", "farm.zip")
    on_the_farm = essence(tmp_path / "farm.zip")
    assert on_the_farm == essence(tmp_path / "local.zip")
    assert {case_id: task["conclusion"] for case_id, task in on_the_farm.items()} == {
        "EDIT": "passed",
        "PASS": "passed",
        "FAIL": "failed",
        "UNCHECKED": "unverified",
        "REFUSED": "failed",
    }
    assert on_the_farm["EDIT"]["video"]

    with ZipFile(tmp_path / "farm.zip") as bundle:
        [page] = [name for name in bundle.namelist() if re.match("cases/UNCHECKED.*html", name)]
        assert "甲" in bundle.read(page).decode()

    delivered = [each for each in lab.log("server") if each.get("event") == "task.delivered"]
    assert (len(delivered), {each["worker"] for each in delivered}) == (5, {"desk", "甲", "far"})
    steps = sum(len(task["steps"]) for task in on_the_farm.values())
    assert f"artemis_steps_stored_total {steps}.0" in lab.api.get("/metrics").text


def essence(bundle):
    """All but ids, times, and the exact pixels of a desktop and how often it was looked at."""

    def files(task):
        return {
            (file["kind"], file["role"], file["media_type"], file["source"]["kind"], file["flaw"])
            + (() if task["case_id"] == "EDIT" else (file["name"], file["sha256"]))
            for file in task["evidence"]
            if not file["missing"] and (task["case_id"], file["kind"]) != ("EDIT", "log")
        }

    def step(each):
        calls = {(call["tool"], call["outcome"]) for call in each["calls"]}
        return each["name"], each["status"], bool(each["before"]), bool(each["after"]), calls

    return {
        task["case_id"]: {
            **{key: task[key] for key in ("status", "verdict", "conclusion")},
            "checks": [(check["description"], check["outcome"]) for check in task["checks"]],
            "steps": [step(each) for each in task["steps"]],
            "files": files(task),
            "video": bool(task["segments"]),
        }
        for task in bundle_index(bundle)["tasks"]
    }


@contextmanager
def documented_proxy(folder, upstream):
    """nginx with the manual's configuration. Yields its address and the authority's file."""
    authority, port = trustme.CA(), free_port()
    authority.cert_pem.write_to_path(folder / "ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(
        folder / "own.pem"
    )
    site = re.search(r"```nginx\n(.*?)```", ACCESS.read_text(encoding="utf-8"), re.DOTALL)[1]
    site = site.replace("443", f"127.0.0.1:{port}", 1).replace(":8420", f":{upstream}")
    scratch = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {folder}/nginx.pid; events {{}}"
        + "http { access_log off;"
        + "".join(f"{kind}_temp_path {folder}/{kind};" for kind in scratch)
        + re.sub(r"/etc/ssl/\S+;", f"{folder}/own.pem;", site)
        + "}"
    )
    program = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")
    assert program, "nginx is missing; install the package `nginx-light`"
    with subprocess.Popen([program, "-e", "stderr", "-c", folder / "nginx.conf"]) as nginx:
        try:
            eventually(lambda: nginx.poll() is not None or (folder / "nginx.pid").exists())
            yield f"https://127.0.0.1:{port}", folder / "ca.pem"
        finally:
            nginx.kill()
