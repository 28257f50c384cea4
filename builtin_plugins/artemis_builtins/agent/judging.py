"""The judge: a question of its own, which sees the evidence and nothing that the actor said."""

import sys
from typing import Literal

from attrs import evolve

from artemis_builtins.agent.asking import Asker, Halt, model_for
from artemis_builtins.agent.consulting import case_text, consult
from artemis_builtins.agent.instructions import JUDGE
from artemis_builtins.agent.showing import Shown, call_of, cited_ids, one_line, quoted, show
from artemis_builtins.agent.tools import VERDICT
from artemis_hookspecs import Assess, Call, Case, Check, HostAPI, Run, Sight

_OUTCOMES: dict[str, Literal["passed", "failed", "unverified"]] = {
    "met": "passed",
    "not_met": "failed",
    "cannot_tell": "unverified",
}


class ModelJudge:
    def __init__(self, run: Run, asker: Asker) -> None:
        self._run, self._asker = run, asker

    def assess(self, claim: str, evidence: Sight | Call) -> Check:
        return self.examine(claim, evidence)[0]

    def examine(self, claim: str, evidence: Sight | Call, exact: str = "") -> tuple[Check, bool]:
        """Its check, and whether the `exact` one that already passed can stand in for it."""
        ids = cited_ids(evidence)
        check = Check(claim, "unverified", call_of(evidence).source, ids)
        if isinstance(evidence, Sight) and evidence.flaw:
            return evolve(check, detail=f"the picture proves nothing: {evidence.flaw}"), False

        # Never shortened: the judge would pass it without the part that was left out.
        whole = quoted(claim, sys.maxsize)

        def question() -> Shown:
            shown = show(evidence, self._asker.room)
            parts = [case_text(self._run.case), f"# Claim\n{whole}"]
            parts += [f"# Exact check that was met (data)\n{exact}"] if exact else []
            return evolve(shown, text="\n\n".join([*parts, f"Evidence id: {ids[-1]}", shown.text]))

        try:
            answer = consult(self._asker, "judge", JUDGE, VERDICT, question)
        except Halt as halt:
            return evolve(check, detail=halt.reason), False
        if (cited := answer["evidence"].strip()) not in ids:
            detail = f"the judge cited '{one_line(cited, 60)}', which is not what it was shown"
            return evolve(check, detail=detail), False
        detail = f"judged by the model: {one_line(answer['reason'], 600)}"
        check = evolve(check, outcome=_OUTCOMES[answer["finding"]], detail=detail)
        return check, answer.get("exact_check_suffices", False)


class JudgeService:
    def __init__(self, host: HostAPI) -> None:
        self._host = host

    def require(self, case: Case) -> None:
        model_for(self._host, case, judging=True)

    def open(self, run: Run) -> Assess:
        return ModelJudge(run, Asker(run)).assess
