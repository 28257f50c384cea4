"""Formats, and the services that write a report to a file."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import IO, BinaryIO, Protocol

from attrs import field, frozen

from artemis_hookspecs.records import TaskRecord
from artemis_hookspecs.report import Report
from artemis_hookspecs.services import HostAPI

__all__ = ["Download", "Exports", "Folder", "Packing", "Player", "ReportFormat"]


class Folder(Protocol):
    """Takes the files of a format that has several, for a folder on disk or a ZIP."""

    def add(self, place: str, content: bytes | IO[bytes], *, compress: bool = False) -> str:
        """Add a file, once, at a relative path such as `a/b.png`. Returns its SHA-256.

        A stream must be seekable, and is read from its start.
        """


@frozen
class ReportFormat:
    """A format has `write`, for one file, or `fill`, for several, which are packed as a ZIP.

    `title` names it in menus, through the message catalog. With `unpacked`, an export to a path
    is a folder, and only a download is a ZIP. With `in_bundles`, evidence bundles include it.
    """

    name: str
    suffix: str
    media_type: str
    write: Callable[[Report, BinaryIO], None] | None = None
    fill: Callable[[HostAPI, Report, Folder], None] | None = field(default=None, kw_only=True)
    title: str = field(default="", kw_only=True)
    unpacked: bool = field(default=False, kw_only=True)
    in_bundles: bool = field(default=False, kw_only=True)

    def __attrs_post_init__(self) -> None:
        if (self.write is None) == (self.fill is None):
            raise ValueError(f"the format '{self.name}' needs either `write` or `fill`")


class Player(Protocol):
    """The video player, for pages that open from disk. Provided by the `player` plugin."""

    def assets(self) -> Sequence[Path]:
        """Style sheets and classic scripts, which a page links in this order."""

    def html(
        self,
        task: TaskRecord,
        language: str,
        addresses: Mapping[str, str],
        add: Callable[[str, bytes], str],
    ) -> str:
        """Trusted markup, with its data, for the element `#player`; empty without footage.

        `addresses` has the URL of every intact file, by evidence id. `add(name, content)` keeps
        a further file with the page, and returns its URL. The page fires `step` on that element
        and listens for `reach`, as the console's does.
        """


@frozen
class Packing:
    """How far an export is: `done` of `total` tasks are read, and `size` bytes written."""

    done: int = 0
    total: int = 0
    size: int = 0


@frozen
class Download:
    """A file in the cache, and the name to offer it under. Send it at once; never write to it."""

    path: Path
    name: str
    media_type: str


class Exports(Protocol):
    """Writes report files. Provided by the `export` plugin. A failure leaves no partial file.

    `progress` is called often, on the exporting thread. An `ArtemisError` from it cancels.
    """

    def formats(self) -> Sequence[ReportFormat]: ...

    def format_of(self, path: Path) -> str:
        """The name of the format that a file's suffix stands for. Raises `InputError` if none."""

    def task(
        self,
        task_id: str,
        format: str,
        *,
        to: str | Path,
        language: str | None = None,
        progress: Callable[[Packing], None] | None = None,
    ) -> Path: ...

    def batch(
        self,
        batch_id: str,
        format: str,
        *,
        to: str | Path,
        language: str | None = None,
        progress: Callable[[Packing], None] | None = None,
    ) -> Path: ...

    def download(
        self,
        task_or_batch_id: str,
        format: str,
        *,
        language: str | None = None,
        progress: Callable[[Packing], None] | None = None,
    ) -> Download:
        """The report as one file, which is written only if the cache has none that is current."""

    def packing(self, task_id: str) -> bool:
        """Whether a report that holds this task is being written, in any process."""
