"""Keeps secrets out of what is recorded."""

import base64
import html
import json
import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any
from urllib.parse import quote, quote_plus

from artemis_hookspecs import to_plain
from artemis_host.store import storable

_STAND_IN = re.compile(r"\$\{secret\.\w+\}|\[secret \d+\]")
# What browsers and HTTP clients leave as it is in a path, and in a query.
_KEPT_IN_ADDRESSES = ("!$%&'()*+,/:;=@[\\]^|", "!$%&'()*+,/:;=@[\\]^|?`{}")


class Mask:
    """One task's view of secrets.

    Those of its case turn back into their references. All others, and every escaped form, become
    `[secret N]`. Each stand-in is unique, so that a check can still be decided on the real text.
    """

    def __init__(self, referenced: Mapping[str, str], others: Iterable[str]) -> None:
        self._references = {f"${{secret.{name}}}": value for name, value in referenced.items()}
        forms = dict.fromkeys(f for each in (*others, *referenced.values()) for f in _forms(each))
        stand_ins = {form: f"[secret {number}]" for number, form in enumerate(forms, 1)}
        self._values = {text: form for form, text in stand_ins.items()} | self._references
        stand_ins |= {value: reference for reference, value in self._references.items()}
        self.active = bool(stand_ins)
        # Stand-ins map to themselves, so that masking twice changes nothing.
        self._stand_ins = stand_ins | {each: each for each in self._values}
        longest_first = sorted(self._stand_ins, key=len, reverse=True)
        self._pattern = re.compile("|".join(map(re.escape, longest_first)))
        self._in_bytes = {_bytes(key): _bytes(text) for key, text in self._stand_ins.items()}
        self._byte_pattern = re.compile(b"|".join(re.escape(_bytes(k)) for k in longest_first))

    def text(self, text: str) -> str:
        if self.active:
            text = self._pattern.sub(lambda match: self._stand_ins[match[0]], text)
        return storable(text)

    def bytes(self, data: Any, *, keep_length: bool) -> bytes | None:
        """The masked bytes, or None if `data` holds no secret."""
        if all(self._in_bytes[match[0]] == match[0] for match in self._byte_pattern.finditer(data)):
            return None
        return self._byte_pattern.sub(
            lambda match: b"*" * len(match[0]) if keep_length else self._in_bytes[match[0]], data
        )

    def data(self, value: Any, depth: int = 100) -> Any:
        """A copy that is safe to record and is valid JSON."""
        if isinstance(value, str):
            return self.text(value)
        if depth == 0:
            return "[nested too deeply to record]"
        if isinstance(value, Mapping):
            return {self.text(str(key)): self.data(item, depth - 1) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self.data(item, depth - 1) for item in value]
        if isinstance(value, float) and not math.isfinite(value):
            return str(value)
        if type(value) is int and self.active:
            return self._stand_ins.get(str(value), value)
        if value is None or isinstance(value, int | float):
            return value
        return self.data(to_plain(value))

    def reveal(self, value: Any) -> Any:
        """The reverse of `data`."""
        return _map_leaves(value, self._reveal) if self.active else value

    def _reveal(self, leaf: object) -> object:
        if isinstance(leaf, str) and self._stand_ins_in(leaf):
            return _STAND_IN.sub(lambda match: self._values.get(match[0], match[0]), leaf)
        return leaf

    def _stand_ins_in(self, text: str) -> list[str]:
        # Looking for the word is many times quicker than the pattern, which matters in long texts.
        return _STAND_IN.findall(text) if self.active and "secret" in text else []

    def for_tool(self, arguments: Mapping[str, Any]) -> Any:
        """Arguments as the tool must receive them. Raises `ValueError` if they cannot be sent."""
        return _map_leaves(arguments, self._for_tool)

    def _for_tool(self, leaf: object) -> object:
        if isinstance(leaf, float) and not math.isfinite(leaf):
            raise ValueError(f"{leaf} is not a number that JSON can hold")
        if isinstance(leaf, str):
            if storable(leaf) != leaf:
                raise ValueError("an argument holds a lone surrogate, which is not text")
            # Or a runner that only passes text on, such as a model, could hand it to any tool.
            named = self._stand_ins_in(leaf)
            if any(each in self._values and each not in self._references for each in named):
                raise ValueError("an argument stands for a secret that is not the case's own")
        return self._reveal(to_plain(leaf))


def _map_leaves(value: Any, change: Callable[[Any], Any]) -> Any:
    if isinstance(value, Mapping):
        return {change(key): _map_leaves(item, change) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_map_leaves(item, change) for item in value]
    return change(value)


def _bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def _forms(value: str) -> Iterator[str]:
    """The forms in which tools commonly echo a value."""
    # Twice, because a log line often quotes a request that had already escaped the value.
    for once in _escapes(value):
        yield from _escapes(once)
    # Logs are masked line by line, and a key may span several.
    yield from (line.strip() for line in value.splitlines() if len(line.strip()) >= 8)
    if len(raw := _bytes(value)) >= 6:
        for offset, skipped in ((0, 0), (1, 2), (2, 3)):
            # In a longer base64 text, the characters that depend on this value alone.
            encoded = base64.b64encode(bytes(offset) + raw).decode()
            core = encoded[skipped : (offset + len(raw)) * 4 // 3]
            yield from (core, core.replace("+", "-").replace("/", "_"))


def _escapes(text: str) -> tuple[str, ...]:
    raw = _bytes(text)
    quoted = (repr(text), repr(raw)[1:], json.dumps(text), json.dumps(text, ensure_ascii=False))
    encoded = (quote(raw), quote(raw, safe=""), quote_plus(raw), html.escape(text))
    in_address = (quote(raw, safe=kept) for kept in _KEPT_IN_ADDRESSES)
    return (text, *encoded, *in_address, *(each[1:-1] for each in quoted))
