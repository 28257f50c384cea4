"""Writes the small data folder that this release leaves for later ones to open.

Run it once for a release: `python -m tests.released.write_home`. Never rewrite an older one.
"""

import json
import shutil
import sqlite3
import sys
import tempfile
import uuid
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

from artemis_host import Host
from tests.released.reading import HERE, console, replies
from tests.support.command import Artemis

CASES = """
apps: {editor: [mousepad, --disable-server]}
settings: {script.timeout: 2, desktop.size: 800x600}
cases:
  - {id: EDIT-1, title: 输入中文, steps: [launch: editor, type: 你好, expect: {text: 你好}]}
  - {id: EDIT-2, title: 错误的预期, steps: [launch: editor, type: 你好, expect: {text: 再见}]}
"""
RESULTS = """<testsuite name="shop" timestamp="2026-03-01T09:30:00+08:00">
  <testcase classname="cart" name="加入购物车" time="1.2"><system-out>3</system-out></testcase>
  <testcase classname="cart" name="结算" time="0.8"><failure>3 != 2</failure></testcase>
</testsuite>"""


def run_cases(home, folder):
    (folder / "cases.yaml").write_text(CASES, "utf-8")
    (folder / "shop.xml").write_text(RESULTS, "utf-8")
    with Artemis(home, folder) as artemis:
        artemis("plugin", "enable", "cua-driver")
        artemis("plugin", "enable", "task-review")
        artemis("config", "set", "web.title", "测试台")
        artemis("token", "create", "reviewers", "--role", "reviewer")
        artemis("import", "shop.xml", "--title", "Nightly")
        return artemis.json("run", "cases.yaml", "--record", exit=1)["tasks"][1]["id"]


def review(api, task_id):
    [package] = api.get(f"/api/task-extensions/{task_id}").json()["extensions"]
    fields = package["workspace"]["fields"]
    for revision, note in enumerate(("初看", "预期写错了")):
        values = {each["id"]: (each["options"] or [note])[0] for each in fields}
        body = {"values": values, "expected_revision": revision, "request_id": str(uuid.uuid4())}
        api.put(f"/api/task-extensions/{task_id}/task-review", json=body).raise_for_status()
    judgement = {"verdict": "blocked", "note": "用例需要修改"}
    api.post(f"/api/tasks/{task_id}/reverifications", json=judgement).raise_for_status()


def main():
    with tempfile.TemporaryDirectory() as scratch:
        folder, kept = Path(scratch, "work"), Path(scratch, "kept")
        home = kept / "home"
        folder.mkdir()
        failed = run_cases(home, folder)
        with Host(home) as host, console(host) as api:
            review(api, failed)
            told = json.dumps(replies(api, home), ensure_ascii=False, indent=1)
        (kept / "replies.json").write_text(told, "utf-8")
        # Eight megabytes of nothing, and files that only mean something to a running process.
        (home / "reserve").unlink()
        shutil.rmtree(home / "locks")
        with closing(sqlite3.connect(home / "artemis.db")) as db:
            db.execute("vacuum")
        for file in filter(Path.is_file, kept.rglob("*")):
            for path in (scratch, sys.prefix, HERE.parents[1], Path.home()):
                assert f"{path}/".encode() not in file.read_bytes(), f"{file} names {path}"
        shutil.make_archive(str(HERE / version("artemis-host")), "zip", kept)


if __name__ == "__main__":
    main()
