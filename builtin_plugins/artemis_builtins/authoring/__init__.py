"""`artemis plugin new`, `pack` and `wrap`: from nothing to a package that can be handed on."""

from argparse import ArgumentParser
from collections.abc import Iterable
from pathlib import Path

from artemis_hookspecs import Command, Invocation, hookimpl


@hookimpl
def artemis_commands() -> Iterable[Command]:
    yield Command("plugin new", "Start a package or an extension", _new, _new_arguments)
    yield Command("plugin pack", "Pack a package as a reproducible ZIP", _pack, _pack_arguments)
    yield Command("plugin wrap", "Draft a package around an MCP server", _wrap, _wrap_arguments)
    yield Command("plugin hooks", "Print the reference of every hook, as Markdown", _hooks)


def _new_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="a new or empty folder")
    parser.add_argument("--id", help="default: from the folder's name")
    parser.add_argument(
        "--kind",
        choices=("tool", "workspace", "extension"),
        default="tool",
        help="a package with tools (default), one with review panels, or a pip extension",
    )


def _pack_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR")
    parser.add_argument("-o", "--output", type=Path, metavar="ZIP", help="default: ID-VERSION.zip")


def _wrap_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="a new or empty folder")
    parser.add_argument("--id", help="default: from the folder's name")
    parser.add_argument(
        "--env", action="append", default=[], metavar="NAME=VALUE", help="set for the server"
    )
    parser.add_argument(
        "--secret",
        action="append",
        default=[],
        metavar="NAME",
        help="a variable of yours that the server needs; declared as a secret, never written",
    )
    parser.add_argument("server", nargs="+", metavar="COMMAND", help="its command line, after --")


def _new(invocation: Invocation) -> None:
    from artemis_builtins.authoring.starting import new

    new(invocation)


def _pack(invocation: Invocation) -> None:
    from artemis_builtins.authoring.packing import pack

    pack(invocation)


def _wrap(invocation: Invocation) -> None:
    from artemis_builtins.authoring.wrapping import wrap

    wrap(invocation)


def _hooks(invocation: Invocation) -> None:
    from artemis_builtins.authoring.reference import hook_references, markdown

    found = hook_references()
    invocation.show(found, lambda: markdown(found))
