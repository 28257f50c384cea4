"""`conformance.json`: the calls that a package's author says are safe to make."""

import json
import re
from collections.abc import Mapping
from pathlib import Path, PureWindowsPath
from typing import Any

import cattrs
from attrs import field, frozen
from jsonschema import Draft202012Validator

from artemis_hookspecs import InputError, Outcome, Problem
from artemis_hookspecs.schemas import file_schema

FILE = "conformance.json"
MAX_BYTES = 2**20


@frozen
class Example:
    """One call. `file` names the file that it writes or reads, relative to `${scratch}`."""

    tool: str
    arguments: Mapping[str, Any] = field(factory=dict)
    outcome: Outcome = "completed"
    error: str = ""
    file: str = ""


@frozen
class Examples:
    """What `artemis check --live` may do with a package."""

    settings: Mapping[str, Any] = field(factory=dict)
    secrets: Mapping[str, str] = field(factory=dict)
    files: Mapping[str, str] = field(factory=dict)
    calls: tuple[Example, ...] = ()
    slow: Example | None = None


def read(package: Path) -> Examples:
    """A package's examples, which are none if it has no such file."""
    path = package / FILE
    if not path.is_file():
        return Examples()
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{FILE} is larger than 1 MiB")
    try:
        data = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise InputError(f"{FILE} is not valid JSON: {error}") from None
    if errors := list(Draft202012Validator(file_schema(Examples)).iter_errors(data)):
        raise InputError(Problem(f"{FILE}: {each.json_path}", each.message) for each in errors)
    examples = cattrs.Converter().structure(data, Examples)
    for name in (*examples.files, *(call.file for call in examples.calls if call.file)):
        # Read as on Windows, where both kinds of slash separate.
        parsed = PureWindowsPath(name)
        if parsed.anchor or ".." in parsed.parts or not parsed.parts:
            raise InputError(f"{FILE}: '{name}' must be a path inside the scratch folder")
    return examples


def expand(value: Any, placeholders: Mapping[str, str]) -> Any:
    if isinstance(value, str):
        return re.sub(r"\$\{(\w+)\}", lambda name: placeholders.get(name[1], name[0]), value)
    if isinstance(value, list):
        return [expand(item, placeholders) for item in value]
    if isinstance(value, Mapping):
        return {key: expand(item, placeholders) for key, item in value.items()}
    return value
