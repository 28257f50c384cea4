"""The player for reports that open from disk."""

from collections.abc import Callable, Container, Iterator, Mapping, Sequence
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

    def html(
        self,
        task: TaskRecord,
        language: str,
        addresses: Mapping[str, str],
        add: Callable[[str, bytes], str],
    ) -> str:
        if not (task.segments or task.gaps):
            return ""
        ids = (segment.evidence_id for segment in task.segments)
        files = {each: addresses[each] for each in ids if each in addresses}
        footage: list[Segment | Gap] = [*task.segments, *task.gaps]
        lanes = Lanes(task, footage, self._messages, language, lambda s: s.evidence_id in files)
        timeline = to_plain(timeline_of(self._messages.worded(task, language), lanes))
        copies = {file: add(name, copy) for file, name, copy in _copies(task, files)}
        data = {"timeline": timeline, "files": files, "copies": copies}
        return self._template.render(data=data, _=lanes.gettext)


def _copies(task: TaskRecord, intact: Container[str]) -> Iterator[tuple[str, str, bytes]]:
    for number, segment in enumerate(task.segments, 1):
        if segment.codec == "hevc" and segment.evidence_id in intact:
            from artemis_builtins.player.copies import as_h264

            if copy := as_h264(segment.path):
                yield segment.evidence_id, f"h264-copy-{number}.mp4", copy
