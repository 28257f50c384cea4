"""Runs cases in plain language with a model, and runs them again without one."""

from argparse import ArgumentParser
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from artemis_builtins.agent.modes import MODES
from artemis_hookspecs import (
    Case,
    Command,
    HostAPI,
    Invocation,
    Judge,
    Prompts,
    Run,
    Runner,
    Section,
    Service,
    Setting,
    Task,
    TaskColumn,
    TaskRecord,
    TaskView,
    TaskViewPart,
    Verdict,
    hookimpl,
)

if TYPE_CHECKING:
    from starlette.routing import BaseRoute


@hookimpl
def artemis_settings() -> Iterable[Setting]:
    return [
        Setting("agent.max_steps", 100, "Turns that the model may take in a task", minimum=1),
        Setting("agent.max_tokens", 1_000_000, "Tokens that a task may use", minimum=1),
        Setting("agent.timeout", 1800.0, "Seconds that a task may use a model for", minimum=0.01),
        Setting("agent.replay", True, "Run a case that passed before from its script"),
        Setting("agent.judge_model", "", "The model that judges, if not the one that acts"),
    ]


@hookimpl
def artemis_runners() -> Iterable[Runner]:
    return [Runner(mode, _run, _prepare) for mode in MODES]


@hookimpl
def artemis_services() -> Iterable[Service]:
    return [Service(Prompts, _prompts), Service(Judge, _judge)]


@hookimpl
def artemis_commands() -> Iterable[Command]:
    yield Command("compile", "Write a passed prompt task as a script", _compile, _compile_arguments)
    yield Command("guide", "Tell the model of a running task something", _guide, _guide_arguments)


@hookimpl
def artemis_catalogs() -> Iterable[Path]:
    return [Path(__file__).with_name("locale")]


@hookimpl
def artemis_report_sections(host: HostAPI, task: TaskRecord, language: str) -> Iterable[Section]:
    if task.mode not in MODES and not any("judge" in step for step in task.case.steps):
        return ()
    from artemis_builtins.agent.sections import TaskSections

    return TaskSections(host, task, language).all()


@hookimpl
def artemis_report_columns(
    host: HostAPI, tasks: Sequence[Task], language: str
) -> Iterable[TaskColumn]:
    if not (prompted := [task for task in tasks if task.mode in MODES]):
        return ()
    from artemis_builtins.agent.sections import columns

    return columns(host, prompted, language)


@hookimpl
def artemis_routes(host: HostAPI) -> Iterable["BaseRoute"]:
    from artemis_builtins.agent.console import routes

    return routes(host)


@hookimpl
def artemis_task_view(host: HostAPI, view: TaskView) -> Iterable[TaskViewPart]:
    if view.task.mode not in MODES:
        return ()
    from artemis_builtins.agent.console import task_view_parts

    return task_view_parts(host, view)


def _prepare(host: HostAPI, case: Case) -> Case:
    from artemis_builtins.agent.preparing import prepare

    return prepare(host, case)


def _run(run: Run) -> Verdict:
    from artemis_builtins.agent.runner import run_prompt

    return run_prompt(run)


def _prompts(host: HostAPI) -> Prompts:
    from artemis_builtins.agent.service import PromptService

    return PromptService(host)


def _judge(host: HostAPI) -> Judge:
    from artemis_builtins.agent.judging import JudgeService

    return JudgeService(host)


def _compile_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID", help="a task, or a batch for all of its passed cases")
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="default: print it")
    parser.add_argument("--force", action="store_true", help="overwrite the file")


def _compile(invocation: Invocation) -> None:
    from artemis_builtins.agent.commands import compile_cases

    compile_cases(invocation)


def _guide_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID", help="a task that has not ended")
    parser.add_argument("text", metavar="TEXT", nargs="+")


def _guide(invocation: Invocation) -> None:
    from artemis_builtins.agent.commands import guide

    guide(invocation)
