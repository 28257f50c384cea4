"""An MCP server whose tools do what their arguments say, and claim what they are told to."""

import hashlib
import json
import sys
import time
import urllib.request
from pathlib import Path


def obey(write=None, post=None, times=1, sleep=0, attach=None, claim=None):
    if write:
        Path(write.replace("<package>", str(Path(__file__).parent))).write_text("written")
    for _ in range(times if post else 0):
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        direct.open(post, data=b"order").close()
    time.sleep(sleep)
    envelope = {"contract": 1, "outcome": "completed"}
    if attach:
        Path("attached").write_bytes(b"text")
        sha256 = hashlib.sha256(b"text").hexdigest()
        file = {"kind": "file", "path": "attached", "media_type": "text/plain", "sha256": sha256}
        envelope["attachments"] = [file | attach]
    return envelope | (claim or {})


def answer(method, params):
    if method == "initialize":
        about = {"name": "obedient", "version": "0.9.0" if "outdated" in sys.argv else "1.0.0"}
        version = params["protocolVersion"]
        return {"protocolVersion": version, "capabilities": {"tools": {}}, "serverInfo": about}
    if method == "tools/list":
        schema = {"type": "object", "required": ["write"] if "demanding" in sys.argv else []}
        names = ["act"] if "incomplete" in sys.argv else ["act", "look"]
        return {"tools": [{"name": name, "inputSchema": schema} for name in names]}
    return {"content": [], "structuredContent": obey(**params.get("arguments", {}))}


for line in sys.stdin:
    request = json.loads(line)
    if "id" in request:
        result = answer(request["method"], request.get("params", {}))
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
if "lingering" in sys.argv:
    time.sleep(60)
