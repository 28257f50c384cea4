"""Screens and tool results as a model reads them.

Whatever an application wrote is quoted on one line, so that it cannot pass for a heading or for
a person's words.
"""

import io
import json
from collections.abc import Iterator

from attrs import frozen
from PIL import Image

from artemis_hookspecs import Call, Evidence, ModelPicture, SeenControl, Sight
from artemis_hookspecs.pictures import open_picture

_LONG_EDGE = 1568
# Anthropic takes 5 MB of base64, which a screen full of photographs exceeds as a PNG.
_MOST_BYTES = 3_000_000
_LONGEST_TEXT = 1000
_ROOM_OUT_OF_VIEW = 600
_LINE_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}


@frozen
class Picture:
    """`shrink` is how many of the evidence's pixels go into one of those that are sent."""

    evidence_id: str
    content: ModelPicture
    shrink: int = 1


@frozen
class Shown:
    text: str
    picture: Picture | None = None


def one_line(text: str, limit: int) -> str:
    line = " ".join(text.split())
    return line if len(line) <= limit else f"{line[: limit - 1]}…"


def quoted(value: object, limit: int = _LONGEST_TEXT) -> str:
    """JSON on one line. Past the limit, its middle is left out."""
    text = json.dumps(value, ensure_ascii=False).translate(_LINE_BREAKS)
    if len(text) <= limit:
        return text
    return f"{text[: limit // 2]} [{len(text) - limit} characters left out] {text[-limit // 2 :]}"


def call_of(evidence: Sight | Call) -> Call:
    return evidence.call if isinstance(evidence, Sight) else evidence


def cited_ids(evidence: Sight | Call) -> tuple[str, ...]:
    """What a check on it cites. The last is the id that the model is told."""
    if isinstance(evidence, Sight) and evidence.picture:
        return evidence.call.id, evidence.picture.id
    return (call_of(evidence).id,)


def show(evidence: Sight | Call, room: int, find: str = "") -> Shown:
    if isinstance(evidence, Sight):
        return _screen(evidence, room, find)
    return _result(evidence, room)


def _result(call: Call, room: int) -> Shown:
    lines = [f"# Result of {call.package}.{call.tool} (data)", f"Outcome: {call.outcome}"]
    lines += [f"Error: {quoted([call.error.code, call.error.message])}"] if call.error else []
    lines += [f"Summary: {quoted(call.summary)}", f"Data: {quoted(call.data, room)}"]
    lines += [f"Files: {quoted([file.name for file in call.evidence])}"] if call.evidence else []
    text = "\n".join(lines)
    pictures = [file for file in call.evidence if file.kind == "image" and not file.flaw]
    return Shown(text, _picture(pictures[-1]) if pictures and not call.holds_secret else None)


def _screen(sight: Sight, room: int, find: str) -> Shown:
    lines = [f"# Screen of the {sight.call.source.kind} (data)", f"Window: {quoted(sight.title)}"]
    picture = None
    if sight.flaw or not sight.picture:
        lines.append(f"The picture proves nothing: {quoted(sight.flaw)}")
    elif sight.holds_secret:
        lines.append("The picture is withheld, as it may show a secret.")
    else:
        picture = _picture(sight.picture)
    if not sight.complete:
        lines.append("The controls were only partly read.")
    controls = dict(_control_lines(sight, find.casefold()))
    kept = []
    for index in sorted(controls, key=lambda index: _rank(sight.controls[index])):
        if not (find or sight.controls[index].in_view):
            room = min(room, _ROOM_OUT_OF_VIEW)
        if (room := room - len(controls[index]) - 1) < 0:
            break
        kept.append(index)
    lines += (controls[index] for index in sorted(kept))
    if find:
        lines.append(f"Only controls with {quoted(find)} are listed.")
    if left_out := len(controls) - len(kept):
        lines.append(f"{left_out} more controls are left out; `look` can find them.")
    return Shown("\n".join(lines), picture)


def _rank(control: SeenControl) -> tuple[bool, bool]:
    return not control.in_view, control.browser


def _control_lines(sight: Sight, find: str) -> Iterator[tuple[int, str]]:
    depths: list[int] = []
    inner = {(each.parent, each.name) for each in sight.controls if each.role != "text"}
    for index, control in enumerate(sight.controls):
        parent = None if control.parent is None else sight.controls[control.parent]
        depth = 0 if control.parent is None else depths[control.parent]
        words = control.name or control.text
        echo = control.role == "text" and parent is not None and words == parent.name
        echo |= control.role == "cell" and (index, control.name) in inner
        filler = control.role in ("group", "text") and not (words or control.value or control.id)
        depths.append(depth if echo or filler else depth + 1)
        if not (echo or filler):
            line = f"{' ' * min(depth, 8)}[{index}] {' '.join(_traits(control))}"
            if not find or find in f"{line} {control.text} {control.value}".casefold():
                yield index, line


def _traits(control: SeenControl) -> Iterator[str]:
    yield one_line(control.role, 30)
    if control.name:
        yield quoted(control.name)
    elif control.id:
        yield f"id={quoted(control.id)}"
    if control.text and control.text != control.name:
        yield f"text={quoted(control.text)}"
    if control.value is not None:
        yield f"value={quoted(control.value)}"
    yield from (state for state in ("checked", "selected", "focused") if control.states[state])
    marks = {
        "unchecked": control.states["checked"] is False,
        "disabled": not control.states["enabled"],
        "out-of-view": not control.in_view,
        "browser": control.browser,
    }
    yield from (mark for mark, applies in marks.items() if applies)


def _picture(file: Evidence) -> Picture | None:
    try:
        with open_picture(file.path) as image:
            shrink = -(-max(image.size) // _LONG_EDGE)
            if shrink == 1 and file.size <= _MOST_BYTES and image.format in ("PNG", "JPEG"):
                content = ModelPicture(file.path.read_bytes(), Image.MIME[image.format])
                return Picture(file.id, content)
            image.convert("RGB").reduce(shrink).save(data := io.BytesIO(), "JPEG", quality=85)
    except ValueError:
        return None
    return Picture(file.id, ModelPicture(data.getvalue(), "image/jpeg"), shrink)
