"""The document from title to last page."""

from collections.abc import Iterator
from tempfile import SpooledTemporaryFile
from typing import BinaryIO

from attrs import frozen

from artemis_builtins.word.blocks import BlockWriter
from artemis_builtins.word.markup import one_line, templates
from artemis_builtins.word.package import Package
from artemis_hookspecs import Label, Report, Section

_BODY_IN_MEMORY = 8 << 20


@frozen
class _Entry:
    number: int
    title: str
    bookmark: str
    standing: Label | None


def write_document(report: Report, file: BinaryIO) -> None:
    _ = report.translations.gettext
    markup = templates(report.language)
    with (
        Package(file, one_line(report.title, 250), report.language) as package,
        SpooledTemporaryFile(_BODY_IN_MEMORY) as body,
    ):
        for part in ("styles", "settings", "fontTable"):
            package.add_xml(part, markup.get_template(f"{part}.xml.jinja").render())
        blocks = BlockWriter(package, markup, report)
        xml = blocks.xml
        footer = package.add_xml("footer", xml.footer(one_line(report.title, 52)))
        # The contents come before the chapters but are known only after them.
        chapters = _Chapters(blocks)
        for piece in chapters.of(report):
            body.write(piece.encode())
        body.seek(0)
        blocks.chapter = None
        overview, *lists = report.summary
        listed = [
            _Entry(number, one_line(it.title, 80), f"list_{number}", None)
            for number, it in enumerate(lists, len(chapters.entries) + 1)
        ]
        package.finish(
            [
                xml.start(),
                xml.paragraph(_("Test report"), "Subtitle"),
                xml.paragraph(report.title, "Title"),
                "".join(_front(overview, None, blocks)),
                xml.contents(_("Contents"), [*listed, *chapters.entries]),
                *("".join(_front(*pair, blocks)) for pair in zip(lists, listed, strict=True)),
                body,
                xml.end(footer),
            ]
        )


def _front(section: Section, entry: _Entry | None, blocks: BlockWriter) -> Iterator[str]:
    """The overview, or with an entry in the contents, one of the lists that follow them."""
    yield blocks.xml.front_heading(section.title, entry)
    yield from blocks.draw(section.blocks, "Heading3" if entry else "Headline")


class _Chapters:
    """A batch has a chapter for each task; a single task has one for each section."""

    def __init__(self, blocks: BlockWriter) -> None:
        self._blocks = blocks
        self.entries: list[_Entry] = []

    def of(self, report: Report) -> Iterator[str]:
        blocks = self._blocks
        for task in report.tasks():
            blocks.chapter = task
            if report.batch:
                yield self._open(task.title, blocks.bookmarks[task.task.id], task.standing)
            for section in task.sections:
                if report.batch:
                    yield blocks.xml.paragraph(section.title, "Heading2")
                else:
                    yield self._open(section.title, f"section_{len(self.entries) + 1}", None)
                yield from blocks.draw(section.blocks, "Heading3" if report.batch else "Heading2")

    def _open(self, title: str, bookmark: str, standing: Label | None) -> str:
        number = len(self.entries) + 1
        entry = _Entry(number, f"{number}. {one_line(title, 80)}", bookmark, standing)
        self.entries.append(entry)
        return str(self._blocks.xml.chapter(entry, title))
