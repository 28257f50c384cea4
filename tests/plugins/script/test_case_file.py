import json
import re
from pathlib import Path

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from artemis_hookspecs import CaseFiles, InputError, OriginalCase
from artemis_host import Host

ROOT = Path(__file__).parents[3]
HEAD = "apps: {editor: [mousepad]}\ncases:\n  - id: A\n    title: T\n    steps:\n"


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    with Host(tmp_path_factory.mktemp("home")) as host:
        host.packages.enable("files")
        yield host.get(CaseFiles)


@pytest.fixture
def read(files, tmp_path):
    def read(content, name="cases.yaml"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return files.read([path])

    return read


@pytest.fixture
def problems(read, tmp_path):
    def problems(content):
        with pytest.raises(InputError) as refusal:
            read(content)
        return [str(each).removeprefix(f"{tmp_path}/cases.yaml") for each in refusal.value.problems]

    return problems


def script(*steps):
    return HEAD + "".join(f"      - {step}\n" for step in ("launch: editor", *steps))


@pytest.mark.parametrize(
    "text",
    ["007", "no", "1.10", "0x1F", "1e3", "null", "~", "12:30", "2024-01-02", "1_000", "True"],
)
def test_scalars_stay_as_typed_where_text_is_expected(read, text):
    (case,) = read(
        f"apps: {{a: [run, {text}]}}\nsettings: {{packages.p.s: {text}}}\ncases:\n"
        f"- id: {text}\n  title: {text}\n  steps:\n  - launch: a\n  - type: {text}\n"
        f"  - expect: {{name: {text}, value: {text}, enabled: no}}\n"
    )
    assert (case.id, case.title, case.apps) == (text, text, {"a": ["run", text]})
    assert case.settings == {"packages.p.s": text}
    assert case.steps[1:] == [
        {"type": text},
        {"expect": {"name": text, "value": text, "enabled": False}},
    ]


def test_a_case_overrides_what_the_file_gives_every_case(read, tmp_path):
    first, second = read(
        """
apps: {a: [one], b: [two, "${dir}/b.txt", "${HOME}"]}
settings: {script.timeout: 3, packages: {files: {root: "${dir}/data"}}}
plugins: [files]
rounds: 2
mode: pro
device: android:A1
cases:
  - id: A
    title: First
    steps: [{launch: a}]
  - id: B
    title: Second
    prompt: 保存一条便签
    apps: {a: [other]}
    settings: {script: {timeout: 5}}
    plugins: notes, files
    rounds: 3
    original: {preconditions: 已登录, expected: 1.10}
"""
    )
    assert first.apps["b"] == ["two", f"{tmp_path}/b.txt", "${HOME}"]
    assert (first.mode, first.rounds, first.device) == ("script", 2, "android:A1")
    assert first.origin == f"{tmp_path}/cases.yaml:9"
    assert (second.mode, second.rounds, second.plugins) == ("pro", 3, ("files", "notes"))
    assert second.apps["a"] == ["other"]
    assert second.settings == {"script.timeout": "5", "packages.files.root": f"{tmp_path}/data"}
    assert second.original == OriginalCase("已登录", "", "1.10")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_files_saved_on_windows_read_the_same(read, encoding):
    text = "---\n" + script("type: |\n          你好\n          🙂") + "---\n"
    (case,) = read(text.replace("\n", "\r\n").encode(encoding))
    assert case.steps[1] == {"type": "你好\n🙂\n"}


@settings(max_examples=40)
@given(text=st.text(st.characters(codec="utf-8"), min_size=1), indent=st.sampled_from([None, "\t"]))
def test_json_files_keep_any_text(files, tmp_path_factory, text, indent):
    text = text.replace("${", "") + "🙂\\ud83d\\ude42"
    steps = [{"window": "w"}, {"type": text}]
    path = tmp_path_factory.mktemp("json") / "cases.json"
    cases = [{"id": 7, "title": "T", "steps": steps}]
    path.write_text(json.dumps({"cases": cases}, indent=indent))
    (case,) = files.read([path])
    assert (case.id, case.steps) == ("7", steps)


def test_anchors_share_steps_and_merge_keys(read):
    (case,) = read(
        "x-save: &save {name: Save, role: button}\n"
        + script("click: *save", "click: {<<: *save, name: Quit}")
    )
    assert case.steps[2] == {"click": {"name": "Quit", "role": "button"}}


def test_every_problem_is_listed_with_its_line_and_field(problems):
    assert problems(
        script("clik: File", "launch: editr", "click: {name: a, name: b}")
        + "  - id: A\n    titel: U\n    rounds: 0\n    prompt: p\n"
    ) == [
        ":7: cases[1].steps[2].clik: unknown key 'clik'; did you mean 'click'?",
        ":8: cases[1].steps[3].launch: 'editr' is not declared under `apps`; "
        "did you mean 'editor'?",
        ":9: cases[1].steps[4].click.name: is given twice, first on line 9",
        ":10: cases[2].id: 'A' is also the id on line 3",
        ":11: cases[2].titel: unknown key 'titel'; did you mean 'title'?",
        ":12: cases[2].rounds: must be from 1 to 100, not 0",
    ]


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        ("click：File", "full-width colon"),
        ("click: {role: button，name: File}", "full-width comma"),
        ("expect: {text：好}", "full-width colon"),
        ("click:File", "space after the colon"),
        ("click:\u00a0File", "must be an ordinary one"),
        ("click: {name:\u3000File, role: menu}", "must be an ordinary one"),
        ("type: #1 choice", "quotes around text that starts with '#'"),
        ("type: a: b", "put quotes around this text"),
        ("type: !important", "YAML tags are not read"),
        ("type: !!python/name:os.system x", "YAML tags are not read"),
        ("type: *star", "no anchor '&star'"),
        ('type: "C:\\dir"', "use single quotes"),
        ("type: [a]", "not a list"),
        ("type: {text: ${secret.A}}", "put quotes around a reference"),
        ("type: a\x07", "control character"),
        ("{call: a.b, with: {text: hello, world}}", "'world' has no value"),
        ("{click: a, type: b}", "has the verbs click and type"),
        ("{name: only a name}", "has no verb"),
        ("{click: a, with: {b: c}}", "belongs to `call`"),
        ("click: {role: buton}", "did you mean 'button'?"),
        ("click: {index: 1}", "does not say which control"),
        ("click: {name: a, index: 0}", "counts from 1"),
        ("set: {value: a}", "does not say which control"),
        ("drag: {from: a}", "'to' is missing"),
        ("press: crtl+s", "did you mean 'ctrl'?"),
        ("press: ctrl+entr", "did you mean 'enter'?"),
        ("device: andriod", "did you mean 'android'?"),
        ("long_press: a", "is for Android"),
        ("expect: {video: true}", "does not say what to look for"),
        ("scroll: dwon", "did you mean 'down'?"),
        ("wait: -1", "must be from 0 to"),
        ("wait: .inf", "must be a number"),
        ("expect: {}", "is empty"),
        ("expect: {text: ' '}", "is empty"),
        ("expect: {timeout: 3}", "does not say what to look for"),
        ("expect: {absent: true}", "does not say what to look for"),
        ("expect: {name: a, checked: true, absent: true}", "cannot be combined"),
        ("expect: {outcome: failed}", "must follow `call`"),
        ("expect: {data: {a: {matches: '('}}}", "no regular expression"),
        ("expect: {data: {a: {matches: '((a{999}){999}){999}'}}}", "repeats something more"),
        ("expect: {data: {a: {contain: x}}}", "did you mean 'contains'?"),
        ("call: save", "a package id, a dot and a tool name"),
        ("type: ${saved.code}", "no earlier step saves 'code'"),
        ("type: ${secret.my password}", "not the name of an environment variable"),
    ],
)
def test_a_mistake_in_a_step_is_named_on_its_line(problems, step, cause):
    found = problems(script(step))
    assert [each for each in found if each.startswith(":7:") and cause in each], found


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("# nothing\n", ":1: is empty"),
        ("- id: A\n", ":1: is a list"),
        ("just words", ":1: must be a mapping"),
        ("cases: []", ":1: cases: is empty"),
        ("```yaml\n" + script() + "```", ":1: not valid YAML: remove the Markdown fence"),
        ("cases:\n  - id:\u00a0A\n    title: T\n", ":2: not valid YAML: the space after the colon"),
        ('{\n// note\n"cases": []}', ":2: not valid YAML: a comment starts with '#'"),
        ('{"cases": [{"id": null, "title": "T", "prompt": "p"}]}', ":1: cases[1].id: has no value"),
        ("cases:\n\t- id: A\n", ":2: not valid YAML: indent with spaces"),
        ("cases:\n  - id: A\n    title：T\n    prompt: p\n", ":3: not valid YAML: '：' is a full"),
        ("cases:\n  - {id: A, title: T}\n", ":2: cases[1]: needs `steps` or a `prompt`"),
        (HEAD + "      - click: OK\n", ":6: cases[1].steps[1].click: has nothing to work on"),
        ("device: andriod\n" + script(), ":7: cases[1].steps[1].launch: cannot run on the device"),
        (script() + "    mode: flash\n", ":7: cases[1].mode: a case with `steps`"),
        (script() + "---\n" + script(), ":8: a second document"),
        (script("type: 你好").encode("gbk"), ":7: is not UTF-8"),
    ],
)
def test_a_malformed_file_is_refused_with_the_cause(problems, content, expected):
    (problem,) = problems(content)
    assert problem.startswith(expected)


WORDS = st.sampled_from(
    [
        "launch",
        "click",
        "type",
        "press",
        "set",
        "wait",
        "expect",
        "call",
        "with",
        "save",
        "name",
        "text",
        "role",
        "within",
        "index",
        "value",
        "data",
        "timeout",
        "absent",
        "matches",
        "device",
        "from",
        "to",
        "editor",
        "a.b",
        "${saved.a}",
        "${secret.}",
        "1",
        "-1",
        "true",
    ]
)
ANY_DATA = st.recursive(
    WORDS | st.none() | st.integers(-1, 2) | st.booleans(),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=6,
)


@settings(max_examples=150)
@given(
    steps=st.lists(st.dictionaries(WORDS, ANY_DATA, max_size=2) | ANY_DATA, max_size=3),
    extra=st.dictionaries(st.sampled_from(["id", "apps", "settings", "plugins"]), ANY_DATA),
)
def test_any_data_is_read_or_refused_with_a_line(files, tmp_path_factory, steps, extra):
    path = tmp_path_factory.getbasetemp() / "any.yaml"
    case = {"id": "A", "title": "T", "steps": [{"window": "w"}, *steps], **extra}
    path.write_text(yaml.safe_dump({"cases": [case]}))
    try:
        places = [each.origin for each in files.read([path])]
    except InputError as refusal:
        places = [problem.where for problem in refusal.problems]
    assert places
    assert all(re.match(rf"{re.escape(str(path))}:\d+", place) for place in places)


@pytest.mark.parametrize(
    ("step", "quoted"),
    [
        ("expect: Order #123", '"Order #123"'),
        ("{name: 中文🙂, wait: 0}\r\n      - type: 订单 #甲 号", '"订单 #甲 号"'),
        ("click:\n          name: Row #2", '"Row #2"'),
        ("call: a.b\n        with:\n          colour: #fff", '"#fff"'),
    ],
)
def test_words_that_yaml_would_drop_as_a_comment_are_refused(problems, step, quoted):
    (problem,) = problems(script(step))
    assert f"write {quoted} in quotes" in problem


def test_ordinary_comments_stay_comments(read):
    steps = ["expect: Paid # why", "expect: 'No. #1' #why", "type: a#1", "wait: 1 #slow"]
    (case,) = read(script(*steps) + "#- click: Off\n")
    assert case.steps[1:] == [
        {"expect": "Paid"},
        {"expect": "No. #1"},
        {"type": "a#1"},
        {"wait": 1},
    ]


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        *(
            (each, "${secret.PW}")
            for each in ("${secrets.PW}", "${{ secrets.PW }}", "$secret.PW", "${secret:PW}")
        ),
        *((each, "${secret.PW}") for each in ("${Secret.PW}", "${secert.PW}", "${secret.PW")),
        *((each, "${saved.x}") for each in ("${save.x}", "${ saved.x }", "$｛saved.x｝")),
    ],
)
def test_a_near_miss_of_a_reference_is_refused(problems, written, meant):
    (problem,) = problems(script(f"type: 'a {written}'"))
    assert f"did you mean '{meant}'" in problem


def test_text_that_only_resembles_a_reference_stays_text(read):
    text = "${SECRET} ${SECRET:-x} ${user.name} ${server.port} secret.txt $5.00"
    assert read(script(f"type: '{text}'"))[0].steps[1] == {"type": text}


def test_mistakes_about_tools_are_listed_with_the_others(problems):
    found = problems(script("call: files.raed", "type: ${saved.x}", "call: files.read"))
    causes = ["did you mean 'read'", "no earlier step saves 'x'", "'path' is a required"]
    assert all(cause in problem for cause, problem in zip(causes, found, strict=True))


ALIAS_BOMB = "a0: &a0 [x, x]\n" + "".join(
    f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(30)
)
ALIAS_CHAIN = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(2000))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        pytest.param("#" * 10_000_001, "over 10 MB", id="size"),
        pytest.param("cases: " + "[" * 200_000, "levels deep", id="nesting"),
        pytest.param(ALIAS_CHAIN, "levels deep", id="nesting by alias"),
        pytest.param(ALIAS_BOMB, "aliases are expanded", id="aliases"),
        pytest.param(f"a: &a {'x' * 10**6}\nb: [{'*a,' * 99}]", "aliases are", id="long alias"),
        pytest.param("cases: &a [*a]", "no anchor", id="cycle"),
    ],
)
def test_input_past_a_limit_is_refused(problems, content, cause):
    (problem,) = problems(content)
    assert cause in problem


def test_the_published_schema_is_current_and_accepts_every_example(read):
    from artemis_builtins.script.schema import published

    schema = json.loads((ROOT / "docs/case-file.schema.json").read_text())
    assert schema == published(), "run `artemis schema > docs/case-file.schema.json`"
    Draft202012Validator.check_schema(schema)
    validator = Draft202012Validator(schema)
    manual = (ROOT / "docs/case-files.md").read_text()
    files = [*ROOT.glob("examples/*.yaml"), *ROOT.glob("builtin_plugins/*/demo/sample/*.yaml")]
    examples = [*re.findall(r"```yaml\n(.*?)```", manual, re.S), *(f.read_text() for f in files)]
    assert len(examples) > 4
    for example in examples:
        assert read(example)
        validator.validate(yaml.safe_load(example))
    assert not validator.is_valid(yaml.safe_load(script("{click: a, type: b}")))
