"""`artemis check`: whether a package keeps the contract, and what was not tried."""

import json
from argparse import ArgumentParser
from collections.abc import Iterable
from pathlib import Path

from artemis_hookspecs import (
    Command,
    ConformanceCheck,
    Invocation,
    Manifest,
    Package,
    Problem,
    hookimpl,
)


@hookimpl
def artemis_commands() -> Iterable[Command]:
    yield Command("check", "Check a package against the contract", _check, _check_arguments)
    yield Command("plugin schema", "Print a JSON Schema for authors", _schema, _schema_arguments)


@hookimpl
def artemis_validate_manifest(manifest: Manifest, folder: Path) -> Iterable[Problem]:
    from artemis_builtins.conformance.dependencies import missing_files

    return missing_files(manifest, folder)


@hookimpl(tryfirst=True)
def artemis_conformance_checks(package: Package) -> Iterable[ConformanceCheck]:
    from artemis_builtins.conformance.checks import opening

    return opening(package.manifest)


@hookimpl(specname="artemis_conformance_checks", trylast=True)
def artemis_closing_checks(package: Package) -> Iterable[ConformanceCheck]:
    from artemis_builtins.conformance.checks import closing

    return closing(package.manifest)


def _check_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("package", metavar="PATH|ID", help="a folder, a ZIP or a listed package")
    parser.add_argument(
        "--live", action="store_true", help="also start its server, with your rights, and call it"
    )
    parser.add_argument(
        "--record",
        nargs="?",
        const="",
        metavar="FILE",
        help="save the report as its verification record (default: PATH/verification.json)",
    )
    parser.add_argument(
        "--desktop",
        choices=("private", "current"),
        default="private",
        help="`current` lets the check use your own screen, mouse and keyboard",
    )
    parser.add_argument("--device", default="", help="the device to use, such as android:SERIAL")
    parser.add_argument(
        "--keep", type=Path, metavar="DIR", help="a new folder to keep the tasks and pictures in"
    )


def _check(invocation: Invocation) -> int:
    from artemis_builtins.conformance.command import check

    return check(invocation)


def _schema_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", choices=("manifest", "envelope", "catalog", "conformance"))


def _schema(invocation: Invocation) -> None:
    from artemis_builtins.conformance import examples, schemas
    from artemis_hookspecs.schemas import file_schema

    schema = {
        "manifest": schemas.manifest_schema(),
        "envelope": schemas.envelope_schema(),
        "catalog": schemas.catalog_schema(),
        "conformance": file_schema(examples.Examples),
    }[invocation.args.name]
    invocation.show(schema, json.dumps(schema, indent=2))
