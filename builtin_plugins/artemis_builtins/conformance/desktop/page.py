"""Serves the page, gives it orders, and hears what it saw."""

import json
import secrets
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

from artemis_builtins.conformance.loopback import LoopbackServer, Reply, Request
from artemis_builtins.conformance.waiting import eventually
from artemis_hookspecs import CheckFailed

State = Mapping[str, Any]

ANSWER_SECONDS = 30
ARRIVAL_SECONDS = 5
_FILES = {"page.html": "text/html", "page.js": "text/javascript"}


class Page(LoopbackServer):
    def __init__(self) -> None:
        self._orders: SimpleQueue[str] = SimpleQueue()
        self._states: SimpleQueue[State] = SimpleQueue()
        # Only the browser that was given the address can speak for the page.
        self._folder = f"/{secrets.token_hex(16)}/"
        super().__init__()
        self.url = f"{self.address}{self._folder}page.html"

    def answer(self, request: Request) -> Reply:
        name = request.path.removeprefix(self._folder)
        if name in _FILES:
            return Reply(200, Path(__file__).with_name(name).read_bytes(), _FILES[name])
        if name == "state":
            self._states.put(json.loads(request.body))
            return Reply(200)
        while name == "order" and not self.closing.is_set():
            with suppress(Empty):
                return Reply(200, self._orders.get(timeout=0.2).encode(), "text/plain")
        return Reply(404)

    def order(self, name: str = "report") -> State:
        self._orders.put(name)
        try:
            return self._states.get(timeout=ANSWER_SECONDS)
        except Empty:
            raise CheckFailed("the page does not answer; launch must open it as declared") from None

    def awaiting(self, condition: Callable[[State], object], seconds: float | None = None) -> State:
        """The page's state once it meets the condition, or the time is up."""
        eventually(lambda: condition(self.order()), seconds or ARRIVAL_SECONDS)
        return self.order()
