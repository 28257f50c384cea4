"""Replies for `ScriptedModel` that are read off the screen which the model is sent.

ScriptedModel(Player(do("launch", app="shop"), do("click", 'button "Pay"'), PASS))
"""

import re

from tests.support.scripted_model import use

PASS = use("finish", outcome="passed", reason="all is as expected")


def section(asked, title):
    """The text under the heading that starts so, or "" if there is none."""
    found = re.search(rf"^# {re.escape(title)}.*\n((?:(?!# ).*\n?)*)", asked.latest, re.M)
    return found[1].strip() if found else ""


def number_of(asked, control):
    """The number of the first control whose line holds that text, or None."""
    found = re.search(rf"^ *\[(\d+)\] .*?{re.escape(control)}", section(asked, "Screen"), re.M)
    return found and int(found[1])


def do(tool, on=None, /, **arguments):
    """A turn. `on` is part of a control's line, such as `button "Save"`."""

    def turn(asked):
        if on is None:
            return use(tool, **arguments)
        number = number_of(asked, on)
        assert number is not None, f"{on} is not on the screen:\n{asked.latest}"
        return use(tool, control=number, **arguments)

    return turn


def verdict(asked, met, **more):
    """A judge's reply, citing what it was shown. `met` is true, false or None."""
    finding = {True: "met", False: "not_met", None: "cannot_tell"}[met]
    evidence = re.search(r"^Evidence id: (\S+)", asked.latest, re.M)[1]
    return use(
        "verdict", **{"reason": "so it shows", "finding": finding, "evidence": evidence} | more
    )


def audit(sufficient, reason="so it reads"):
    return use("audit", finding="sufficient" if sufficient else "insufficient", reason=reason)


class Player:
    """Takes these turns in order, and then the last one again.

    `judge` answers as the judge. `auditor` finds nothing missing unless another is given.
    """

    def __init__(self, *turns, judge=None, auditor=None):
        self._turns, self._judge, self._auditor = list(turns), judge, auditor

    def __call__(self, asked):
        if "audit" in asked.tools:
            return self._auditor(asked) if self._auditor else audit(True)
        if "verdict" in asked.tools:
            return self._judge(asked)
        turn = self._turns.pop(0) if len(self._turns) > 1 else self._turns[0]
        return turn(asked) if callable(turn) else turn
