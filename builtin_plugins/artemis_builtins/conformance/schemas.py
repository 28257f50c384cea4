"""JSON Schemas, written from the value types that the host reads the files into."""

from typing import Any

from artemis_hookspecs import Manifest, Receipt
from artemis_hookspecs.market import Catalog
from artemis_hookspecs.schemas import Schema, file_schema


def manifest_schema() -> Schema:
    schema = file_schema(Manifest)
    schema["properties"]["schema_version"] = {"enum": [1, 2, 3]}
    return schema | {
        "title": "plugin.json",
        "allOf": [
            _when("schema_version", [1], {"not": {"required": ["capabilities"]}}),
            _when(
                "schema_version", [1], {"anyOf": [{"required": ["mcp"]}, {"required": ["skills"]}]}
            ),
            _when("schema_version", [1, 2], {"not": {"required": ["workspace"]}}),
            _when("schema_version", [2, 3], _given("capabilities")),
        ],
    }


def envelope_schema() -> Schema:
    schema = file_schema(Receipt)
    schema["properties"]["contract"] = {"const": 1}
    schema["required"].append("contract")
    return schema | {
        "title": "Result envelope",
        "allOf": [
            _when("outcome", ["completed"], {"properties": {"error": {"type": "null"}}})
            | {"else": _given("error")},
            _when("outcome", ["not_executed"], {"properties": {"side_effects": {"const": "none"}}}),
        ],
    }


def catalog_schema() -> Schema:
    schema = file_schema(Catalog)
    schema["properties"]["schema_version"] = {"enum": [2, 3, 4, 5]}
    entry = schema["properties"]["plugins"]["items"]["properties"]
    entry["manifest"] = {key: rule for key, rule in manifest_schema().items() if key != "$schema"}
    entry["url"]["pattern"] = "^https://"
    entry["sha256"]["pattern"] = "^[0-9a-fA-F]{64}$"
    entry["size"]["minimum"] = 1
    return schema | {"title": "Catalog"}


def _when(key: str, values: list[Any], then: Schema) -> Schema:
    return {"if": {"properties": {key: {"enum": values}}}, "then": then}


def _given(key: str) -> Schema:
    return {"required": [key], "properties": {key: {"type": "object"}}}
