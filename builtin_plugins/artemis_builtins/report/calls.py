"""One call in words, the same in the timeline and in listings."""

import json
from collections import Counter
from collections.abc import Mapping

from artemis_builtins.report.evidence import EXCERPT_LENGTH
from artemis_builtins.report.wording import Wording, joined, lines
from artemis_hookspecs import Call, Label, Tone, is_visual, shown_arguments

_ARGUMENTS_LENGTH = 600
# No call is `good`: that it ran says nothing about the case.
_TONES: Mapping[str | None, Tone] = {"completed": "plain", "failed": "bad"}


def call_action(call: Call, words: Wording, times: int = 1) -> str:
    return joined(
        f"{call.package}.{call.tool}" + (f" × {times}" if times > 1 else ""),
        call.attempt > 1 and words.gettext("Attempt {number}").format(number=call.attempt),
    )


def call_arguments(call: Call, words: Wording) -> str:
    shown = shown_arguments(call).items()
    arguments = ", ".join(f"{name}: {_json(value)}" for name, value in shown)
    return words.shortened(arguments, _ARGUMENTS_LENGTH)


def call_outcome(call: Call, words: Wording) -> Label:
    verified = call.outcome == "completed" and call.verified
    text = words.label("outcome", "verified" if verified else call.outcome)
    return Label(text, _TONES.get(call.outcome, "warning"))


def call_reply(call: Call, words: Wording) -> str:
    error = call.error and joined(call.error.code, call.error.message)
    summary = "" if call.error and call.summary == call.error.message else call.summary
    return lines(words.shortened(summary, EXCERPT_LENGTH), _sub_actions(call, words), error)


def _sub_actions(call: Call, words: Wording) -> str:
    """How the parts of one call went, such as the taps of a repeated tap."""
    parts = call.data.get("sub_actions")
    if not isinstance(parts, list) or len(parts) < 2:
        return ""
    outcomes = Counter(str(part.get("outcome")) for part in parts if isinstance(part, dict))
    return joined(*(f"{words.label('outcome', it)} × {count}" for it, count in outcomes.items()))


def call_output(call: Call, words: Wording) -> str:
    """The start of a call's data. That of a screen is a tree of controls, which tells little."""
    if not call.data or is_visual(call):
        return ""
    output = "\n".join(
        f"{name}: {value.rstrip() if isinstance(value, str) else _json(value)}"
        for name, value in call.data.items()
    )
    return words.shortened(output, EXCERPT_LENGTH)


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
