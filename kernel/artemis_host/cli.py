"""The `artemis` command. It has no commands of its own: plugins contribute them."""

import argparse
import atexit
import gc
import io
import json
import os
import re
import signal
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path

from artemis_hookspecs import ArtemisError, Command, Contribution, HostAPI, hooks, to_plain
from artemis_host.host import Host
from artemis_host.plugins import Plugins, blame
from artemis_host.user import user_disabled, user_home

# Users' and tools' text must not be able to steer the terminal. Colour is the one exception.
_CONTROL = re.compile(r"(?!\x1b\[[0-9;]*m)[\x00-\x08\x0b-\x1f\x7f-\x9f]")


class _CommandHost(Host):
    """A host on the plugins that were already loaded for their commands."""

    def __init__(self, home: Path, loaded: Plugins, settings: Mapping[str, object]) -> None:
        self._open(home, loaded, settings)


class _Invocation:
    def __init__(
        self, prog: str, args: argparse.Namespace, open_host: Callable[..., HostAPI]
    ) -> None:
        self._prog, self.args = prog, args
        self.json: bool = getattr(args, "json", False)
        self._open_host = open_host

    @cached_property
    def home(self) -> Path:
        return user_home(getattr(self.args, "home", None), self._prog)

    @cached_property
    def host(self) -> HostAPI:
        return self.open_host(self.home)

    def open_host(
        self,
        home: Path,
        *,
        plugins: Iterable[object] = (),
        settings: Mapping[str, object] | None = None,
    ) -> HostAPI:
        return self._open_host(home, settings, *plugins)

    def show(self, data: object, text: str | Callable[[], str]) -> None:
        if self.json:
            # JSON is UTF-8 whatever the terminal's encoding is.
            content = json.dumps(data, ensure_ascii=False, default=to_plain) + "\n"
            sys.stdout.buffer.write(content.encode("utf-8", "backslashreplace"))
        else:
            sys.stdout.write(_printable(text if isinstance(text, str) else text(), self._prog))
        sys.stdout.flush()

    def table(self, headers: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
        from tabulate import tabulate

        cells = [[" ".join(str(cell).split()) for cell in row] for row in rows]
        return tabulate(cells, headers, tablefmt="plain", disable_numparse=True)

    def note(self, text: str) -> None:
        sys.stderr.write(_printable(text, self._prog))
        sys.stderr.flush()


def _printable(text: str, prog: str) -> str:
    # Plugins word their advice for `artemis`, which has another home than a custom host.
    text = text.replace("`artemis ", f"`{prog} ").replace("\r\n", "\n")
    return _CONTROL.sub(lambda match: repr(match[0])[1:-1], text) + "\n"


def _shared_options() -> argparse.ArgumentParser:
    # With no defaults, an option given before the command is not undone by the one after it.
    parser = argparse.ArgumentParser(
        add_help=False, allow_abbrev=False, argument_default=argparse.SUPPRESS
    )
    group = parser.add_argument_group("options of every command")
    group.add_argument("--home", metavar="DIR", help="the data folder (or ARTEMIS_HOME)")
    group.add_argument("--json", action="store_true", help="print the result as JSON")
    group.add_argument(
        "--disable",
        metavar="NAME",
        action="append",
        help="leave out an extension (or ARTEMIS_DISABLE, separated by commas)",
    )
    group.add_argument("--log", choices=("text", "json"), help="write the log to standard error")
    return parser


def _parser(
    prog: str, description: str, commands: dict[str, Contribution[Command]]
) -> argparse.ArgumentParser:
    shared = _shared_options()
    root = argparse.ArgumentParser(
        prog,
        description=description,
        parents=[shared],
        allow_abbrev=False,
    )
    root.add_argument("--version", action="store_true", help="print the version")
    root.set_defaults(command=None, parser=root)
    groups = {"": root.add_subparsers(title="commands", metavar="COMMAND")}
    parsers: dict[str, argparse.ArgumentParser] = {}
    for name in sorted({*commands, *(name.partition(" ")[0] for name in commands)}):
        group, _, word = name.rpartition(" ")
        if group not in groups:
            groups[group] = parsers[group].add_subparsers(title="commands", metavar="COMMAND")
        about = commands[name].value.help if name in commands else f"The {name} commands"
        parser = parsers[name] = groups[group].add_parser(
            word, help=about, description=about, parents=[shared], allow_abbrev=False
        )
        parser.set_defaults(command=commands.get(name), parser=parser)
        if name in commands:
            with blame(commands[name].plugin, f"the command '{name}'"):
                commands[name].value.arguments(parser)
    return root


def main(
    argv: Sequence[str] | None = None,
    *,
    prog: str = "artemis",
    description: str = "Run UI tests and keep the evidence.",
    only: Iterable[str] | None = None,
    plugins: Iterable[object] = (),
    settings: Mapping[str, object] | None = None,
) -> int:
    """Run one command line. A custom host passes its own name, plugins and fixed settings.

    The default data folder is named after `prog`.
    """
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # Or Python spends a sixth of a short command collecting garbage on its way out.
    atexit.register(gc.freeze)
    only, plugins = None if only is None else list(only), list(plugins)
    shared, words = _shared_options().parse_known_args(argv)
    disable = user_disabled(*getattr(shared, "disable", []))
    try:
        loaded = Plugins(only=only, disable=disable, extra=plugins)
        commands = loaded.named(hooks.artemis_commands, lambda command: command.name)
        # Building every command's parser would cost more than most commands do.
        named = {name: each for name, each in commands.items() if name.split()[:1] == words[:1]}
        args = _parser(prog, description, named or commands).parse_args(argv)
        if args.version:
            from importlib_metadata import version

            sys.stdout.write(f"artemis-host {version('artemis-host')}\n")
            return 0
        command: Contribution[Command] | None = args.command
        if command is None or command.value.run is None:
            args.parser.print_help(sys.stderr)
            return 2
        if hasattr(args, "log"):
            from artemis_host.logs import show_log

            show_log(args.log)
        with ExitStack() as hosts:

            def open_host(home: Path, given: Mapping[str, object] | None, *more: object) -> HostAPI:
                own = Plugins(only=only, disable=disable, extra=[*plugins, *more]) if more else None
                host = _CommandHost(home, own or loaded, {**(given or {}), **(settings or {})})
                return hosts.enter_context(host)

            return command.value.run(_Invocation(prog, args, open_host)) or 0
    except ArtemisError as error:
        sys.stderr.write(_printable(f"{prog}: {error}", prog))
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        # The reader, such as `head`, has seen enough. Python would complain again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
