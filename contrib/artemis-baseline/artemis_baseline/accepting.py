"""`artemis baseline accept`: only a person's command ever writes a baseline."""

import hashlib
from collections.abc import Collection
from pathlib import Path

from artemis_baseline.comparisons import baseline_path, comparisons
from artemis_hookspecs import Batch, Evidence, HostAPI, InputError, TaskFilter


def accept(host: HostAPI, id: str, names: Collection[str], folder: Path) -> list[Path]:
    """Write the pictures that did not match or had no baseline, and return their paths."""
    chosen = _unmatched(host, id, names)
    if absent := [name for name in names if name not in chosen]:
        raise InputError(f"{id} has no new or changed picture named {', '.join(absent)}")
    if not chosen:
        raise InputError(f"{id} has no new or changed picture")
    try:
        contents = {baseline_path(folder, name): _intact(file) for name, file in chosen.items()}
        folder.mkdir(parents=True, exist_ok=True)
        for path, content in contents.items():
            (draft := path.with_suffix(".draft")).write_bytes(content)
            draft.replace(path)
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}") from error
    return list(contents)


def _unmatched(host: HostAPI, id: str, names: Collection[str]) -> dict[str, Evidence]:
    found = host.tasks.find(id)
    tasks = host.tasks.list(TaskFilter(batch_id=found.id)) if isinstance(found, Batch) else [found]
    chosen: dict[str, Evidence] = {}
    for task in tasks:
        for each in comparisons(host.tasks.get(task.id)):
            if each.call.data.get("matches") or (names and each.name not in names):
                continue
            if chosen.setdefault(each.name, each.actual).sha256 != each.actual.sha256:
                raise InputError(f"{id} has different pictures for '{each.name}'; accept one task")
    return chosen


def _intact(file: Evidence) -> bytes:
    content = file.path.read_bytes()
    if hashlib.sha256(content).hexdigest() != file.sha256:
        raise InputError(f"the stored picture {file.id} is damaged; run the case again")
    return content
