"""Real windows whose accessibility trees say something other than what they draw."""

from pathlib import Path

import pytest
import yaml

from artemis_builtins.script.conditions import require
from artemis_builtins.script.observation import Observation
from artemis_builtins.script.selectors import Unmet
from tests.support.desktop import EDITOR, browser, live_desktop

PAGE = Path(__file__).with_name("misleading.html")
WITH_TOOLBAR = [*browser(PAGE)[:-1], "--window-size=900,760", PAGE.as_uri()]
IN_THE_PAGE = {
    "passed": [
        *("text: Over", "text: Opening", "text: Elided", "text: Upper_line", "text: Tenth"),
        *("text: Unpaid-x", "text: Wrong code", "text: Your city", "text: the newsletter"),
        "text: A tight paragraph that wraps over three lines or more, 共计四十二元",
        *("text: Go somewhere else", "text: Spills over its box", "text: Alpha"),
        *("name: Paid", "text: Notice on top"),
        "{name: Bold, checked: false}",
        "{name: Send me the newsletter, checked: false}",
        "{name: 改, within: {role: row, text: 梨}}",
        "{role: cell, count: 4}",
        "{text: 错误, absent: true, within: {name: Plain}}",
        "{text: Reload, absent: true, within: {name: Plain}}",
        "{name: Reload, browser: true}",
        "{text: misleading.html, browser: true}",
    ],
    "failed": [
        *("text: Paid", "text: close", "text: Tip", "text: Replaced"),
        *("text: Reload", "text: Order list", "name: Order list", "text: misleading.html"),
        "{text: Wrong code, absent: true}",
        "{role: row, text: 梨, absent: true}",
    ],
    "unverified": [
        *("text: Ghost", "text: Over Ghost", "text: 'Total: 42'", "text: the tail"),
        *("text: Elided sentence", "text: Lower_line", "text: neighbour", "text: Faded hint"),
        *("{text: Ghost, count: 1}", "text: Buried"),
        "{text: Unspoken error, absent: true}",
        "{name: Paid, checked: false}",
        "{name: Some, checked: false}",
        "{name: Send me the newsletter, selected: false}",
    ],
}


@pytest.fixture(scope="module")
def desktop(tmp_path_factory):
    apps = {"browser": WITH_TOOLBAR, "editor": EDITOR}
    with live_desktop(tmp_path_factory.mktemp("home"), apps) as desktop:
        yield desktop


def verdicts(window, conditions):
    seen = Observation(window.do("observe"))

    def verdict(condition):
        try:
            require(yaml.safe_load(condition), seen)
        except Unmet as unmet:
            return "failed" if unmet.certain else "unverified"
        return "passed"

    return {condition: verdict(condition) for condition in conditions}


def test_a_page_is_judged_by_what_it_draws(desktop):
    window = desktop.open("browser")
    window.control(name="Some")
    expected = {each: verdict for verdict, group in IN_THE_PAGE.items() for each in group}
    assert verdicts(window, expected) == expected


def test_a_tick_that_the_toolkit_does_not_report_decides_nothing(desktop):
    window = desktop.open("editor")
    window.click(name="View")
    window.control(name="Statusbar")
    states = ("checked: true", "checked: false", "selected: false")
    conditions = [f"{{name: Statusbar, {state}}}" for state in states]
    assert set(verdicts(window, conditions).values()) == {"unverified"}
