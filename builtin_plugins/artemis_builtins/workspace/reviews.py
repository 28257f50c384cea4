"""Reading and saving reviews. Each package has one record for each task."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

from artemis_hookspecs import (
    Callers,
    Clock,
    CodedConflict,
    Contribution,
    Exports,
    Field,
    FieldKind,
    HostAPI,
    Manifest,
    PluginError,
    Records,
    Review,
    ReviewRevision,
    Task,
    UnavailableError,
    WorkspaceDeclaration,
    hooks,
    to_plain,
)

NAMESPACE = "task_extensions"
_UNSAVED: Mapping[str, Any] = {"revision": 0, "values": {}, "history": []}


class _Replayed(Exception):
    """Leaves the write transaction with nothing written."""


class Reviews:
    """Implements `Workspace`, and saves for the review API."""

    def __init__(self, host: HostAPI) -> None:
        self._host = host

    @cached_property
    def field_kinds(self) -> Mapping[str, FieldKind]:
        return {name: kind.value for name, kind in self._offered.items()}

    @cached_property
    def _offered(self) -> Mapping[str, Contribution[FieldKind]]:
        return {kind.value.name: kind for kind in self._host.collect(hooks.artemis_field_kinds)}

    def formatted(self, field: Field, value: str) -> str:
        """A value as reports show it."""
        if not (value and (kind := self._offered.get(field.kind))):
            return value
        try:
            return kind.value.format(field, value)
        except Exception as error:
            raise PluginError(kind.plugin, f"formatting '{field.id}' raised {error!r}") from error

    def read(self, task_id: str) -> list[Review]:
        return next(self.reviews([task_id]))

    def reviews(self, task_ids: Iterable[str]) -> Iterator[list[Review]]:
        """All by the same declarations."""
        manifests = self._manifests()
        for task_id in task_ids:
            stored = self._host.get(Records).get(NAMESPACE, task_id) if manifests else {}
            yield [_extension(each, stored.get(each.id, _UNSAVED)) for each in manifests]

    def reviewed(self, batch_id: str) -> set[str] | None:
        fields = [
            (it.id, field.id) for it in self._manifests() for field in _declaration(it).fields
        ]
        if not fields:
            return None
        return {
            task_id
            for task_id, stored in self._host.get(Records).of_batch(NAMESPACE, batch_id).items()
            if any(stored.get(package, _UNSAVED)["values"].get(field) for package, field in fields)
        }

    def editable(self, task: Task) -> bool:
        """Whether the one who is asking could save."""
        caller = self._host.get(Callers).current()
        return task.finished and (caller is None or caller.may("reviewer"))

    def save(
        self,
        task_id: str,
        plugin_id: str,
        values: Mapping[str, str],
        expected_revision: int,
        request_id: str,
        by: str,
    ) -> list[Review]:
        """Store `values` over the revision that the writer saw, and return what `read` would."""
        task = self._host.tasks.summary(task_id)
        manifest = next((each for each in self._manifests() if each.id == plugin_id), None)
        if manifest is None:
            raise CodedConflict(
                "plugin_not_enabled", f"no enabled package '{plugin_id}' has panels"
            )
        if not task.finished:
            raise CodedConflict("task_not_terminal", "a task is read-only until it has finished")
        fields = _declaration(manifest).fields
        content = json.dumps([expected_revision, values], sort_keys=True)
        digest = hashlib.sha256(content.encode()).hexdigest()
        # Plugins' validators run outside the transaction, though their answer counts last.
        problems = self._problems(fields, values)
        exports, clock = self._exports(), self._host.get(Clock)

        def change(stored: Mapping[str, Any] | None) -> Mapping[str, Any]:
            stored = stored or _UNSAVED
            for entry in stored["history"]:
                if entry["request_id"] == request_id:
                    if entry["request_digest"] == digest:
                        raise _Replayed
                    raise CodedConflict(
                        "request_conflict", "changed content needs a new request_id"
                    )
            if exports and exports.packing(task_id):
                raise CodedConflict("export_in_progress", "a report is being packed; retry shortly")
            if stored["revision"] != expected_revision:
                raise CodedConflict(
                    "revision_conflict",
                    f"the review is at revision {stored['revision']}, not {expected_revision}; "
                    "read it again and merge",
                )
            if problems:
                raise CodedConflict("invalid_value", "; ".join(problems))
            state = {
                "revision": expected_revision + 1,
                "values": {**{field.id: "" for field in fields}, **stored["values"], **values},
            }
            entry = {
                **state,
                "saved_at": to_plain(clock.now()),
                "version": manifest.version,
                "request_id": request_id,
                "updated_by": by,
                "request_digest": digest,
            }
            # Declarations are most of an entry, so they are stored only where they change.
            earlier = (each["fields"] for each in reversed(stored["history"]) if "fields" in each)
            if next(earlier, None) != (declared := to_plain(fields)):
                entry["fields"] = declared
            return {**state, "history": [*stored["history"], entry]}

        try:
            saved = self._host.get(Records).update(NAMESPACE, task_id, plugin_id, change)
        except _Replayed:
            return self.read(task_id)
        # The reply holds this save's own revision, even if another has landed since.
        manifests = self._manifests()
        others = any(each.id != plugin_id for each in manifests)
        stored = {**(self._host.get(Records).get(NAMESPACE, task_id) if others else {})}
        stored[plugin_id] = saved
        return [_extension(each, stored.get(each.id, _UNSAVED)) for each in manifests]

    def _manifests(self) -> list[Manifest]:
        return [each.manifest for each in self._host.packages.enabled() if each.manifest.workspace]

    def _exports(self) -> Exports | None:
        try:
            return self._host.get(Exports)
        except UnavailableError:
            return None

    def _problems(self, fields: Sequence[Field], values: Mapping[str, str]) -> list[str]:
        declared = {field.id: field for field in fields}
        found = ((name, self._problem(declared.get(name), value)) for name, value in values.items())
        return [f"{name}: {problem}" for name, problem in found if problem]

    def _problem(self, field: Field | None, value: str) -> str | None:
        if field is None:
            return "the package declares no such field"
        if not value:
            return None
        if len(value) > field.max_length:
            return f"has {len(value)} characters; the most is {field.max_length}"
        if field.kind not in self.field_kinds:
            return f"no loaded extension provides the field kind '{field.kind}'"
        kind = self._offered[field.kind]
        try:
            return kind.value.validate(field, value)
        except Exception as error:  # As a refusal, it lets the reviewer correct the value.
            return str(PluginError(kind.plugin, f"checking it raised {error!r}"))


def _declaration(manifest: Manifest) -> WorkspaceDeclaration:
    return manifest.workspace or WorkspaceDeclaration()


def _extension(manifest: Manifest, stored: Mapping[str, Any]) -> Review:
    declaration = _declaration(manifest)
    return Review(
        manifest.id,
        manifest.name,
        manifest.version,
        declaration,
        stored["revision"],
        {field.id: stored["values"].get(field.id, "") for field in declaration.fields},
        list(_revisions(stored["history"])),
    )


def _revisions(entries: Iterable[Mapping[str, Any]]) -> Iterator[ReviewRevision]:
    fields: Sequence[Mapping[str, Any]] = ()
    for entry in entries:
        fields = entry.get("fields", fields)
        yield ReviewRevision(
            entry["revision"],
            entry["saved_at"],
            entry["version"],
            fields,
            entry["values"],
            entry["request_id"],
            entry.get("updated_by", ""),
        )
