"""The `Callers` service. It is apart from the console so that asking it loads no web library."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from artemis_hookspecs import Caller


class CurrentCaller:
    def __init__(self) -> None:
        self._caller: ContextVar[Caller | None] = ContextVar("caller", default=None)

    def current(self) -> Caller | None:
        return self._caller.get()

    @contextmanager
    def being(self, caller: Caller | None) -> Iterator[None]:
        earlier = self._caller.set(caller)
        try:
            yield
        finally:
            self._caller.reset(earlier)
