"""The `Messages` service."""

import os
import sys
from collections import defaultdict
from collections.abc import Sequence, Set
from functools import cached_property
from gettext import GNUTranslations, NullTranslations
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

from babel.messages.catalog import Catalog
from babel.messages.mofile import write_mo
from babel.messages.pofile import PoFileError, read_po

from artemis_builtins.messages.records import RecordWording
from artemis_builtins.messages.templates import KINDS, Template, Templates
from artemis_builtins.messages.vocabulary import VOCABULARY
from artemis_hookspecs import (
    Contribution,
    HostAPI,
    InputError,
    PluginError,
    SentenceKind,
    Task,
    TaskRecord,
    hooks,
)


class _Language(NamedTuple):
    translations: NullTranslations
    templates: Templates


class Catalogs:
    def __init__(self, host: HostAPI) -> None:
        self._settings, self._modes, self._packages = host.settings, host.tasks.modes, host.packages
        self._files: dict[str, list[Contribution[Path]]] = defaultdict(list, en=[])
        for folder in host.collect(hooks.artemis_catalogs):
            for path in sorted(Path(folder.value).glob("*.po")):
                self._files[path.stem].append(Contribution(folder.plugin, path))
        self._merged: dict[str, _Language] = {}

    def languages(self) -> Sequence[str]:
        return tuple(self._files)

    def choose(self, accepted: Sequence[str] = ()) -> str:
        if (setting := self._settings.get("language")) != "auto":
            return str(setting)
        known = {language.lower(): language for language in self._files}
        for tag in [*accepted, *_system_languages()]:
            full = tag.lower().replace("-", "_")
            if language := known.get(full) or known.get(full.partition("_")[0]):
                return language
        return "en"

    def translations(self, language: str) -> NullTranslations:
        return self._language(language).translations

    def _language(self, language: str) -> _Language:
        if language not in self._files:
            known = ", ".join(self._files)
            raise InputError(f"there is no language '{language}'; choose one of: {known}")
        if language not in self._merged:
            self._merged[language] = _merge(self._files[language])
        return self._merged[language]

    def label(self, vocabulary: str, value: str | None, language: str) -> str:
        if english := VOCABULARY.get(vocabulary, {}).get(value):
            return self.translations(language).pgettext("vocabulary", english)
        return value or ""

    def sentence(self, text: str, language: str, kind: SentenceKind = "sentence") -> str:
        templates = self._language(language).templates
        return templates.translate(text, kind) if templates else text

    def reason(self, task: Task, language: str) -> str:
        ran_here = task.mode in self._modes
        return self.sentence(task.reason, language, "sentence" if ran_here else "frame")

    def worded(self, task: TaskRecord, language: str) -> TaskRecord:
        if not (templates := self._language(language).templates):
            return task
        outsiders = {pin.id for pin in task.pins if pin.id not in self._bundled}
        return RecordWording(task, templates, task.mode in self._modes, outsiders).record()

    @cached_property
    def _bundled(self) -> Set[str]:
        """Only an extension can bring a catalog for its package's words."""
        return {package.id for package in self._packages.list() if package.bundled}


def _merge(files: Sequence[Contribution[Path]]) -> _Language:
    """One catalog from many. Where two translate the same text, the first plugin's stands."""
    if not files:
        return _Language(NullTranslations(), Templates(()))
    catalogs = [_read(file) for file in files]
    merged = Catalog(fuzzy=False)
    merged.mime_headers = catalogs[0].mime_headers  # They hold the plural rule.
    merged.charset = "utf-8"
    templates: dict[tuple[str, str], Template] = {}
    for file, catalog in zip(files, catalogs, strict=True):
        for message in catalog:
            if not (message.id and any(message.string or ())) or message.fuzzy:
                continue
            if message.context in KINDS:
                key = str(message.context), str(message.id)
                templates.setdefault(key, _template(file, *key, str(message.string)))
            else:
                merged[message.id] = message
    compiled = BytesIO()
    write_mo(compiled, merged)
    compiled.seek(0)
    return _Language(GNUTranslations(compiled), Templates(templates.values()))


def _template(file: Contribution[Path], kind: str, english: str, translation: str) -> Template:
    try:
        return Template(kind, english, translation)
    except ValueError as error:
        raise PluginError(file.plugin, f"a template in {file.value} is faulty: {error}") from error


def _read(file: Contribution[Path]) -> Catalog:
    try:
        with file.value.open(encoding="utf-8-sig") as lines:
            return read_po(lines, locale=file.value.stem, abort_invalid=True)
    except (OSError, ValueError, PoFileError) as error:
        raise PluginError(file.plugin, f"cannot read the catalog {file.value}: {error}") from error


def _system_languages() -> list[str]:
    # The order is gettext's. Babel's own also asks LC_CTYPE, which Python sets to C.UTF-8 when
    # the locale that LANG names is not installed.
    for variable in ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"):
        if value := os.environ.get(variable):
            return [name.partition(".")[0] for name in value.split(":")]
    if sys.platform == "win32":
        import ctypes
        import locale

        return [locale.windows_locale.get(ctypes.windll.kernel32.GetUserDefaultUILanguage(), "en")]
    return []
