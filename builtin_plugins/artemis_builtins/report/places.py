"""Where a task's files go in a folder or bundle. Ids keep every place apart, whatever the names."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path

from artemis_builtins.report.cleaning import Cleaner
from artemis_builtins.report.evidence import EvidenceBlocks
from artemis_hookspecs import BeforeAfter, FileRef, Image, ReportFile, Section, Source, Task

# Short enough to stay within Windows' 260 characters under a folder such as Downloads.
_LONGEST_NAME = 48
_UNPORTABLE = re.compile(r"[^\w.()+=-]+")
_DEVICE = re.compile(r"(con|prn|aux|nul|com[\d¹²³]|lpt[\d¹²³])(\.|$)", re.IGNORECASE)
_SUFFIX = re.compile(r"\.[A-Za-z0-9]{1,10}$")


def folder_of(task: Task) -> str:
    case = _portable(task.case_id)
    return f"cases/{'_' if _DEVICE.match(case) else ''}{case}/round-{task.round}-{task.id}"


def placed_files(
    folder: str, evidence: EvidenceBlocks, contributed: Sequence[Section], clean: Cleaner
) -> dict[str, ReportFile]:
    files = {}
    pictures: dict[tuple[str, Source], str] = {}
    for file in evidence.stored.values():
        name = clean.text(file.name)
        place = f"{folder}/{file.id.rpartition('-')[2]}-{_file_name(name, file.path)}"
        if file.kind == "image":
            place = pictures.setdefault((str(file.path), file.source), place)
        fault = evidence.fault(file).format(name=name)
        content = evidence.contents.get(file.sha256)
        files[file.id] = ReportFile(name, file.path, place, file, fault, content)
    for block in shown_files(contributed):
        known = files.get(block.evidence_id)
        if not (known and known.path == block.path) and str(block.path) not in files:
            name = block.name if isinstance(block, FileRef) else clean.text(block.path.name)
            place = f"{folder}/x{len(files) + 1}-{_file_name(name, block.path)}"
            files[str(block.path)] = ReportFile(name, block.path, place)
    return files


def shown_files(sections: Sequence[Section]) -> Iterator[Image | FileRef]:
    for section in sections:
        for block in section.blocks:
            parts = (block.before, block.after) if isinstance(block, BeforeAfter) else (block,)
            yield from (part for part in parts if isinstance(part, Image | FileRef))


def _file_name(name: str, stored: Path) -> str:
    name = name.rstrip("/").rpartition("/")[2]
    if suffix := _SUFFIX.search(name):
        return _portable(name[: suffix.start()]) + suffix[0]
    suffix = _SUFFIX.search(stored.name)
    return _portable(name) + (suffix[0] if suffix else "")


def _portable(text: str) -> str:
    name = _UNPORTABLE.sub("_", unicodedata.normalize("NFC", text))
    return name[:_LONGEST_NAME].strip(".") or "_"
