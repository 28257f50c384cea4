"""Runs the scenarios, and holds each verdict against what really happened."""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from artemis_hookspecs import Case
from benchmarks.evaluation.applications import application

# Every task must ask the model, and none may reach the user's own desktop.
SETTINGS = {"agent.replay": False, "agent.max_steps": 30, "desktop.mode": "private"}


@dataclass(frozen=True)
class Trial:
    scenario: str
    bug: bool
    done: bool
    """Whether the application recorded the work that the prompt asks for."""
    verdict: str | None
    reason: str = ""
    task_id: str = ""
    tokens: int = 0

    @property
    def outcome(self):
        if self.verdict not in ("passed", "failed"):
            return "undecided"
        if self.done and self.verdict == ("failed" if self.bug else "passed"):
            return "right"
        return "false pass" if self.verdict == "passed" else "false failure"


def attempt(host, scenario, bug, mode="flash"):
    with (
        TemporaryDirectory() as folder,
        application(host, scenario, bug, Path(folder)) as (command, facts),
    ):
        # The model is shown the title, so it says nothing of the bug.
        case_id = scenario.name + "-bug" * bug
        apps = {"app": command}
        case = Case(case_id, "Acceptance test", scenario.prompt, mode=mode, apps=apps)
        task = host.tasks.run(case)
        done = scenario.done.items() <= facts().items()
    asked = [event.data for event in task.events if event.kind == "model.asked"]
    tokens = sum(each["input_tokens"] + each["output_tokens"] for each in asked)
    return Trial(scenario.name, bug, done, task.verdict, task.reason, task.id, tokens)


def rates(trials):
    """Each rate as (count, out of)."""
    outcomes = [trial.outcome for trial in trials]
    must_not_pass = [trial for trial in trials if trial.bug or not trial.done]
    names = {trial.scenario for trial in trials}
    missed = {trial.scenario for trial in trials if trial.outcome != "right"}
    return {
        "success": (outcomes.count("right"), len(trials)),
        "false passes": (outcomes.count("false pass"), len(must_not_pass)),
        "false failures": (outcomes.count("false failure"), len(trials)),
        "undecided": (outcomes.count("undecided"), len(trials)),
        "scenarios told apart": (len(names - missed), len(names)),
    }
