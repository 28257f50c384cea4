"""`artemis worker`: runs a farm's tasks on this machine."""

import os
import re
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Iterable
from contextlib import closing, suppress
from pathlib import Path

from artemis_hookspecs import Command, InputError, Invocation, hookimpl

TOKEN = "ARTEMIS_WORKER_TOKEN"


@hookimpl
def artemis_commands() -> Iterable[Command]:
    return [Command("worker", "Run a farm's tasks on this machine", _work, _arguments)]


def _slots(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= 100:
        raise ArgumentTypeError("must be a whole number from 1 to 100")
    return int(text)


def _label(text: str) -> str:
    if not (re.fullmatch(r"[^\s,，]{1,64}", text) and text.isprintable()):
        raise ArgumentTypeError("must be one word; repeat --label for more")
    return text


def _device(text: str) -> str:
    if not re.fullmatch(r"none|desktop|android(:[!-~]{1,200})?", text):
        raise ArgumentTypeError("must be desktop, android, android:SERIAL or none")
    return text


def _arguments(parser: ArgumentParser) -> None:
    parser.epilog = f"The worker's token is read from {TOKEN}."
    parser.add_argument("server", metavar="URL", help="the server, such as https://qa.example.com")
    parser.add_argument(
        "--device",
        action="append",
        type=_device,
        help="offer `desktop`, `android` (every ready phone), `android:SERIAL` or `none`; "
        "repeat it for more (default: the desktop, if there is one)",
    )
    parser.add_argument(
        "--label", action="append", type=_label, default=[], help="a word that cases can ask for"
    )
    parser.add_argument(
        "--jobs", type=_slots, default=1, metavar="N", help="run up to N tasks at once"
    )
    parser.add_argument("--ca-file", type=Path, metavar="PEM", help="the authority to trust")
    parser.add_argument(
        "--allow-http",
        action="store_true",
        help="accept plain HTTP to another machine, on a network that is encrypted anyway",
    )


def _work(invocation: Invocation) -> None:
    from artemis_builtins.worker.link import Link
    from artemis_builtins.worker.offer import Offer
    from artemis_builtins.worker.shift import Shift, narrating

    args = invocation.args
    if not (token := os.environ.get(TOKEN, "").strip()):
        raise InputError(
            f"set {TOKEN} to a token from `artemis token create NAME --role worker` on the server"
        )
    with closing(Link(args.server, token, args.ca_file, args.allow_http)) as link:
        offer = Offer(invocation.host, args.device, args.label, args.jobs)
        with narrating(invocation.note), suppress(KeyboardInterrupt):
            Shift(invocation.host, link, offer).work()
