"""`artemis plugin pack`. The same files give the same bytes, whatever their dates and owners."""

import hashlib
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from artemis_hookspecs import InputError, Invocation
from artemis_hookspecs.packages import refuse_private_files


def pack(invocation: Invocation) -> None:
    try:
        data = _pack(invocation, invocation.args.folder)
    except OSError as error:
        raise InputError(f"nothing was packed: {error}") from error
    text = f"Packed {len(data['files'])} files into {data['path']}\nSHA-256 {data['sha256']}"
    invocation.show(data, text)


def _pack(invocation: Invocation, folder: Path) -> dict[str, Any]:
    if (folder / "pyproject.toml").exists() and not (folder / "plugin.json").exists():
        raise InputError(f"{folder} is an extension; build it with `pip wheel --no-deps {folder}`")
    with invocation.host.packages.unpacked(folder) as package:
        refuse_private_files(package)
        # Inside the folder, a ZIP would void its verification record and join the next version.
        beside = folder.resolve().parent if Path.cwd().is_relative_to(folder.resolve()) else Path()
        name = f"{package.id}-{package.manifest.version}.zip"
        output: Path = invocation.args.output or beside / name
        if output.exists() and not zipfile.is_zipfile(output):
            raise InputError(f"{output} is there and is no ZIP; name another file with -o")
        # An earlier ZIP inside the folder must not end up in its successor.
        if output.resolve().is_relative_to(folder.resolve()) and folder.is_dir():
            (package.path / output.resolve().relative_to(folder.resolve())).unlink(missing_ok=True)
        output.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".packing-", dir=output.parent) as scratch:
            files = invocation.host.packages.pack(package, draft := Path(scratch, "package.zip"))
            draft.replace(output)
    with output.open("rb") as file:
        sha256 = hashlib.file_digest(file, "sha256").hexdigest()
    return {
        "id": package.id,
        "version": package.manifest.version,
        "path": output.absolute(),
        "sha256": sha256,
        "size": output.stat().st_size,
        "files": files,
    }
