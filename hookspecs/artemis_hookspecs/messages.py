"""Translations, shared by pages and reports."""

from collections.abc import Sequence
from gettext import NullTranslations
from typing import Protocol

from artemis_hookspecs.records import Check

__all__ = ["N_", "Messages"]


def N_(message: str) -> str:
    """Marks text for the catalog; it is translated where it is shown."""
    return message


class Messages(Protocol):
    """The gettext catalogs of all plugins, merged. Provided by the `messages` plugin."""

    def languages(self) -> Sequence[str]:
        """`en` and every language that has a catalog, such as `zh`."""

    def choose(self, accepted: Sequence[str] = ()) -> str:
        """The `language` setting; if that is `auto`, the best of `accepted` or the system's.

        `accepted` holds language tags such as `zh-CN`, the most wanted first.
        """

    def translations(self, language: str) -> NullTranslations:
        """Raises `InputError` for a language that is not one of `languages`."""

    def label(self, vocabulary: str, value: str | None, language: str) -> str:
        """The word for a stored value, so that every page and report uses the same one.

        Vocabularies: `status`, `verdict` (None too), `count` (the keys of `Batch.counts`),
        `outcome` (None too, and `verified` for a completed call whose effect was verified),
        `step`, `source`, `mode` and `layer` (`conclusion`, `status`, `verdict`, `reverification`
        and `review`). An unknown value is returned as it is.
        """

    def description(self, check: Check, language: str) -> str:
        """A check's own, unless it is the one that the host writes for another runner's result."""
