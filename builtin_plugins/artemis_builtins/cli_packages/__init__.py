"""`artemis plugin`: installing and enabling packages."""

import getpass
import sys
from argparse import ArgumentParser
from collections.abc import Iterable, Iterator
from pathlib import Path

from artemis_hookspecs import (
    Command,
    InputError,
    Invocation,
    Package,
    grant_lines,
    grants,
    hookimpl,
)


@hookimpl
def artemis_commands() -> Iterable[Command]:
    return [
        Command("plugin", "Install, enable and remove packages"),
        Command("plugin list", "List packages", _list),
        Command("plugin extensions", "List the loaded extensions", _extensions),
        Command("plugin install", "Install a package from a folder or ZIP", _install, _path),
        Command("plugin show", "Show what enabling a package grants", _show, _id_and_version),
        Command("plugin enable", "Grant a package what it declares", _enable, _id_and_version),
        Command("plugin disable", "Keep new tasks from using a package", _disable, _id),
        Command("plugin uninstall", "Remove a package; its evidence stays", _uninstall, _removal),
        Command("plugin secret", "Set a package's secret, read from input", _secret, _secret_ids),
    ]


def _path(parser: ArgumentParser) -> None:
    parser.add_argument("path", type=Path, metavar="PATH")


def _id(parser: ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID")


def _id_and_version(parser: ArgumentParser) -> None:
    _id(parser)
    parser.add_argument("--version", dest="package_version", metavar="V", help="default: newest")


def _removal(parser: ArgumentParser) -> None:
    _id(parser)
    parser.add_argument("--version", dest="package_version", metavar="V", help="default: all")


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
        "grants": grants(package.manifest),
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
    for fault in invocation.host.packages.faults():
        invocation.note(f"Not listed: {fault}")


def _extensions(invocation: Invocation) -> None:
    invocation.show(invocation.host.plugins, "\n".join(invocation.host.plugins))


def _install(invocation: Invocation) -> None:
    package = invocation.host.packages.install(invocation.args.path)
    lines = [f"Installed {package.id} {package.manifest.version}."]
    if not package.enabled:
        alone = len(invocation.host.packages.versions(package.id)) == 1
        which = "" if alone else f" --version {package.manifest.version}"
        lines[0] += f" Enable it with `artemis plugin enable {package.id}{which}`, which grants:"
        lines += _grants(package, invocation.host.packages.enabled_version(package.id))
    invocation.show(_data(package), "\n".join(lines))


def _show(invocation: Invocation) -> None:
    packages, args = invocation.host.packages, invocation.args
    enabled = packages.enabled_version(args.id)
    package = packages.version(args.id, args.package_version)
    manifest = package.manifest
    versions = (
        each.manifest.version + " (enabled)" * each.enabled for each in packages.versions(args.id)
    )
    lines = [
        f"{package.id} {manifest.version}: {manifest.name}",
        *filter(None, (manifest.description, manifest.homepage)),
        f"Versions: {', '.join(versions)}",
        "It is granted:" if package.enabled else "Enabling it grants:",
        *_grants(package, enabled),
        *_needs(invocation, package),
    ]
    asks = grants(manifest, beyond=enabled.manifest if enabled else None)
    data = {"asks": asks, "secrets_set": sorted(packages.secrets_set(package.id))}
    invocation.show(_data(package) | data, "\n".join(lines))


def _enable(invocation: Invocation) -> None:
    packages, args = invocation.host.packages, invocation.args
    before, versions = packages.enabled_version(args.id), packages.versions(args.id)
    # Whoever turns a package on again may not mean an update that they never granted.
    if len(versions) > 1 and not (before or args.package_version):
        known = ", ".join(each.manifest.version for each in versions)
        raise InputError(f"{args.id} has the versions {known}; name one with --version")
    package = packages.enable(args.id, args.package_version)
    lines = [f"Enabled {package.id} {package.manifest.version}.", *_grants(package, before)]
    invocation.show(_data(package), "\n".join([*lines, *_needs(invocation, package)]))


def _grants(package: Package, enabled: Package | None) -> Iterator[str]:
    yield from grant_lines(grants(package.manifest))
    if enabled and (more := grants(package.manifest, beyond=enabled.manifest)):
        yield f"Of that, {enabled.manifest.version} did not ask for:"
        yield from grant_lines(more)


def _needs(invocation: Invocation, package: Package) -> Iterator[str]:
    given = invocation.host.packages.secrets_set(package.id)
    for setting in (each for each in package.manifest.settings if each.required):
        yield f"Needs: `artemis config set packages.{package.id}.{setting.id} VALUE`"
    for secret in package.manifest.secrets:
        if secret.required and secret.id not in given:
            yield f"Needs: `artemis plugin secret {package.id} {secret.id}`"


def _disable(invocation: Invocation) -> None:
    invocation.host.packages.disable(package_id := invocation.args.id)
    invocation.show({"id": package_id, "enabled": False}, f"Disabled {package_id}.")


def _uninstall(invocation: Invocation) -> None:
    packages, package_id = invocation.host.packages, invocation.args.id
    version, had_secrets = invocation.args.package_version, packages.secrets_set(package_id)
    removed = packages.uninstall(package_id, version)
    left = [package for package in packages.list() if package.id == package_id]
    lines = [f"Removed {package_id} {', '.join(removed)}."] if removed else []
    if had_secrets and not packages.secrets_set(package_id):
        lines.append("Its secrets are removed.")
    if not (removed and version) and any(each.bundled for each in left):
        lines.append(f"{package_id} is bundled, so it stays listed, disabled.")
    text = " ".join([*lines, "Its settings, evidence and reviews stay."])
    enabled = any(each.enabled for each in left)
    invocation.show({"id": package_id, "enabled": enabled, "installed": bool(left)}, text)


def _secret(invocation: Invocation) -> None:
    args, value = invocation.args, None
    if not args.remove:
        # Never an argument, which other users and the shell's history could read.
        value = getpass.getpass("Value: ") if sys.stdin.isatty() else sys.stdin.read(2**20)
        value = value.rstrip("\r\n")
        if not value:
            raise InputError("no value was given on standard input; --remove removes a secret")
    invocation.host.packages.set_secret(args.id, args.secret, value)
    done = "Removed" if args.remove else "Stored"
    invocation.show(
        {"id": args.id, "secret": args.secret, "set": bool(value)}, f"{done} {args.secret}."
    )
