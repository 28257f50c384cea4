"""Decides whether a package is fit for this host: by its manifest's rules, and by plugins'."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from artemis_hookspecs import (
    CodedConflict,
    HostAPI,
    InputError,
    Manifest,
    Package,
    PluginError,
    Problem,
    hooks,
    to_plain,
)
from artemis_host.plugins import Plugins

if TYPE_CHECKING:
    from artemis_host.strict import StrictReader


class Vetting:
    def __init__(self, host: HostAPI, plugins: Plugins) -> None:
        self._host, self._plugins = host, plugins

    @cached_property
    def reader(self) -> "StrictReader":
        from artemis_host.strict import StrictReader

        return StrictReader()

    def parse_content(self, content: bytes) -> Manifest:
        from artemis_host.manifest import parse

        return _identified(parse(content, self.reader))

    def identify(self, folder: Path) -> Manifest:
        """A folder's manifest, held only to the rules that naming and ordering it need."""
        return _identified(self.parse_folder(folder))

    def parse_folder(self, folder: Path) -> Manifest:
        from artemis_host.manifest import MAX_BYTES, parse

        try:
            with (folder / "plugin.json").open("rb") as file:
                return parse(file.read(MAX_BYTES + 1), self.reader)
        except OSError as error:
            raise InputError(f"cannot be read: {error.strerror}") from error

    def validate(self, folder: Path, any_host: bool = False) -> Manifest:
        from artemis_host.manifest import for_this_host, identity, problems

        manifest, collect = self.parse_folder(folder), self._plugins.collect
        if any_host and not any(identity(manifest)) and not for_this_host(manifest):
            return manifest
        panels = [kind.value.name for kind in collect(hooks.artemis_panel_kinds)]
        fields = [kind.value.name for kind in collect(hooks.artemis_field_kinds)]
        if found := list(problems(manifest, folder, panels, fields)):
            raise InputError(found)
        try:
            objections = collect(hooks.artemis_validate_manifest, self._host, manifest, folder)
        except PluginError as error:
            raise InputError(str(error)) from error
        if objections:
            raise InputError(
                Problem(each.value.where, f"{each.value.message} (plugin '{each.plugin}')")
                for each in objections
            )
        return manifest


def _identified(manifest: Manifest) -> Manifest:
    from artemis_host.manifest import identity

    if found := list(identity(manifest)):
        raise InputError(found)
    return manifest


def check_expected(package: Package, digest: str | None, manifest: Manifest | None) -> None:
    found = f"the package is {package.id} {package.manifest.version}"
    if digest not in (None, package.digest):
        raise CodedConflict(
            "other_content", f"{found} with the digest {package.digest}, not {digest}"
        )
    # Compared as JSON, because in Python 1 equals true.
    if manifest and (
        changed := [
            key
            for key, value in to_plain(manifest).items()
            if json.dumps(value, sort_keys=True)
            != json.dumps(to_plain(getattr(package.manifest, key)), sort_keys=True)
        ]
    ):
        raise CodedConflict(
            "other_content",
            f"{found}, and its plugin.json differs in {', '.join(changed)} from the one announced "
            f"for {manifest.id} {manifest.version}. Nothing was installed; tell its publisher.",
        )


def check_platform(manifest: Manifest, folder: Path) -> None:
    if sys.platform not in manifest.platforms:
        where = f"{folder / 'plugin.json'}: platforms"
        raise InputError([Problem(where, f"does not include this one, {sys.platform}")])


@contextmanager
def located(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(
            Problem(f"{path}: {each.where}" if each.where else str(path), each.message)
            for each in error.problems
        ) from None
