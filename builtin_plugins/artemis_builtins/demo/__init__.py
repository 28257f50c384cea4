"""`artemis demo`: three cases against a bundled sample shop, one of which finds its bug."""

from argparse import ArgumentParser
from collections.abc import Iterable
from pathlib import Path

from artemis_builtins.demo.browser import REMEDY, InstalledBrowser, find_browser
from artemis_hookspecs import (
    Browser,
    Command,
    Diagnosis,
    HostAPI,
    Invocation,
    Service,
    Setting,
    UnavailableError,
    hookimpl,
)


@hookimpl
def artemis_settings() -> Iterable[Setting]:
    yield Setting("demo.browser", "", "The demo's browser; give it as ARTEMIS_DEMO_BROWSER")


@hookimpl
def artemis_services() -> Iterable[Service]:
    yield Service(Browser, lambda host: InstalledBrowser(host.settings.get("demo.browser")))


@hookimpl
def artemis_commands() -> Iterable[Command]:
    yield Command("demo", "Test a sample shop in a browser, and show the results", _run, _arguments)


@hookimpl
def artemis_diagnose(host: HostAPI) -> Iterable[Diagnosis]:
    name = "Browser for the demo"
    try:
        return [Diagnosis(name, True, find_browser(host.settings.get("demo.browser")))]
    except UnavailableError:
        return [Diagnosis(name, False, "none was found", REMEDY)]


def _arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--no-serve", action="store_true", help="do not open the console")
    parser.add_argument("--browser", default="", metavar="PATH", help="a Chromium-family browser")
    parser.add_argument(
        "--dir", type=Path, help="where to keep data and reports (default: a new temporary folder)"
    )
    parser.add_argument(
        "--desktop",
        choices=("private", "current"),
        default="private",
        help="`current` lets the demo use your own screen, mouse and keyboard",
    )


def _run(invocation: Invocation) -> int:
    from artemis_builtins.demo.tour import run

    return run(invocation)
