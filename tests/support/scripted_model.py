"""An OpenAI-compatible server on loopback, whose every reply a Python function decides.

    def decide(asked):
        return use("click", name="Save") if "Save" in asked.latest else "I see no such button."

    with ScriptedModel(decide) as model:
        host = open_host(settings=model.settings)

`decide` returns text, a `use(...)`, a list of those, a `Say` or a `Raw`.
"""

import base64
import json
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Use:
    """A tool call. `arguments` given as text are sent as they are, so they may be broken."""

    name: str
    arguments: dict | str


def use(tool, /, **arguments):
    return Use(tool, arguments)


@dataclass
class Say:
    """A reply in full. `tokens` is (input, output); by default a token is four characters."""

    text: str = ""
    uses: list = field(default_factory=list)
    finish: str = ""
    tokens: tuple | None = None


@dataclass
class Raw:
    """Any HTTP response, such as `Raw(429)`. The status 0 drops the connection instead."""

    status: int
    body: dict | str | bytes = field(
        default_factory=lambda: {"error": {"message": "scripted failure"}}
    )
    headers: dict = field(default_factory=lambda: {"Retry-After": "0"})


@dataclass
class Asked:
    """One request. `number` counts from 1."""

    number: int
    path: str
    headers: Message
    body: dict

    @property
    def messages(self):
        return self.body["messages"]

    @property
    def tools(self):
        """The declarations, by name."""
        return {tool["function"]["name"]: tool["function"] for tool in self.body.get("tools", [])}

    @property
    def instructions(self):
        return _text(m for m in self.messages if m["role"] in ("system", "developer"))

    @property
    def text(self):
        """The text of every message."""
        return _text(self.messages)

    @property
    def latest(self):
        """The question, without the instructions."""
        return _text(message for message in self.messages if message["role"] == "user")

    @property
    def pictures(self):
        """The bytes of every picture."""
        urls = [part["image_url"]["url"] for part in _parts(self.messages) if "image_url" in part]
        return [base64.b64decode(url.partition(",")[2]) for url in urls]


def _parts(messages):
    for message in messages:
        content = message.get("content") or []
        yield from [{"text": content}] if isinstance(content, str) else content


def _text(messages):
    return "\n".join(part["text"] for part in _parts(messages) if "text" in part)


def in_turn(*replies):
    """A `decide` that gives these replies in order, and then the last one again."""
    return lambda asked: replies[min(asked.number, len(replies)) - 1]


class ScriptedModel:
    """`asked` holds every request. What `decide` raises is raised again on leaving the block."""

    def __init__(self, decide):
        self.decide, self.asked, self._errors = decide, [], []
        self._lock = threading.Lock()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.respond = self._respond
        self.origin = f"http://127.0.0.1:{self._server.server_port}"
        self.url = f"{self.origin}/v1"
        self.settings = {"model.name": "scripted", "model.url": self.url}

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
        if self._errors:
            raise self._errors[0]

    def _respond(self, path, headers, body):
        with self._lock:
            self.asked.append(asked := Asked(len(self.asked) + 1, path, headers, body))
        try:
            reply = self.decide(asked)
            return reply if isinstance(reply, Raw) else Raw(200, _completion(asked, reply), {})
        except Exception as error:
            self._errors.append(error)
            return Raw(400, {"error": {"message": f"the script raised {error!r}"}})


def _completion(asked, reply):
    if isinstance(reply, str):
        reply = Say(reply)
    elif not isinstance(reply, Say):
        reply = Say(uses=[reply] if isinstance(reply, Use) else list(reply))
    message = {"role": "assistant", "content": reply.text or None}
    for index, each in enumerate(reply.uses):
        given = each.arguments if isinstance(each.arguments, str) else json.dumps(each.arguments)
        function = {"name": each.name, "arguments": given}
        message.setdefault("tool_calls", []).append(
            {"id": f"call_{asked.number}_{index}", "type": "function", "function": function}
        )
    finish = reply.finish or ("tool_calls" if reply.uses else "stop")
    read, written = reply.tokens or (len(asked.text) // 4, len(json.dumps(message)) // 4)
    return {
        "id": f"reply_{asked.number}",
        "object": "chat.completion",
        "created": 1,
        "model": asked.body["model"],
        "choices": [{"index": 0, "message": message, "finish_reason": finish}],
        "usage": {
            "prompt_tokens": read,
            "completion_tokens": written,
            "total_tokens": read + written,
        },
    }


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        # A client that gave up has closed its end.
        with suppress(ConnectionError):
            super().handle()

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        raw = self.server.respond(self.path, self.headers, body)
        if not raw.status:
            self.close_connection = True
            return
        data = json.dumps(raw.body) if isinstance(raw.body, dict) else raw.body
        data = data.encode() if isinstance(data, str) else data
        self.send_response(raw.status)
        headers = {"Content-Type": "application/json", "Content-Length": len(data)} | raw.headers
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass
