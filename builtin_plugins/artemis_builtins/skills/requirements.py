"""What a Skill requires: readable text, tools, platforms and a host version."""

import sys
from collections.abc import Iterator
from pathlib import Path

from packaging.specifiers import SpecifierSet

from artemis_hookspecs import COMPATIBILITY_VERSION, HostAPI, Manifest, Problem, Skill

PLATFORMS = ("linux", "darwin", "win32")
MAX_BYTES = 2**20


def unreadable(manifest: Manifest, folder: Path) -> Iterator[Problem]:
    for index, skill in enumerate(manifest.skills):
        where, path = f"skills[{index}].path", folder / skill.path
        if path.stat().st_size > MAX_BYTES:
            yield Problem(where, f"{skill.path} is larger than 1 MiB; a model has to read it")
            continue
        try:
            path.read_text(encoding="utf-8")
        except UnicodeDecodeError:
            yield Problem(where, f"{skill.path} is not UTF-8 text; save it as UTF-8")


def unmet(host: HostAPI, manifest: Manifest) -> Iterator[Problem]:
    for index, skill in enumerate(manifest.skills):
        found = {
            "tools": _missing_tools(host, manifest, skill),
            "platforms": _platform_problems(manifest, skill),
            "artemis_version": _version_problems(skill),
        }
        for key, messages in found.items():
            for message in messages:
                yield Problem(f"skills[{index}].requires.{key}", f"'{skill.id}' {message}")


def _offers(manifest: Manifest, tool: str) -> bool:
    # A version 1 server's tools are known only once it runs; `artemis check --live` asks it.
    return tool in manifest.capabilities.tools if manifest.capabilities else bool(manifest.mcp)


def _missing_tools(host: HostAPI, manifest: Manifest, skill: Skill) -> Iterator[str]:
    for name in skill.requires.tools:
        if _offers(manifest, name):
            continue
        owner, dot, tool = name.partition(".")
        if not dot:
            yield (
                f"needs the tool '{name}', which this package does not declare; declare it, or "
                f"name another package's as PACKAGE.{name}"
            )
            continue
        others = (each.manifest for each in host.packages.list() if each.id == owner)
        if not (versions := [manifest] if owner == manifest.id else list(others)):
            yield f"needs '{name}'; install the package '{owner}' first"
        elif not any(_offers(each, tool) for each in versions):
            yield f"needs '{name}', but {owner} {versions[-1].version} has no tool '{tool}'"


def _platform_problems(manifest: Manifest, skill: Skill) -> Iterator[str]:
    needed = skill.requires.platforms
    if unknown := [each for each in needed if each not in PLATFORMS]:
        yield f"names '{unknown[0]}'; use {', '.join(PLATFORMS)}"
    elif needed and not set(needed) & set(manifest.platforms):
        yield f"needs {' or '.join(needed)}, which the package's own platforms leave out"
    elif needed and sys.platform in manifest.platforms and sys.platform not in needed:
        yield f"needs {' or '.join(needed)}, and this is {sys.platform}"


def _version_problems(skill: Skill) -> Iterator[str]:
    needed = skill.requires.artemis_version
    try:
        if COMPATIBILITY_VERSION not in SpecifierSet(needed):
            yield f"needs ARTEMIS {needed}, and this host is {COMPATIBILITY_VERSION}"
    except ValueError:
        yield f"names '{needed}'; give a range such as >=2.4.0,<3.0.0"
