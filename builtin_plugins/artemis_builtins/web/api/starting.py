"""Starting tasks from a prompt or a case file."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory
from typing import Any

from attrs import evolve, frozen

from artemis_builtins.web.api.schemas import Schema, record, text
from artemis_hookspecs import (
    ApiCall,
    Batch,
    Case,
    CaseFiles,
    HostAPI,
    InputError,
    Operation,
    Problem,
    Scheduler,
    Task,
    UnavailableError,
)

_RECORDING = "recording.enabled"
_OPTIONS: Mapping[str, Schema] = {
    "title": text(200),
    "mode": text(64),
    "device": text(200),
    "plugins": {"type": "array", "items": text(64, 1), "maxItems": 100},
    "record": {"type": "boolean"},
}


@frozen
class PluginChoice:
    id: str
    name: str
    description: str


@frozen
class StartOptions:
    """`recording` is the default of the recording switch, or None where nothing can record."""

    modes: list[str]
    plugins: list[PluginChoice]
    suffixes: list[str]
    recording: bool | None


def start_options(host: HostAPI) -> StartOptions:
    can_record = any(setting.key == _RECORDING for setting in host.settings.declared())
    manifests = [package.manifest for package in host.packages.enabled()]
    try:
        suffixes = list(host.get(CaseFiles).suffixes())
    except UnavailableError:
        suffixes = []
    return StartOptions(
        list(host.tasks.modes),
        [PluginChoice(m.id, m.name, m.description) for m in manifests if m.executable],
        suffixes,
        host.settings.get(_RECORDING) if can_record else None,
    )


def operations(host: HostAPI) -> list[Operation]:
    def start_prompt(call: ApiCall) -> Task:
        prompt = call.body["prompt"]
        if not prompt.strip():
            raise InputError([Problem("body.prompt", "is empty; say what the task should do")])
        title = call.body.get("title", "").strip() or prompt.strip().splitlines()[0][:60]
        case = Case(call.body.get("case_id", "").strip() or "PROMPT", title, prompt)
        scheduler = host.get(Scheduler)
        task = host.tasks.enqueue(_with_options(case, call.body))
        scheduler.start_task(task.id)
        return task

    def start_file(call: ApiCall) -> Batch:
        cases = _read_upload(host.get(CaseFiles), call)
        scheduler = host.get(Scheduler)
        title = call.body.get("title", "").strip() or PurePath(call.body["filename"]).stem
        batch = host.tasks.submit([_with_options(case, call.body) for case in cases], title)
        scheduler.start(batch.id)
        return host.tasks.batch(batch.id)

    upload = {"filename": text(200, 1), "content": {"type": "string"}}
    return [
        Operation(
            "GET",
            "/api/start-options",
            "List the modes, plugins and file types that a task can be started with",
            lambda _call: start_options(host),
            StartOptions,
            role="operator",
        ),
        Operation(
            "POST",
            "/api/tasks",
            "Start a task from a prompt",
            start_prompt,
            Task,
            body=record(
                {"prompt": {"type": "string", "minLength": 1}}, {"case_id": text(200), **_OPTIONS}
            ),
            status=201,
            role="operator",
        ),
        Operation(
            "POST",
            "/api/batches",
            "Start a batch from a case file",
            start_file,
            Batch,
            body=record(upload, {"encoding": {"enum": ["text", "base64"]}, **_OPTIONS}),
            status=201,
            role="operator",
        ),
    ]


def _with_options(case: Case, options: Mapping[str, Any]) -> Case:
    return evolve(
        case,
        mode=case.mode if case.steps else options.get("mode") or case.mode,
        device=options.get("device", "").strip() or case.device,
        plugins=tuple(dict.fromkeys([*case.plugins, *options.get("plugins", ())])),
        settings={
            **case.settings,
            **({_RECORDING: options["record"]} if "record" in options else {}),
        },
    )


def _read_upload(case_files: CaseFiles, call: ApiCall) -> Sequence[Case]:
    upload, name = call.body, call.body["filename"]
    suffix = Path(name).suffix.lower()
    if suffix not in case_files.suffixes():
        known = ", ".join(case_files.suffixes())
        raise InputError([Problem(name, f"is not a case file; these kinds can be read: {known}")])
    is_base64 = upload.get("encoding") == "base64"
    data = call.decoded("content") if is_base64 else upload["content"].encode()
    with TemporaryDirectory(prefix="artemis-upload-") as folder:
        # The sender's name for the file never touches the disk; it only appears in messages.
        path = Path(folder, f"upload{suffix}")
        path.write_bytes(data)

        def named(message: str) -> str:
            return message.replace(os.fspath(path), name)

        try:
            return [evolve(case, origin=named(case.origin)) for case in case_files.read([path])]
        except InputError as error:
            problems = [Problem(named(p.where), named(p.message)) for p in error.problems]
            raise InputError(problems) from error
