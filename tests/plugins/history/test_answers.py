import re
import shlex
from pathlib import Path

from artemis_hookspecs import Case, Chart, Exports, Reports, TaskFilter
from tests.support.reports import word_text

DOCS = Path(__file__).parents[3] / "docs" / "history.md"
LISTS = ("newly_failing", "still_failing", "unconfirmed", "fixed")


def changes(comparison):
    return {kind: [it["case_id"] for it in comparison[kind]] for kind in LISTS}


def test_only_a_pass_counts_as_a_fix(record, api):
    record(broke="p", mended="f", still="e", skipped="f", gone="f", vague="p", fine="p", left="p")
    later = record(
        broke="pf", mended="pp", still="f", skipped="s", vague="pu", fine="ps", new="f", idle="s"
    )
    comparison = api.get(f"/api/batches/{later.id}/comparison").json()
    assert changes(comparison) == {
        "newly_failing": ["broke", "new"],
        "still_failing": ["still"],
        "unconfirmed": ["skipped", "vague", "gone"],
        "fixed": ["mended"],
    }
    assert [comparison[key] for key in ("passing", "absent", "other")] == [1, 1, 1]
    assert [it["before"] for it in comparison["newly_failing"]] == ["passed", None]


def test_a_batch_is_compared_with_the_last_run_of_its_own_cases(record, api):
    first = record(A="p", B="p", C="f")
    assert "no batch before" in api.get(f"/api/batches/{first.id}/comparison").text
    rerun = record(C="p")
    record(case_title="Another sheet's", A="f", B="f", C="f")
    nightly = record(A="p", B="p", C="p")
    record(A="f", B="f", C="f")
    path = f"/api/batches/{nightly.id}/comparison"
    assert api.get(path).json()["earlier"]["id"] == first.id
    assert api.get(path, params={"with": rerun.id}).json()["fixed"] == []


def test_a_run_that_was_stopped_early_is_not_what_a_batch_is_compared_with(host, record, api):
    whole = record(A="p", B="f")
    stopped = host.tasks.submit(Case(id, f"Case {id}", "Look", mode="manual") for id in "AB")
    host.tasks.control(stopped.id, "cancel")
    comparison = api.get(f"/api/batches/{record(A='p', B='f').id}/comparison").json()
    assert (comparison["earlier"]["id"], comparison["newly_failing"]) == (whole.id, [])


def test_only_failures_that_have_their_like_are_charted(host, record):
    def charted(*reasons):
        cases = {f"C{number}": reason for number, reason in enumerate(reasons)}
        batch = record(reasons=cases, **dict.fromkeys(cases, "f"))
        sections = host.get(Reports).contributed_to_batch(batch.id, "en")
        blocks = next(it.blocks for it in sections if it.id == "like-failures")
        return [share.count for it in blocks if isinstance(it, Chart) for share in it.shares]

    assert charted("slow", "slow", "gone") == []
    assert charted("slow", "slow", "slow", "gone", "gone", "red", "wide") == [3, 2, 2]


def test_a_case_is_flaky_if_it_comes_and_goes_not_if_it_broke_and_was_mended(record, api):
    runs = {"once": "ppfppp", "mended": "ppffpp", "broke": "pppfff", "gaps": "psupsp"}
    runs |= {"hidden": "psfspp", "often": "ffpfpe"}
    batches = [record(**{case: its[at] for case, its in runs.items()}) for at in range(6)]
    record(retried="fp")
    record(case_title="Another sheet's", broke="p")
    record(broke="f")
    flaky = api.get("/api/history/flaky").json()
    assert [it["case_id"] for it in flaky] == ["often", "hidden", "once", "retried"]
    assert flaky[1]["passes"] == [True, False, True, True]
    assert api.get("/api/history/flaky", params={"batch_id": batches[2].id}).json() == []


def test_a_reverification_decides_here_too(host, record, api):
    record(A="p")
    later = record(A="f", reasons={"A": "a false alarm"})
    [task] = host.tasks.list(TaskFilter(batch_id=later.id))
    host.tasks.reverify(task.id, "passed", "it is fine", "me")
    assert api.get(f"/api/batches/{later.id}/comparison").json()["passing"] == 1
    assert api.get("/api/history/failures").json() == []


def test_failures_are_alike_when_only_numbers_and_ids_differ(record, api):
    reasons = {
        "A": "\x1b[31mTimeout\x1b[0m after 30.5 s at 0x7f3a\n  line one",
        "B": "Timeout  after 5 s at 0xbeef\n  line two",
        "C": "no order 3f2a9c10-77aa-4b1e-9d00-5c6e1f2a3b4c",
        "D": "no order aa11bb22-0000-4000-8000-abcdefabcdef",
        "E": 'no button "Save 2"',
        "F": 'no button "Open 2"',
        "H": "Timeout after 1 s at 0x1",
    }
    record(reasons=reasons, A="ff", B="e", C="f", D="f", E="f", F="f", G="f", H="s")
    groups = api.get("/api/history/failures").json()
    assert [(it["pattern"], len(it["tasks"])) for it in groups] == [
        ("Timeout after # s at #", 3),
        ("no order #", 2),
        ('no button "Open 2"', 1),
        ('no button "Save 2"', 1),
    ]


def test_the_batch_report_has_it_and_later_batches_do_not_change_it(host, record, tmp_path):
    first = record(A="p", B="f", C="p")
    assert [it.id for it in host.get(Reports).build(first.id).summary] == ["summary", "cases"]
    batch = record(reasons={"A": "错误 1", "C": "错误 2"}, A="f", B="p", C="fp")
    exports = host.get(Exports)
    text = word_text(exports.batch(batch.id, "docx", to=tmp_path / "a.docx", language="zh"))
    for shown in ("新增失败 · 2", "已修复 · 1", "1. 错误 #", "✓✗✓"):
        assert shown in text
    sections = host.get(Reports).contributed_to_batch(batch.id)
    record(A="p", B="f", C="p")
    assert host.get(Reports).contributed_to_batch(batch.id) == sections
    fingerprint = host.get(Reports).fingerprint(batch.id)
    host.tasks.delete(first.id)
    assert host.get(Reports).fingerprint(batch.id) != fingerprint


def test_the_documented_commands(record, command):
    earlier = record(**{"TC-1": "p", "TC-2": "f"})
    later = record(reasons={"TC-1": "it says Error"}, **{"TC-1": "fp", "TC-2": "p"})
    [block] = re.findall(r"```sh\n(.*?)```", DOCS.read_text("utf-8"), re.DOTALL)
    lines = block.replace("EARLIER", earlier.id).replace("BATCH", later.id[:8]).splitlines()
    case, flaky, compared, named, failures = (
        command(*shlex.split(line, comments=True)[1:]) for line in lines
    )
    assert "It is flaky: ✓✗✓" in case
    assert re.search(r"TC-1 +Case TC-1 +1/3", flaky)
    assert compared == named
    assert "1 newly failing, 1 fixed" in compared
    assert "it says Error" in failures
    assert "no task has the case id 'TC-9'" in command("history", "case", "TC-9", exit=2)
    [run, *_others] = command.json("history", "case", "TC-1")["runs"]
    assert "is a task" in command("history", "compare", run["id"], exit=2)
