"""What a user chose in the environment. A `Host` never reads it; commands do."""

import os
from pathlib import Path


def user_home(given: str | None = None, program: str = "artemis") -> Path:
    """The data folder: the one given, else `ARTEMIS_HOME`, else the platform's for `program`."""
    if given := given or os.environ.get("ARTEMIS_HOME"):
        return Path(given).expanduser()
    from platformdirs import user_data_path

    return user_data_path(program, appauthor=False)


def user_disabled(*given: str) -> list[str]:
    """The extensions to leave out: those given and those in `ARTEMIS_DISABLE`."""
    return ",".join([*given, os.environ.get("ARTEMIS_DISABLE", "")]).replace(",", " ").split()
