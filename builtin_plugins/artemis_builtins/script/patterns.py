"""The regular expressions of `matches`, which must not be able to hang the host."""

import math
import re

MAX_SECONDS = 2
MAX_REPEATS = 100_000


def pattern_fault(pattern: str) -> str | None:
    try:
        re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        return f"is no regular expression: {error}"
    # The engine that can be stopped spells out each counted repeat, and so multiplies nested ones.
    repeats = re.findall(r"(\)?)\s*\{(\d+)", pattern)
    nested = math.prod(max(int(count), 1) for group, count in repeats if group)
    if nested * max((int(count) for group, count in repeats if not group), default=1) > MAX_REPEATS:
        return f"repeats something more than {MAX_REPEATS:,} times"
    return None


def is_found(pattern: str, text: str) -> bool:
    """Raises `TimeoutError` after `MAX_SECONDS`."""
    import regex

    return bool(regex.search(pattern, text, timeout=MAX_SECONDS, concurrent=True))
