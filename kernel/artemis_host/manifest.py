"""Reads `plugin.json` and holds it to the rules of its schema version."""

import json
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import InvalidVersion, Version

from artemis_hookspecs import (
    COMPATIBILITY_VERSION,
    Capabilities,
    InputError,
    Manifest,
    Problem,
    WorkspaceDeclaration,
)
from artemis_host.launching import PLACEHOLDER, SETTING_TYPES
from artemis_host.strict import StrictReader

MAX_BYTES = 2**20
MAX_DEPTH = 64
MAX_VERSION = 200
STANDARD_PANELS = ("initial_prompt", "original_case", "form")
STANDARD_FIELDS = ("choice", "text")

PACKAGE_ID = (r"[a-z][a-z0-9-]{0,63}", "up to 64 lowercase letters, digits or hyphens")
PART_ID = (r"[a-z][A-Za-z0-9_]{0,47}", "up to 48 letters, digits or underscores")
KEY_ID = (r"[a-z][A-Za-z0-9_-]{0,63}", "up to 64 letters, digits, hyphens or underscores")


def parse(content: bytes, reader: StrictReader) -> Manifest:
    """The manifest, with its keys and types checked."""
    if len(content) > MAX_BYTES:
        raise InputError("is larger than 1 MiB")
    try:
        data = json.loads(content, object_pairs_hook=_without_repeats)
        json.dumps(data, ensure_ascii=False, allow_nan=False).encode()
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        raise InputError([Problem(where, f"is not valid JSON: {error.msg}")]) from None
    except UnicodeError:
        raise InputError("is not valid UTF-8 text; save it as UTF-8") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"is not valid JSON: {error}") from None
    if _deeper_than(data, MAX_DEPTH):
        raise InputError(f"is nested more than {MAX_DEPTH} levels deep")
    if isinstance(data, dict) and (problems := list(_version_problems(data))):
        raise InputError(problems)
    return reader.read(data, Manifest)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    for key in _repeated(key for key, _ in pairs):
        raise InputError([Problem(key, "is given twice")])
    return dict(pairs)


def _deeper_than(value: object, depth: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    children = value.values() if isinstance(value, dict) else value
    return depth == 0 or any(_deeper_than(child, depth - 1) for child in children)


def _version_problems(data: dict[str, Any]) -> Iterator[Problem]:
    version = data.get("schema_version")
    if type(version) is not int or version not in (1, 2, 3):
        yield Problem("schema_version", "must be 1, 2 or 3")
        return
    for key, since in (("capabilities", 2), ("workspace", 3)):
        if key in data and version < since:
            yield Problem(key, f"needs schema_version {since}")
    if version == 1 and not (data.get("mcp") or data.get("skills")):
        yield Problem("mcp", "a version 1 manifest needs mcp or skills")
    if version > 1 and data.get("capabilities") is None:
        yield Problem("capabilities", 'is required; with no tools, {"kind": "other", "tools": {}}')


def problems(
    manifest: Manifest, folder: Path, panel_kinds: Collection[str], field_kinds: Collection[str]
) -> Iterator[Problem]:
    """What is wrong with a manifest whose keys and types are right."""
    unnamed = list(identity(manifest))
    yield from unnamed
    if not any(each.where.endswith("version") for each in unnamed):
        yield from _compatibility(manifest)
    yield from _launch(manifest)
    for index, skill in enumerate(manifest.skills):
        if not _holds(folder, skill.path):
            yield Problem(f"skills[{index}].path", f"the package has no file '{skill.path}'")
    if manifest.capabilities:
        yield from _tools(manifest.capabilities)
    if manifest.workspace:
        yield from _panels(manifest.workspace, {*STANDARD_PANELS, *panel_kinds})
        yield from _fields(manifest.workspace, {*STANDARD_FIELDS, *field_kinds})


def _holds(folder: Path, name: str) -> bool:
    try:
        path = (folder / name).resolve()
        return path.is_relative_to(folder.resolve()) and path.is_file()
    except (OSError, ValueError):
        return False


def identity(manifest: Manifest) -> Iterator[Problem]:
    """What keeps any host from naming and ordering it."""
    yield from _spelling("id", manifest.id, PACKAGE_ID)
    if not manifest.name.strip():
        yield Problem("name", "must not be empty")
    if not manifest.platforms:
        yield Problem("platforms", "must name at least one platform")
    if len(manifest.version) > MAX_VERSION or len(manifest.artemis_version) > MAX_VERSION:
        yield Problem("version", f"it and artemis_version take at most {MAX_VERSION} characters")
        return
    try:
        Version(manifest.version)
    except InvalidVersion:
        yield Problem("version", f"'{manifest.version}' is not a version such as 1.0.0")
    try:
        admitted = SpecifierSet(manifest.artemis_version)
    except InvalidSpecifier:
        admitted = SpecifierSet()
    if not admitted or any(each.operator == "===" for each in admitted):
        yield Problem("artemis_version", "must be a range such as >=2.4.0,<3.0.0")


def for_this_host(manifest: Manifest) -> bool:
    return COMPATIBILITY_VERSION in SpecifierSet(manifest.artemis_version)


def _compatibility(manifest: Manifest) -> Iterator[Problem]:
    admitted = SpecifierSet(manifest.artemis_version)
    if not for_this_host(manifest):
        yield Problem(
            "artemis_version",
            f"excludes this host, whose package contract is {COMPATIBILITY_VERSION}",
        )
    elif manifest.workspace:
        original = any(panel.kind == "original_case" for panel in manifest.workspace.panels)
        floor, part = ("2.4.0", "an original_case panel") if original else ("2.3.0", "a workspace")
        bounds = [each.version for each in admitted if each.operator in (">=", ">", "==", "~=")]
        if not any(Version(bound.removesuffix(".*")) >= Version(floor) for bound in bounds):
            yield Problem("artemis_version", f"{part} needs >={floor},<3.0.0")


def _launch(manifest: Manifest) -> Iterator[Problem]:
    yield from _ids("skills", [each.id for each in manifest.skills], KEY_ID)
    yield from _ids("settings", [each.id for each in manifest.settings], KEY_ID)
    yield from _ids("secrets", [each.id for each in manifest.secrets], KEY_ID)
    for index, setting in enumerate(manifest.settings):
        kind = SETTING_TYPES[setting.type]
        allowed = (int, float) if kind is float else (kind,)
        if setting.default not in (None, "") and type(setting.default) not in allowed:
            yield Problem(f"settings[{index}].default", f"must be of the type {setting.type}")
        elif isinstance(setting.default, int | float) and abs(setting.default) > 2**53:
            yield Problem(f"settings[{index}].default", "must be a number of ordinary size")
    variables = {f"secrets[{n}].env": each.env for n, each in enumerate(manifest.secrets)}
    texts = {f"resources[{n}]": name for n, name in enumerate(manifest.resources)}
    for tool_name, tool in manifest.capabilities.tools.items() if manifest.capabilities else ():
        where = f"capabilities.tools.{tool_name}.resources"
        texts |= {f"{where}[{n}]": name for n, name in enumerate(tool.resources)}
    for where, name in texts.items():
        if not re.fullmatch(r"[a-z][a-z0-9_-]*:.+", name):
            yield Problem(where, f"'{name}' must be a kind and a name, such as file:workspace")
    if server := manifest.mcp:
        if not server.command:
            yield Problem("mcp.command", "must not be empty")
        variables |= {f"mcp.env.{name}": name for name in server.env}
        texts |= {"mcp.command": server.command}
        texts |= {f"mcp.args[{n}]": text for n, text in enumerate(server.args)}
        texts |= {f"mcp.env.{name}": text for name, text in server.env.items()}
    for where, name in variables.items():
        if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
            yield Problem(where, f"'{name}' is not the name of an environment variable")
    anywhere = dict.fromkeys(["device", *(f"settings.{each.id}" for each in manifest.settings)])
    in_server = anywhere | dict.fromkeys(["python", "package", "trace"])
    for where, text in texts.items():
        if "\0" in text:
            yield Problem(where, "must not hold a NUL character")
        known = in_server if where.startswith("mcp") else anywhere
        for name in set(PLACEHOLDER.findall(text)).difference(known):
            choices = ", ".join(islice(known, 50))
            yield Problem(where, f"${{{name}}} is unknown here; use one of {choices}")


def _tools(capabilities: Capabilities) -> Iterator[Problem]:
    from jsonschema import Draft202012Validator, SchemaError

    if capabilities.kind == "terminal" and not capabilities.boundary:
        yield Problem("capabilities.boundary", "a terminal package needs host, cwd and permissions")
    for name, tool in capabilities.tools.items():
        where = f"capabilities.tools.{name}"
        if not re.fullmatch(r"[\w.-]{1,128}", name):
            yield Problem(where, "a tool's name is letters, digits, dots, hyphens or underscores")
        if tool.auto_observe and tool.effect != "read":
            yield Problem(f"{where}.auto_observe", 'a repeated observation needs "effect": "read"')
        if tool.timeout_seconds is not None and tool.timeout_seconds <= 0:
            yield Problem(f"{where}.timeout_seconds", "must be above 0")
        try:
            Draft202012Validator.check_schema(dict(tool.parameters))
        except SchemaError as error:
            yield Problem(f"{where}.parameters", f"is not a JSON Schema: {error.message}")
        # jsonschema catches only `re.error` when it compiles a pattern.
        except (OverflowError, RecursionError, ValueError) as error:
            yield Problem(f"{where}.parameters", f"is not a JSON Schema: in a pattern, {error}")
        if tool.parameters.get("type") != "object":
            yield Problem(f"{where}.parameters", 'needs "type": "object"')


def _panels(workspace: WorkspaceDeclaration, kinds: set[str]) -> Iterator[Problem]:
    panels = workspace.panels
    if len(panels) > 2:
        yield Problem("workspace.panels", "may hold at most 2 panels")
    yield from _ids("workspace.panels", [panel.id for panel in panels], PART_ID)
    for kind in _repeated(panel.kind for panel in panels):
        yield Problem("workspace.panels", f"the kind '{kind}' is used twice")
    for index, panel in enumerate(panels):
        where, width = f"workspace.panels[{index}]", panel.width
        yield from _kind(where, panel.kind, kinds)
        yield from _within(f"{where}.width.minimum", width.minimum, 160, 800)
        yield from _within(f"{where}.width.preferred", width.preferred, 200, 1000)
        yield from _within(f"{where}.width.maximum", width.maximum, 200, 1200)
        if not width.minimum <= width.preferred <= width.maximum:
            yield Problem(f"{where}.width", "needs minimum ≤ preferred ≤ maximum")


def _fields(workspace: WorkspaceDeclaration, kinds: set[str]) -> Iterator[Problem]:
    if len(workspace.fields) > 20:
        yield Problem("workspace.fields", "may hold at most 20 fields")
    yield from _ids("workspace.fields", [field.id for field in workspace.fields], PART_ID)
    for index, field in enumerate(workspace.fields):
        where = f"workspace.fields[{index}]"
        yield from _kind(where, field.kind, kinds)
        yield from _within(f"{where}.max_length", field.max_length, 1, 10_000)
        if field.kind == "choice" and not (field.options and all(field.options)):
            yield Problem(f"{where}.options", "a choice needs options, none of them empty")
        if field.kind == "text" and field.options:
            yield Problem(f"{where}.options", "a text field has no options")
        for option in _repeated(field.options):
            yield Problem(f"{where}.options", f"'{option}' is given twice")


def _kind(where: str, kind: str, kinds: set[str]) -> Iterator[Problem]:
    if kind not in kinds:
        known, advice = ", ".join(sorted(kinds)), "another kind needs the extension that adds it"
        yield Problem(f"{where}.kind", f"must be one of {known}, not '{kind}'; {advice}")


def _within(where: str, value: int, lowest: int, highest: int) -> Iterator[Problem]:
    if not lowest <= value <= highest:
        yield Problem(where, f"must be from {lowest} to {highest}, not {value}")


def _ids(where: str, ids: list[str], rule: tuple[str, str]) -> Iterator[Problem]:
    for index, each in enumerate(ids):
        yield from _spelling(f"{where}[{index}].id", each, rule)
    for each in _repeated(ids):
        yield Problem(where, f"the id '{each}' is used twice")


def _spelling(where: str, text: str, rule: tuple[str, str]) -> Iterator[Problem]:
    if not re.fullmatch(rule[0], text):
        yield Problem(where, f"'{text}' must be {rule[1]}, starting with a lowercase letter")


def _repeated(values: Iterable[str]) -> list[str]:
    return [value for value, count in Counter(values).items() if count > 1]
