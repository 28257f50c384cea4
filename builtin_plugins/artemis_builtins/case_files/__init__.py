"""Hands each case file to the reader of its kind."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from artemis_hookspecs import (
    Case,
    CaseFiles,
    CaseReader,
    Contribution,
    HostAPI,
    InputError,
    PluginError,
    Problem,
    Service,
    hookimpl,
    hooks,
)


@hookimpl
def artemis_services() -> Iterable[Service]:
    return [Service(CaseFiles, _ByKind)]


class _ByKind:
    def __init__(self, host: HostAPI) -> None:
        self._readers: dict[str, Contribution[CaseReader]] = {}
        for each in host.collect(hooks.artemis_case_readers, host):
            for suffix in each.value.suffixes:
                if (other := self._readers.setdefault(suffix, each)) is not each:
                    raise PluginError(each.plugin, f"plugin '{other.plugin}' reads {suffix} too")

    def suffixes(self) -> Sequence[str]:
        return sorted(self._readers)

    def read(self, paths: Sequence[Path]) -> Sequence[Case]:
        cases: list[Case] = []
        problems: list[Problem] = []
        for path in paths:
            try:
                cases += self._read(path)
            except InputError as error:
                problems += (Problem(p.where or str(path), p.message) for p in error.problems)
            except OSError as error:
                problems.append(Problem(str(path), f"cannot be read: {error.strerror}"))
        if problems:
            raise InputError(problems)
        return cases

    def _read(self, path: Path) -> Sequence[Case]:
        if path.is_dir():
            raise InputError(f"is a folder; name its case files, such as {path / '*.yaml'}")
        path.stat()
        if reader := self._readers.get(path.suffix.lower()):
            return reader.value.read(path)
        kinds = ", ".join(self.suffixes()) or "none, as no plugin reads any"
        raise InputError(f"is not a kind of case file that can be read here: {kinds}")
