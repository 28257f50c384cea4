"""Checks a tool's reply, and stages the files that it attached."""

import os
import stat
from collections.abc import Mapping
from pathlib import Path

from attrs import evolve

from artemis_hookspecs import (
    MEDIA_TYPE,
    Attachment,
    Call,
    CallError,
    InputError,
    PluginError,
    Receipt,
    Source,
    ToolError,
    hooks,
)
from artemis_host.core import Core
from artemis_host.ledger import Incoming, Ledger

MAX_ATTACHMENTS = 1000


def _malformed(cause: object) -> ToolError:
    return ToolError("malformed_result", f"the reply breaks the contract: {cause}", replied=True)


class Intake:
    def __init__(self, core: Core, ledger: Ledger, max_bytes: int) -> None:
        self._core, self._ledger, self._max_bytes = core, ledger, max_bytes

    def receipt(self, envelope: object) -> Receipt:
        try:
            receipt = self._core.packages.reader.read(envelope, Receipt)
        except InputError as error:
            raise _malformed("; ".join(map(str, error.problems[:5]))) from None
        if not isinstance(envelope, dict) or envelope.get("contract") != 1:
            raise _malformed("contract must be 1")
        if (receipt.outcome == "completed") != (receipt.error is None):
            raise _malformed("error must be null when, and only when, the outcome is completed")
        if receipt.outcome == "not_executed" and envelope.get("side_effects", "none") != "none":
            raise _malformed("a call that was not executed cannot have side effects")
        if len(receipt.attachments) > MAX_ATTACHMENTS:
            raise _malformed(f"more than {MAX_ATTACHMENTS} attachments")
        if receipt.outcome == "not_executed":
            return evolve(receipt, verified=False, side_effects="none")
        return receipt if receipt.outcome == "completed" else evolve(receipt, verified=False)

    def files(
        self, call: Call, receipt: Receipt, sources: Mapping[str, Source], visual: bool
    ) -> tuple[Receipt, list[Incoming]]:
        """The sound attachments. An unsound one makes the whole outcome `unknown`."""
        files = []
        for attachment in receipt.attachments:
            try:
                files.append(self._take(call, attachment, sources, visual))
            except ToolError as error:
                claimed = f"the tool reported {receipt.outcome}, but '{attachment.path}' {error}"
                affected = receipt.error.resources if receipt.error else ()
                receipt = evolve(
                    receipt,
                    outcome="unknown",
                    verified=False,
                    error=CallError(error.code, claimed, reobserve=True, resources=affected),
                )
        return receipt, files

    def _take(
        self, call: Call, attachment: Attachment, sources: Mapping[str, Source], visual: bool
    ) -> Incoming:
        source, view, mask = call.source, attachment.view, self._ledger.mask
        if not MEDIA_TYPE.fullmatch(attachment.media_type):
            raise ToolError("evidence_malformed", "has no valid media type")
        if view:
            if view.resource not in sources:
                raise ToolError("evidence_wrong_source", f"shows {view.resource}, not its resource")
            view = evolve(
                view, target=mask.text(view.target), capture_id=mask.text(view.capture_id)
            )
            source = evolve(sources[view.resource], target=view.target)
        path = self._inside_trace(attachment.path)
        try:
            # Without O_NONBLOCK, opening a named pipe would wait for ever.
            flags = getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_NOFOLLOW", 0)
            file = open(path, "rb", opener=lambda name, mode: os.open(name, mode | flags))  # noqa: SIM115
        except OSError as error:
            raise ToolError("evidence_missing", f"cannot be read: {error.strerror}") from None
        with file:
            status = os.fstat(file.fileno())
            if not stat.S_ISREG(status.st_mode):
                raise ToolError("evidence_missing", "is not a plain file")
            if status.st_size > self._max_bytes:
                self._ledger.account_for(path)
                raise ToolError("evidence_too_large", "is larger than limits.attachment_mb")
            staged = self._ledger.stage(file, attachment.media_type)
        if staged.original_sha256 != attachment.sha256.lower():
            raise ToolError("evidence_hash_mismatch", "does not have the hash that was stated")
        self._ledger.account_for(path)
        flaws = [str(flaw)] if (flaw := attachment.metadata.get("flaw")) else []
        if attachment.kind == "image" and not staged.size:
            flaws.append("the picture is empty")
        if attachment.kind == "image" and visual and not view:
            flaws.append("the picture does not say what it shows")
        try:
            found = self._core.plugins.collect(
                hooks.artemis_validate_evidence, call, attachment, staged.path
            )
            flaws += [str(each.value) for each in found]
        except PluginError as error:
            flaws.append(str(error))
        return Incoming(
            staged,
            Path(attachment.path).name,
            attachment.kind,
            attachment.media_type,
            source,
            attachment.role,
            view,
            attachment.captured_at,
            {**attachment.metadata, "flaw": "; ".join(flaws)} if flaws else attachment.metadata,
        )

    def _inside_trace(self, relative: str) -> Path:
        try:
            path = (self._ledger.trace / relative).resolve()
        except (OSError, ValueError, RuntimeError):
            raise ToolError("evidence_missing", "is not a usable path") from None
        # The workplace is under the resolved home, so a trace swapped for a link fails this too.
        if not path.is_relative_to(self._ledger.trace):
            raise ToolError("evidence_outside_trace", "is outside the task's trace folder")
        return path
