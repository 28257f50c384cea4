"""Turns a step's path into a place under the root, or refuses it."""

import os
from pathlib import Path, PurePath

from artemis_builtins.files.root import declared_root
from artemis_hookspecs import InputError
from artemis_hookspecs.toolkit import Refused


def locate(root_setting: str, path: str, *, follow_last: bool = True) -> Path:
    """The real place of `path`. Without `follow_last`, a link at its end stands for itself."""
    root = existing_root(root_setting)
    if "\0" in path:
        raise Refused("invalid_path", "a path cannot hold a NUL character")
    outside = Refused("outside_root", f"'{path}' leads outside the root {root}")
    given = PurePath(path)
    if given.anchor:
        spellings = (root, Path(root_setting).expanduser())
        prefix = next((spelling for spelling in spellings if given.is_relative_to(spelling)), None)
        if prefix is None:
            raise outside
        given = given.relative_to(prefix)
    if ".." in given.parts:
        raise Refused("outside_root", f"'{path}' holds '..'; give a path from the root {root}")

    # One part at a time and strictly: a lenient resolve stops following links after a loop.
    place = root
    for number, part in enumerate(given.parts, 1):
        place /= part
        if os.path.lexists(place) and (follow_last or number < len(given.parts)):
            try:
                place = Path(os.path.realpath(place, strict=True))
            except OSError:
                raise Refused("broken_link", f"'{path}' goes through a broken link") from None
        if not place.is_relative_to(root):
            raise outside
    return place


def existing_root(setting: str) -> Path:
    try:
        root = declared_root(setting)
    except InputError as error:
        raise Refused("bad_setting", str(error)) from None
    if not root.is_dir():
        raise Refused("bad_setting", f"packages.files.root, {root}, is not a folder; create it")
    return root
