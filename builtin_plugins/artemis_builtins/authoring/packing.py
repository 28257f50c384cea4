"""`artemis plugin pack`. The same files give the same bytes, whatever their dates and owners."""

import hashlib
import shutil
import stat
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from artemis_hookspecs import InputError, Invocation

_UNIX = 3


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
        name = f"{package.id}-{package.manifest.version}"
        output: Path = invocation.args.output or Path(f"{name}.zip")
        if output.exists() and not zipfile.is_zipfile(output):
            raise InputError(f"{output} is there and is no ZIP; name another file with -o")
        files = {
            path.relative_to(package.path).as_posix(): path
            for path in package.path.rglob("*")
            # An earlier ZIP inside the folder must not end up in its successor.
            if path.is_file()
            and (folder / path.relative_to(package.path)).resolve() != output.resolve()
        }
        for unfit in (each for each in files if not each.isprintable() or {":", "\\"} & {*each}):
            raise InputError(f"{unfit!r} cannot be a name in a ZIP; rename it")
        output.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".packing-", dir=output.parent) as scratch:
            _write(draft := Path(scratch, "package.zip"), files)
            draft.replace(output)
    with output.open("rb") as file:
        sha256 = hashlib.file_digest(file, "sha256").hexdigest()
    return {
        "id": package.id,
        "version": package.manifest.version,
        "path": output.absolute(),
        "sha256": sha256,
        "size": output.stat().st_size,
        "files": sorted(files),
    }


def _write(destination: Path, files: dict[str, Path]) -> None:
    with zipfile.ZipFile(destination, "x") as archive:
        for name, path in sorted(files.items()):
            entry = zipfile.ZipInfo(name)
            entry.create_system, entry.compress_type = _UNIX, zipfile.ZIP_DEFLATED
            mode = 0o755 if path.stat().st_mode & stat.S_IXUSR else 0o644
            entry.external_attr = (stat.S_IFREG | mode) << 16
            with path.open("rb") as reader, archive.open(entry, "w") as writer:
                shutil.copyfileobj(reader, writer)
