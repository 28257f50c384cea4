"""Decides on the real text, but explains with the masked one, which is safe to cut short."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from artemis_builtins.script.observation import Observation
from artemis_builtins.script.selectors import Unmet

T = TypeVar("T")

UNSAID = "it is not as expected; the difference lies in a secret"


def judge(
    decide: Callable[[Observation, Mapping[str, Any]], T],
    seen: Observation,
    wanted: Mapping[str, Any],
) -> T:
    really_wanted = seen.reveal(wanted)
    try:
        return decide(seen, really_wanted)
    except Unmet as unmet:
        if not seen.holds_secret and really_wanted == wanted:
            raise
        try:
            decide(Observation(seen.call), wanted)
            reason = UNSAID
        except Unmet as masked:
            reason = masked.reason
        except (KeyError, TypeError, ValueError):
            # The secret is one of the observation's own words or numbers.
            reason = UNSAID
        raise Unmet(reason, certain=unmet.certain) from None
