"""A start page, and a page for each task of a batch beside that task's files."""

import re
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from html import escape
from pathlib import Path
from typing import TypeVar
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from artemis_builtins.html.blocks import Blocks, contents, heading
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
# No text of a report holds control characters.
_SLOT = "\x02{}\x03"
_SLOTS_AS_FIELDS = str.maketrans({"{": "{{", "}": "}}", "\x02": "{", "\x03": "}"})


class Site:
    def __init__(self, host: HostAPI, report: Report, folder: Folder) -> None:
        self._host, self._report, self._folder = host, report, folder
        self._player = _optional(host, Player)
        self._player_assets: list[str] = []
        self._pages = {
            task_id: quote(self._stem(task_id)) + _START if report.batch else _START
            for task_id in report.folders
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
        self._frame = cache(self._new_frame)
        self._prose = lru_cache(256)(self._as_prose)

    def write(self) -> None:
        report = self._report
        self._add_assets([PALETTE, *sorted(_ASSETS.iterdir())])
        order = ["", *self._pages.values(), ""]
        standings = {}
        for at, chapter in enumerate(report.tasks()):
            self._add_task(chapter, previous=order[at], following=order[at + 2])
            standings[chapter.task.id] = chapter.standing.text
        if report.batch:
            page = self._templates.get_template("batch.html").render(
                title=report.title,
                root="",
                blocks=Blocks(self._pages, self._prose, standings=standings),
                assets=[],
                standings=standings.values(),
            )
            self._add_page(_START, page)

    def _stem(self, task_id: str) -> str:
        """What the places of a task's page and files start with."""
        if self._report.bundled:
            return f"{self._report.folders[task_id]}/"
        # A folder for each task would take longer to make than its page.
        return f"cases/{task_id[-2:]}/{task_id}-"

    def _add_task(self, chapter: TaskReport, previous: str, following: str) -> None:
        stem = self._stem(chapter.task.id)
        place = stem + _START if self._report.batch else _START
        files = TaskFiles(chapter, self._folder, stem, root := "../" * place.count("/"))
        if not self._report.bundled:
            files.copy()
        player = self._player_of(chapter, files)
        content = Blocks(self._pages, self._prose, files).task(chapter, player)
        frame = self._frame(root, bool(player), bool(previous), bool(following))
        self._add_page(
            place,
            frame.format(
                title=escape(chapter.title),
                previous=previous,
                following=following,
                heading=heading(chapter),
                contents=contents(chapter),
                content=content,
            ),
        )

    def _new_frame(self, root: str, player: bool, previous: bool, following: bool) -> str:
        """What tasks' pages share, as a format string: Jinja is too slow to draw it for each."""
        page = self._templates.get_template("task.html").render(
            slot=_SLOT.format,
            title=_SLOT.format("title"),
            root=root,
            assets=self._player_assets if player else [],
            previous=previous,
            following=following,
        )
        return page.translate(_SLOTS_AS_FIELDS)

    def _add_page(self, place: str, html: str) -> None:
        self._folder.add(place, html.encode(errors="backslashreplace"), compress=True)

    def _add_assets(self, paths: Sequence[Path], prefix: str = "assets/") -> list[str]:
        for path in paths:
            self._folder.add(prefix + path.name, path.read_bytes(), compress=True)
        return [prefix + path.name for path in paths]

    def _player_of(self, chapter: TaskReport, files: TaskFiles) -> str:
        if self._player is None or not (chapter.record.segments or chapter.record.gaps):
            return ""
        if not self._player_assets:
            self._player_assets = self._add_assets(self._player.assets(), "assets/player/")
        language = self._report.language
        return self._player.html(chapter.record, language, files.addresses(), files.add)

    def _as_prose(self, text: str) -> Markup:
        if _MAY_BE_MARKDOWN.search(text) and (markdown := _optional(self._host, Markdown)):
            return Markup(markdown.html(text))
        return Markup('<p class="lines">{}</p>').format(text)


def _optional(host: HostAPI, protocol: Callable[..., T]) -> T | None:
    try:
        return host.get(protocol)
    except UnavailableError:
        return None
