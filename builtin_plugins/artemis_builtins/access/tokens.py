"""The `Tokens` service, kept in a file of hashes."""

import hashlib
import json
import os
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from typing import get_args

from attrs import evolve, frozen

from artemis_builtins.access import audit
from artemis_hookspecs import (
    Caller,
    CallerRole,
    Clock,
    ConflictError,
    HostAPI,
    InputError,
    Locks,
    NotFoundError,
    Proofs,
    StoreError,
    Tokens,
    to_plain,
)

ROLES = get_args(CallerRole)
_NAME = re.compile(r"\w[\w.@-]{0,63}")


@frozen
class NamedToken:
    name: str
    role: CallerRole
    created_at: str
    created_by: str
    revoked_at: str | None = None


@frozen
class NewToken:
    name: str
    role: CallerRole
    token: str
    """Shown this once."""


class TokenFile:
    def __init__(self, host: HostAPI) -> None:
        self._host = host
        self._path = audit.folder(host) / "tokens.json"
        self._cached: tuple[object, dict[str, NamedToken]] = None, {}

    def identify(self, cookie: str) -> Caller | None:
        known = self._by_hash().get(_hash(cookie))
        return Caller(known.name, known.role) if known and not known.revoked_at else None

    def all(self) -> list[NamedToken]:
        return sorted(self._by_hash().values(), key=lambda each: (bool(each.revoked_at), each.name))

    def create(self, name: str, role: CallerRole, by: str) -> NewToken:
        if not _NAME.fullmatch(name) or name.casefold() == "console":
            raise InputError(
                f"{name[:80]!r} cannot name a token; use up to 64 letters, digits and . _ @ -, "
                "and not `console`"
            )
        # 256 random bits cannot be guessed, so a slow hash would add nothing.
        token = f"artemis_{secrets.token_urlsafe(32)}"
        with self._changing() as (tokens, now):
            in_use = {each.name.casefold() for each in tokens.values() if not each.revoked_at}
            if name.casefold() in in_use:
                raise ConflictError(f"there is a token named {name}; revoke it first")
            tokens[_hash(Proofs.of(token).cookie)] = NamedToken(name, role, now, by)
        audit.note(self._host, by, "token.created", f"{name} ({role})")
        return NewToken(name, role, token)

    def revoke(self, name: str, by: str) -> NamedToken:
        with self._changing() as (tokens, now):
            live = {each.name: key for key, each in tokens.items() if not each.revoked_at}
            if name not in live:
                raise NotFoundError(f"no token in use is named {name!r}; see `artemis token list`")
            revoked = tokens[live[name]] = evolve(tokens[live[name]], revoked_at=now)
        audit.note(self._host, by, "token.revoked", name)
        return revoked

    def _by_hash(self) -> dict[str, NamedToken]:
        """Read again when the file changes, so that a revocation holds from the next request."""
        try:
            status = self._path.stat()
            # Every change makes the file longer, however coarse the disk's clock is.
            if self._cached[0] != (version := (status.st_size, status.st_mtime_ns)):
                stored = json.loads(self._path.read_bytes())
                self._cached = version, {key: NamedToken(**each) for key, each in stored.items()}
        except FileNotFoundError:
            return {}
        except (OSError, ValueError, TypeError, AttributeError) as error:
            raise StoreError(
                f"{self._path} cannot be read ({error}); restore it, or remove it and create "
                "the tokens again"
            ) from error
        return self._cached[1]

    @contextmanager
    def _changing(self) -> Iterator[tuple[dict[str, NamedToken], str]]:
        with self._host.get(Locks).hold("the list of tokens", 30):
            tokens = dict(self._by_hash())
            yield tokens, self._host.get(Clock).now().isoformat(timespec="seconds")
            draft = self._path.with_suffix(".new")
            draft.parent.mkdir(mode=0o700, exist_ok=True)
            with draft.open("w", encoding="utf-8") as file:
                json.dump(to_plain(tokens), file, indent=1)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(self._path)


def token_file(host: HostAPI) -> TokenFile:
    tokens = host.get(Tokens)
    assert isinstance(tokens, TokenFile)
    return tokens


def _hash(cookie: str) -> str:
    return hashlib.sha256(cookie.encode()).hexdigest()
