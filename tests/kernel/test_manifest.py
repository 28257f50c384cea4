import copy
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from artemis_hookspecs import FieldKind, InputError, Problem
from artemis_host import Host
from tests.support.packages import manifest, plugin, write_package

WIDTH = {"preferred": 340, "minimum": 240, "maximum": 480}
REVIEW = {
    "schema_version": 3,
    "id": "review-example",
    "name": "评审扩展示例",
    "version": "1.0.0",
    "artemis_version": ">=2.4.0,<3.0.0",
    "platforms": ["win32", "linux", "darwin"],
    "targets": [],
    "capabilities": {"kind": "other", "tools": {}},
    "workspace": {
        "panels": [
            {
                "id": "case",
                "title": "原始用例",
                "side": "left",
                "kind": "original_case",
                "width": WIDTH,
            },
            {"id": "review", "title": "人工评审", "side": "right", "kind": "form", "width": WIDTH},
        ],
        "fields": [
            {"id": "accuracy", "label": "准确性", "kind": "choice", "options": ["通过", "失败"]},
            {"id": "note", "label": "备注", "kind": "text"},
        ],
    },
}
TOOLS = manifest(
    tools={"save": {"parameters": {"type": "object"}, "effect": "write", "timeout_seconds": 60}},
    kind="file",
    targets=["file"],
    mcp={"transport": "stdio", "command": "${python}", "args": ["${package}/s.py"], "env": {}},
    resources=["file:workspace"],
    settings=[{"id": "root", "label": "目录", "type": "string", "default": "", "required": False}],
    secrets=[{"id": "token", "label": "令牌", "env": "DEMO_TOKEN", "required": False}],
)
VERSION_1 = {key: value for key, value in TOOLS.items() if key != "capabilities"} | {
    "schema_version": 1
}
GONE = object()


def changed(base, path, value):
    content = node = json.loads(json.dumps(base))
    *parents, last = [int(part) if part.isdigit() else part for part in path.split(".")]
    for part in parents:
        node = node[part]
    if value is GONE:
        del node[last]
    else:
        node[last] = copy.deepcopy(value)
    return content


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manifests")
    with Host(folder / "home", only=[]) as host:

        def read(content):
            data = content if isinstance(content, bytes) else json.dumps(content).encode()
            (folder / "plugin.json").write_bytes(data)
            return host.packages.read_manifest(folder)

        yield read


def test_each_schema_version_is_read_with_its_defaults(read):
    note = read(REVIEW).workspace.fields[1]
    assert (note.max_length, note.report, read(REVIEW).executable) == (2000, True, False)
    assert read(VERSION_1).capabilities is None
    tool = read(TOOLS | {"schema_version": 2}).capabilities.tools["save"]
    assert (tool.retry, tool.cancellation, tool.idempotent) == ("never", "none", False)
    assert read(TOOLS | {"workspace": REVIEW["workspace"]}).executable


def test_a_byte_order_mark_is_accepted(read):
    assert read(json.dumps(REVIEW, ensure_ascii=False).encode("utf-8-sig")).name == "评审扩展示例"


PANEL, FIELD = REVIEW["workspace"]["panels"][0], REVIEW["workspace"]["fields"][1]
SAVE = "capabilities.tools.save"


@pytest.mark.parametrize(
    ("base", "path", "value", "message"),
    [
        (REVIEW, "schema_version", 2, "workspace: needs schema_version 3"),
        (REVIEW, "schema_version", 4, "schema_version: must be 1, 2 or 3"),
        (REVIEW, "schema_version", True, "schema_version: must be 1, 2 or 3"),
        (TOOLS, "schema_version", 1, "capabilities: needs schema_version 2"),
        (VERSION_1, "mcp", GONE, "needs mcp or skills"),
        (REVIEW, "capabilities", GONE, "capabilities: is required"),
        (REVIEW, "name", GONE, "name: is required"),
        (REVIEW, "name", None, "name: must be text, not null"),
        (REVIEW, "platform", [], "unknown key 'platform' (did you mean 'platforms'?)"),
        (REVIEW, "platforms", "linux", "platforms: must be a list"),
        (REVIEW, "platforms", [], "platforms: must name"),
        (REVIEW, "targets", ["web"], "targets[0]: must be one of android"),
        (REVIEW, "id", "Review", "id: 'Review' must be"),
        (REVIEW, "id", "review\n", "must be up to 64"),
        (REVIEW, "version", "one", "version: 'one' is not a version"),
        (REVIEW, "artemis_version", "", "must be a range"),
        (REVIEW, "artemis_version", ">=3.0.0", "excludes this host"),
        (REVIEW, "artemis_version", ">=2.3.0,<3.0.0", "original_case panel needs >=2.4.0"),
        (REVIEW, "artemis_version", "<3.0.0", "needs >=2.4.0"),
        (REVIEW, "workspace", [], "workspace: must be an object"),
        (REVIEW, "workspace.script", "alert(1)", "workspace: unknown key 'script'"),
        (REVIEW, "workspace.panels", [PANEL] * 3, "at most 2 panels"),
        (REVIEW, "workspace.panels.1.id", "case", "the id 'case' is used twice"),
        (REVIEW, "workspace.panels.1.kind", "original_case", "kind 'original_case' is used twice"),
        (REVIEW, "workspace.panels.1.kind", "html", "panels[1].kind: must be one of"),
        (REVIEW, "workspace.panels.1.side", "top", "panels[1].side: must be one of left, right"),
        (REVIEW, "workspace.panels.0.width.minimum", 159, "minimum: must be from 160 to 800"),
        (REVIEW, "workspace.panels.0.width.preferred", 1001, "must be from 200 to 1000"),
        (REVIEW, "workspace.panels.0.width.maximum", 1201, "must be from 200 to 1200"),
        (REVIEW, "workspace.panels.0.width.maximum", 300, "minimum ≤ preferred ≤ maximum"),
        (REVIEW, "workspace.panels.0.width.maximum", 480.5, "must be a whole number"),
        (REVIEW, "workspace.fields", [FIELD | {"id": f"f{n}"} for n in range(21)], "at most 20"),
        (REVIEW, "workspace.fields.1.id", "accuracy", "used twice"),
        (REVIEW, "workspace.fields.1.id", "a" * 49, "fields[1].id"),
        (REVIEW, "workspace.fields.1.id", "my-note", "fields[1].id"),
        (REVIEW, "workspace.fields.1.kind", "upload", "fields[1].kind: must be one of"),
        (REVIEW, "workspace.fields.1.required", True, "unknown key 'required'"),
        (REVIEW, "workspace.fields.1.max_length", 10_001, "must be from 1 to 10000"),
        (REVIEW, "workspace.fields.1.report", "false", "report: must be true or false"),
        (REVIEW, "workspace.fields.0.options", [], "a choice needs options"),
        (REVIEW, "workspace.fields.0.options", ["通过", "通过"], "'通过' is given twice"),
        (TOOLS, "capabilities.kind", "terminal", "boundary: a terminal package needs"),
        (TOOLS, f"{SAVE}.auto_observe", True, 'needs "effect": "read"'),
        (TOOLS, f"{SAVE}.timeout_seconds", 0, "must be above 0"),
        (TOOLS, f"{SAVE}.retry", "always", f"{SAVE}.retry: must be one of"),
        (TOOLS, f"{SAVE}.parameters", {"type": "object", "required": 3}, "not a JSON Schema"),
        *(
            (TOOLS, f"{SAVE}.parameters", {"type": "object", "pattern": it}, "not a JSON Schema")
            for it in ("(", "a{99999999999}", "(?a)(?u)a", "(" * 2000 + ")" * 2000)
        ),
        (TOOLS, "mcp.args", ["${settings.rot}"], "mcp.args[0]: ${settings.rot} is unknown"),
        (TOOLS, "mcp.transport", "http", "mcp.transport: must be one of stdio"),
        (TOOLS, "resources", ["workspace"], "must be a kind and a name"),
        (TOOLS, "settings.0.default", 3, "must be of the type string"),
        (TOOLS, "secrets.0.env", "A=B", "not the name of an environment variable"),
        (TOOLS, "skills", [{"id": "usage", "path": "../x"}], "skills[0].path"),
    ],
)
def test_a_broken_rule_names_the_file_field_and_cause(read, base, path, value, message):
    with pytest.raises(InputError, match=r"plugin\.json") as error:
        read(changed(base, path, value))
    assert message in str(error.value)


def test_a_workspace_without_the_original_case_may_admit_the_earlier_host(read):
    content = changed(REVIEW, "workspace.panels.0.kind", "initial_prompt")
    assert read(content | {"artemis_version": ">=2.3.0,<3.0.0"})
    with pytest.raises(InputError, match=r"needs >=2\.3\.0"):
        read(content | {"artemis_version": ">=2.2.0,<3.0.0"})


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'{\n"id": "a",\n}', "column 1"),
        (b'{"id": "a", "id": "b"}', "id: is given twice"),
        (b"[]", "must be an object"),
        (b"", "not valid JSON"),
        ('{"name": "评审"}'.encode("gbk"), "save it as UTF-8"),
        (b'{"name": "\\ud800"}', "UTF-8"),
        (b"[" * 100_000, "not valid JSON"),
        (b"[" * 100 + b"]" * 100, "nested"),
        (b" " * 2**21, "larger than 1 MiB"),
    ],
    ids=range(9),
)
def test_a_file_that_is_no_manifest_is_refused(read, content, message):
    with pytest.raises(InputError, match=message.replace("column 1", r"line [23], column \d")):
        read(content)


def _paths(node, prefix=""):
    items = (
        node.items()
        if isinstance(node, dict)
        else enumerate(node)
        if isinstance(node, list)
        else ()
    )
    for key, child in items:
        yield f"{prefix}{key}"
        yield from _paths(child, f"{prefix}{key}.")


EVERYTHING = TOOLS | {"workspace": REVIEW["workspace"]}
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=4), inner, max_size=3)
    ),
    max_leaves=5,
)


@settings(max_examples=300)
@given(st.sampled_from(list(_paths(EVERYTHING))), JSON)
def test_any_value_anywhere_is_accepted_or_refused_but_never_crashes(read, path, value):
    try:
        outcome = read(changed(EVERYTHING, path, value)).schema_version
    except InputError as error:
        outcome = 3 if error.problems else None
    assert outcome == 3


def test_extensions_add_kinds_and_rules(open_host, tmp_path):
    def policy(manifest):
        if not manifest.license:
            yield Problem("license", "our lab needs one")

    stars = plugin("stars", artemis_field_kinds=lambda: [FieldKind("stars", lambda *_: None)])
    packages = open_host(plugins=[stars, plugin("lab", artemis_validate_manifest=policy)]).packages
    content = changed(REVIEW, "workspace.fields.1.kind", "stars")
    with pytest.raises(InputError, match=r"license: our lab needs one \(plugin 'lab'\)"):
        packages.install(write_package(tmp_path, content))
    assert packages.install(write_package(tmp_path, content | {"license": "MIT"}))


def test_a_validator_that_raises_refuses(open_host, tmp_path):
    host = open_host(only=[], plugins=[plugin("lab", artemis_validate_manifest=lambda: 1 / 0)])
    with pytest.raises(InputError, match="plugin 'lab'"):
        host.packages.install(write_package(tmp_path, REVIEW))
    assert host.packages.list() == []
