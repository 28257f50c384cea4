"""Keeps packages' secrets."""

import json
import os
from collections.abc import Iterable, Mapping

from artemis_hookspecs import Case, InputError, Package, StoreError
from artemis_host.store import Store

MAX_LENGTH = 10_000


class SecretFile:
    """Outside the database, so that no query, backup or export can hold a secret."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._path = store.home / "secrets.json"

    def all(self) -> dict[str, dict[str, str]]:
        try:
            return dict(json.loads(self._path.read_bytes()))
        except FileNotFoundError:
            return {}
        except (OSError, ValueError, TypeError):
            raise StoreError(f"{self._path} is damaged; remove it and set them again") from None

    def of(self, package_id: str) -> Mapping[str, str]:
        return self.all().get(package_id, {})

    def set(self, package_id: str, secret_id: str, value: str | None) -> None:
        if value and len(value) > MAX_LENGTH:
            raise InputError(f"a secret holds at most {MAX_LENGTH:,} characters")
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
            json.dump(self.all() | {package_id: values}, file)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(self._path)


def check_secrets(file: SecretFile, case: Case, packages: Iterable[Package]) -> None:
    """Raises `InputError` if a secret that the case needs has no value."""
    for package in packages:
        for secret in package.manifest.secrets:
            if secret.required and secret.id not in file.of(package.id):
                raise InputError(
                    f"{package.id} needs its secret '{secret.id}' ({secret.label}); run "
                    f"`artemis plugin secret {package.id} {secret.id}`"
                )
    check_set(case.secrets)


def check_set(variables: Iterable[str]) -> None:
    for name in variables:
        if not os.environ.get(name):
            raise InputError(f"the secret {name} has no value; set that environment variable")
