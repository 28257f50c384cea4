"""Every text that a built-in plugin marks for translation has its Chinese."""

import re
from collections import defaultdict
from pathlib import Path

import pytest
from babel.messages.extract import extract_from_dir
from babel.messages.pofile import read_po

import artemis_builtins
from artemis_builtins.messages.vocabulary import VOCABULARY

PLUGINS = sorted(path.parent for path in Path(artemis_builtins.__path__[0]).glob("*/__init__.py"))
JINJA = "jinja2.ext:babel_extract"
EXTRACTORS = [("**.py", "python"), ("**.html", JINJA), ("**.jinja", JINJA)]
JINJA_OPTIONS = {"silent": "false", "trimmed": "true", "extensions": "jinja2.ext.do"}
PLACEHOLDER = re.compile(r"%\(\w+\)|\{\w+\}")


def forms(text):
    return (text,) if isinstance(text, str) else tuple(text)


def marked_texts(plugin):
    options = {pattern: JINJA_OPTIONS for pattern, method in EXTRACTORS if method == JINJA}
    found = extract_from_dir(plugin, EXTRACTORS, options, directory_filter=lambda _folder: True)
    texts = {(context, forms(text)[0]) for _file, _line, text, _comments, context in found}
    if plugin.name == "messages":
        texts |= {("vocabulary", word) for words in VOCABULARY.values() for word in words.values()}
    return texts


def chinese(plugin):
    translated = {}
    for path in plugin.glob("locale/**/zh.po"):
        with path.open(encoding="utf-8") as lines:
            for message in read_po(lines, abort_invalid=True):
                if message.id and not message.fuzzy and all(forms(message.string)):
                    # `N_` marks a stored sentence too, and cannot name a context.
                    context = None if message.context == "sentence" else message.context
                    translated[context, forms(message.id)[0]] = forms(message.string)[0]
    return translated


def test_each_plugin_translates_its_own_texts():
    # Its own, because any other plugin may be disabled.
    marked = {plugin: marked_texts(plugin) for plugin in PLUGINS}
    assert any(marked.values())
    untranslated = {plugin.name: texts - chinese(plugin).keys() for plugin, texts in marked.items()}
    assert {name: texts for name, texts in untranslated.items() if texts} == {}


@pytest.fixture(scope="module")
def translations():
    by_text = defaultdict(dict)
    for plugin in PLUGINS:
        for key, translation in chinese(plugin).items():
            by_text[key][plugin.name] = translation
    assert by_text
    return by_text


def test_plugins_agree_on_a_text_that_they_share(translations):
    assert {key: by for key, by in translations.items() if len(set(by.values())) > 1} == {}


def test_translations_keep_their_placeholders(translations):
    changed = [
        (plugin, text)
        for (_context, text), by_plugin in translations.items()
        for plugin, translation in by_plugin.items()
        if set(PLACEHOLDER.findall(text)) != set(PLACEHOLDER.findall(translation))
    ]
    assert changed == []
