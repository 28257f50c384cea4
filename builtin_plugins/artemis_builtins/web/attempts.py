"""Limits how fast tokens can be guessed."""

import math
import time
from collections import OrderedDict

from starlette.exceptions import HTTPException

MOST_FAILURES = 10
WINDOW_SECONDS = 60
_REMEMBERED = 20_000


class Attempts:
    """Counts different wrong tokens by address, so a stale cookie or revoked worker counts once.

    An address over the limit can still use the tokens that it has used before. Otherwise one
    guesser would lock out everybody behind the same gateway.
    """

    def __init__(self) -> None:
        self._failures: OrderedDict[str, dict[str, float]] = OrderedDict()
        self._accepted: OrderedDict[tuple[str, str], None] = OrderedDict()

    def allow(self, address: str, proof: str) -> None:
        recent = self._recent(address)
        if len(recent) >= MOST_FAILURES and (address, proof) not in self._accepted:
            wait = math.ceil(min(recent.values()) + WINDOW_SECONDS - time.monotonic())
            message = f"Too many wrong tokens. Try again in {wait} seconds."
            raise HTTPException(429, message, {"retry-after": str(wait)})

    def failed(self, address: str, proof: str) -> None:
        self._accepted.pop((address, proof), None)
        self._failures[address] = {proof: time.monotonic(), **self._recent(address)}
        if len(self._failures) > _REMEMBERED:
            self._failures.popitem(last=False)

    def succeeded(self, address: str, proof: str) -> None:
        self._accepted[address, proof] = None
        if len(self._accepted) > _REMEMBERED:
            self._accepted.popitem(last=False)

    def _recent(self, address: str) -> dict[str, float]:
        oldest = time.monotonic() - WINDOW_SECONDS
        return {proof: at for proof, at in self._failures.get(address, {}).items() if at > oldest}
