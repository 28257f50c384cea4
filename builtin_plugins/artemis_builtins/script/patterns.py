"""The regular expressions of `matches`, which must not be able to hang the host."""

import math
import re

MAX_LENGTH = 10_000
MAX_SECONDS = 2
MAX_REPEATS = 100_000

_ESCAPE_OR_PLAIN_BRACE = re.compile(r"(\\N\{|\\.)|\{(?!(?:[0-9]+|[0-9]*,[0-9]*)\})", re.DOTALL)


def pattern_fault(pattern: str) -> str | None:
    import regex

    if len(pattern) > MAX_LENGTH:
        return f"is longer than {MAX_LENGTH:,} characters"
    try:
        re.compile(pattern)
        if _repeats(pattern) > MAX_REPEATS:
            return f"repeats something more than {MAX_REPEATS:,} times"
        regex.compile(_exact(pattern))
    except (re.error, regex.error, ValueError, OverflowError, RecursionError) as error:
        return f"is no regular expression: {error}"
    return None


def is_found(pattern: str, text: str) -> bool:
    """Raises `TimeoutError` after `MAX_SECONDS`."""
    import regex

    return bool(regex.search(_exact(pattern), text, timeout=MAX_SECONDS, concurrent=True))


def _repeats(pattern: str) -> int:
    """The engine that can be stopped spells out each counted repeat, and multiplies nested ones."""
    repeats = re.findall(r"(?:(\))\s*)?\{(\d+)", pattern)
    nested = math.prod(max(int(count), 1) for group, count in repeats if group)
    return nested * max((int(count) for group, count in repeats if not group), default=1)


def _exact(pattern: str) -> str:
    """That engine would read the `{s}` of `/users/{s}` as leave to match with mistakes."""
    return _ESCAPE_OR_PLAIN_BRACE.sub(lambda match: match[1] or r"\{", pattern)
