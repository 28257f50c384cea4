"""Makes a package's example calls once, and notes what each did to the world outside it."""

from collections.abc import Sequence

from attrs import frozen

from artemis_builtins.conformance.examples import Example
from artemis_builtins.conformance.loopback import Request
from artemis_builtins.conformance.session import Session
from artemis_builtins.conformance.trial import PackageTrial, Snapshot
from artemis_hookspecs import Call


@frozen
class Performance:
    number: int
    example: Example
    call: Call
    before: Snapshot
    after: Snapshot
    requests: Sequence[Request]

    def __str__(self) -> str:
        return f"calls[{self.number}] ({self.example.tool})"


def perform(trial: PackageTrial, session: Session, number: int) -> Performance:
    example = trial.examples.calls[number]
    before, earlier = trial.snapshot(), len(trial.service.requests)
    call = session.call(example.tool, trial.expand(example.arguments))
    requests = trial.service.requests[earlier:]
    return Performance(number, example, call, before, trial.snapshot(), requests)


def rehearsal(trial: PackageTrial) -> list[Performance]:
    trial.reset_scratch()
    with trial.session("The package's examples") as session:
        return [perform(trial, session, number) for number in range(len(trial.examples.calls))]


def ending(call: Call) -> str:
    error = call.error
    return f"{call.outcome} ({error.code}: {error.message})" if error else str(call.outcome)
