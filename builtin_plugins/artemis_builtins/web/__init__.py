"""The console and the HTTP API."""

import os
from argparse import ArgumentParser
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from artemis_builtins.web.callers import CurrentCaller
from artemis_hookspecs import (
    N_,
    Callers,
    Command,
    Console,
    HostAPI,
    Invocation,
    NavigationLink,
    Service,
    Setting,
    WebApp,
    hookimpl,
)

if TYPE_CHECKING:
    from starlette.routing import BaseRoute

DEFAULT_PORT = 8420


@hookimpl
def artemis_settings() -> list[Setting]:
    hosts = N_("Host names besides loopback that the console answers to, separated by commas.")
    title = N_("The name in the console's top bar.")
    return [Setting("web.allowed_hosts", "", hosts), Setting("web.title", "ARTEMIS", title)]


@hookimpl
def artemis_catalogs() -> list[Path]:
    locale = Path(__file__).with_name("locale")
    return [locale, locale / "declared"]


@hookimpl
def artemis_services() -> list[Service]:
    def application(host: HostAPI) -> WebApp:
        from artemis_builtins.web.application import Application

        return Application(host)

    def console(host: HostAPI) -> Console:
        from artemis_builtins.web.console import RouteBuilder

        return RouteBuilder(host)

    return [
        Service(WebApp, application),
        Service(Console, console),
        Service(Callers, lambda _host: CurrentCaller()),
    ]


@hookimpl
def artemis_routes(host: HostAPI) -> list["BaseRoute"]:
    from artemis_builtins.web.routes import routes

    return routes(host)


@hookimpl
def artemis_navigation() -> list[NavigationLink]:
    return [
        NavigationLink(N_("Tasks"), "/", 10),
        NavigationLink(N_("Batches"), "/batches", 20),
        NavigationLink(N_("Queue"), "/queue", 30),
        NavigationLink(N_("Resources"), "/resources", 800),
        NavigationLink(N_("Settings"), "/settings", 900, role="administrator"),
    ]


@hookimpl
def artemis_commands() -> list[Command]:
    return [Command("serve", "Open the console and the HTTP API on this machine", _serve, _port)]


def _port(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--port",
        type=int,
        default=DEFAULT_PORT,
        metavar="N",
        help="the port on 127.0.0.1; 0 takes a free one (default: %(default)s)",
    )


def _serve(invocation: Invocation) -> None:
    with suppress(KeyboardInterrupt):
        invocation.host.get(WebApp).serve(invocation.args.port, _announcer(invocation))


def _announcer(invocation: Invocation) -> Callable[[str], None]:
    def announce(link: str) -> None:
        advice = "Open this link to sign in. Press Ctrl+C to stop the console."
        if _prints_to_the_journal():
            link = link.partition("?")[0]
            advice = "Sign in with ARTEMIS_TOKEN or a named token; none is written to the journal."
        invocation.show({"url": link}, link)
        if getattr(invocation.args, "log", "") != "json":
            invocation.note(advice)

    return announce


def _prints_to_the_journal() -> bool:
    # A desktop's terminals inherit the variable, so systemd says to compare it with the stream.
    named = os.environ.get("JOURNAL_STREAM")
    return named is not None and named == "{0.st_dev}:{0.st_ino}".format(os.fstat(1))
