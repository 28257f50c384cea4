import json
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from artemis_hookspecs import Attachment, CallError, InputError, Receipt, View, hooks, to_plain
from tests.support.packages import manifest, write_package

DOCS = Path(__file__).parents[3] / "docs"


def published(name):
    return Draft202012Validator(json.loads((DOCS / f"{name}.schema.json").read_bytes()))


@pytest.mark.parametrize("name", ["manifest", "envelope", "catalog", "conformance"])
def test_the_published_schema_is_what_the_types_give(command, name):
    generated = command.json("plugin", "schema", name)
    Draft202012Validator.check_schema(generated)
    assert published(name).schema == generated, f"run: artemis plugin schema {name}"


def test_the_bundled_packages_fit(host):
    for offered in host.collect(hooks.artemis_packages):
        published("manifest").validate(json.loads((offered.value / "plugin.json").read_bytes()))


@pytest.mark.parametrize(
    "change",
    [
        {"colour": "red"},
        {"schema_version": 4},
        {"schema_version": 1},
        {"schema_version": 2, "workspace": {}},
        {"capabilities": None},
        {"platforms": ["windows"]},
        {"capabilities": {"kind": "other", "tools": {"a": {"effect": "delete"}}}},
        {"mcp": {"args": []}},
    ],
    ids=str,
)
def test_the_schema_and_the_host_refuse_the_same_shapes(host, tmp_path, change):
    content = manifest() | change
    assert not published("manifest").is_valid(content)
    with pytest.raises(InputError):
        host.packages.read_manifest(write_package(tmp_path, content))


def test_envelopes():
    schema = published("envelope")
    picture = Attachment("image", "a.png", "image/png", "0", view=View("d:l", "w:1", "c", 8, 6))
    done = to_plain(Receipt("completed", attachments=(picture,)))
    refused = to_plain(Receipt("not_executed", side_effects="none", error=CallError("busy")))
    assert [schema.is_valid(each) for each in (done, refused)] == [True, True]
    for wrong in (
        {"outcome": "completed"},
        done | {"outcome": "failed"},
        refused | {"outcome": "completed"},
        refused | {"side_effects": "applied"},
    ):
        assert not schema.is_valid(wrong)
