"""Waits until the screen shows a condition, and has had time to contradict it."""

from itertools import takewhile

from attrs import frozen

from artemis_builtins.script.conditions import Condition, holds, is_negative, require
from artemis_builtins.script.observation import Control, Observation
from artemis_builtins.script.screen import Screen
from artemis_builtins.script.selectors import Unmet


@frozen
class Sighting:
    """The observation that decided, and what it lacked if the condition was not met."""

    seen: Observation
    control: Control | None = None
    unmet: Unmet | None = None
    foregone: bool = False


def watch(screen: Screen, condition: Condition, timeout: float, settle: float) -> Sighting:
    """A change that the last input brought about counts at once.

    An absence, or something that was so before that input, might only mean that the application
    has not reacted yet, so it has to last for `settle` seconds.
    """
    negative = is_negative(condition)
    unchanged = screen.before_input is not None and holds(condition, screen.before_input)
    must_last = settle if negative or unchanged or "for" in condition else 0
    attempts = screen.attempts(timeout)
    held_since = None
    while True:
        late = next(attempts)
        seen = screen.observe()
        try:
            control = require(condition, seen)
        except Unmet as unmet:
            if late:
                return Sighting(seen, unmet=unmet)
            held_since = None
            continue
        if not must_last:
            return Sighting(seen, control, foregone=unchanged)
        run = list(takewhile(lambda each: holds(condition, each), reversed(screen.since_input)))
        if held_since is None or len(run) == 1:
            held_since = run[-1].call.ended_at or run[-1].call.started_at
        lasted = (seen.call.started_at - held_since).total_seconds() >= must_last
        if lasted and (late or not negative or seen.content == run[1].content):
            return Sighting(seen, control, foregone=unchanged)
