"""Recognises a stored English sentence by the catalogs' templates, and words it anew."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from functools import lru_cache
from string import Formatter
from typing import NamedTuple, get_args

from artemis_hookspecs import SentenceKind

KINDS = get_args(SentenceKind)
LONGEST_TEXT = 50_000
LONGEST_LINE = 2_000
_MOST_TRIES = 2_000
_DEEPEST = 12
# A group of like failures has `#` for each number.
_SHAPES = {"number": re.compile(r"-?[\d#][\d#.]*"), "word": re.compile(r"\S+")}
_WORD = re.compile(r"[A-Za-z]+")


class Slot(NamedTuple):
    name: str
    kind: str
    optional: bool
    then: str
    """The fixed text that follows it."""


class Template:
    """Raises `ValueError` if the English or its translation cannot be used."""

    def __init__(self, kind: str, english: str, translation: str) -> None:
        self.kind, self.translation = kind, translation
        fixed, fields = [""], []
        for text, name, spec, _conversion in Formatter().parse(english):
            fixed[-1] += text
            if name is not None:
                fields.append((name, spec or ""))
                fixed.append("")
        self.start, self.fixed = fixed[0], fixed
        # Each use costs a little, so that of two readings of the same words the simpler wins.
        self.weight = 10 * sum(map(str.isalnum, "".join(fixed))) - 1
        self.slots = [
            Slot(name, spec.removesuffix("?"), spec.endswith("?"), then)
            for (name, spec), then in zip(fields, fixed[1:], strict=True)
        ]
        if not any(fixed) or not all(fixed[1:-1]):
            raise ValueError(f"'{english}' needs fixed text between its placeholders")
        if any(slot.kind not in ("", *_SHAPES, *KINDS) for slot in self.slots):
            raise ValueError(f"in '{english}', a kind is not one of {(*_SHAPES, *KINDS)}")
        used = {field[1:] for field in Formatter().parse(translation) if field[1] is not None}
        names = {slot.name for slot in self.slots if slot.name.isidentifier()}
        if len(names) != len(fields) or used != {(name, "", None) for name in names}:
            raise ValueError(f"'{translation}' needs each name in '{english}', written as {{name}}")
        # A word that touches a placeholder may be only part of a word in the sentence.
        words = [word for word in _WORD.findall("XX".join(fixed)) if "XX" not in word]
        self.keyword = max(words, key=len, default="")


class Reading(NamedTuple):
    text: str
    weight: int
    """How much of the English the templates account for."""


class Templates:
    """Those of one language."""

    def __init__(self, templates: Iterable[Template]) -> None:
        self._by_keyword: dict[str, list[Template]] = defaultdict(list)
        for template in templates:
            self._by_keyword[template.keyword].append(template)
        self._line = lru_cache(4096)(self._translate_line)

    def __bool__(self) -> bool:
        return bool(self._by_keyword)

    def translate(self, text: str, kind: str, kept: frozenset[str] | None = None) -> str:
        """`kept` are texts that only look like the host's, at whatever depth they occur.

        Where they are not known, no title inside a sentence is translated.
        """
        if not text or len(text) > LONGEST_TEXT:
            return text
        lines = text.split("\n")
        return "\n".join(
            it if len(it) > LONGEST_LINE else self._line(it, kind, kept) for it in lines
        )

    def _translate_line(self, line: str, kind: str, kept: Set[str] | None) -> str:
        possible = defaultdict(list)
        for word in dict.fromkeys([*_WORD.findall(line), ""]):
            for template in self._by_keyword.get(word, ()):
                if all(text in line for text in template.fixed):
                    possible[template.kind].append(template)
        possible["sentence"] += possible["frame"]
        if kind == "problem":
            possible["sentence"] += possible["problem"]
            kind = "sentence"
        if kept is None and kind != "step":
            possible.pop("step", None)
        if not any(each.keyword for templates in possible.values() for each in templates):
            return line
        reading = _Search(possible, kept or set()).read(line, kind, 0)
        return reading.text if reading else line


class _Search:
    """The reading of one line that accounts for most of it, among a bounded number of tries."""

    def __init__(self, templates: Mapping[str, Sequence[Template]], kept: Set[str]) -> None:
        self._templates, self._kept = templates, kept
        self._known: dict[tuple[str, str], Reading | None] = {}
        self._tries = _MOST_TRIES

    def read(self, text: str, kind: str, depth: int) -> Reading | None:
        if depth > _DEEPEST or text in self._kept:
            return None
        if (text, kind) not in self._known:
            readings = (
                reading
                for template in self._templates.get(kind, ())
                if text.startswith(template.start) and text.endswith(template.fixed[-1])
                for reading in self._readings(template, text, depth)
            )
            self._known[text, kind] = max(readings, key=lambda it: it.weight, default=None)
        return self._known[text, kind]

    def _readings(self, template: Template, text: str, depth: int) -> Iterator[Reading]:
        rest = text[len(template.start) :]
        for parts in self._fillings(template.slots, rest, _is_open(text), depth):
            values = {slot.name: it.text for slot, it in zip(template.slots, parts, strict=True)}
            weight = template.weight + sum(it.weight for it in parts)
            yield Reading(template.translation.format_map(values), weight)

    def _fillings(
        self, slots: Sequence[Slot], text: str, may_be_open: bool, depth: int
    ) -> Iterator[list[Reading]]:
        """No cut falls between quotes or braces: words there are the user's, however like ours.

        If the sentence itself leaves one open, as a shortened title does, so may one of its parts.
        """
        if not slots:
            yield from [] if text else [[]]
            return
        slot, *others = slots
        if others:
            end = text.find(slot.then)
        else:
            end = len(text) - len(slot.then) if text.endswith(slot.then) else -1
        while end >= 0 and self._tries > 0:
            self._tries -= 1
            part, rest = text[:end], text[end + len(slot.then) :]
            is_open = _is_open(part)
            if (may_be_open or not is_open) and (reading := self._fill(slot, part, depth)):
                for more in self._fillings(others, rest, may_be_open and not is_open, depth):
                    yield [reading, *more]
            elif slot.kind in _SHAPES:
                return
            end = text.find(slot.then, end + 1) if others else -1

    def _fill(self, slot: Slot, text: str, depth: int) -> Reading | None:
        as_it_is = Reading(text, 0)
        if slot.kind in _SHAPES:
            return as_it_is if _SHAPES[slot.kind].fullmatch(text) else None
        if not slot.kind:
            return as_it_is
        return self.read(text, slot.kind, depth + 1) or (as_it_is if slot.optional else None)


def _is_open(text: str) -> bool:
    quotes = text.replace("\\\\", "").replace('\\"', "").count('"')
    return quotes % 2 == 1 or text.count("{") != text.count("}")
