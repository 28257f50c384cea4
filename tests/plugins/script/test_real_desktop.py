import json
import re
from pathlib import Path

import pytest
import yaml

from artemis_hookspecs import Case
from tests.support.desktop import EDITOR, browser

ROOT = Path(__file__).parents[3]
PAGE = browser(Path(__file__).with_name("page.html"))


@pytest.fixture(autouse=True)
def _desktop(artemis, monkeypatch):
    monkeypatch.setenv("ARTEMIS_DESKTOP_MODE", "private")
    monkeypatch.setenv("ARTEMIS_SCRIPT_TIMEOUT", "30")
    artemis("plugin", "enable", "cua-driver")


def test_a_true_a_false_and_no_expectation_get_their_verdicts(artemis, host, tmp_path):
    manual = (ROOT / "docs/case-files.md").read_text(encoding="utf-8")
    (tmp_path / "cases.yaml").write_text(
        re.search(r"```yaml\n(.*?)```", manual, re.S)[1]
        + """
  - id: CLOSED-MENU
    title: An item of a closed menu is not on the screen
    steps: [{launch: editor}, {expect: Save As, timeout: 0}]
  - id: UNCHECKED
    title: Checks nothing
    steps: [{launch: editor}, {type: 你好}]
  - id: MISSING
    title: Has no program
    apps: {gone: [no-such-program]}
    steps: [{launch: gone}, {expect: anything}]
""",
        encoding="utf-8",
    )
    tasks = artemis.json("run", "cases.yaml", exit=1)["tasks"]
    assert [task["verdict"] for task in tasks] == ["passed", "failed", "unverified", "blocked"]
    assert "no-such-program" in tasks[3]["reason"]
    launch, *others = host.tasks.get(tasks[0]["id"]).steps
    assert launch.after
    assert all(step.before and step.after for step in others)
    assert others[0].before.sha256 != others[0].after.sha256


def test_every_verb_works_in_a_browser_and_hidden_text_does_not_pass(host):
    steps = """
      - launch: page
      - expect: "Total: 42 items"
      - expect: "Count: 7"
      - expect: {text: Hidden words, absent: true}
      - click: {name: Remove, within: {role: row, text: Milk}}
      - expect: {name: Remove, count: 1}
      - expect: Tea
      - click: Gift
      - expect: {name: Gift, checked: true}
      - set: {id: note, value: 007}
      - expect: {name: Note, value: 007}
      - double_click: Kettle
      - expect: Filled
      - right_click: Kettle
      - expect: Emptied
      - drag: {from: Kettle, to: Stove}
      - expect: Boiling
      - press: ctrl+s
      - expect: Saved by key
      - scroll: {direction: down, amount: 15}
      - expect: The end
      - scroll: {direction: up, amount: 15}
      - expect: Tea
      - expect: {text: Transparent words, timeout: 0}
    """
    task = host.tasks.run(Case("A", "T", steps, mode="script", apps={"page": PAGE}))
    assert task.verdict == "unverified", task.reason
    assert re.match(r"step 24 .* the picture does not show it", task.reason), task.reason


def test_inspect_prints_selectors_that_a_case_can_use(artemis, host):
    listing = artemis("inspect", "--wait", "0", "--", *EDITOR).stdout
    (line,) = [line for line in listing.splitlines() if "name: Search" in line]
    steps = [{"launch": "editor"}, {"click": yaml.safe_load(line)}, {"expect": "Find Next"}]
    task = host.tasks.run(Case("A", "T", steps=steps, apps={"editor": EDITOR}))
    assert task.verdict == "passed", task.reason
    assert "Find Next" in json.dumps(artemis.json("inspect", "--task", task.id)["controls"])
    assert "Find Next" not in artemis("inspect", "--task", task.id, "--step", "1").stdout
    assert "name a program" in artemis("inspect", exit=2).stderr
