import json
import os
import sys

import psutil
import pytest

from artemis_hookspecs import Processes, UnavailableError

ENV = {"PATH": os.environ["PATH"]}
REPORT = """
import json, os, sys
warm = "decimal" in sys.modules
print(json.dumps([warm, sys.argv[1:], os.getcwd(), os.environ.get("GIVEN"), "HOME" in os.environ]))
sys.exit(4)
"""


def finish(child):
    with child.stdin, child.stdout, child.stderr:
        return child.stdout.read().decode(), child.wait(60)


@pytest.mark.parametrize(
    ("preload", "extra", "warm"),
    [([], {}, False), (["decimal"], {}, True), (["decimal"], {"PYTHONUTF8": "1"}, False)],
)
def test_a_forked_script_starts_as_a_fresh_one_would(host, tmp_path, preload, extra, warm):
    (tmp_path / "report.py").write_text(REPORT)
    argv = [sys.executable, str(tmp_path / "report.py"), "a b", "中文"]
    child = host.get(Processes).start(
        argv, env={"GIVEN": "1", **extra}, cwd=tmp_path, preload=preload
    )
    output, status = finish(child)
    assert (json.loads(output), status) == ([warm, ["a b", "中文"], str(tmp_path), "1", False], 4)


def test_a_missing_program_is_named(host):
    with pytest.raises(UnavailableError, match="cannot start no-such-program: no such program"):
        host.get(Processes).start(["no-such-program"], env=ENV)


def test_grace_lets_a_program_tidy_up_and_the_scratch_folder_goes(host, tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    script = "trap 'touch tidied; exit' TERM; echo ready; while :; do sleep 0.05; done"
    child = host.get(Processes).start(
        ["sh", "-c", script], env=ENV, cwd=tmp_path, grace=60, scratch=scratch
    )
    assert child.stdout.readline() == b"ready\n"
    child.kill()
    finish(child)
    assert ((tmp_path / "tidied").exists(), scratch.exists()) == (True, False)


def test_a_program_that_ignores_the_request_is_killed(host):
    script = "trap '' TERM; echo ready; exec sleep 600"
    child = host.get(Processes).start(["sh", "-c", script], env=ENV, grace=0.1)
    child.stdout.readline()
    child.kill()
    assert finish(child) == ("", -9)


def test_closing_the_host_ends_every_process_it_started(host):
    before = set(psutil.Process().children(recursive=True))
    child = host.get(Processes).start(["sleep", "600"], env=ENV, quiet=True)
    assert (child.wait(0), len(set(psutil.Process().children(recursive=True)) - before)) == (
        None,
        3,
    )
    host.close()
    assert set(psutil.Process().children(recursive=True)) <= before
    assert not psutil.pid_exists(child.pid)
