"""Notices a model that does the same thing in the same place, and reaches nothing new."""

from collections import Counter

from artemis_builtins.agent.asking import Halt

_WARN_AT, _STOP_AT = 3, 5


class Circles:
    def __init__(self) -> None:
        self._places: set[int] = set()
        self._repeats: Counter[tuple[int, str]] = Counter()

    def forget(self) -> None:
        self._repeats.clear()

    def visit(self, place: str, action: str) -> str:
        """A warning for the model, if one is due. Raises `Halt` once warnings have not helped."""
        if (here := hash(place)) not in self._places:
            self._places.add(here)
            self.forget()
        self._repeats[here, action] += 1
        times = self._repeats[here, action]
        if times >= _STOP_AT:
            reason = f"the model went in circles: it chose {action[:200]} {times} times to no avail"
            raise Halt("unverified", reason)
        if times >= _WARN_AT:
            return "You are going in circles. Do something else, or finish."
        return ""
