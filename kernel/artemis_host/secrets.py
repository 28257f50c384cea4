"""Keeps packages' secrets, and keeps every secret out of what is recorded."""

import base64
import html
import json
import math
import os
import re
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import quote, quote_plus

from artemis_hookspecs import to_plain
from artemis_host.store import Store

HIDDEN = "[secret]"


class SecretFile:
    """Outside the database, so that no query, backup or export can hold a secret."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._path = store.home / "secrets.json"

    def _all(self) -> dict[str, dict[str, str]]:
        return json.loads(self._path.read_bytes()) if self._path.exists() else {}

    def of(self, package_id: str) -> Mapping[str, str]:
        return self._all().get(package_id, {})

    def set(self, package_id: str, secret_id: str, value: str | None) -> None:
        with self._store.write():
            values = {**self.of(package_id), secret_id: value}
            self._replace(package_id, {key: text for key, text in values.items() if text})

    def forget(self, package_id: str) -> None:
        with self._store.write():
            if self.of(package_id):
                self._replace(package_id, {})

    def _replace(self, package_id: str, values: dict[str, str]) -> None:
        draft = self._path.with_suffix(".new")
        draft.touch(mode=0o600)
        with draft.open("w", encoding="utf-8") as file:
            json.dump(self._all() | {package_id: values}, file)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(self._path)


class Mask:
    """One task's secrets. A case's turn back into their references; all else into `[secret]`."""

    def __init__(self, referenced: Mapping[str, str], others: list[str]) -> None:
        self._values = {f"${{secret.{name}}}": value for name, value in referenced.items()}
        stand_ins = {
            form: HIDDEN for value in (*referenced.values(), *others) for form in _spellings(value)
        }
        stand_ins |= {value: reference for reference, value in self._values.items()}
        self.active = bool(stand_ins)
        # Stand-ins map to themselves, so that masking twice changes nothing.
        self._stand_ins = stand_ins | {each: each for each in (HIDDEN, *self._values)}
        longest_first = sorted(self._stand_ins, key=len, reverse=True)
        self._pattern = re.compile("|".join(map(re.escape, longest_first)))
        self._in_bytes = {_bytes(key): _bytes(text) for key, text in self._stand_ins.items()}
        self._byte_pattern = re.compile(b"|".join(re.escape(_bytes(k)) for k in longest_first))

    def text(self, text: str) -> str:
        if self.active:
            text = self._pattern.sub(lambda match: self._stand_ins[match[0]], text)
        return storable(text)

    def bytes(self, data: Any) -> bytes | None:
        """The masked bytes, or None if `data` holds no secret."""
        found = self._byte_pattern.finditer(data)
        if all(self._in_bytes[match[0]] == match[0] for match in found):
            return None
        return self._byte_pattern.sub(lambda match: self._in_bytes[match[0]], data)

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
        return (
            value if value is None or isinstance(value, int | float) else self.data(to_plain(value))
        )

    def reveal(self, value: Any) -> Any:
        """Arguments as the tool must receive them. Raises `ValueError` if JSON cannot hold them."""
        if isinstance(value, float) and not math.isfinite(value):
            raise ValueError(f"{value} is not a number that JSON can hold")
        if isinstance(value, str):
            if storable(value) != value:
                raise ValueError("an argument holds a lone surrogate, which is not text")
            return re.sub(r"\$\{secret\.\w+\}", lambda m: self._values.get(m[0], m[0]), value)
        if isinstance(value, Mapping):
            return {key: self.reveal(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self.reveal(item) for item in value]
        return to_plain(value)


def storable(text: str) -> str:
    """The text with lone surrogates, which UTF-8 cannot hold, spelt out."""
    return text if text.isascii() else text.encode("utf-8", "backslashreplace").decode()


def _bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def _spellings(value: str) -> Iterator[str]:
    """The forms in which tools commonly echo a value."""
    raw = _bytes(value)
    # Twice, because a log line often quotes a request that had already escaped the value.
    for once in _escapes(value):
        yield from _escapes(once)
    # Logs are masked line by line, and a key may span several.
    yield from (line.strip() for line in value.splitlines() if len(line.strip()) >= 8)
    if len(raw) >= 6:
        for offset, skipped in ((0, 0), (1, 2), (2, 3)):
            # In a longer base64 text, the characters that depend on this value alone.
            encoded = base64.b64encode(bytes(offset) + raw).decode()
            core = encoded[skipped : (offset + len(raw)) * 4 // 3]
            yield from (core, core.replace("+", "-").replace("/", "_"))


def _escapes(text: str) -> set[str]:
    raw = _bytes(text)
    quoted = (repr(text), repr(raw)[1:], json.dumps(text), json.dumps(text, ensure_ascii=False))
    encoded = (quote(raw), quote(raw, safe=""), quote_plus(raw), html.escape(text))
    return {text, *encoded, *(each[1:-1] for each in quoted)}
