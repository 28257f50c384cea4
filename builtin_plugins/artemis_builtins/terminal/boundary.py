"""The `cwd` and `commands` settings, read the same way by the host and the package's process."""

import os
import re
from pathlib import Path

from artemis_hookspecs import InputError


def declared_folder(setting: str | None) -> Path:
    folder = _expand_home(setting or "")
    if not Path(folder).is_absolute():
        raise InputError(
            f"packages.terminal.cwd must be an absolute path or start with ~, not '{folder}'; "
            "set it with `artemis config set packages.terminal.cwd FOLDER`"
        )
    return Path(os.path.realpath(folder))


def declared_commands(setting: str | None) -> dict[str, str]:
    """The program behind each name that a step may give."""
    commands: dict[str, str] = {}
    for entry in filter(None, map(str.strip, re.split(r"[,\n]", setting or ""))):
        name, equals, program = map(str.strip, entry.partition("="))
        if not name or (equals and not program) or name in commands:
            raise InputError(
                f"packages.terminal.commands: '{entry}' is incomplete or repeated; "
                "list each once, as PROGRAM or NAME=PROGRAM"
            )
        commands[name] = _expand_home(program or name)
    if not commands:
        raise InputError(
            "packages.terminal.commands names no program; "
            "set it with `artemis config set packages.terminal.commands 'git, make'`"
        )
    return commands


def _expand_home(path: str) -> str:
    return os.path.expanduser(path)  # noqa: PTH111 (pathlib would drop a leading "./")
