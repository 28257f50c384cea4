"""The `Model` that runners get: it waits, retries and gives up the same way for every provider."""

import math
import random
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from itertools import count
from typing import Protocol

from attrs import evolve, frozen

from artemis_builtins.models.endpoints import Endpoint
from artemis_hookspecs import (
    Case,
    HostAPI,
    ModelError,
    ModelFailure,
    ModelPicture,
    ModelReply,
    ModelTool,
)

_POLL_SECONDS = 0.05
_LONGEST_PAUSE = 120


@frozen
class Question:
    instructions: str
    parts: Sequence[str | ModelPicture]
    tools: Sequence[ModelTool]
    max_tokens: int


class PassingError(ModelError):
    """A failure that another attempt may not meet. `retry_after` is the provider's advice."""

    def __init__(self, kind: ModelFailure, message: str, retry_after: float | None = None) -> None:
        super().__init__(kind, message)
        self.retry_after = retry_after


class Clients(Protocol):
    def send(self, endpoint: Endpoint, question: Question) -> Future[ModelReply]:
        """Start one attempt. Cancelling it drops the connection."""


class RetryingModel:
    def __init__(self, host: HostAPI, endpoint: Endpoint, case: Case | None = None) -> None:
        self._host, self._endpoint = host, endpoint
        self.name = endpoint.name
        self.sees_pictures: bool = host.settings.get("model.vision", case)
        self._timeout: float = host.settings.get("model.timeout", case)
        self._retries: int = host.settings.get("model.retries", case)
        self._max_tokens: int = host.settings.get("model.max_tokens", case)

    def ask(
        self,
        instructions: str,
        parts: Sequence[str | ModelPicture],
        tools: Sequence[ModelTool] = (),
        *,
        timeout: float | None = None,
        abandon: Callable[[], bool] = lambda: False,
    ) -> ModelReply:
        sent = [part for part in parts if isinstance(part, str) or self.sees_pictures]
        question = Question(instructions, sent, tools, self._max_tokens)
        deadline = time.monotonic() + (math.inf if timeout is None else timeout)
        for attempt in count(1):
            try:
                return evolve(self._attempt(question, deadline, abandon), attempts=attempt)
            except PassingError as error:
                pause = error.retry_after
                if pause is None:
                    # The jitter keeps parallel tasks from coming back together.
                    pause = min(2 ** (attempt - 1), 30) * random.uniform(0.75, 1)
                time_left = min(deadline - time.monotonic(), _LONGEST_PAUSE)
                if attempt > self._retries or pause > time_left:
                    raise _given_up(error, attempt) from None
                self._wait(Future(), time.monotonic() + pause, abandon)
        raise AssertionError

    def _attempt(
        self, question: Question, deadline: float, abandon: Callable[[], bool]
    ) -> ModelReply:
        self._stop_if(abandon)
        reply = self._host.get(Clients).send(self._endpoint, question)
        started = time.monotonic()
        try:
            if self._wait(reply, min(deadline, started + self._timeout), abandon):
                return reply.result()
        finally:
            reply.cancel()
        if deadline < started + self._timeout:
            raise ModelError("timeout", f"time ran out before the model {self.name} replied")
        raise PassingError(
            "timeout",
            f"the model {self.name} did not reply within {self._timeout:g} s; a slow one needs a "
            "higher model.timeout",
        )

    def _wait(self, reply: Future[ModelReply], until: float, abandon: Callable[[], bool]) -> bool:
        while not reply.done() and (left := until - time.monotonic()) > 0:
            self._stop_if(abandon)
            wait([reply], min(left, _POLL_SECONDS))
        self._stop_if(reply.cancelled)
        return reply.done()

    def _stop_if(self, abandoned: Callable[[], bool]) -> None:
        if abandoned():
            raise ModelError("abandoned", f"the question to the model {self.name} was withdrawn")


def _given_up(error: PassingError, attempts: int) -> ModelError:
    notes = [f"tried {attempts} times"] * (attempts > 1)
    if error.retry_after:
        notes.append(f"it asks for a wait of {error.retry_after:g} s")
    return ModelError(error.kind, f"{error} ({'; '.join(notes)})" if notes else str(error))
