"""An organisation's rules for packages. The host applies them on install and on enable."""

from collections.abc import Iterator
from pathlib import Path
from typing import get_args, get_type_hints

from artemis_hookspecs import Capabilities, HostAPI, Manifest, Problem, Setting, hookimpl

_KINDS = get_args(get_type_hints(Capabilities)["kind"])


def _words(text: str) -> list[str]:
    return text.replace("，", ",").replace(",", " ").split()


def _check_kinds(text: str) -> str | None:
    # A misspelt kind would forbid nothing, and nobody would notice.
    return None if set(_words(text)) <= set(_KINDS) else f"some of {', '.join(_KINDS)}"


@hookimpl
def artemis_settings() -> list[Setting]:
    return [
        Setting("policy.licenses", "", "Licences that a package may have; empty for any"),
        Setting("policy.denied_kinds", "", "Kinds of package that are refused", check=_check_kinds),
        Setting("policy.max_timeout", 0, "Most seconds for one tool call; 0 for any", minimum=0),
        Setting("policy.exempt", "", "Ids of the packages that these rules leave alone"),
    ]


@hookimpl
def artemis_catalogs() -> list[Path]:
    return [Path(__file__).with_name("locale")]


@hookimpl
def artemis_validate_manifest(host: HostAPI, manifest: Manifest) -> Iterator[Problem]:
    setting = host.settings.get
    if manifest.id in _words(setting("policy.exempt")):
        return
    licenses = _words(setting("policy.licenses"))
    if licenses and manifest.license.casefold() not in map(str.casefold, licenses):
        given = f"'{manifest.license}'" if manifest.license else "no licence"
        yield Problem("license", f"policy.licenses allows {', '.join(licenses)}; it has {given}")

    denied, most = _words(setting("policy.denied_kinds")), setting("policy.max_timeout")
    if manifest.capabilities is None:
        if denied and manifest.mcp:
            advice = "policy.denied_kinds needs its kind; declare `capabilities` in version 2"
            yield Problem("schema_version", advice)
        return
    if (kind := manifest.capabilities.kind) in denied:
        yield Problem("capabilities.kind", f"policy.denied_kinds refuses '{kind}' packages")
    for name, tool in manifest.capabilities.tools.items():
        if most and (tool.timeout_seconds or 0) > most:
            where = f"capabilities.tools.{name}.timeout_seconds"
            yield Problem(where, f"policy.max_timeout allows {most} at most")
