"""The `root` setting, read the same way by the host and by the package's process."""

import os
from pathlib import Path

from artemis_hookspecs import InputError


def declared_root(setting: str | None) -> Path:
    root = os.path.expanduser(setting or "")  # noqa: PTH111 (pathlib raises for an unknown user)
    if not Path(root).is_absolute():
        raise InputError(
            f"packages.files.root must be an absolute path or start with ~, not '{root}'; "
            "set it with `artemis config set packages.files.root FOLDER`"
        )
    return Path(os.path.realpath(root))
