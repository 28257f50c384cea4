"""An organisation's rules for packages. The host applies them on install, enable and call."""

from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from typing import get_args, get_type_hints

from artemis_hookspecs import (
    Call,
    Capabilities,
    HostAPI,
    Manifest,
    Problem,
    Refusal,
    Run,
    Setting,
    hookimpl,
)

_KINDS = get_args(get_type_hints(Capabilities)["kind"])


def _words(text: str) -> list[str]:
    return text.replace("，", ",").replace(",", " ").split()


def _check_kinds(text: str) -> str | None:
    # A misspelt kind would forbid nothing, and nobody would notice.
    return None if set(_words(text)) <= set(_KINDS) else f"some of {', '.join(_KINDS)}"


def _check_tools(text: str) -> str | None:
    fit = all(all(word.partition(".")) for word in _words(text))
    return None if fit else "names such as files.write or terminal.*"


@hookimpl
def artemis_settings() -> list[Setting]:
    rule = partial(Setting, per_case=False)
    return [
        rule("policy.licenses", "", "Licences that a package may have; empty for any"),
        rule("policy.denied_kinds", "", "Kinds of package that are refused", check=_check_kinds),
        rule("policy.denied_tools", "", "Tools that no case may call", check=_check_tools),
        rule("policy.max_timeout", 0, "Most seconds for one tool call; 0 for any", minimum=0),
        rule("policy.exempt", "", "Ids of the packages that these rules leave alone"),
    ]


@hookimpl
def artemis_before_call(run: Run, call: Call) -> Refusal | None:
    setting, name = run.host.settings.get, f"{call.package}.{call.tool}"
    denied = any(fnmatchcase(name, each) for each in _words(setting("policy.denied_tools")))
    if denied and call.package not in _words(setting("policy.exempt")):
        return Refusal("denied_by_policy", f"policy.denied_tools refuses {name}")
    return None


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
