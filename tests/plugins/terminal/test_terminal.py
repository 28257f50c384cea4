import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from artemis_hookspecs import Case, InputError, Resources
from artemis_host import Host
from tests.support.live_task import ending, evidence, live_task, package_settings
from tests.support.waiting import eventually


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("工作 目录")
    (folder / "子").mkdir()
    (folder / "away").symlink_to(folder.parent)
    for script, content in [("hello.sh", "#!/bin/sh\necho hello\n"), ("plain.txt", "echo no\n")]:
        (folder / script).write_text(content)
        (folder / script).chmod(0o755)
    return folder


@pytest.fixture(scope="module")
def terminal(folder, tmp_path_factory):
    commands = f"sh, cat, printf, env, pwd\npython={sys.executable}, ./hello.sh, ./plain.txt, gone"
    home = tmp_path_factory.mktemp("home")
    with live_task(home, "terminal", cwd=str(folder), commands=commands, max_megabytes=2) as task:
        yield task


def sh(terminal, script, **options):
    return terminal.run(command="sh", args=["-c", script], **options)


def running(pid):
    try:
        return psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_output_is_data_and_log_evidence(terminal, folder):
    call = sh(terminal, "echo 你好; echo one >/dev/stderr; echo two >/dev/stderr")
    assert ending(call) == ("completed", None)
    assert not call.verified
    assert (call.data["exit_code"], call.data["stdout"]) == (0, "你好\n")
    assert call.data["duration_seconds"] >= 0
    assert evidence(call) == {"stdout.log": "你好\n".encode(), "stderr.log": b"one\ntwo\n"}
    assert {(log.kind, log.metadata["cwd"]) for log in call.evidence} == {("log", str(folder))}


def test_arguments_stay_arguments(terminal, folder):
    words = ["a b", "; touch made", "$(touch made)", "*", "$HOME", "~", "'", "", "中\n文"]
    code = "import json, sys; print(json.dumps(sys.argv[1:]))"
    call = terminal.run(command="python", args=["-S", "-c", code, *words])
    assert json.loads(call.data["stdout"]) == words
    assert not (folder / "made").exists()


def test_an_exit_code_fails_the_call_unless_it_is_expected(terminal):
    call = sh(terminal, "echo 坏了 >&2; exit 3")
    assert (ending(call), call.data["exit_code"]) == (("failed", "unexpected_exit"), 3)
    assert "exited with 3, not 0: 坏了" in call.error.message
    assert sh(terminal, "exit 3", expect_exit=3).outcome == "completed"
    assert sh(terminal, "exit 1", expect_exit=[0, 1]).outcome == "completed"
    assert sh(terminal, "exit 0", expect_exit=3).outcome == "failed"
    killed = sh(terminal, "kill -TERM $$")
    assert (killed.outcome, killed.data["exit_code"]) == ("failed", -15)


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        ({"command": "true"}, "command_not_declared"),
        ({"command": "/bin/cat"}, "command_not_declared"),
        ({"command": "cat hello.sh"}, "command_not_declared"),
        ({"command": "gone"}, "command_not_found"),
        ({"command": "./plain.txt"}, "cannot_start"),
        ({"command": "cat", "args": ["\0"]}, "cannot_start"),
        ({"command": "pwd", "cwd": ".."}, "outside_folder"),
        ({"command": "pwd", "cwd": "away"}, "outside_folder"),
        ({"command": "pwd", "cwd": "nowhere"}, "not_found"),
        ({"command": "env", "env": {"PATH": "."}}, "variable_not_allowed"),
        ({"command": "env", "env": {"LD_PRELOAD": "a.so"}}, "variable_not_allowed"),
        ({"command": "cat", "encoding": "nonesuch"}, "bad_encoding"),
    ],
)
def test_what_is_outside_the_boundary_or_cannot_start_is_not_executed(terminal, arguments, code):
    assert ending(terminal.run(**arguments)) == ("not_executed", code)


def test_a_step_chooses_a_subfolder_and_variables(terminal, folder):
    assert terminal.run(command="pwd", cwd="子").data["stdout"] == f"{folder}/子\n"
    assert terminal.run(command="./hello.sh", cwd="子").data["stdout"] == "hello\n"
    variables = terminal.run(command="env", env={"NAME": "值"}).data["stdout"].splitlines()
    assert "NAME=值" in variables
    assert not [line for line in variables if line.startswith("ARTEMIS_")]


def test_input_is_closed_and_never_blocks_the_call(terminal):
    text = "一行\n" * 50_000
    assert terminal.run(command="cat", stdin=text).data["stdout"] == text
    assert terminal.run(command="cat").data["stdout"] == ""
    assert sh(terminal, "exit 0", stdin=text).outcome == "completed"


def test_output_in_another_encoding_is_logged_as_utf_8(terminal):
    call = terminal.run(command="printf", args=[r"\326\320"], encoding="gb18030")
    assert evidence(call) == {"stdout.log": "中".encode()}
    assert terminal.run(command="printf", args=[r"\326\320"]).data["stdout"] == r"\xd6\xd0"


def test_long_output_is_whole_in_the_log_and_never_partly_in_the_data(terminal):
    call = sh(terminal, "yes 123456789 | head -n 150000")
    assert (call.outcome, call.data["stdout"]) == ("completed", None)
    assert evidence(call)["stdout.log"] == b"123456789\n" * 150_000


def test_the_largest_output_that_is_data_fits_in_a_reply(terminal):
    call = sh(terminal, f"head -c {2**20} /dev/zero | tee /dev/stderr")
    assert call.data["stdout"] == call.data["stderr"] == "\0" * 2**20


def test_output_over_the_limit_is_cut_at_a_line_end(terminal):
    call = sh(terminal, "yes 123456789 | head -n 500000; echo finished >&2")
    assert (call.data["stdout"], call.data["stderr"]) == (None, "finished\n")
    *lines, note = evidence(call)["stdout.log"].splitlines()
    assert lines == [b"123456789"] * (2 * 2**20 // 10)
    assert b"max_megabytes" in note
    assert [log.metadata["complete"] for log in call.evidence] == [False, True]


def test_a_timeout_stops_the_children_too_and_keeps_the_finished_lines(terminal):
    script = "(sleep 600 & echo $!); setsid sleep 600 & echo $!; printf half; wait"
    call = sh(terminal, script, timeout_seconds=1.5)
    assert (ending(call), call.data["exit_code"]) == (("unknown", "timeout"), None)
    orphan, detached = call.data["stdout"].split()
    eventually(lambda: not running(orphan) and not running(detached))
    assert sh(terminal, "exit 0").outcome == "completed"


def test_a_background_process_neither_hangs_the_call_nor_outlives_the_task(tmp_path):
    os.mkfifo(tmp_path / "go")
    script = "(read _ <go; head -c 500000 /dev/zero && touch wrote; exec sleep 600) & echo $!"
    with live_task(tmp_path / "home", "terminal", cwd=str(tmp_path), commands="sh") as terminal:
        pid = sh(terminal, script).data["stdout"]
        (tmp_path / "go").write_text("\n")
        eventually((tmp_path / "wrote").exists)
        assert running(pid)
    assert not running(pid)


def test_cancelling_is_confirmed_so_nothing_is_left_or_quarantined(tmp_path):
    script = "(setsid sleep 600 & echo $! $$ >draft); mv draft pids; exec sleep 600"
    steps = [{"call": "terminal.run", "with": {"command": "sh", "args": ["-c", script]}}]
    settings = package_settings("terminal", cwd=str(tmp_path), commands="sh")
    case = Case("T", "Cancel", steps=steps, settings=settings | {"timeouts.cancel": 0})
    with Host(tmp_path / "home") as host, ThreadPoolExecutor(1) as thread:
        host.packages.enable("terminal")
        task = host.tasks.enqueue(case)
        ended = thread.submit(host.tasks.execute, task.id)
        eventually((tmp_path / "pids").exists)
        host.tasks.cancel(task.id)
        assert ended.result().status == "cancelled"
        assert [running(pid) for pid in (tmp_path / "pids").read_text().split()] == [False, False]
        assert [call.outcome for call in host.tasks.get(task.id).calls] == ["unknown"]
        assert not host.get(Resources).quarantined()


@pytest.mark.parametrize(
    ("cwd", "commands", "message"),
    [
        ("build", "sh", "must be an absolute path"),
        ("/", " , ", "names no program"),
        ("/", "sh, make=", "'make=' is incomplete or repeated"),
        ("/", "sh, sh=bash", "'sh=bash' is incomplete or repeated"),
    ],
)
def test_a_bad_boundary_refuses_the_case(tmp_path, cwd, commands, message):
    settings = package_settings("terminal", cwd=cwd, commands=commands)
    steps = [{"call": "terminal.run", "with": {"command": "sh"}}]
    with Host(tmp_path) as host:
        host.packages.enable("terminal")
        with pytest.raises(InputError, match=message):
            host.tasks.run(Case("T", "Terminal", steps=steps, settings=settings))
        assert host.tasks.count() == 0
