"""Checks of a package's files, which start none of its programs."""

import json
import shutil
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path

from jsonschema import Draft202012Validator
from referencing import Registry

from artemis_builtins.conformance import examples, record
from artemis_builtins.conformance.checks.judging import judge
from artemis_builtins.conformance.trial import PackageTrial
from artemis_hookspecs import CheckFailed, NotRun

PROVENANCE = "provenance.json"
_WINDOW = ("pid", "window_id")
_POINT = (*_WINDOW, "capture_id", "x", "y")
VISUAL_TOOLS: Mapping[str, tuple[str, ...]] = {
    "launch": ("app",),
    "find_windows": (),
    "observe": _WINDOW,
    "activate": _WINDOW,
    "click": (*_WINDOW, "token"),
    "click_at": _POINT,
    "drag": (*_POINT, "to_x", "to_y"),
    "scroll": (*_POINT, "direction"),
    "press_key": (*_WINDOW, "key"),
    "type_text": (*_WINDOW, "text"),
    "set_value": (*_WINDOW, "token", "value"),
    "save_screenshot": (*_WINDOW, "filename"),
}


def own_files(trial: PackageTrial) -> str:
    """The server's command line can find the package's files."""
    server, folder = trial.package.manifest.mcp, trial.package.path
    own = {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}
    problems = (
        f"the server does not start in its own folder; write ${{package}}/{name}"
        for part in ((server.command, *server.args) if server else ())
        if (name := part.removeprefix("./")) in own
    )
    return judge(problems, "none is named by a relative path")


def origin(trial: PackageTrial) -> str:
    """Work of others keeps its origin and licence."""
    path = trial.package.path / PROVENANCE
    if not path.exists():
        return f"it names no outside origin (no {PROVENANCE})"
    try:
        upstream = dict(json.loads(path.read_bytes())["upstream"])
    except (OSError, ValueError, RecursionError, LookupError, TypeError):
        raise CheckFailed(f'{PROVENANCE} must be JSON such as {{"upstream": {{...}}}}') from None
    if blank := [key for key in ("name", "version", "source", "license") if not upstream.get(key)]:
        raise NotRun(f"fill in the upstream's {', '.join(blank)} in {PROVENANCE}")
    return "{name} {version}, {license}".format_map(upstream)


def current_record(trial: PackageTrial) -> str:
    """The verification record is about this very content, and holds no failure."""
    path, again = trial.package.path / record.FILE, "check again with --record"
    if not path.exists():
        raise NotRun("it has no verification record; --record saves one")
    if not (found := record.read(path)):
        raise CheckFailed(f"{record.FILE} is no verification record; {again}, or delete it")
    if found[0] != record.subject(trial.user_host.packages, trial.package):
        raise NotRun(f"its files have changed since {record.FILE} was written; {again}")
    runs = {name: run if isinstance(run, dict) else {} for name, run in found[1].items()}
    failures = (
        f"{record.FILE} has failed checks on {name}; mend them, and {again}"
        for name, run in runs.items()
        if run.get("failed")
    )
    states = (
        f"{name}: {'run' if run.get('live') else 'not run live' if run else record.NOT_YET_RUN}"
        for name, run in runs.items()
    )
    return judge(failures, "; ".join(states))


def install(trial: PackageTrial) -> str:
    """It installs from a ZIP and from a folder, and can be removed and enabled."""
    package, platforms = trial.package, trial.package.manifest.platforms
    if sys.platform not in platforms:
        raise NotRun(f"it is for {' and '.join(platforms)}; run the check there")
    archive = shutil.make_archive(str(trial.folder / "package"), "zip", package.path)
    if trial.install(Path(archive)).digest != package.digest:
        raise CheckFailed("its files change in a ZIP; give them names without a backslash")
    trial.host.packages.uninstall(package.id)
    trial.install(package.path)
    return "from a ZIP and from a folder"


def usable_examples(trial: PackageTrial) -> str:
    """The examples fit the manifest."""
    given, manifest = trial.examples, trial.package.manifest
    calls = {f"calls[{number}]": call for number, call in enumerate(given.calls)}
    calls |= {"slow": given.slow} if given.slow else {}

    def problems() -> Iterator[str]:
        for name in given.settings.keys() - {each.id for each in manifest.settings}:
            yield f"settings: the manifest declares no '{name}'"
        for name in given.secrets.keys() - {each.id for each in manifest.secrets}:
            yield f"secrets: the manifest declares no '{name}'"
        for where, call in calls.items():
            if manifest.capabilities is None:
                continue
            if not (tool := manifest.capabilities.tools.get(call.tool)):
                yield f"{where}: the manifest declares no tool '{call.tool}'"
            elif call.error != "invalid_arguments":
                validator = Draft202012Validator(dict(tool.parameters), registry=Registry())
                for error in validator.iter_errors(dict(call.arguments)):
                    yield f"{where}: {error.message}; mend the example or the tool's parameters"

    return judge((f"{examples.FILE}: {each}" for each in problems()), f"{len(calls)} given")


def visual_tools(trial: PackageTrial) -> str:
    """It declares the tools that runners expect of a visual package."""
    capabilities = trial.package.manifest.capabilities
    tools = capabilities.tools if capabilities else {}

    def problems() -> Iterator[str]:
        if "observe" not in tools or tools["observe"].effect != "read":
            yield 'declare the tool observe, with "effect": "read"'
        for name in VISUAL_TOOLS.keys() & tools.keys():
            declared = tools[name].parameters.get("properties", {})
            if lacking := [each for each in VISUAL_TOOLS[name] if each not in declared]:
                yield f"{name}: declare the parameters {', '.join(lacking)}"

    absent = ", ".join(name for name in VISUAL_TOOLS if name not in tools)
    return judge(sorted(problems()), f"all but {absent}" if absent else f"all {len(VISUAL_TOOLS)}")
