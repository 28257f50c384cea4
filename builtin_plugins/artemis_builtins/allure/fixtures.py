"""Set-up and tear-down, which Allure keeps in containers beside the results."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from artemis_builtins.allure.format import Container, Step, load
from artemis_builtins.allure.steps import status_of


class Fixtures:
    def __init__(self, files: Sequence[Path]) -> None:
        self._containers = {path: load(path, Container)[0] for path in files}
        self._holding: defaultdict[str | None, list[Path]] = defaultdict(list)
        self._used: set[Path] = set()
        for path, container in self._containers.items():
            for child in container.children or ():
                self._holding[child].append(path)

    def around(self, uuid: str | None) -> tuple[list[Step], list[Step]]:
        """What ran before and after a test. Containers may hold containers."""
        found: dict[Path, Container] = {}
        waiting = list(self._holding.get(uuid, ()))
        while waiting:
            if (path := waiting.pop()) not in found:
                found[path] = self._containers[path]
                waiting += self._holding.get(found[path].uuid, ())
        self._used.update(found)
        befores = [step for each in found.values() for step in each.befores or ()]
        afters = [step for each in found.values() for step in each.afters or ()]
        return sorted(befores, key=_start), sorted(afters, key=_start)

    def failures(self, *, with_tests: bool) -> Iterator[tuple[Path, Step]]:
        """The fixtures that failed: those of no test, and optionally those of a test too."""
        for path, container in self._containers.items():
            if with_tests or path not in self._used:
                steps = (*(container.befores or ()), *(container.afters or ()))
                yield from ((path, step) for step in steps if has_failed(step))


def has_failed(step: Step) -> bool:
    return status_of(step) in ("failed", "broken")


def _start(step: Step) -> float:
    return step.start or 0
