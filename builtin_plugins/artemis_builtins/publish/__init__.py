"""Publishes verified packages as a static folder that any web server can serve."""

from argparse import ArgumentParser
from collections.abc import Iterable
from pathlib import Path

from artemis_hookspecs import Command, HostAPI, InputError, Invocation, Publisher, Service, hookimpl


@hookimpl
def artemis_services() -> Iterable[Service]:
    yield Service(Publisher, _publisher)


@hookimpl
def artemis_commands() -> Iterable[Command]:
    yield Command("market publish", "Release packages into a static folder", _publish, _releases)
    yield Command("market delist", "Unlist a package; its files stay", _delist, _listed)


def _publisher(host: HostAPI) -> Publisher:
    from artemis_builtins.publish.service import FolderPublisher

    return FolderPublisher(host)


def _site(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--site", type=Path, required=True, metavar="DIR", help="the market's folder"
    )


def _releases(parser: ArgumentParser) -> None:
    parser.add_argument("sources", nargs="*", type=Path, metavar="PATH", help="folders or ZIPs")
    parser.add_argument(
        "--bundled", action="append", default=[], metavar="ID", help="a bundled package, too"
    )
    _site(parser)
    parser.add_argument(
        "--base-url", required=True, metavar="URL", help="the HTTPS address that serves the folder"
    )
    parser.add_argument("--preview", action="store_true", help="mark them as previews")
    parser.add_argument(
        "--online", action="store_true", help="list them only once the address serves their files"
    )
    parser.add_argument("--tag", default="", help="a version tag that must agree: ID-vVERSION")


def _listed(parser: ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID")
    parser.add_argument("--version", dest="package_version", metavar="V", help="default: all")
    _site(parser)


def _publish(invocation: Invocation) -> None:
    args, host = invocation.args, invocation.host
    sources = [*args.sources, *(_bundled(host, package_id) for package_id in args.bundled)]
    releases = host.get(Publisher).publish(
        sources, args.site, args.base_url, preview=args.preview, online=args.online, tag=args.tag
    )
    rows = (
        (
            each.tag + " (preview)" * each.entry.preview,
            ", ".join(each.entry.verification.platforms) or "nothing",
            ", ".join(each.indexes),
        )
        for each in releases
    )
    invocation.show(
        releases, lambda: invocation.table(("RELEASE", "VERIFIED ON", "LISTED IN"), rows)
    )


def _bundled(host: HostAPI, package_id: str) -> Path:
    for package in host.packages.versions(package_id):
        if package.bundled:
            return package.path
    raise InputError(f"{package_id} is installed, not bundled; name its folder or ZIP")


def _delist(invocation: Invocation) -> None:
    args = invocation.args
    indexes = invocation.host.get(Publisher).delist(args.site, args.id, args.package_version)
    text = f"Took {args.id} out of {', '.join(indexes)}. Its release files stay."
    invocation.show({"id": args.id, "indexes": indexes}, text)
