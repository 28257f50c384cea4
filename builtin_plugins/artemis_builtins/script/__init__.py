"""Case files, and the runner that carries out their steps without a model."""

import json
from argparse import ArgumentParser
from collections.abc import Iterable, Sequence
from pathlib import Path

from artemis_hookspecs import (
    Case,
    CaseReader,
    Command,
    HostAPI,
    Invocation,
    Run,
    Runner,
    Scripts,
    Service,
    Setting,
    Verdict,
    hookimpl,
)


@hookimpl
def artemis_settings() -> Iterable[Setting]:
    yield Setting(
        "script.timeout",
        10.0,
        "Seconds that a selector or `expect` waits for the screen",
        minimum=0,
    )
    yield Setting(
        "script.settle",
        1.5,
        "Seconds for which an absence, or a state that no input changed, must last to count",
        minimum=0,
    )


@hookimpl
def artemis_services() -> Iterable[Service]:
    yield Service(Scripts, _scripts)


@hookimpl
def artemis_case_readers(host: HostAPI) -> Iterable[CaseReader]:
    yield CaseReader("yaml", (".yaml", ".yml", ".json"), lambda path: _read(host, path))


@hookimpl
def artemis_runners() -> Iterable[Runner]:
    yield Runner("script", _run, _prepare)


@hookimpl
def artemis_commands() -> Iterable[Command]:
    yield Command("schema", "Print the JSON Schema of case files, for editors", _print_schema)
    yield Command("inspect", "Show a window's controls as selectors", _inspect, _inspect_arguments)


def _inspect_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("program", nargs="*", help="a command line to start, after --")
    parser.add_argument(
        "--window", metavar="TITLE", help="part of a title; with no program, on your own desktop"
    )
    parser.add_argument(
        "--wait", type=float, default=1.0, metavar="SECONDS", help="time for the window to fill"
    )
    parser.add_argument("--device", default="", help="android, or android:SERIAL")
    parser.add_argument("--task", metavar="ID", help="show what a recorded task saw last")
    parser.add_argument("--step", type=int, metavar="N", help="with --task: at this step")


def _inspect(invocation: Invocation) -> None:
    from artemis_builtins.script.inspecting import inspect

    inspect(invocation)


def _read(host: HostAPI, path: Path) -> Sequence[Case]:
    from artemis_builtins.script.case_file import read

    return read(host, path)


def _prepare(host: HostAPI, case: Case) -> Case:
    from artemis_builtins.script.prepare import prepare

    return prepare(host, case)


def _run(run: Run) -> Verdict:
    from artemis_builtins.script.runner import run_script

    return run_script(run)


def _scripts(host: HostAPI) -> Scripts:
    from artemis_builtins.script.service import ScriptService

    return ScriptService(host)


def _print_schema(invocation: Invocation) -> None:
    from artemis_builtins.script.schema import published

    schema = published()
    invocation.show(schema, json.dumps(schema, indent=2))
