"""A task's stored files as blocks. Each is checked against its hash before it is shown."""

import hashlib
from collections.abc import Iterable, Iterator, Set
from io import FileIO
from pathlib import Path

from artemis_builtins.report.wording import Wording, joined
from artemis_hookspecs import Block, Evidence, FileRef, Image, Missing, TaskRecord, Text

EXCERPT_LENGTH = 1200
_CHUNK = 1 << 19
_KEPT_OF_A_TASK = 4 << 20
_PICTURE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp", "image/bmp", "image/tiff")
_TEXT_TYPES = ("json", "xml", "yaml", "javascript")


def files_of(task: TaskRecord) -> Iterator[Evidence]:
    """All but its videos."""
    for step in task.steps:
        for call in step.calls:
            yield from call.evidence
    yield from task.files


class EvidenceBlocks:
    """`shown` are the files that plugins' sections draw already.

    `contents` has small, intact files by their hash, so that a format need not read them again.
    """

    def __init__(
        self, task: TaskRecord, videos: Iterable[Evidence], shown: Set[Path], words: Wording
    ) -> None:
        self._words, self._shown = words, shown
        self.stored = {file.id: file for file in (*files_of(task), *videos)}
        self.contents: dict[str, bytes] = {}
        self._room = _KEPT_OF_A_TASK
        distinct = {str(file.path): file for file in self.stored.values()}
        self._faults = {path: self._examine(path, file) for path, file in distinct.items()}
        self.cited = {reference for check in task.checks for reference in check.evidence}

    def fault(self, file: Evidence) -> str:
        """Why the file on disk is not the one that was stored, if so."""
        return self._faults[str(file.path)]

    def picture(self, file: Evidence, role: str = "") -> Image | Missing:
        caption = joined(role or file.name, file.id)
        if fault := self.fault(file):
            return Missing(fault.format(name=caption))
        return Image(file.path, joined(caption, flaw_of(file, self._words)), file.id, _marks(file))

    def blocks(self, file: Evidence, *, excerpt: bool) -> list[Block]:
        if file.kind == "image":
            return [self.picture(file)]
        if fault := self.fault(file):
            return [Missing(fault.format(name=joined(file.name, file.id)))]
        blocks: list[Block] = [FileRef(file.name, file.path, file.sha256, file.id)]
        if file.flaw:
            blocks.append(Text(flaw_of(file, self._words), tone="warning"))
        if file.media_type.startswith(_PICTURE_TYPES) and file.path not in self._shown:
            blocks.append(self.picture(file))
        if excerpt and (start := excerpt_of(file, self._words)):
            blocks.append(Text(start, "code"))
        return blocks

    def _examine(self, path: str, file: Evidence) -> str:
        _, digest, last = self._words.gettext, hashlib.sha256(), b""
        try:
            with FileIO(path) as content:
                while chunk := content.read(min(file.size + 1, _CHUNK)):
                    digest.update(last := chunk)
        except FileNotFoundError:
            return _("{name}: the file is missing.")
        except OSError:
            return _("{name}: the file cannot be read.")
        if digest.hexdigest() != file.sha256:
            return _("{name}: the file is damaged; it no longer matches its SHA-256.")
        if len(last) == file.size <= self._room:
            self.contents[file.sha256] = last
            self._room -= file.size
        return ""


def flaw_of(file: Evidence, words: Wording) -> str:
    if not file.flaw:
        return ""
    return words.gettext("Not valid as evidence: {flaw}").format(flaw=words.sentence(file.flaw))


def excerpt_of(file: Evidence, words: Wording) -> str:
    """The start of a file, if it is text."""
    if not _is_text(file.media_type):
        return ""
    with file.path.open(encoding="utf-8", errors="backslashreplace") as content:
        start, more = content.read(EXCERPT_LENGTH), content.read(1)
    if not more:
        return start.rstrip("\n")
    note = words.gettext("[… the rest is in the file, {size} bytes in all]")
    return f"{start}\n{note.format(size=file.size)}"


def _is_text(media_type: str) -> bool:
    name = media_type.partition(";")[0].strip().lower()
    return name.startswith("text/") or name.endswith(_TEXT_TYPES)


def _marks(file: Evidence) -> list[tuple[float, float]]:
    view = file.view
    return [(x / view.width, y / view.height) for x, y in file.points] if view else []
