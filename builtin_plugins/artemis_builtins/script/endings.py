"""How a case ends early, and which verdict each kind of trouble deserves."""

from artemis_builtins.script.faults import shorten
from artemis_hookspecs import Call, Judgement

# The tool itself broke, which says nothing about the product under test.
_BROKEN_TOOL = {"tool_error", "crashed", "provider_failed", "protocol_error", "malformed_result"}


class Ended(Exception):
    """The case cannot go past the present step."""

    def __init__(self, outcome: Judgement, reason: str, *, unclear: bool = False) -> None:
        super().__init__(reason)
        self.outcome, self.reason, self.unclear = outcome, reason, unclear


class Misfit(Ended):
    """The screen lacks what the step works on, so nothing was sent."""


def error_code(call: Call) -> str:
    return call.error.code if call.error else ""


def incomplete(call: Call, *, failed: Judgement) -> Ended:
    """The ending for a call that did not complete. `failed` is for the outcome of that name."""
    cause = f"{call.error.message} ({call.error.code})".strip() if call.error else call.summary
    verdict: Judgement
    if call.outcome == "not_executed":
        verdict, what = "blocked", "was not executed"
    elif call.outcome == "failed":
        verdict, what = failed, "failed"
    elif call.outcome == "partial":
        verdict, what = "unverified", "was only partly carried out"
    else:
        verdict, what = "unverified", "may or may not have happened"
    return Ended(
        "blocked" if error_code(call) in _BROKEN_TOOL else verdict,
        f"{call.package}.{call.tool} {what}: {shorten(cause, 400)}",
        unclear=call.effect == "write" and call.side_effects != "none",
    )
