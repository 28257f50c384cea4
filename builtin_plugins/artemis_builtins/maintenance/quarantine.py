"""`artemis resource`."""

import getpass
from argparse import ArgumentParser

from artemis_hookspecs import Command, Invocation, Resources, to_plain


def _list(invocation: Invocation) -> None:
    resources = invocation.host.get(Resources)
    found = [
        {"state": "released" if each.released_at else "quarantined", **to_plain(each)}
        for each in resources.quarantined(include_released=invocation.args.all)
    ]
    found += [
        {"state": "in use", "resource": resource, "task_id": task_id, "reason": ""}
        for resource, task_id in resources.in_use().items()
    ]
    rows = ((e["resource"], e["state"], e["task_id"], e.get("note") or e["reason"]) for e in found)
    table = invocation.table(("RESOURCE", "STATE", "TASK", "WHY"), rows)
    invocation.show(found, table if found else "No resource is in use or quarantined.")


def _release_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("resource", metavar="RESOURCE")
    parser.add_argument("--note", required=True, help="what you checked")


def _release(invocation: Invocation) -> None:
    args = invocation.args
    invocation.host.get(Resources).release(args.resource, args.note, getpass.getuser())
    invocation.show({"resource": args.resource, "state": "released"}, f"Released {args.resource}.")


COMMANDS = (
    Command("resource", "See and release quarantined resources"),
    Command(
        "resource list",
        "List resources that are quarantined or in use",
        _list,
        lambda parser: parser.add_argument("--all", action="store_true", help="released ones too"),
    ),
    Command(
        "resource release", "Release a resource you have checked", _release, _release_arguments
    ),
)
