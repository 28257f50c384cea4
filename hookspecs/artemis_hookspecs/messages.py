"""Translations, shared by pages and reports."""

from collections.abc import Sequence
from gettext import NullTranslations
from typing import Literal, Protocol

from artemis_hookspecs.records import Task, TaskRecord

__all__ = ["N_", "Messages", "SentenceKind"]

SentenceKind = Literal["sentence", "problem", "step", "summary", "frame", "phrase"]
"""The gettext contexts of templates. They are kept apart so that a text meets only those that its
author could have used: `type mismatch` is a step's title in a script, and nowhere else."""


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

    def sentence(self, text: str, language: str, kind: SentenceKind = "sentence") -> str:
        """English that was stored or raised, such as a reason or an error, for a reader.

        Each line that is wholly like a template in a catalog's context `kind` is translated, and
        any other stays as it is. In a template, `{name}` is any text, `{name:word}` has no space
        and `{name:number}` is a number; these are copied. With a kind, as in `{name:phrase}`, it
        must be like a template of that kind, and is translated in turn; with `?` after the kind,
        other text is copied. A translation writes each as `{name}`. The kind `problem` takes in
        `sentence`, which takes in `frame`.
        """

    def reason(self, task: Task, language: str) -> str:
        """A task's reason for a list. What another runner said stays in its own words."""

    def worded(self, task: TaskRecord, language: str) -> TaskRecord:
        """A record to show, never to store or compare, with `sentence` applied to its texts.

        Those are its reason, steps' names and errors, calls' summaries and errors, checks, gaps
        and warnings. A name that the case gave a step stays as it is, and so do the words of
        another runner and of a package that no extension offers.
        """
