"""A start page, and a page for each task of a batch beside that task's files."""

import re
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from itertools import pairwise
from pathlib import Path
from typing import TypeVar
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from artemis_builtins.html.blocks import Blocks
from artemis_builtins.html.task_files import TaskFiles
from artemis_hookspecs import (
    PALETTE,
    Folder,
    HostAPI,
    Markdown,
    Player,
    Report,
    TaskReport,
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
        self._templates = Environment(
            loader=PackageLoader(__package__),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )
        self._templates.globals = {"report": report, "_": cache(report.translations.gettext)}
        self._prose = lru_cache(256)(self._as_prose)

    def write(self) -> None:
        report = self._report
        self._add_assets([PALETTE, *sorted(_ASSETS.iterdir())])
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
            self._add_page(
                place,
                "task.html",
                title=chapter.title,
                root=files.root,
                blocks=Blocks(self._pages, self._prose, files),
                assets=self._player_assets if player else [],
                chapter=chapter,
                player=player,
                previous=previous.get(page),
                following=following.get(page),
            )
            standings[task_id] = chapter.standing.text
        if report.batch:
            self._add_page(
                _START,
                "batch.html",
                title=report.title,
                root="",
                blocks=Blocks(self._pages, self._prose, standings=standings),
                assets=[],
                standings=standings.values(),
            )

    def _add_page(self, place: str, template: str, **context: object) -> None:
        html = self._templates.get_template(template).render(context)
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

    def _as_prose(self, text: str) -> Markup:
        if self._markdown and _MAY_BE_MARKDOWN.search(text):
            return Markup(self._markdown.html(text))
        return Markup('<p class="lines">{}</p>').format(text)


def _optional(host: HostAPI, protocol: Callable[..., T]) -> T | None:
    try:
        return host.get(protocol)
    except UnavailableError:
        return None
