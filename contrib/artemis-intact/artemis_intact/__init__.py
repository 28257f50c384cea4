"""Flags an attached file that is not what its name or type says, such as a cut-off download."""

from collections.abc import Iterator
from pathlib import Path

from artemis_hookspecs import Attachment, Problem, hookimpl


@hookimpl
def artemis_validate_evidence(attachment: Attachment, path: Path) -> Iterator[Problem]:
    # Screenshots are a tool's own work, and decoding each would slow every step.
    if attachment.kind in ("file", "response"):
        from artemis_intact.formats import fault

        name = Path(attachment.path).name
        if found := fault(path, name, attachment.media_type):
            yield Problem(name, found)
