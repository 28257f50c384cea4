"""Fills a bundle: each task's files and record, the reports, and the index."""

import io
import json
import pickle
from collections.abc import Iterator
from tempfile import TemporaryFile
from typing import IO, BinaryIO, cast

from attrs import evolve

from artemis_builtins.bundle.checksums import CHECKSUMS, FORMAT, INDEX, VERSION, checksum_lines
from artemis_builtins.bundle.index import index_entry, portable_record, record_place
from artemis_hookspecs import (
    ArtemisError,
    Exports,
    Folder,
    HostAPI,
    Report,
    ReportFile,
    TaskReport,
    to_plain,
)


class _IndexedFolder:
    """A `Folder` that notes the hash and size of all that is added."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self.digests: dict[str, str] = {}
        self.sizes: dict[str, int] = {}

    def add(self, place: str, content: bytes | IO[bytes], *, compress: bool = False) -> str:
        self.digests[place] = self._folder.add(place, content, compress=compress)
        size = len(content) if isinstance(content, bytes) else content.seek(0, io.SEEK_END)
        self.sizes[place] = size
        return self.digests[place]


def pack(host: HostAPI, report: Report, folder: Folder) -> None:
    bundle = _IndexedFolder(folder)
    with TemporaryFile() as chapters, TemporaryFile() as index:
        index.write(_json(_heading(report))[:-1] + b',\n"tasks": [')
        for number, chapter in enumerate(report.tasks()):
            place = report.folders[chapter.task.id]
            for file in chapter.intact_files():
                _add_file(bundle, file)
            record = _json(portable_record(chapter), indent=1)
            bundle.add(record_place(place), record, compress=True)
            index.write((b",\n" if number else b"\n") + _json(index_entry(chapter, place)))
            pickle.dump(chapter, chapters)

        # Every report draws these very chapters, so they agree even while the batch runs.
        def packed_chapters() -> Iterator[TaskReport]:
            chapters.seek(0)
            return (pickle.load(chapters) for _task in report.folders)

        _add_reports(host, evolve(report, tasks=packed_chapters, bundled=True), bundle)
        index.write(b'\n],\n"files": {')
        for number, (place, digest) in enumerate(bundle.digests.items()):
            entry = _json({place: {"sha256": digest, "size": bundle.sizes[place]}})
            index.write((b",\n" if number else b"\n") + entry[1:-1])
        index.write(b"\n}}\n")
        bundle.add(INDEX, index, compress=True)
    folder.add(CHECKSUMS, checksum_lines(bundle.digests), compress=True)


def _heading(report: Report) -> dict[str, object]:
    batch = report.batch
    return {
        "format": FORMAT,
        "version": VERSION,
        "title": report.title,
        "language": report.language,
        "batch": batch and {**to_plain(batch), "passed": batch.passed},
    }


def _add_file(bundle: Folder, file: ReportFile) -> None:
    with file.path.open("rb") as content:
        digest = bundle.add(file.place, content)
    if file.evidence and digest != file.evidence.sha256:
        raise ArtemisError(f"{file.path} changed while it was being packed; export again")


def _add_reports(host: HostAPI, report: Report, bundle: Folder) -> None:
    for format in host.get(Exports).formats():
        if format.in_bundles and format.fill:
            format.fill(host, report, bundle)
        elif format.in_bundles and format.write:
            with TemporaryFile() as file:
                format.write(report, cast(BinaryIO, file))
                bundle.add(f"report{format.suffix}", file)


def _json(value: object, indent: int | None = None) -> bytes:
    # A lone surrogate becomes the escape that JSON has for it.
    return json.dumps(value, ensure_ascii=False, indent=indent).encode(errors="backslashreplace")
