"""`artemis plugin`: installing and enabling packages."""

import getpass
import sys
from argparse import ArgumentParser
from collections.abc import Iterable, Iterator
from pathlib import Path

from artemis_hookspecs import Command, InputError, Invocation, Package, hookimpl


@hookimpl
def artemis_commands() -> Iterable[Command]:
    return [
        Command("plugin", "Install, enable and remove packages"),
        Command("plugin list", "List packages", _list),
        Command("plugin extensions", "List the loaded extensions", _extensions),
        Command("plugin install", "Install a package from a folder or ZIP", _install, _path),
        Command("plugin enable", "Grant a package what it declares", _enable, _id_and_version),
        Command("plugin disable", "Keep new tasks from using a package", _disable, _id),
        Command("plugin uninstall", "Remove a package; its evidence stays", _uninstall, _id),
        Command("plugin secret", "Set a package's secret, read from input", _secret, _secret_ids),
    ]


def _path(parser: ArgumentParser) -> None:
    parser.add_argument("path", type=Path, metavar="PATH")


def _id(parser: ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID")


def _id_and_version(parser: ArgumentParser) -> None:
    _id(parser)
    parser.add_argument("--version", dest="package_version", metavar="V", help="default: newest")


def _secret_ids(parser: ArgumentParser) -> None:
    _id(parser)
    parser.add_argument("secret", metavar="SECRET", help="the secret's id, not its value")
    parser.add_argument("--remove", action="store_true")


def _data(package: Package) -> dict[str, object]:
    return {
        "id": package.id,
        "name": package.manifest.name,
        "version": package.manifest.version,
        "enabled": package.enabled,
        "bundled": package.bundled,
        "digest": package.digest,
        "manifest": package.manifest,
    }


def _list(invocation: Invocation) -> None:
    packages = invocation.host.packages.list()
    rows = (
        (p.id, p.manifest.version, "enabled" if p.enabled else "disabled", p.manifest.name)
        for p in packages
    )
    invocation.show(
        [_data(package) for package in packages],
        lambda: invocation.table(("ID", "VERSION", "STATE", "NAME"), rows),
    )


def _extensions(invocation: Invocation) -> None:
    invocation.show(invocation.host.plugins, "\n".join(invocation.host.plugins))


def _install(invocation: Invocation) -> None:
    package = invocation.host.packages.install(invocation.args.path)
    advice = "" if package.enabled else f" Enable it with `artemis plugin enable {package.id}`."
    invocation.show(_data(package), f"Installed {package.id} {package.manifest.version}.{advice}")


def _enable(invocation: Invocation) -> None:
    package = invocation.host.packages.enable(invocation.args.id, invocation.args.package_version)
    invocation.show(_data(package), "\n".join(_grants(package)))


def _grants(package: Package) -> Iterator[str]:
    manifest = package.manifest
    yield f"Enabled {package.id} {manifest.version}."
    if manifest.mcp:
        command = " ".join((manifest.mcp.command, *manifest.mcp.args))
        yield f"  Runs, with your rights: {command}"
    if manifest.capabilities and manifest.capabilities.tools:
        yield f"  Tools: {', '.join(manifest.capabilities.tools)}"
    if boundary := manifest.capabilities and manifest.capabilities.boundary:
        rights = boundary.permissions
        yield f"  Commands run on {boundary.host}, in {boundary.cwd}"
        yield f"  Permissions: {rights if isinstance(rights, str) else ', '.join(rights)}"
    if manifest.resources:
        yield f"  Resources: {', '.join(manifest.resources)}"
    for setting in (each for each in manifest.settings if each.required):
        yield f"  Needs: artemis config set packages.{package.id}.{setting.id} VALUE"
    for secret in (each for each in manifest.secrets if each.required):
        yield f"  Needs: artemis plugin secret {package.id} {secret.id}"


def _disable(invocation: Invocation) -> None:
    invocation.host.packages.disable(package_id := invocation.args.id)
    invocation.show({"id": package_id, "enabled": False}, f"Disabled {package_id}.")


def _uninstall(invocation: Invocation) -> None:
    packages, package_id = invocation.host.packages, invocation.args.id
    packages.uninstall(package_id)
    stays = any(package.id == package_id for package in packages.list())
    text = (
        f"{package_id} is bundled, so it stays listed, disabled."
        if stays
        else f"Removed {package_id}."
    )
    invocation.show({"id": package_id, "enabled": False, "installed": stays}, text)


def _secret(invocation: Invocation) -> None:
    args, value = invocation.args, None
    if not args.remove:
        # Never an argument, which other users and the shell's history could read.
        value = (
            getpass.getpass("Value: ") if sys.stdin.isatty() else sys.stdin.read().rstrip("\r\n")
        )
        if not value:
            raise InputError("no value was given on standard input; --remove removes a secret")
    invocation.host.packages.set_secret(args.id, args.secret, value)
    done = "Removed" if args.remove else "Stored"
    invocation.show(
        {"id": args.id, "secret": args.secret, "set": bool(value)}, f"{done} {args.secret}."
    )
