"""The verbs, selectors and expectations of case files, for runners that choose steps as they go."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol

from attrs import frozen

from artemis_hookspecs.cases import Case
from artemis_hookspecs.records import Call, Check, Evidence, Judgement
from artemis_hookspecs.running import OpenStep, Run

__all__ = ["Assess", "Judge", "Performed", "Scripts", "SeenControl", "Sight", "Stage"]


@frozen(kw_only=True)
class Performed:
    """How one step went."""

    title: str
    ending: Judgement | None = None
    """The verdict with which a script would end here. None if the step went well."""
    reason: str = ""
    check: Check | None = None
    """What an `expect` found, whether or not it was met."""
    foregone: bool = False
    """Whether the screen already met that check before the last action."""
    call: Call | None = None
    """The call of a `call` step, even if it did not complete."""
    misfit: bool = False
    """Whether it ended only because the screen lacks its control or window. Nothing was sent."""
    unclear: bool = False
    """Whether an action that did not complete may still have had an effect."""


@frozen
class SeenControl:
    """`text` is what is drawn on it. A state is None if the control does not report it."""

    role: str
    name: str
    text: str
    value: str | None
    id: str
    states: Mapping[str, bool | None]
    parent: int | None
    """Its place in `Sight.controls`."""
    in_view: bool
    browser: bool
    """Whether it belongs to the browser around a page."""


@frozen
class Sight:
    """One observation of the window in use, with secrets masked."""

    call: Call
    title: str
    controls: Sequence[SeenControl]
    picture: Evidence | None
    complete: bool
    """False if the controls were only partly read."""
    flaw: str
    """Why the picture proves nothing, if so."""
    holds_secret: bool
    """Whether a secret was masked in its text. The picture may then show it."""


Assess = Callable[[str, Sight | Call], Check]
"""Decides a claim in plain language on one piece of evidence."""


class Judge(Protocol):
    """Has a model decide `judge` steps. Provided by the `agent` plugin."""

    def require(self, case: Case) -> None:
        """Raise `InputError`, saying how to set a model, if the case has none."""

    def open(self, run: Run) -> Assess: ...


class Stage(Protocol):
    """One task's windows, saved values and last call. Use it from the runner's thread."""

    @property
    def device(self) -> str:
        """Where visual verbs now act: `desktop` or `android`."""

    def perform(self, step: Mapping[str, Any], within: OpenStep | None = None) -> Performed:
        """Carry out a step that is written as in a case file, such as `{"click": "Save"}`.

        It becomes a step of the timeline and is marked failed if it has an `ending`; with
        `within`, its calls join that open step, which is left unmarked. A step with faults raises
        `InputError`, and nothing is done. More steps may follow an ending.
        """

    def look(self, *, fresh: bool = False) -> Sight | None:
        """The window in use, or None if there is none. Call it inside an open step.

        Unless `fresh`, it is the last observation if nothing has happened since. Raises
        `UnavailableError` if the window cannot be observed.
        """

    def selector(self, sight: Sight, index: int, *, by_words: bool = True) -> Mapping[str, Any]:
        """A selector that finds `sight.controls[index]` alone.

        Without `by_words` it leaves out the name, for a control whose words change.
        """


class Scripts(Protocol):
    """The language of case files. Provided by the `script` plugin."""

    def devices(self) -> Mapping[str, str]:
        """Each kind of device, and the package that a case's `plugins` must list to use it."""

    def device_of(self, case: Case) -> str:
        """The kind of device on which a case starts."""

    def apps(self, case: Case) -> Mapping[str, Sequence[str]]:
        """All that a case may launch: its own `apps`, and those of the setting `run.apps`."""

    def prepare(self, case: Case) -> Case:
        """Check a case's `steps`, and add the `plugins` and `secrets` that they need.

        Raises `InputError` with every problem.
        """

    def stage(self, run: Run, assess: Assess | None = None) -> Stage:
        """`assess` decides its `judge` steps, in place of the `Judge` service."""

    def case_file(self, cases: Sequence[Case]) -> str:
        """The text of a YAML file from which these cases are read again."""
