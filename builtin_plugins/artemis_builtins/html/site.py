"""A start page, and a page for each task of a batch beside that task's files."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from artemis_builtins.html.task_files import TaskFiles
from artemis_hookspecs import (
    Block,
    Chart,
    Folder,
    HostAPI,
    Markdown,
    Player,
    Report,
    TaskReport,
    Text,
    UnavailableError,
)

T = TypeVar("T")

_START = "index.html"
_ASSETS = Path(__file__).with_name("assets")
_MAY_BE_MARKDOWN = re.compile(r"[*_`#>|~\[<&\\]|^\s*([-+=]|\d+[.)])", re.MULTILINE)


class Site:
    def __init__(self, host: HostAPI, report: Report, folder: Folder) -> None:
        self._report, self._folder = report, folder
        self._player, self._markdown = _optional(host, Player), _optional(host, Markdown)
        self._player_assets: list[str] = []
        self._pages = {
            task_id: f"{quote(place)}/{_START}" if report.batch else _START
            for task_id, place in report.folders.items()
        }
        templates: Any = Environment(
            loader=PackageLoader(__package__),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )
        templates.globals.update(report=report, pages=self._pages, _=report.translations.gettext)
        templates.filters.update(by_step=_by_step, arcs=_arcs, prose=lru_cache(256)(self._prose))
        self._template = templates.get_template("page.html").module

    def write(self) -> None:
        report = self._report
        self._add_assets(sorted(_ASSETS.iterdir()))
        order = list(self._pages.values())
        previous = {later: earlier for earlier, later in pairwise(order)}
        following = dict(pairwise(order))
        standings = {}
        for chapter in report.tasks():
            task_id, page = chapter.task.id, self._pages[chapter.task.id]
            place = f"{report.folders[task_id]}/{_START}" if report.batch else _START
            files = TaskFiles(chapter, self._folder, "../" * place.count("/"))
            if not report.bundled:
                files.copy()
            player = self._player_of(chapter, files)
            assets = self._player_assets if player else []
            around = previous.get(page), following.get(page)
            self._add_page(place, self._template.task(chapter, files, player, assets, *around))
            standings[task_id] = chapter.standing.text
        if report.batch:
            self._add_page(_START, self._template.batch(standings))

    def _add_page(self, place: str, html: str) -> None:
        self._folder.add(place, html.encode(errors="backslashreplace"), compress=True)

    def _add_assets(self, paths: Sequence[Path], prefix: str = "assets/") -> list[str]:
        for path in paths:
            self._folder.add(prefix + path.name, path.read_bytes(), compress=True)
        return [prefix + path.name for path in paths]

    def _player_of(self, chapter: TaskReport, files: TaskFiles) -> Markup:
        if self._player is None or not (chapter.record.segments or chapter.record.gaps):
            return Markup()
        if not self._player_assets:
            self._player_assets = self._add_assets(self._player.assets(), "assets/player/")
        return Markup(self._player.html(chapter.record, self._report.language, files.addresses()))

    def _prose(self, text: str) -> Markup:
        if self._markdown and _MAY_BE_MARKDOWN.search(text):
            return Markup(self._markdown.html(text))
        return Markup('<p class="lines">{}</p>').format(text)


def _optional(host: HostAPI, protocol: Callable[..., T]) -> T | None:
    try:
        return host.get(protocol)
    except UnavailableError:
        return None


def _by_step(blocks: Sequence[Block]) -> list[tuple[Text | None, list[Block]]]:
    """Each step's heading with the blocks that follow it."""
    groups: list[tuple[Text | None, list[Block]]] = []
    for block in blocks:
        if isinstance(block, Text) and block.step:
            groups.append((block, []))
        elif groups:
            groups[-1][1].append(block)
        else:
            groups.append((None, [block]))
    return groups


def _arcs(chart: Chart) -> Iterator[tuple[object, ...]]:
    """Each share with its colour, and its start and length on a circle of 100."""
    total, start = sum(share.count for share in chart.shares) or 1, 0.0
    for share, colour in zip(chart.shares, chart.colours(), strict=True):
        length = 100 * share.count / total
        yield share, colour, round(start, 3), round(length, 3)
        start += length
