"""Feeds a reader mutated inputs, goes on after a fault, and keeps one input for each kind."""

import logging
import re
import signal
import traceback
from collections import Counter
from contextlib import contextmanager
from logging.handlers import BufferingHandler
from random import Random

from artemis_hookspecs import InputError

CPU_SECONDS_FOR_ONE_INPUT = 10
_LARGEST_PARENT = 200_000


class TooSlow(BaseException):
    """No `Exception`, so that a reader's own error handling cannot swallow it."""


class Campaign:
    def __init__(self, reader, seed):
        self._reader, self._random = reader, Random(seed)
        self.seeds, self._accepted = reader.seeds(), []
        self.outcomes = Counter()
        self.faults = {}
        """For each kind of fault, the shortest input that showed it, and its traceback."""

    def step(self):
        random = self._random
        content = random.choice(random.choice([self.seeds, self._accepted or self.seeds]))
        for _ in range(random.choice([1, 1, 1, 2, 4])):
            content = self._reader.mutate(random, content)
        if self.feed(content) == "accepted" and len(content) < _LARGEST_PARENT:
            self._accepted = [*self._accepted[-200:], content]

    def feed(self, content):
        try:
            with _watched():
                outcome = self._outcome(content)
        except (Exception, TooSlow) as error:
            outcome = _kind(error)
            if outcome not in self.faults or len(content) < len(self.faults[outcome][0]):
                self.faults[outcome] = (
                    content,
                    "".join(traceback.format_exception(error, limit=-12)),
                )
        self.outcomes[outcome] += 1
        return outcome

    def _outcome(self, content):
        before = self._reader.holdings()
        try:
            self._reader.feed(content)
        except InputError as error:
            reason = str(error)
        else:
            return "accepted"
        assert reason.strip(), "refused without a reason"
        assert self._reader.holdings() == before, "refused, but something was stored"
        return "refused"


@contextmanager
def _watched():
    """Raises if the block takes too long, or if an exception is logged and not raised."""

    def stop(*_):
        raise TooSlow

    previous = signal.signal(signal.SIGPROF, stop)
    signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS_FOR_ONE_INPUT)
    logging.root.addHandler(log := BufferingHandler(10**6))
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, previous)
        logging.root.removeHandler(log)
        for record in log.buffer:
            if record.exc_info:
                raise record.exc_info[1]


def _kind(error):
    """Its type and the last of our functions that it passed, or what an assertion says."""
    if isinstance(error, AssertionError):
        return re.sub(r"\d+|'.*?'", "_", str(error).partition("\n")[0])[:110]
    frames = traceback.extract_tb(error.__traceback__)
    last = ([each for each in frames if "/artemis_" in each.filename] or frames)[-1]
    return f"{type(error).__name__} in {'/'.join(last.filename.split('/')[-2:])}: {last.name}"
