"""Gives each path to the reader that knows it."""

import hashlib
import stat
from collections import defaultdict
from collections.abc import Sequence
from io import FileIO
from itertools import chain
from pathlib import Path

from artemis_hookspecs import Batch, HostAPI, InputError, Journal, ResultReader, hooks

_LARGEST_FILE = 256 * 2**20


class ResultImports:
    def __init__(self, host: HostAPI) -> None:
        self._host = host

    def read(self, paths: Sequence[str | Path], title: str = "") -> Batch:
        if isinstance(paths, str | Path) or not paths:
            raise InputError("give a list of the files and folders to import")
        readers = [each.value for each in self._host.collect(hooks.artemis_result_readers)]
        places = [Path(path).resolve() for path in paths]
        found: defaultdict[ResultReader, dict[tuple[bytes, str], Path]] = defaultdict(dict)
        try:
            for place in places:
                reader, files = _recognise(readers, place)
                for file in files:
                    found[reader].setdefault((_digest(file), file.name), file)
            digests = sorted(digest for files in found.values() for digest, _ in files)
            results = (reader.read(list(files.values())) for reader, files in found.items())
            return self._host.get(Journal).store(
                chain.from_iterable(results),
                title or _title(places),
                key=hashlib.sha256(b"".join(digests)).hexdigest(),
                extend=True,
            )
        except OSError as error:
            raise InputError(f"cannot read {error.filename}: {error.strerror}") from None


def _recognise(readers: Sequence[ResultReader], path: Path) -> tuple[ResultReader, Sequence[Path]]:
    path.stat()
    known = [(reader, files) for reader in readers if (files := reader.find(path))]
    if not known:
        kinds = " or ".join(reader.title for reader in readers) or "results that a plugin reads"
        raise InputError(f"{path} holds no {kinds}")
    if len(known) > 1:
        kinds = " and ".join(f"{reader.title} (such as {files[0]})" for reader, files in known)
        raise InputError(
            f"{path} holds both {kinds}, which may be the same tests; name the ones to import"
        )
    return known[0]


def _digest(path: Path) -> bytes:
    status = path.stat()
    if not stat.S_ISREG(status.st_mode) or status.st_size > _LARGEST_FILE:
        raise InputError(f"{path} is not a plain file of at most {_LARGEST_FILE >> 20} MiB")
    with FileIO(path) as file:
        return hashlib.sha256(file.readall()).digest()


def _title(paths: Sequence[Path]) -> str:
    more = f" and {len(paths) - 3} more" if len(paths) > 3 else ""
    return ", ".join(path.name for path in paths[:3]) + more
