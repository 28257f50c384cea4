"""The player for reports that open from disk."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from artemis_builtins.player.lanes import Lanes
from artemis_builtins.player.steps import timeline_of
from artemis_hookspecs import Gap, HostAPI, Messages, Segment, TaskRecord, to_plain

_HERE = Path(__file__).parent
_ASSETS = (
    "video-replay.css",
    "report-page.css",
    "replay-basics.js",
    "replay-picture.js",
    "replay-timeline.js",
    "video-replay.js",
    "report-page.js",
)


class OfflinePlayer:
    def __init__(self, host: HostAPI) -> None:
        self._messages = host.get(Messages)
        environment = Environment(
            loader=FileSystemLoader(_HERE / "templates"), autoescape=True, undefined=StrictUndefined
        )
        self._template = environment.get_template("report.html")

    def assets(self) -> Sequence[Path]:
        return [_HERE / "static" / name for name in _ASSETS]

    def html(self, task: TaskRecord, language: str, addresses: Mapping[str, str]) -> str:
        if not (task.segments or task.gaps):
            return ""
        ids = (segment.evidence_id for segment in task.segments)
        files = {each: addresses[each] for each in ids if each in addresses}
        footage: list[Segment | Gap] = [*task.segments, *task.gaps]
        lanes = Lanes(task, footage, self._messages, language, lambda s: s.evidence_id in files)
        timeline = to_plain(timeline_of(task, lanes))
        return self._template.render(data={"timeline": timeline, "files": files}, _=lanes.gettext)
