"""The templates that hold all WordprocessingML. Whatever is put into them is escaped."""

from collections.abc import Mapping

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from artemis_hookspecs import Tone

# Lengths are in twentieths of a point: A4, with side margins of 2 cm.
TEXT_WIDTH = 9638

TEXT_COLOURS: Mapping[Tone, str] = {
    "good": "15803D",
    "bad": "B91C1C",
    "warning": "B45309",
    "muted": "5B6675",
}

_LINE_BREAK = Markup('</w:t><w:br/><w:t xml:space="preserve">')
_TAB = Markup('</w:t><w:tab/><w:t xml:space="preserve">')


def templates(language: str) -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["with_breaks"] = _with_breaks
    environment.globals.update(TEXT_WIDTH=TEXT_WIDTH, COLOURS=TEXT_COLOURS, language=language)
    return environment


def one_line(text: str, limit: int) -> str:
    """For a place that repeats a text which stands in full elsewhere."""
    line = " ".join(text.split())
    # Both ends stay, since frameworks' names differ only at the end.
    tail = limit // 2
    return line if len(line) <= limit else f"{line[: limit - tail - 1]}…{line[-tail:]}"


def _with_breaks(text: object) -> Markup:
    escaped = escape(str(text))
    if "\n" in escaped or "\t" in escaped:
        return escaped.replace("\n", _LINE_BREAK).replace("\t", _TAB)
    return escaped
