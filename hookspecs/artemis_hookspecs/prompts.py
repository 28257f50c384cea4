"""Cases in plain language: steering the model that runs one, and keeping what it did."""

from collections.abc import Sequence
from datetime import datetime
from typing import Protocol

from attrs import frozen

from artemis_hookspecs.cases import Case

__all__ = ["Guidance", "Prompts"]


@frozen
class Guidance:
    """What a person told the model in mid-task."""

    text: str
    by: str
    at: datetime
    delivered: bool = False
    """Whether the task has taken it up."""


class Prompts(Protocol):
    """Guides and compiles the tasks that a model runs. Provided by the `agent` plugin."""

    def guide(self, task_id: str, text: str, by: str = "") -> Guidance:
        """Have the model read this before its next action. It works from any process.

        Raises `ConflictError` if the task has ended or no model runs it.
        """

    def guidance(self, task_id: str) -> Sequence[Guidance]: ...

    def compile(self, task_id: str) -> Sequence[Case]:
        """A passed task as a script; for an exploration, one that reproduces each finding.

        `Scripts.case_file` writes them. Raises `ConflictError`, with the cause, if there is none.
        """
