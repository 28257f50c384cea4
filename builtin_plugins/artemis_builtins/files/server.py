"""The MCP server of the `files` package."""

import fnmatch
import functools
import hashlib
import mimetypes
import os
import shutil
import time
from base64 import b64decode
from collections.abc import Callable
from pathlib import Path, PurePath
from typing import Any

from artemis_builtins.files import disk
from artemis_builtins.files.paths import existing_root, locate
from artemis_builtins.files.trace import saved_file
from artemis_hookspecs import Attachment, CallError, Receipt
from artemis_hookspecs.toolkit import Refused, ToolServer, attach

MEGABYTE = 2**20
MAX_TEXT_BYTES = MEGABYTE
MAX_ENTRIES = 5000


class Files:
    def __init__(self, root: str, max_megabytes: float, trace: Path) -> None:
        self._root, self._trace = root, trace
        self._max_megabytes = max_megabytes

    def list(self, path: str = ".", pattern: str = "*") -> Receipt:
        found = [
            place
            for place in locate(self._root, path).iterdir()
            if fnmatch.fnmatchcase(place.name, pattern)
        ]
        if len(found) > MAX_ENTRIES:
            message = f"'{path}' has {len(found)} entries, over {MAX_ENTRIES}; give a `pattern`"
            raise Refused("too_many_entries", message)
        entries = []
        for place in sorted(found):
            # A name that is not UTF-8 could not be sent as JSON.
            name = os.fsencode(place.name).decode(errors="backslashreplace")
            try:
                entries.append({"name": name, **disk.describe(place)})
            except FileNotFoundError:
                continue  # The application under test removed it just now.
        names = [entry["name"] for entry in entries]
        data = {"path": path, "count": len(entries), "names": names, "entries": entries}
        return _observed(f"{path}: {len(entries)} entries", data)

    def stat(self, path: str, wait_seconds: float = 0) -> Receipt:
        deadline = time.monotonic() + wait_seconds
        while not disk.exists(place := locate(self._root, path)):
            if time.monotonic() >= deadline:
                return _observed(f"{path} does not exist", {"path": path, "exists": False})
            time.sleep(0.05)
        data = {"path": path, "exists": True, **disk.describe(place)}
        if data["kind"] != "file":
            return _observed(f"{path} exists ({data['kind']})", data)
        if wait_seconds and not disk.comes_to_rest(place, deadline):
            unknown = {"size": None, "sha256": None}
            return _observed(f"{path} is still being written", data | unknown)
        data |= disk.describe(place) | {"sha256": disk.checksum(place)}
        return _observed(_summary(data), data)

    def read(self, path: str, encoding: str = "utf-8") -> Receipt:
        content = self._content(path)
        if len(content) > MAX_TEXT_BYTES:
            raise Refused("too_large", f"'{path}' is over the 1 MiB that `read` takes; use `keep`")
        try:
            text = content.decode(encoding)
            text.encode()  # Some codecs yield lone surrogates, which JSON cannot carry.
        except (LookupError, ValueError):
            message = f"'{path}' is not {encoding} text; name its `encoding`, or use `keep`"
            raise Refused("bad_encoding", message) from None
        data = _facts(path, content) | {"text": text.removeprefix("\ufeff")}
        return _observed(_summary(data), data, _evidence(path, content))

    def keep(self, path: str) -> Receipt:
        content = self._content(path)
        data = _facts(path, content)
        return _observed(f"Kept {_summary(data)}", data, _evidence(path, content))

    def write(
        self,
        path: str,
        text: str | None = None,
        base64: str | None = None,
        encoding: str = "utf-8",
        overwrite: bool = False,
    ) -> Receipt:
        content = _to_bytes(text, base64, encoding)
        self._check_size(path, len(content))
        return self._store("Wrote", content, path, overwrite, like=None)

    def copy(self, path: str, to: str, overwrite: bool = False) -> Receipt:
        source = locate(self._root, path)
        return self._store(f"Copied {path} to", self._content(path), to, overwrite, like=source)

    def deliver(self, to: str, sha256: str = "", overwrite: bool = False) -> Receipt:
        source = saved_file(self._trace, sha256)
        self._check_size(source.name, source.stat().st_size)
        verb = f"Copied the task's {source.name} to"
        return self._store(verb, source.read_bytes(), to, overwrite, like=None)

    def move(self, path: str, to: str, overwrite: bool = False) -> Receipt:
        source = _regular(locate(self._root, path, follow_last=False), path)
        destination, replaced = self._destination(to, overwrite)
        if replaced and source.samefile(destination):
            raise Refused("same_file", f"'{path}' and '{to}' are the same file")
        data = {"path": to, "size": source.stat().st_size, "sha256": disk.checksum(source)}
        destination.parent.mkdir(parents=True, exist_ok=True)
        disk.rename(source, destination, overwrite=overwrite)
        return _read_back(f"Moved {path} to", destination, data | {"replaced_sha256": replaced})

    def delete(self, path: str, recursive: bool = False, missing_ok: bool = False) -> Receipt:
        place = locate(self._root, path, follow_last=False)
        if place == existing_root(self._root):
            raise Refused("invalid_path", "the root itself cannot be deleted")
        if missing_ok and not disk.exists(place):
            return _observed(f"{path} does not exist", {"path": path, "deleted": False})
        data = {"path": path, "deleted": True, **disk.describe(place)}
        if data["kind"] == "file":
            data["sha256"] = disk.checksum(place)
        if data["kind"] != "folder":
            place.unlink()
        elif recursive:
            shutil.rmtree(place)
        elif any(place.iterdir()):
            raise Refused("not_empty", f"the folder '{path}' is not empty; give `recursive: true`")
        else:
            place.rmdir()
        return Receipt("completed", not disk.exists(place), "applied", f"Deleted {path}", data)

    def _content(self, path: str) -> bytes:
        place = _regular(locate(self._root, path), path)
        self._check_size(path, place.stat().st_size)
        return place.read_bytes()

    def _check_size(self, path: str, size: int) -> None:
        if size > self._max_megabytes * MEGABYTE:
            raise Refused(
                "too_large",
                f"'{path}' has {size} bytes, over the limit of {self._max_megabytes:g} MiB; "
                "raise packages.files.max_megabytes, or use `stat` for its checksum",
            )

    def _destination(self, path: str, overwrite: bool) -> tuple[Path, str | None]:
        """Where to write, and the checksum of the file that this will replace."""
        place = locate(self._root, path)
        if not disk.exists(place):
            return place, None
        _regular(place, path)
        if not overwrite:
            raise Refused("exists", f"'{path}' exists; give `overwrite: true` to replace it")
        return place, disk.checksum(place)

    def _store(
        self, verb: str, content: bytes, path: str, overwrite: bool, like: Path | None
    ) -> Receipt:
        place, replaced = self._destination(path, overwrite)
        evidence = _evidence(path, content)
        place.parent.mkdir(parents=True, exist_ok=True)
        disk.store(content, place, overwrite=overwrite, like=place if replaced else like)
        data = _facts(path, content) | {"replaced_sha256": replaced}
        return _read_back(verb, place, data, evidence)


def _regular(place: Path, path: str) -> Path:
    # Opening a pipe or a device could block for ever.
    if (kind := disk.describe(place)["kind"]) != "file":
        raise Refused("not_a_file", f"'{path}' is not a regular file ({kind})")
    return place


def _to_bytes(text: str | None, base64: str | None, encoding: str) -> bytes:
    try:
        if text is not None and base64 is None:
            return text.encode(encoding)
        if base64 is not None and text is None:
            return b64decode("".join(base64.split()), validate=True)
    except (LookupError, ValueError):
        fault = "`base64` is malformed" if text is None else f"`text` cannot be put in {encoding}"
        raise Refused("bad_encoding", fault) from None
    raise Refused("invalid_arguments", "give exactly one of `text` and `base64`")


def _facts(path: str, content: bytes) -> dict[str, Any]:
    return {"path": path, "size": len(content), "sha256": hashlib.sha256(content).hexdigest()}


def _summary(data: dict[str, Any]) -> str:
    return f"{data['path']} ({data['size']} bytes, SHA-256 {data['sha256'][:12]}…)"


def _evidence(path: str, content: bytes) -> Attachment:
    name = PurePath(path).name
    media_type, compression = mimetypes.guess_type(name)
    if compression or not media_type:
        media_type = "application/octet-stream"
    return attach(content, name, media_type, metadata={"path": path})


def _observed(summary: str, data: dict[str, Any], *evidence: Attachment) -> Receipt:
    return Receipt("completed", False, "none", summary, data, attachments=evidence)


def _read_back(verb: str, place: Path, data: dict[str, Any], *evidence: Attachment) -> Receipt:
    if (found := disk.checksum(place)) == data["sha256"]:
        summary = f"{verb} {_summary(data)}"
        return Receipt("completed", True, "applied", summary, data, attachments=evidence)
    message = f"'{data['path']}' read back as {found}, not {data['sha256']}"
    error = CallError("checksum_mismatch", message)
    return Receipt("failed", False, "applied", "", data | {"sha256": found}, error, evidence)


def _explaining(tool: Callable[..., Receipt], *, writes: bool) -> Callable[..., Receipt]:
    """What the system refuses has a known result, so it is a failure and not an unknown."""

    @functools.wraps(tool)
    def call(**arguments: Any) -> Receipt:
        try:
            return tool(**arguments)
        except OSError as error:
            codes = {
                FileNotFoundError: "not_found",
                FileExistsError: "exists",
                PermissionError: "permission_denied",
                NotADirectoryError: "not_a_folder",
            }
            code = codes.get(type(error), "io_error")
            paths = " to ".join(f"'{arguments[key]}'" for key in ("path", "to") if key in arguments)
            return Receipt(
                "failed",
                side_effects="possible" if writes else "none",
                error=CallError(code, f"cannot {tool.__name__} {paths}: {error.strerror}"),
            )

    return call


def main() -> None:
    root, trace = os.environ["ARTEMIS_FILES_ROOT"], Path(os.environ["ARTEMIS_TRACE"])
    files = Files(root, float(os.environ["ARTEMIS_FILES_MEGABYTES"]), trace)
    server = ToolServer()
    for reading in (files.list, files.stat, files.read, files.keep):
        server.tool(_explaining(reading, writes=False))
    for writing in (files.write, files.copy, files.deliver, files.move, files.delete):
        server.tool(_explaining(writing, writes=True))
    server.run()


if __name__ == "__main__":
    main()
