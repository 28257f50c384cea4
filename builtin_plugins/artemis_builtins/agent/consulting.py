"""A question with one right form of answer, asked again until it has that form."""

from collections.abc import Callable
from typing import Any

from attrs import evolve

from artemis_builtins.agent.asking import MAX_SLIPS, Asker, Halt, Purpose, Question, Slip
from artemis_builtins.agent.showing import Shown
from artemis_builtins.agent.tools import answer_to
from artemis_hookspecs import Case, ModelTool


def case_text(case: Case) -> str:
    return f"# Case\n{case.title}\n{case.prompt}".strip()


def consult(
    asker: Asker, purpose: Purpose, instructions: str, tool: ModelTool, show: Callable[[], Shown]
) -> dict[str, Any]:
    problem = ""
    for _ in range(MAX_SLIPS):
        shown = show()
        if problem:
            shown = evolve(shown, text=f"{shown.text}\n\n# Your last reply\n{problem}")
        try:
            return answer_to(tool, asker.ask(Question(purpose, instructions, [tool], shown)))
        except Slip as slip:
            problem = str(slip)
    raise Halt("unverified", f"the model gave no usable {tool.name} ({problem})")
