"""The process from which every child is forked, each under a keeper of its own.

Importing mcp takes about a second. The supervisor does it once, so a Python server forked from it
starts in milliseconds and is still a fresh process for each task.
"""

import gc
import importlib
import json
import os
import runpy
import signal
import socket
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from artemis_builtins.processes import keeper

assert sys.platform != "win32"

Request = dict[str, Any]


def serve(control: socket.socket) -> Request | None:
    """Returns None when the host has gone, or a request in a child that is to run it in Python."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while descriptors := socket.recv_fds(control, 1, 4)[1]:
        lifeline, streams = socket.socket(fileno=descriptors[0]), descriptors[1:]
        with lifeline.makefile("rb") as file:
            line = file.readline()
        if not line.endswith(b"\n"):
            break
        request: Request = json.loads(line)
        warm = _preload(request)
        if os.fork() == 0:
            control.close()
            _become_child(request, lifeline, streams, warm)
            return request
        lifeline.close()
        for stream in streams:
            os.close(stream)
    return None


def _preload(request: Request) -> bool:
    """Whether the request can run in a fork of this interpreter, which is then made ready."""
    argv = request["argv"]
    if not (
        sys.platform == "linux"  # macOS's system libraries do not survive a fork.
        and request["preload"]
        and argv[0] == sys.executable
        and ((len(argv) > 2 and argv[1] == "-m") or (len(argv) > 1 and argv[1].endswith(".py")))
        # These only take effect while an interpreter starts.
        and not any(name.startswith(("PYTHON", "LD_")) for name in request["env"])
    ):
        return False
    for module in request["preload"]:
        with suppress(Exception):
            importlib.import_module(module)
    gc.freeze()
    return True


def _become_child(
    request: Request, lifeline: socket.socket, streams: list[int], warm: bool
) -> None:
    """Fork again: the parent stays as the keeper and the child runs the program."""
    errors, error_pipe = os.pipe()
    keeper.adopt_orphans()
    if pid := os.fork():
        for descriptor in (*streams, error_pipe):
            os.close(descriptor)
        with os.fdopen(errors, "rb") as file:
            error = file.read().decode()
        keeper.keep(pid, lifeline, error, request["grace"], request["scratch"])
    try:
        os.close(errors)
        lifeline.close()
        os.setsid()
        keeper.die_with_parent()
        for number, stream in enumerate(streams):
            os.dup2(stream, number)
            os.close(stream)
        os.chdir(request["cwd"])
        if not warm:
            # Python ignores these two, and a program would inherit that.
            for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
                signal.signal(ignored, signal.SIG_DFL)
            os.execvpe(request["argv"][0], request["argv"], request["env"])
        os.environ.clear()
        os.environ.update(request["env"])
        os.close(error_pipe)
    except (OSError, ValueError) as error:
        missing = isinstance(error, FileNotFoundError) and Path(request["cwd"]).exists()
        cause = "no such program is installed or on PATH" if missing else str(error)
        os.write(error_pipe, cause.encode(errors="replace"))
        os._exit(127)


def _run_python(argv: list[str]) -> None:
    if argv[1] == "-m":
        sys.argv = argv[2:]
        runpy.run_module(argv[2], run_name="__main__", alter_sys=True)
    else:
        sys.argv = argv[1:]
        sys.path.insert(0, str(Path(argv[1]).resolve().parent))
        runpy.run_path(argv[1], run_name="__main__")


if __name__ == "__main__" and (forked := serve(socket.socket(fileno=int(sys.argv[1])))):
    _run_python(forked["argv"])
