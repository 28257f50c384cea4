"""Translations, shared by pages and reports."""

from collections.abc import Sequence
from gettext import NullTranslations
from typing import Protocol

__all__ = ["Messages"]


class Messages(Protocol):
    """The gettext catalogs of all plugins, merged. Provided by the `messages` plugin."""

    def languages(self) -> Sequence[str]:
        """`en` and every language that has a catalog, such as `zh`."""

    def choose(self, accepted: Sequence[str] = ()) -> str:
        """The `language` setting; if that is `auto`, the best of `accepted` or the system's."""

    def translations(self, language: str) -> NullTranslations: ...

    def label(self, vocabulary: str, value: str | None, language: str) -> str:
        """The word for a stored value, so that every page and report uses the same one.

        Vocabularies: `status`, `verdict` (None too), `count` (the keys of `Batch.counts`),
        `outcome`, `step`, `source` and `mode`. An unknown value is returned as it is.
        """
