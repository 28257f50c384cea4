"""`artemis check`."""

import os
import sys
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from artemis_builtins.conformance import record
from artemis_builtins.conformance.extension import ExtensionCheck
from artemis_builtins.conformance.results import Result, Standing, run_checks
from artemis_builtins.conformance.trial import PackageTrial
from artemis_hookspecs import (
    ConformanceCheck,
    InputError,
    Invocation,
    NotFoundError,
    Package,
    hooks,
)

HEADINGS: dict[Standing, str] = {"passed": "Passed", "not_run": "Not run", "failed": "Failed"}
MANIFEST = "common.manifest", "The manifest, its version range and its Skills' needs"


def check(invocation: Invocation) -> int:
    args, host = invocation.args, invocation.host
    source, is_authors = _source(invocation)
    record_path = _record_path(args.record, source if is_authors else None)
    if (source / "pyproject.toml").exists() and not (source / "plugin.json").exists():
        if record_path:
            raise InputError(f"{source} is an extension; only packages have verification records")
        with _working_folder(args.keep) as folder:
            return _report(
                invocation, None, ExtensionCheck(invocation, source, folder).results(), []
            )
    with ExitStack() as stack:
        try:
            package = stack.enter_context(host.packages.unpacked(source))
        except InputError as error:
            return _report(invocation, None, [Result(*MANIFEST, "failed", str(error))], [])
        offered = host.collect(hooks.artemis_conformance_checks, package)
        if record_path and record_path.resolve() == (source / record.FILE).resolve():
            offered = [each for each in offered if each.value.id != "common.record"]
        if args.live and args.desktop == "current":
            invocation.note("Leave the mouse and keyboard alone until the report is printed.")
        folder = stack.enter_context(_working_folder(args.keep))
        trial = stack.enter_context(closing(PackageTrial(invocation, package, folder)))

        def announce(check: ConformanceCheck) -> None:
            if check.live and sys.stderr.isatty():
                invocation.note(f"Checking: {check.title}")

        results = [Result(*MANIFEST, "passed", f"schema version {package.manifest.schema_version}")]
        results += run_checks(offered, trial, args.live, announce)
        notes = [f"See its tasks with: artemis --home {folder / 'home'} serve"] if args.keep else []
        live = {each.value.id for each in offered if each.value.live}
        idle = args.live and live and all(r.outcome == "not_run" for r in results if r.id in live)
        notes += ["Nothing could be run live."] if idle else []
        try:
            if record_path:
                # A market lists a live record as proof of the platform, so starting is not enough.
                proved = args.live and (not live or _completed_a_call(trial))
                record.save(record_path, host.packages, package, results, proved)
                notes.append(f"The verification record is in {record_path}")
        finally:
            status = _report(invocation, package, results, notes)
        return 1 if idle else status


def _completed_a_call(trial: PackageTrial) -> bool:
    return any(call.outcome == "completed" for task in trial.tasks() for call in task.calls)


def _source(invocation: Invocation) -> tuple[Path, bool]:
    """Where the package is, and whether that is a path which the user named."""
    name = invocation.args.package
    path = Path(name)
    versions = [each for each in invocation.host.packages.list() if each.id == name]
    # Unlike pathlib, os.path answers no for an empty or overlong name.
    if os.path.exists(name) and (not versions or (path / "plugin.json").exists()):  # noqa: PTH110
        return path, True
    if not versions:
        for fault in invocation.host.packages.faults():
            if name and fault.id == name:
                raise NotFoundError(str(fault))
        raise NotFoundError(
            f"'{name}' is no folder, ZIP file or package id; `artemis plugin list` shows the ids"
        )
    return next((each for each in versions if each.enabled), versions[-1]).path, False


def _record_path(option: str | None, source: Path | None) -> Path | None:
    if option is None:
        return None
    if not option:
        if not (source and source.is_dir()):
            raise InputError("a ZIP or an installed package is never changed; use --record FILE")
        return source / record.FILE
    path = Path(option)
    try:
        if path.is_dir() or not path.parent.is_dir():
            raise InputError(f"--record: {path} must name a file in a folder that exists")
    except OSError as error:
        raise InputError(f"--record: {path}: {error.strerror}") from error
    if path.exists() and not record.read(path):
        raise InputError(f"--record: {path} is there and is no verification record")
    return path


@contextmanager
def _working_folder(keep: Path | None) -> Iterator[Path]:
    if keep is None:
        with TemporaryDirectory(prefix="artemis-check-", ignore_cleanup_errors=True) as folder:
            yield Path(folder).resolve()
        return
    try:
        keep.mkdir(parents=True)
    except OSError as error:
        raise InputError(f"--keep needs a new folder; {keep}: {error.strerror}") from error
    yield keep.resolve()


def _report(
    invocation: Invocation, package: Package | None, results: Sequence[Result], notes: list[str]
) -> int:
    groups = {kind: [each for each in results if each.outcome == kind] for kind in HEADINGS}
    name = f"{package.id} {package.manifest.version}" if package else invocation.args.package
    width = max(len(each.id) for each in results) + 2
    lines = [f"{name} on {sys.platform}"]
    for kind, group in groups.items():
        lines += ["", HEADINGS[kind]] if group else []
        for each in group:
            detail = textwrap.indent(each.detail, " " * (width + 2)).lstrip()
            lines.append(f"  {each.id:<{width}}{detail}")
    counts = (f"{len(groups[kind])} {HEADINGS[kind].lower()}" for kind in HEADINGS)
    data: dict[str, object] = {
        "id": package and package.id,
        "version": package and package.manifest.version,
        "platform": sys.platform,
        "live": invocation.args.live,
        **{str(kind): group for kind, group in groups.items()},
    }
    invocation.show(data, "\n".join([*lines, "", ", ".join(counts), *notes]))
    return 1 if groups["failed"] else 0
