"""Every question to a model: within the task's budgets, without secrets, and on record."""

import json
import time
from collections.abc import Sequence
from typing import Any, Literal

from attrs import evolve, frozen

from artemis_builtins.agent.showing import Shown, one_line
from artemis_hookspecs import (
    Case,
    HostAPI,
    InputError,
    Judgement,
    Model,
    ModelError,
    ModelReply,
    ModelTool,
    Run,
    hooks,
    to_plain,
)

Purpose = Literal["plan", "act", "repair", "judge", "audit"]

MAX_SLIPS = 4
"""How many replies in a row may be unusable."""
_MOST_ROOM, _LEAST_ROOM = 12_000, 1_500


class Halt(Exception):
    """The task can go no further."""

    def __init__(self, outcome: Judgement, reason: str) -> None:
        super().__init__(reason)
        self.outcome, self.reason = outcome, reason


class Slip(Exception):
    """A reply that cannot be used. The model is told why, and asked again."""


@frozen
class Question:
    purpose: Purpose
    instructions: str
    tools: Sequence[ModelTool]
    shown: Shown


def model_for(host: HostAPI, case: Case, *, judging: bool = False) -> Model:
    if judging and (name := host.settings.get("agent.judge_model", case)):
        case = evolve(case, settings={**case.settings, "model.name": name})
    if model := host.first(hooks.artemis_model, host, case):
        return model
    raise InputError(
        f"{'a `judge` step' if case.steps else 'a prompt'} needs a model, and none is set; give "
        "`--model NAME` (with `--model-url URL` for an OpenAI-compatible server), or run "
        "`artemis config set model.name NAME`"
    )


class Asker:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._models: dict[bool, Model] = {}
        self._briefings: dict[str, str] = {}
        self._end: float | None = None
        self._questions = self._turns = self._charged = 0
        self.room = _MOST_ROOM
        """How many characters of a screen or result fit the model."""

    def model(self, *, judging: bool = False) -> Model:
        if judging not in self._models:
            self._models[judging] = model_for(self._run.host, self._run.case, judging=judging)
        return self._models[judging]

    def ask(self, question: Question) -> ModelReply:
        """Raises `Slip` if asking again may help, and `Halt` if not."""
        run, judging = self._run, question.purpose in ("judge", "audit")
        seconds = self._admit(judging=judging)
        model = self.model(judging=judging)
        if question.shown.picture and not model.sees_pictures:
            blind = Shown(f"{question.shown.text}\nNo picture is sent: only this text is known.")
            question = evolve(question, shown=blind)
        text, picture = run.mask(question.shown.text), question.shown.picture
        started = time.monotonic()
        outcome: ModelReply | ModelError
        try:
            outcome = model.ask(
                run.mask(question.instructions),
                [text, picture.content] if picture else [text],
                question.tools,
                timeout=seconds,
                abandon=run.cancelled,
            )
        except ModelError as error:
            outcome = error
        self._record(question, model, outcome, time.monotonic() - started)
        run.wait(0)
        if isinstance(outcome, ModelError):
            raise self._consequence(outcome)
        return outcome

    def _admit(self, *, judging: bool) -> float:
        """The seconds that the next question may take."""
        run = self._run
        if self._end is None:
            # Counted on the task's own clock, which stands still during a pause.
            self._end = run.remaining() - run.setting("agent.timeout")
        self._turns += not judging
        if self._turns > run.setting("agent.max_steps"):
            raise self._exhausted("agent.max_steps", "turns")
        if self._charged >= run.setting("agent.max_tokens"):
            raise self._exhausted("agent.max_tokens", "tokens")
        if run.remaining() <= self._end:
            raise self._exhausted("agent.timeout", "s")
        return run.remaining() - max(self._end, 0)

    def _exhausted(self, key: str, unit: str) -> Halt:
        budget = f"{self._run.setting(key):,.10g} {unit}"
        return Halt("unverified", f"the model used up its budget of {budget} ({key})")

    def _consequence(self, error: ModelError) -> Exception:
        if self._end is not None and self._run.remaining() <= self._end:
            return self._exhausted("agent.timeout", "s")
        if error.kind == "too_long" and self.room > _LEAST_ROOM:
            self.room //= 2
            return Slip("the request was too long, so less is shown now")
        if error.kind in ("cut_off", "malformed"):
            return Slip(f"{error}; reply with one short tool call")
        return Halt("blocked", f"the model gave no answer: {error}")

    def _record(
        self, question: Question, model: Model, outcome: ModelReply | ModelError, seconds: float
    ) -> None:
        self._questions += 1
        usage, shown = outcome.usage, question.shown
        reply = str(outcome) if isinstance(outcome, ModelError) else _spelt(outcome)
        # Some servers count nothing, and the budget must hold for them too.
        self._charged += usage.total or len(question.instructions + shown.text + reply) // 4
        name = f"model-{self._questions:03}.txt"
        picture = f"\n\n[With the picture {shown.picture.evidence_id}]" if shown.picture else ""
        parts = {
            "INSTRUCTIONS AND TOOLS": self._briefing(question, name),
            "SHOWN": shown.text + picture,
            "NO REPLY" if isinstance(outcome, ModelError) else "REPLY": reply,
        }
        transcript = "\n\n".join(f"===== {title} =====\n{text}" for title, text in parts.items())
        file = self._run.attach(
            self._run.mask(transcript).encode(), name=name, media_type="text/plain", kind="log"
        )
        self._run.note(
            "model.asked",
            purpose=question.purpose,
            model=model.name,
            seconds=round(seconds, 3),
            attempts=outcome.attempts if isinstance(outcome, ModelReply) else 0,
            characters=len(shown.text),
            picture=shown.picture.evidence_id if shown.picture else "",
            transcript=file.id,
            reply=one_line(self._run.mask(reply), 300),
            **to_plain(usage),
        )

    def _briefing(self, question: Question, file: str) -> str:
        """In full the first time, as it is the same from turn to turn."""
        key = "\0".join([question.instructions, *(tool.name for tool in question.tools)])
        if (first := self._briefings.setdefault(key, file)) != file:
            return f"As in {first}"
        return "\n\n".join([question.instructions, *map(_json, to_plain(question.tools))])


def _spelt(reply: ModelReply) -> str:
    requests = (f"{each.name} {each.problem or _json(each.arguments)}" for each in reply.requests)
    return "\n".join(filter(None, [reply.text, *requests]))


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
