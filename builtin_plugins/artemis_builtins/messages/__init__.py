"""Translations: every plugin's gettext catalogs, merged, and the words for stored values."""

from pathlib import Path

from artemis_hookspecs import HostAPI, Messages, Service, Setting, hookimpl


@hookimpl
def artemis_settings() -> list[Setting]:
    help_text = "The language of pages and reports; auto follows the browser or the system."
    return [Setting("language", "auto", help_text, choices=("auto", "en", "zh"))]


@hookimpl
def artemis_catalogs() -> list[Path]:
    # A stored task outlives the plugin that ran it, so the built-ins' sentences are all kept here.
    here = Path(__file__).parent
    return [here / "locale", *sorted((here / "sentences").iterdir())]


@hookimpl
def artemis_services() -> list[Service]:
    def build(host: HostAPI) -> Messages:
        from artemis_builtins.messages.catalogs import Catalogs

        return Catalogs(host)

    return [Service(Messages, build)]
