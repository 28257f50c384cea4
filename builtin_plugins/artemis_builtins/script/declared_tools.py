"""Checks `call` steps against what the enabled packages declare."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from jsonschema import Draft202012Validator, validators
from referencing import Registry
from referencing.exceptions import Unresolvable

from artemis_builtins.script.faults import Fault, shorten, suggest
from artemis_builtins.script.references import SAVED, SECRET, references
from artemis_builtins.script.scalars import typed
from artemis_hookspecs import HostAPI, Tool

Declarations = Mapping[str, Mapping[str, Tool]]


def declarations(host: HostAPI) -> Declarations:
    return {
        package.id: package.manifest.capabilities.tools
        for package in host.packages.enabled()
        if package.manifest.capabilities
    }


def tool_faults(steps: Sequence[Any], declared: Declarations) -> Iterator[Fault]:
    """The steps may have other faults too, so that all can be listed together."""
    for index, step in enumerate(steps):
        if not (isinstance(step, Mapping) and isinstance(step.get("call"), str)):
            continue
        package, _, tool = step["call"].partition(".")
        if package not in declared or not tool:
            continue
        if tool not in declared[package]:
            advice = suggest(tool, declared[package])
            yield Fault((index, "call"), f"'{package}' has no tool '{tool}'; {advice}")
        elif isinstance(arguments := step.get("with") or {}, Mapping):
            faults = _argument_faults(arguments, declared[package][tool].parameters)
            yield from (fault.under(index, "with") for fault in dict.fromkeys(faults))


def _argument_faults(arguments: Mapping[str, Any], schema: Mapping[str, Any]) -> Iterator[Fault]:
    kind = validators.validator_for(schema, Draft202012Validator)
    arguments = typed(arguments, schema)
    try:
        # An empty registry: a schema's $ref must never make the host fetch anything.
        errors = list(kind(dict(schema), registry=Registry()).iter_errors(arguments))
    except (Unresolvable, RecursionError):
        return  # The package's fault, which the call itself reports.
    for error in errors:
        at = tuple(error.absolute_path)
        conditional = {"then", "else"} & set(error.absolute_schema_path)
        about_keys = error.validator in ("required", "additionalProperties")
        if _is_open(arguments if conditional else None if about_keys else error.instance):
            continue
        advice = ""
        if error.validator == "additionalProperties" and isinstance(error.schema, Mapping):
            advice = f"; the tool takes: {', '.join(error.schema.get('properties', ())) or 'none'}"
        yield Fault(at, shorten(error.message + advice, 300))


def _is_open(value: object) -> bool:
    """Whether it holds a reference, whose value only the run will know."""
    return any(True for kind in (SAVED, SECRET) for _ in references(value, kind))
