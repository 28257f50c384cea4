"""Lays a task's footage out on its clock, with a reason for every moment that has none."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from itertools import dropwhile, pairwise

from artemis_builtins.player.timeline import Lane, Span, Video
from artemis_hookspecs import Gap, Messages, Segment, Source, TaskRecord

_CODECS = {"h264": "H.264", "hevc": "H.265"}


class Lanes:
    def __init__(
        self,
        task: TaskRecord,
        footage: Sequence[Segment | Gap],
        messages: Messages,
        language: str,
        intact: Callable[[Segment], bool] = lambda segment: segment.path.is_file(),
    ) -> None:
        self._task, self._messages, self._language = task, messages, language
        self._intact = intact
        self.gettext = messages.translations(language).gettext
        self._footage: dict[str, list[Segment | Gap]] = {}
        for each in sorted(footage, key=lambda each: each.started_at):
            self._footage.setdefault(each.source.resource, []).append(each)
        end = task.ended_at or datetime.now(task.created_at.tzinfo)
        self.duration = max(1, self.ms(end), *(self.ms(each.ended_at) for each in footage))
        self._segments: dict[tuple[str, int], Segment] = {}
        kinds = Counter(each[0].source.kind for each in self._footage.values())
        self.by_resource = {
            resource: Lane(resource, self._name(each[0].source, kinds), [*self._spans(each)])
            for resource, each in self._footage.items()
        }

    def ms(self, at: datetime) -> int:
        origin = self._task.started_at or self._task.created_at
        return max(0, _epoch_ms(at) - _epoch_ms(origin))

    def from_(self, resource: str, time: int) -> Iterator[tuple[Span, Segment | None]]:
        """The span that holds a time, and those after it."""
        spans = self.by_resource[resource].spans
        for index in range(bisect_right(spans, time, key=lambda span: span.start) - 1, len(spans)):
            yield spans[index], self._segments.get((resource, spans[index].start))

    def _name(self, source: Source, kinds: Counter[str]) -> str:
        plain = kinds[source.kind] == 1 and source.kind in ("desktop", "android")
        label = self._messages.label("source", source.kind, self._language)
        return label if plain else source.resource or label

    def _spans(self, footage: Sequence[Segment | Gap]) -> Iterator[Span]:
        _, reached = self.gettext, 0
        hole = _("recording starts when the source is first used")
        for each in footage:
            start, end = self.ms(each.started_at), self.ms(each.ended_at)
            if isinstance(each, Gap):
                start = max(start, reached)
            if start < reached or end <= start:
                continue
            yield from self._holes(reached, start, hole)
            reached, hole = end, _("nothing was recorded")
            if isinstance(each, Gap):
                yield Span(start, end, reason=self._messages.sentence(each.reason, self._language))
            elif each.evidence_id and not self._intact(each):
                yield Span(start, end, reason=_("the video file is missing or damaged"))
            else:
                self._segments[each.source.resource, start] = each
                yield Span(start, end, self._video(each, start, end))
        last = _("the recording had ended") if self._task.finished else _("it is not written yet")
        yield from self._holes(reached, self.duration, last)

    def _holes(self, start: int, end: int, reason: str) -> Iterator[Span]:
        if end <= start:
            return
        kinds = ("task.paused", "task.running")
        events = [event for event in self._task.events if event.kind in kinds]
        # The task's start is no turn, though its event may fall in the next millisecond.
        turns = {
            self.ms(event.at): event.kind == "task.paused"
            for event in dropwhile(lambda event: event.kind == "task.running", events)
        }
        cuts = [start, *(time for time in turns if start < time < end), end]
        for since, until in pairwise(cuts):
            paused = turns.get(max((time for time in turns if time <= since), default=-1))
            yield Span(
                since, until, reason=self.gettext("the task was paused") if paused else reason
            )

    def _video(self, segment: Segment, start: int, end: int) -> Video:
        _, details = self.gettext, segment.details
        scope = {
            "screen": _("Whole screen, other apps included"),
            "window": _("Only the window in use"),
        }.get(details.get("scope", ""), "")
        codec = _CODECS.get(segment.codec, segment.codec)
        # Another recorder may not say when its pictures change.
        changes = details.get("changes") or range(0, end - start, 100)
        return Video(
            file=segment.evidence_id,
            codec=segment.codec,
            caption=" · ".join(filter(None, (scope, codec))),
            fallback=details.get("fallback", ""),
            changes=[start + ms for ms in changes],
            thinned=[[start + ms for ms in stretch] for stretch in details.get("thinned", ())],
        )


def _epoch_ms(at: datetime) -> int:
    return round(at.timestamp() * 1_000_000) // 1000
