"""`artemis token`."""

import getpass
from argparse import ArgumentParser

from artemis_builtins.access.tokens import ROLES, token_file
from artemis_hookspecs import Command, Invocation


def _name(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="the person or machine that holds it")


def _name_and_role(parser: ArgumentParser) -> None:
    _name(parser)
    parser.add_argument("--role", required=True, choices=ROLES)


def _create(invocation: Invocation) -> None:
    args = invocation.args
    new = token_file(invocation.host).create(args.name, args.role, getpass.getuser())
    invocation.show(new, new.token)
    invocation.note(f"This is the token of {new.name}. It cannot be shown again.")


def _list(invocation: Invocation) -> None:
    tokens = token_file(invocation.host).all()
    rows = [(t.name, t.role, t.created_at, t.created_by, t.revoked_at or "") for t in tokens]
    table = invocation.table(("NAME", "ROLE", "CREATED", "BY", "REVOKED"), rows)
    advice = "No tokens. Make one with `artemis token create NAME --role ROLE`."
    invocation.show(tokens, table if tokens else advice)


def _revoke(invocation: Invocation) -> None:
    revoked = token_file(invocation.host).revoke(invocation.args.name, getpass.getuser())
    invocation.show(revoked, f"The token of {revoked.name} is revoked.")


COMMANDS = (
    Command("token", "Give people and workers their own tokens"),
    Command("token create", "Make a token and print it once", _create, _name_and_role),
    Command("token list", "List tokens and their roles", _list),
    Command("token revoke", "Stop a token from working, at once", _revoke, _name),
)
