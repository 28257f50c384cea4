"""The files that a package's server needs in order to start."""

import os
from collections.abc import Iterator
from pathlib import Path

from artemis_hookspecs import Manifest, Problem


def missing_files(manifest: Manifest, folder: Path) -> Iterator[Problem]:
    for part in (manifest.mcp.command, *manifest.mcp.args) if manifest.mcp else ():
        name = part.removeprefix("${package}/")
        # Unlike pathlib, os.path answers no for a name that is too long.
        if name != part and "${" not in name and not os.path.exists(folder / name):  # noqa: PTH110
            yield Problem("mcp", f"the package has no file '{name}'; add it, or mend the path")
