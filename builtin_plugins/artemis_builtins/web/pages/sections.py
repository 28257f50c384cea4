"""The sections that plugins add to a task's or a batch's page."""

from collections.abc import Callable, Collection, Sequence

from artemis_hookspecs import HostAPI, PluginError, Reports, Section, UnavailableError


def contributed(
    host: HostAPI, read: Callable[[Reports], Sequence[Section]], without: Collection[str] = ()
) -> dict[str, object]:
    """`sections`, and the `error` of a plugin that kept them from being made."""
    try:
        sections = read(host.get(Reports))
    except UnavailableError:
        sections = ()  # With reports disabled, no plugin's section is shown anywhere.
    except PluginError as failure:
        return {"sections": (), "error": str(failure)}
    return {"sections": [each for each in sections if each.id not in without], "error": ""}
