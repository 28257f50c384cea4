"""Markdown as paragraphs of styled spans. Addresses are spelt out; nothing is linked or fetched."""

import re
from collections.abc import Iterator, Sequence

from attrs import frozen
from markdown_it import MarkdownIt
from markdown_it.token import Token

# An entity such as `&#xFFFE;` or `&#12;` can name a character that XML cannot hold.
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


@frozen
class Span:
    text: str
    bold: bool = False
    italic: bool = False
    code: bool = False


@frozen
class Paragraph:
    spans: Sequence[Span]
    style: str = "Normal"
    depth: int = 0
    marker: str = ""


def paragraphs(text: str) -> Iterator[Paragraph]:
    # Without `reference`, a definition that nothing uses stays in the text.
    parser = MarkdownIt("commonmark", {"html": False}).disable("reference")
    tokens = parser.parse(text)
    if any(token.level >= parser.options["maxNesting"] - 1 for token in tokens):
        # The parser drops what is nested deeper.
        yield Paragraph([Span(text)])
        return
    depth, marker, heading = 0, "", False
    for token in tokens:
        if token.tag in ("ul", "ol", "blockquote"):
            depth += token.nesting
        elif token.type == "list_item_open":
            marker = f"{token.info}." if token.info else "•"
        elif token.type in ("heading_open", "heading_close"):
            heading = token.nesting > 0
        elif token.type in ("fence", "code_block"):
            yield Paragraph([Span(token.content.rstrip("\n"))], "Code", depth, marker)
            marker = ""
        elif token.type == "inline":
            yield Paragraph(list(_spans(token.children or [], heading)), "Normal", depth, marker)
            marker = ""


def _spans(tokens: Sequence[Token], heading: bool) -> Iterator[Span]:
    bold, italic, address = int(heading), 0, ""
    for token in tokens:
        text = token.content
        if token.tag == "strong":
            bold += token.nesting
        elif token.tag == "em":
            italic += token.nesting
        elif token.type in ("softbreak", "hardbreak"):
            text = "\n"
        elif token.type == "link_open":
            address = "" if token.markup == "autolink" else f" ({token.attrGet('href')})"
        elif token.type == "link_close":
            text = address
        elif token.type == "image":
            text = f"{text} ({token.attrGet('src')})"
        if text:
            shown = _NOT_IN_XML.sub("\ufffd", text)
            yield Span(shown, bold > 0, italic > 0, token.type == "code_inline")
