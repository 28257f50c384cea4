"""Checks of a package of the kind `file`, through the examples that name a `file`."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from artemis_builtins.conformance.checks.judging import judge
from artemis_builtins.conformance.examples import FILE
from artemis_builtins.conformance.rehearsal import Performance, perform, rehearsal
from artemis_builtins.conformance.trial import PackageTrial
from artemis_hookspecs import CheckFailed, Evidence, NotRun

_CHINESE = re.compile("[\u4e00-\u9fff]")


def _with_files(trial: PackageTrial) -> list[Performance]:
    performed = trial.shared(rehearsal)
    return [each for each in performed if each.example.file and each.call.outcome == "completed"]


def _attached(each: Performance) -> list[Evidence]:
    name = PurePosixPath(each.example.file).name
    return [evidence for evidence in each.call.evidence if evidence.name == name]


def chinese_names(trial: PackageTrial) -> str:
    """Chinese file names arrive as they were given."""
    named = [each for each in _with_files(trial) if _CHINESE.search(each.example.file)]
    if not named:
        raise NotRun(f"add a call whose `file` has a Chinese name to {FILE}")
    problems = (
        f"{each} neither left nor attached {each.example.file} (the folder holds: "
        f"{', '.join(each.after) or 'nothing'}); keep names as Unicode"
        for each in named
        if each.example.file not in each.after and not _attached(each)
    )
    return judge(problems, ", ".join(dict.fromkeys(each.example.file for each in named)))


def checksums(trial: PackageTrial) -> str:
    """Stated checksums and attached copies match the file itself."""
    compared = [
        (each, claims)
        for each in _with_files(trial)
        if each.example.file in each.after and (claims := dict(_claims(each)))
    ]
    if not compared:
        raise NotRun("no call attached its `file` of ${scratch}, or gave its `sha256` as data")
    problems = (
        f"{each}: {what} does not match {each.example.file}; read the file back, and use its bytes"
        for each, claims in compared
        for what, sha256 in claims.items()
        if sha256 != each.after[each.example.file]
    )
    return judge(problems, f"{len(compared)} calls agree with the file on disk")


def _claims(each: Performance) -> Iterator[tuple[str, object]]:
    if "sha256" in each.call.data:
        yield "data.sha256", each.call.data["sha256"]
    for evidence in _attached(each):
        yield "the attached copy", evidence.sha256


def overwrite(trial: PackageTrial) -> str:
    """A call that makes a file does not replace one that is there."""
    made = [e for e in _with_files(trial) if e.example.file in e.after.keys() - e.before.keys()]
    if not made:
        raise NotRun(f"add a call that makes a new `file` in ${{scratch}} to {FILE}")
    earlier = b"This file was here first."
    trial.reset_scratch()
    with trial.session("Meet an existing file") as session:
        for number in range(made[-1].number + 1):
            if any(each.number == number for each in made):
                path = trial.scratch / trial.examples.calls[number].file
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(earlier)
                again = perform(trial, session, number)
                if not path.is_file() or path.read_bytes() != earlier:
                    raise CheckFailed(
                        f"{again} replaced {again.example.file}; refuse unless an argument such as "
                        "`overwrite` allows it"
                    )
                path.unlink()
            perform(trial, session, number)
    return f"{', '.join(dict.fromkeys(each.example.tool for each in made))} left it as it was"
