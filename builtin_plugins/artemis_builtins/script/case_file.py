"""Reads a YAML or JSON case file."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from artemis_builtins.script.declared_tools import Declarations, declarations, tool_faults
from artemis_builtins.script.devices import usual_device
from artemis_builtins.script.document import MAX_BYTES, Document
from artemis_builtins.script.faults import Fault, PlacedStep, shorten
from artemis_builtins.script.references import leaves
from artemis_builtins.script.scalars import typed
from artemis_builtins.script.schema import CASE_FILE
from artemis_builtins.script.shape import shape_faults
from artemis_builtins.script.steps import Position, kind_of, step_faults
from artemis_hookspecs import Case, HostAPI, InputError, OriginalCase, Problem

MAX_SHARED = 100_000_000


def read(host: HostAPI, path: Path) -> list[Case]:
    document = Document(_text(path), str(path))
    if document.data is None:
        raise InputError([Problem(f"{path}:1", "is empty; a case file lists its `cases:`")])
    if isinstance(document.data, list):
        raise InputError([Problem(f"{path}:1", "is a list; put it under the key `cases:`")])
    _limit_sharing(document.data, path)
    data = typed(document.data, CASE_FILE)
    misshapen = shape_faults(data, CASE_FILE)
    # Applications and tools are checked when a case is submitted, under its own settings. They
    # are listed here only when the file is refused anyway.
    usual = usual_device(host)
    if misshapen or document.problems or any(_faults(data, [], document, usual, None)):
        faults = _faults(data, misshapen, document, usual, declarations(host))
        document.refuse([*misshapen, *faults])
    folder = str(path.resolve().parent)
    cases = []
    for index, case in enumerate(data["cases"]):
        for number, step in enumerate(case.get("steps", ())):
            placed = case["steps"][number] = PlacedStep(step)
            placed.origin = f"{path}:{document.line(('cases', index, 'steps', number))}"
        cases.append(_case(case, data, folder, f"{path}:{document.line(('cases', index))}"))
    return cases


def _limit_sharing(data: Any, path: Path) -> None:
    """Each case gets its own copy of these keys, which multiplies them as aliases would."""
    if isinstance(data, dict) and isinstance(data.get("cases"), list):
        shared = repr([data.get(key) for key in ("apps", "settings", "plugins", "device")])
        if len(shared) * len(data["cases"]) > MAX_SHARED:
            advice = f"its shared keys, copied to each case, pass {MAX_SHARED:,} characters"
            raise InputError([Problem(str(path), f"{advice}; split it")])


def _text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise InputError([Problem(str(path), f"is over {MAX_BYTES // 10**6} MB; split it")])
        return content.decode(json.detect_encoding(content))
    except OSError as error:
        raise InputError([Problem(str(path), f"cannot be read: {error.strerror}")]) from None
    except UnicodeDecodeError as error:
        line = content[: error.start].count(b"\n") + 1
        advice = "is not UTF-8 text; save the file again with the encoding UTF-8"
        raise InputError([Problem(f"{path}:{line}", advice)]) from None


def _faults(
    data: Any, misshapen: list[Fault], document: Document, usual: str, tools: Declarations | None
) -> Iterator[Fault]:
    if not isinstance(data, dict) or not isinstance(data.get("cases"), list):
        return
    by_case = defaultdict(list)
    for fault in misshapen:
        if fault.at[:1] == ("cases",) and len(fault.at) > 1:
            by_case[fault.at[1]].append(Fault(fault.at[2:], fault.message))
    first_lines: dict[str, int] = {}
    for index, case in enumerate(data["cases"]):
        if not isinstance(case, dict):
            continue
        declared = [data.get("apps", {}), case.get("apps", {})]
        known = tools is not None and all(isinstance(apps, dict) for apps in declared)
        apps = [*declared[0], *declared[1]] if known else None
        device = str(case.get("device", data.get("device", "")))
        # Where a case with no device starts is settled when it is submitted.
        starts = [device] if device else dict.fromkeys(["desktop", usual])
        faults = min((list(_case_faults(case, apps, at, by_case[index])) for at in starts), key=len)
        yield from (f.under("cases", index) for f in faults)
        if tools and isinstance(case.get("steps"), list):
            yield from (f.under("cases", index, "steps") for f in tool_faults(case["steps"], tools))
        if isinstance(case.get("id"), str):
            case_id, at = case["id"].strip(), ("cases", index, "id")
            if case_id in first_lines:
                yield Fault(
                    at, f"'{shorten(case_id)}' is also the id on line {first_lines[case_id]}"
                )
            first_lines.setdefault(case_id, document.line(at))


def _case_faults(
    case: dict[str, Any], apps: list[str] | None, device: str, misshapen: list[Fault]
) -> Iterator[Fault]:
    if "steps" not in case and "prompt" not in case and not any(f.at for f in misshapen):
        yield Fault((), "needs `steps` or a `prompt`")
    if not isinstance(case.get("steps"), list):
        return
    if case.get("mode", "script") != "script":
        yield Fault(("mode",), "a case with `steps` runs in the mode `script`")
    in_steps = [Fault(f.at[1:], f.message) for f in misshapen if f.at[:1] == ("steps",)]
    faults = step_faults(case["steps"], in_steps, apps, Position(kind_of(device)))
    yield from (fault.under("steps") for fault in faults)


def _case(case: dict[str, Any], shared: dict[str, Any], folder: str, origin: str) -> Case:
    both = shared | case
    apps = shared.get("apps", {}) | case.get("apps", {})
    settings = {
        ".".join(map(str, at)): str(value).replace("${dir}", folder)
        for layer in (shared, case)
        for at, value in leaves(layer.get("settings", {}))
    }
    original = {key: text or "" for key, text in case.get("original", {}).items()}
    return Case(
        case["id"].strip(),
        case["title"].strip(),
        case.get("prompt", ""),
        steps=case.get("steps", []),
        mode="script" if "steps" in case else both.get("mode", "flash"),
        plugins=tuple(dict.fromkeys([*_plugins(shared), *_plugins(case)])),
        device=both.get("device", ""),
        apps={name: [arg.replace("${dir}", folder) for arg in apps[name]] for name in apps},
        rounds=int(both.get("rounds", 1)),
        settings=settings,
        original=OriginalCase(**original) if original else None,
        origin=origin,
    )


def _plugins(layer: Mapping[str, Any]) -> list[str]:
    ids = layer.get("plugins", [])
    return ids.replace(",", " ").replace("，", " ").split() if isinstance(ids, str) else list(ids)
