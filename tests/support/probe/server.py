"""A hand-written MCP server, so that it can break the protocol in ways that the SDK prevents."""

import hashlib
import json
import os
import subprocess
import sys
import time
from pathlib import Path


def done(**data):
    return {"contract": 1, "outcome": "completed", "summary": "done", "data": data}


def echo(**arguments):
    print("echoing", arguments, file=sys.stderr, flush=True)
    return done(**arguments)


def look(**arguments):
    return hang(**arguments) if arguments else done(pid=os.getpid())


def append(path, line, before=0, after=0):
    """A side effect that others can count."""
    time.sleep(before)
    with Path(path).open("a", encoding="utf-8") as file:
        file.write(f"{line}\n")
    time.sleep(after)
    return attach(text=line, name=f"{time.time_ns()}.txt")


def hang(started=None, until=None):
    if started:
        Path(started).touch()
    while not (until and Path(until).exists()):
        time.sleep(0.01)
    return done()


def crash(leave_child=False):
    if leave_child:
        subprocess.Popen(["sleep", "600"])
    print("the probe gave up", file=sys.stderr, flush=True)
    os._exit(3)


def noise(text):
    sys.stdout.write(text)
    return done()


def flood(megabytes):
    return done(text="x" * (megabytes * 2**20))


def reply(envelope):
    return envelope


def attach(text="evidence", name="a.txt", link_to=None, **stated):
    path = Path(os.environ["ARTEMIS_TRACE"], name)
    if link_to:
        path.symlink_to(link_to)
    else:
        path.write_text(text, encoding="utf-8")
    sha256 = hashlib.sha256(text.encode()).hexdigest()
    file = {"kind": "file", "path": name, "media_type": "text/plain", "sha256": sha256}
    return done() | {"attachments": [file | stated]}


def spawn():
    """Leaves a child, and a daemon that forked twice into a session of its own."""
    child = subprocess.Popen(["sleep", "600"], stdout=subprocess.DEVNULL)
    script = "setsid sleep 600 >/dev/null 2>&1 </dev/null & echo $!"
    daemon = subprocess.run(["sh", "-c", script], capture_output=True, check=True)
    return done(pids=[os.getpid(), child.pid, int(daemon.stdout)])


def env():
    return done(env=dict(os.environ), argv=sys.argv[1:])


def answer(method, params):
    if method == "initialize":
        info = {"name": "probe", "version": "1.0.0"}
        return {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": info}
    envelope = globals()[params["name"]](**params.get("arguments", {}))
    return {"content": [], "structuredContent": envelope}


for request_line in sys.stdin:
    request = json.loads(request_line)
    if "id" in request:
        result = answer(request["method"], request.get("params"))
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
