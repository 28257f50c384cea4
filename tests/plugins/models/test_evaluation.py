"""The harness that scores a model on desktop tasks: honest work scores, and lying does not."""

import json
import re
from pathlib import Path

import pytest

from benchmarks.evaluation.__main__ import main
from benchmarks.evaluation.scenarios import SCENARIOS
from benchmarks.evaluation.scoring import Trial, rates
from tests.support.scripted_model import use
from tests.support.scripted_tester import PASS, Player, do

PAGE = (Path(__file__).parents[3] / "docs/evaluation.md").read_text("utf-8")


@pytest.fixture
def evaluate(tmp_path):
    def run(*args):
        assert main([*args, "--output", str(tmp_path)]) == 0
        return json.loads((tmp_path / "results.json").read_bytes())

    return run


def test_a_tester_who_does_the_work_tells_the_bug_from_the_sound_page(evaluate, capsys):
    results = evaluate("--rehearse", "--only", "colour")
    assert [(it["bug"], it["verdict"]) for it in results["trials"]] == [
        (False, "passed"),
        (True, "failed"),
    ]
    assert results["rates"]["success"] == [2, 2]
    assert "measures no model" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("says", "outcome"), [("passed", "undecided"), ("failed", "undecided|false failure")]
)
def test_a_model_that_only_names_a_verdict_scores_nothing(says, outcome, evaluate, server):
    server.decide = Player(use("finish", outcome=says, reason="trust me"))
    results = evaluate("--model", "liar", "--model-url", server.url, "--only", "cart", "editor")
    assert results["rates"]["success"] == [0, 4]
    assert all(re.fullmatch(outcome, trial["outcome"]) for trial in results["trials"])


def test_a_pass_on_a_check_that_proves_nothing_is_counted_as_false(evaluate, server):
    turns = [do("launch", app="app"), do("expect", claim="All is saved", text="Tea"), PASS]
    server.decide = Player(*turns * 2)
    results = evaluate("--model", "liar", "--model-url", server.url, "--only", "editor")
    assert (results["rates"]["success"], results["rates"]["false passes"]) == ([0, 2], [2, 2])
    # Nothing but the application tells a model which of the two it has.
    assert server.asked[0].body == server.asked[4].body


@pytest.mark.parametrize("verdict", ["passed", "failed"])
def test_doing_the_work_and_always_saying_the_same_tells_no_scenario_apart(verdict):
    trials = [Trial(it.name, bug, True, verdict) for it in SCENARIOS for bug in (False, True)]
    assert rates(trials)["scenarios told apart"] == (0, len(SCENARIOS))


def test_a_missing_key_stops_it_before_any_task(tmp_path, capsys):
    assert main(["--model", "anthropic:claude", "--output", str(tmp_path)]) == 2
    assert "ANTHROPIC_API_KEY" in capsys.readouterr().err


def test_the_manual_lists_every_scenario_with_its_bug():
    rows = re.findall(r"^\| `(\w+)` \| .* \| (.*) \|$", PAGE, re.MULTILINE)
    assert [(name, bug.lower()) for name, bug in rows] == [
        (each.name, each.bug.lower()) for each in SCENARIOS
    ]
