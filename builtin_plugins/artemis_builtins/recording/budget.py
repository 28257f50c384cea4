"""Keeps to a bitrate by making frames wait, never by blurring them."""


class ByteBudget:
    """Savings pay for bursts. Income and savings of one minute together stay within the rate."""

    INCOME, MOST_SAVED_SECONDS, FIRST_SAVED_SECONDS = 0.8, 11, 2

    def __init__(self, kbps: int, now: int) -> None:
        rate = kbps * 1000 / 8
        self._per_ms, self._most = rate * self.INCOME / 1000, rate * self.MOST_SAVED_SECONDS
        self._balance, self._at = rate * self.FIRST_SAVED_SECONDS, now

    def spend(self, size: int, now: int) -> None:
        earned = max(0, now - self._at) * self._per_ms
        self._balance, self._at = min(self._most, self._balance + earned) - size, now

    def wait_ms(self, now: int) -> float:
        """How long it takes until the budget is out of debt."""
        return max(0, -self._balance / self._per_ms - max(0, now - self._at))
