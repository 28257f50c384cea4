"""Case sheets: the template, importing it, and converting other tools' sheets into it."""

from argparse import ArgumentParser
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from artemis_builtins.batch.remarks import refuse
from artemis_hookspecs import (
    N_,
    Case,
    CaseReader,
    Command,
    HostAPI,
    Invocation,
    NavigationLink,
    Runner,
    Section,
    Setting,
    Task,
    TaskColumn,
    Verdict,
    hookimpl,
)

if TYPE_CHECKING:
    from starlette.routing import BaseRoute

SUFFIXES = (".xlsx", ".xlsm", ".xls", ".csv", ".tsv")


@hookimpl
def artemis_case_readers(host: HostAPI) -> Iterable[CaseReader]:
    yield CaseReader("sheet", SUFFIXES, partial(_read, host))


@hookimpl
def artemis_settings() -> Iterable[Setting]:
    about = N_("Headers of a sheet's own columns to keep as labels, separated by commas")
    yield Setting("sheets.labels", "", about, per_case=False)


@hookimpl
def artemis_runners() -> Iterable[Runner]:
    verdict = Verdict("unverified", "a manual case: carry it out, then re-verify it")
    yield Runner("manual", lambda _run: verdict)


@hookimpl
def artemis_report_columns(
    host: HostAPI, tasks: Sequence[Task], language: str
) -> Iterable[TaskColumn]:
    from artemis_builtins.batch.labels import columns

    return columns(host, tasks, language)


@hookimpl
def artemis_batch_sections(
    host: HostAPI, tasks: Sequence[Task], language: str
) -> Iterable[Section]:
    from artemis_builtins.batch.labels import breakdowns

    return breakdowns(host, tasks, language)


@hookimpl
def artemis_commands() -> Iterable[Command]:
    yield Command("batch", "Write, check and convert case sheets")
    yield Command("batch template", "Write a blank case sheet", _later("template"), _output_options)
    yield Command(
        "batch check", "List a sheet's cases or mistakes", _later("check"), _file_argument
    )
    yield Command(
        "batch convert",
        "Turn another tool's sheet into the template",
        _later("convert"),
        _convert_arguments,
    )


@hookimpl
def artemis_catalogs() -> Iterable[Path]:
    yield Path(__file__).with_name("locale")


@hookimpl
def artemis_navigation() -> Iterable[NavigationLink]:
    yield NavigationLink(N_("Sheets"), "/sheets", 40, starts_tasks=True, role="operator")


@hookimpl
def artemis_routes(host: HostAPI) -> Iterable["BaseRoute"]:
    from artemis_builtins.batch.routes import routes

    return routes(host, SUFFIXES)


def _read(host: HostAPI, path: Path) -> Sequence[Case]:
    from artemis_builtins.batch.files import load
    from artemis_builtins.batch.importing import check

    result = check(host, str(path), load(path))
    refuse(str(path), result.errors)
    return result.cases


def _later(name: str) -> Callable[[Invocation], None]:
    def run(invocation: Invocation) -> None:
        from artemis_builtins.batch import commands

        getattr(commands, name)(invocation)

    return run


def _file_argument(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="an .xlsx, .xls or .csv file")


def _output_options(parser: ArgumentParser) -> None:
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="OUT.xlsx")
    parser.add_argument(
        "--language", help="of the headers: zh or en (default: the setting `language`, else zh)"
    )
    parser.add_argument("--force", action="store_true", help="overwrite a file that was edited")


def _convert_arguments(parser: ArgumentParser) -> None:
    _file_argument(parser)
    _output_options(parser)
    parser.add_argument(
        "--map",
        action="append",
        default=[],
        metavar="FIELD=COLUMN",
        help="take a field, such as id, title, preconditions, steps or expected, from the column "
        "with that header or letter; with nothing after =, from none",
    )
    parser.add_argument("--sheet", action="append", metavar="NAME", help="read only this sheet")
    parser.add_argument("--header-row", type=int, metavar="N", help="the header's row; 0 for none")
