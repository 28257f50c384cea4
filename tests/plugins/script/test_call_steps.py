import json
import re
from pathlib import Path

import pytest

from artemis_hookspecs import (
    CallError,
    Case,
    CaseFiles,
    InputError,
    Receipt,
    ToolError,
    hookimpl,
    to_plain,
)

PARAMETERS = {
    "type": "object",
    "properties": {
        "filename": {"type": "string"},
        "count": {"type": "integer"},
        "price": {"anyOf": [{"type": "number"}, {"type": "null"}]},
        "force": {"type": "boolean"},
        "tags": {"type": "array", "items": {"$ref": "#/$defs/tag"}},
    },
    "$defs": {"tag": {"type": "string"}},
}
MANIFEST = {
    "schema_version": 2,
    "id": "notes",
    "name": "Notes",
    "version": "1.0.0",
    "artemis_version": ">=2.0.0",
    "platforms": ["linux", "darwin", "win32"],
    "targets": ["api"],
    "capabilities": {"kind": "other", "tools": {"save": {"parameters": PARAMETERS}}},
}
DATA = {
    "id": 7,
    "code": "007",
    "price": 1.1,
    "ok": True,
    "next": None,
    "items": [{"name": "龙井 (new)"}, {"name": 'say "hi"'}],
    "headers": {"x.trace": "a1"},
}


class Notes:
    """An extension with a package whose one tool answers as the test says."""

    def __init__(self, folder):
        self._folder = folder
        self.received = []
        self.answer = Receipt("completed", summary="Note saved", data=DATA)

    @hookimpl
    def artemis_packages(self):
        return [self._folder]

    @hookimpl(tryfirst=True)
    def artemis_open_tools(self, package):
        return self if package.id == "notes" else None

    def call(self, tool, arguments, timeout, abandon):
        self.received.append(dict(arguments))
        if isinstance(self.answer, Exception):
            raise self.answer
        return to_plain(self.answer)

    def close(self, timeout=0):
        pass

    kill = close


@pytest.fixture
def notes(tmp_path):
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes/plugin.json").write_text(json.dumps(MANIFEST))
    return Notes(tmp_path / "notes")


@pytest.fixture
def host(open_host, notes):
    host = open_host(plugins=[notes])
    host.packages.enable("notes")
    return host


@pytest.fixture
def run(host, tmp_path):
    def run(*steps):
        path = tmp_path / "cases.yaml"
        lines = "".join(f"  - {step}\n" for step in steps)
        path.write_text(f"cases:\n- id: A\n  title: T\n  steps:\n{lines}", encoding="utf-8")
        (case,) = host.get(CaseFiles).read([path])
        return host.tasks.run(case)

    return run


@pytest.mark.parametrize(
    ("written", "sent"),
    [
        ("filename: 007", "007"),
        ("filename: 1.10", "1.10"),
        ("filename: 3", "3"),
        ("filename: true", "true"),
        ("filename: null", "null"),
        ("count: 3", 3),
        ("count: 010", 10),
        ("price: 1.10", 1.1),
        ("price: null", None),
        ("force: no", False),
        ("tags: [1.10, no, 3]", ["1.10", "no", "3"]),
        ("free: [3, '3', 007, 19.90, no, true, null]", [3, "3", "007", 19.9, "no", True, None]),
    ],
)
def test_arguments_take_the_types_that_the_tool_declares(notes, run, written, sent):
    task = run(f"{{call: notes.save, with: {{{written}}}}}")
    expected = json.dumps({written.split(":")[0]: sent})
    assert json.dumps(notes.received[0]) == json.dumps(task.case.steps[0]["with"]) == expected


@pytest.mark.parametrize(
    ("condition", "passes"),
    [
        ("saved", True),
        ("'say \"hi\"'", True),
        ("items", False),
        ("'{'", False),
        ("{text: deleted, absent: true}", True),
        ("{text: 龙井, absent: true}", False),
        ("{outcome: completed}", True),
        ("{outcome: failed}", False),
        ("{error: denied}", False),
        ("{data: {id: 7, code: 007, price: 1.10, ok: true, next: null}}", True),
        ("{data: {id: '7'}}", False),
        ("{data: {id: 007}}", False),
        ("{data: {code: 7}}", False),
        ("{data: {ok: 1}}", False),
        ("{data: {'items[0].name': {contains: 龙井}, items.-1.name: {matches: ^say}}}", True),
        ("{data: {items.2.name: {exists: false}, next: {exists: true}}}", True),
        ("{data: {headers.x.trace: a1, headers: {equals: {x.trace: a1}}}}", True),
        ("{data: {items: {length: 2, type: list, contains: {name: 龙井 (new)}}}}", True),
        ("{data: {id: {at_least: 7, at_most: 7, not_equals: 8}}}", True),
        ("{data: {id: {at_least: 8}}}", False),
        ("{data: {code: {at_most: 9}}}", False),
        ("{data: {typo: {not_equals: 1}}}", False),
        ("{data: {next: {not_contains: error}}}", False),
    ],
)
def test_expect_checks_the_result_of_the_call(run, condition, passes):
    task = run("call: notes.save", "wait: 0", f"expect: {condition}")
    assert task.verdict == ("passed" if passes else "failed"), task.reason
    assert task.checks[0].evidence == (task.calls[0].id,)


def test_a_pattern_that_backtracks_for_ever_leaves_the_case_unverified(notes, run):
    notes.answer = Receipt("completed", data={"text": "a" * 100 + "!"})
    task = run("call: notes.save", "expect: {data: {text: {matches: '^(a|aa)+$'}}}")
    assert (task.verdict, "takes over" in task.reason) == ("unverified", True)


def test_the_reason_names_the_step_what_was_expected_and_what_was_seen(run):
    task = run("call: notes.save", "{name: 编号正确, expect: {data: {id: 8}}}", "call: notes.save")
    assert task.reason == "step 2 (编号正确): expected id equals 8, saw 7"
    assert len(task.calls) == 1


@pytest.mark.parametrize(
    ("content", "condition", "verdict"),
    [
        ("body", "body", "passed"),
        ("body", "saved", "failed"),
        (None, "{text: error, absent: true}", "unverified"),
        ("echo", "saved", "passed"),
    ],
)
def test_text_is_looked_for_in_the_content_if_there_is_any(notes, run, content, condition, verdict):
    notes.answer = Receipt("completed", summary="saved.txt", data={"text": content})
    assert run("{call: notes.save, with: {text: echo}}", f"expect: {condition}").verdict == verdict


@pytest.mark.parametrize(
    ("summary", "data", "condition", "verdict"),
    [
        ("no ./saved.csv", {"path": "/in/saved.csv", "exists": False}, "saved.csv", "unverified"),
        ("no ./saved.csv", {}, "saved", "unverified"),
        ("no ./saved.csv", {}, "{text: saved, absent: true}", "unverified"),
        ("refused", {"text": "./saved.csv", "written": False}, "saved.csv", "unverified"),
        ("saved ./saved.csv", {"path": "saved.csv"}, "saved", "passed"),
        ("wrote ./saved.csv", {}, "wrote ./saved.csv", "passed"),
        ("ran", {"stdout": "./saved.csv\n", "status": 0}, "saved.csv", "passed"),
        ("echoed", {"text": "./saved.csv"}, "saved.csv", "passed"),
        ("", {"echo": "./saved.csv"}, "saved.csv", "passed"),
    ],
)
def test_a_repeated_argument_counts_only_as_the_tools_whole_answer(
    notes, run, summary, data, condition, verdict
):
    notes.answer = Receipt("completed", summary=summary, data=data)
    task = run("{call: notes.save, with: {text: ./saved.csv}}", f"expect: {condition}")
    assert task.verdict == verdict, task.reason


def test_the_name_of_a_missing_file_does_not_pass_for_the_file(host, tmp_path):
    host.packages.enable("files")
    steps = [{"call": "files.stat", "with": {"path": "report.csv"}}, {"expect": "report.csv"}]
    task = host.tasks.run(
        Case("A", "T", steps=steps, settings={"packages.files.root": str(tmp_path)})
    )
    assert task.verdict == "unverified"
    assert "under `data`" in task.reason


@pytest.mark.parametrize(
    ("outcome", "condition", "verdict"),
    [
        ("failed", "saved", "failed"),
        ("partial", "saved", "unverified"),
        ("unknown", "saved", "unverified"),
        ("not_executed", "saved", "blocked"),
        ("not_executed", "{outcome: failed}", "blocked"),
        ("failed", "{outcome: failed, text: no room}", "passed"),
        ("not_executed", "{error: full}", "passed"),
        ("failed", "{outcome: failed, error: denied}", "failed"),
    ],
)
def test_a_call_that_does_not_complete_must_be_foreseen(notes, run, outcome, condition, verdict):
    effects = "none" if outcome == "not_executed" else "possible"
    notes.answer = Receipt(outcome, False, effects, "saved", error=CallError("full", "no room"))
    assert run("call: notes.save", f"expect: {condition}").verdict == verdict
    assert len(notes.received) == 1


@pytest.mark.parametrize("answer", [ToolError("crashed", "it exited"), {"no": "envelope"}])
def test_a_broken_tool_blocks_the_case(notes, run, answer):
    notes.answer = answer
    assert run("call: notes.save", "expect: saved").verdict == "blocked"


def test_saved_values_keep_their_type_when_they_stand_alone(notes, run):
    task = run(
        "{call: notes.save, save: {id: id, tea: items.0.name}}",
        "{call: notes.save, with: {free: '${saved.id}', filename: '${saved.id}', "
        "path: '/${saved.id}/${HOME}'}}",
        "expect: {data: {id: '${saved.id}', items.0.name: {matches: '^${saved.tea}$'}}}",
    )
    assert notes.received[1] == {"free": 7, "filename": "7", "path": "/7/${HOME}"}
    assert task.verdict == "passed"
    assert "expected a value at typo" in run("{call: notes.save, save: {id: typo}}").reason


def test_a_secret_reaches_the_tool_but_not_the_record(notes, run, monkeypatch):
    monkeypatch.setenv("NOTES_PIN", "tea-4711")
    notes.answer = Receipt("completed", summary="got tea-4711")
    task = run(
        "{call: notes.save, with: {pin: '${secret.NOTES_PIN}'}}", "expect: got ${secret.NOTES_PIN}"
    )
    assert (task.verdict, notes.received) == ("passed", [{"pin": "tea-4711"}])
    assert "tea-4711" not in repr(task)


@pytest.mark.parametrize(
    ("step", "said"),
    [
        ("call: notes.sav", r"cases.yaml:6: steps\[2\].call: .*did you mean 'save'"),
        ("launch: editor", r"cases.yaml:6: steps\[2\].launch: 'editor' is not declared"),
        ("{call: notes.save, with: {count: many}}", r"steps\[2\].with.count: 'many' is not of"),
        ("{call: notes.save, with: {tags: a, count: '${secret.N}'}}", r"^[^\n]*with.tags[^\n]*$"),
        ("window: Editor", "artemis plugin enable cua-driver"),
        ("call: files.read", "artemis plugin enable files"),
    ],
)
def test_a_case_that_cannot_run_is_refused_before_it_is_stored(host, run, step, said):
    with pytest.raises(InputError, match=said):
        run("call: notes.save", step)
    assert host.tasks.count() == 0


def test_an_application_may_be_declared_by_setting(host):
    host.settings.save("run.apps", '{"editor": ["mousepad"]}')
    with pytest.raises(InputError, match="artemis plugin enable cua-driver"):
        host.tasks.enqueue(Case("A", "T", steps=[{"launch": "editor"}]))


@pytest.mark.parametrize(
    ("case", "said"),
    [
        (Case("A", "T", steps=[{"cal": "notes.save"}]), "did you mean 'call'"),
        (Case("A", "T", steps=["call"]), "must be a mapping"),
        (Case("A", "T", steps=[{"wait": float("nan")}]), "JSON"),
        (Case("A", "T", "- call: notes.save\n- expct: x", mode="script"), "prompt:2: .*'expect'"),
        (Case("A", "T", "打开编辑器", mode="script"), "must be a list"),
    ],
)
def test_steps_from_python_or_a_prompt_get_the_same_checks(host, case, said):
    with pytest.raises(InputError, match=said):
        host.tasks.run(case)


def test_a_prompt_can_hold_the_steps_and_a_rerun_sends_the_same(host, notes):
    prompt = "- call: notes.save\n  with: {filename: 1.10, count: 2}\n- expect: saved"
    task = host.tasks.run(Case("A", "T", prompt, mode="script"))
    host.tasks.rerun([task.id])
    assert host.tasks.execute(host.tasks.list()[0].id).verdict == task.verdict == "passed"
    assert notes.received == [{"filename": "1.10", "count": 2}] * 2


def test_the_manuals_example_of_calls_passes(host, tmp_path):
    manual = (Path(__file__).parents[3] / "docs/case-files.md").read_text(encoding="utf-8")
    (example,) = [each for each in re.findall(r"```yaml\n(.*?)```", manual, re.S) if "call" in each]
    path = tmp_path / "example/cases.yaml"
    path.parent.mkdir()
    path.write_text(example, encoding="utf-8")
    host.packages.enable("files")
    (case,) = host.get(CaseFiles).read([path])
    task = host.tasks.run(case)
    assert task.verdict == "passed", task.reason
    assert (path.parent / "007").read_text(encoding="utf-8") == "你好"
