"""YAML text as data that remembers its lines, within limits on size, nesting and aliases."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

import yaml
from attrs import define, field

from artemis_builtins.script.faults import Fault, Location, shorten
from artemis_builtins.script.scalars import Unquoted
from artemis_hookspecs import InputError, Problem

MAX_BYTES = 10_000_000
MAX_DEPTH = 40
MAX_VALUES = 1_000_000
MAX_PROBLEMS = 100

_MOST_PROBLEMS_COUNTED = 10_000
_TOO_DEEP = f"is nested more than {MAX_DEPTH} levels deep"
_SURROGATE_PAIR = re.compile(r"\\\\|(\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2})", re.IGNORECASE)
FULL_WIDTH_COLON = "'：' is a full-width colon; write ':' and a space"
ODD_SPACE = "the space after the colon must be an ordinary one"
_GLUED_COMMENT = re.compile(r"[ \t]+(#[^\s#][^\r\n]{0,60})")
_WORDED_KEYS = {
    *("type", "expect", "window", "click", "double_click", "right_click", "long_press"),
    *("text", "name", "value", "id", "title", "within", "into", "in", "from", "to"),
}
_HINTS = [
    (r"^[ -]*\t", "indent with spaces, not tabs"),
    (r"^[ -]*[\u3000\u00a0]", "indent with ordinary spaces, not full-width or no-break ones"),
    (r"^[ -]*[\w.]+:[\u3000\u00a0]", ODD_SPACE),
    (r"^ *```", "remove the Markdown fence (```) around the cases"),
    (r"^\s*(//|/\*)", "a comment starts with '#'"),
    (r"(^[ -]*|[{,] *)[\w.]+ *：", FULL_WIDTH_COLON),
    (r"[{\[][^\"']*， *\w+:", "'，' is a full-width comma; write ',' between the keys"),
    (r"[{\[][^\"']*\$\{", 'inside { } or [ ], put quotes around a reference: "${...}"'),
    (r"^[ -]*[a-z_]+:[^\s/]", "put a space after the colon"),
    (r'"[^"]*\\[^"nt\\]', "in double quotes a backslash starts an escape; use single quotes"),
    (r": +([*&!%@`]|[^\"'{\[ ].*:( |$))", "put quotes around this text"),
]


@define
class _Node:
    value: Any
    line: int
    children: dict[str | int, "_Node"] = field(factory=dict)
    values: int = 1
    characters: int = 0
    depth: int = 0

    def adopt(self, key: str | int, child: "_Node", line: int) -> None:
        moved = line != child.line
        self.children[key] = _Node(child.value, line, child.children) if moved else child
        self.values += child.values
        self.characters += child.characters
        self.depth = max(self.depth, child.depth + 1)


class Document:
    """Parses on construction. `name` is what messages call the text."""

    def __init__(self, text: str, name: str) -> None:
        self._name = name
        self._anchors: dict[str, _Node] = {}
        self.problems: list[tuple[int, Problem]] = []
        if len(text) > MAX_BYTES:
            raise self._refusal(1, f"is longer than {MAX_BYTES:,} characters; split it")
        self._is_json = text.lstrip().startswith(("{", "["))
        if self._is_json:
            # JSON writes an emoji as two escapes, which YAML does not allow.
            text = _SURROGATE_PAIR.sub(lambda m: json.loads(f'"{m[1]}"') if m[1] else m[0], text)
        self._text = text.removeprefix("\ufeff")
        try:
            self._root = self._parse(yaml.parse(self._text, yaml.CSafeLoader))
        except yaml.MarkedYAMLError as error:
            raise self._syntax_error(error, text.splitlines()) from None
        except yaml.reader.ReaderError as error:
            line = text.encode()[: error.position].count(b"\n") + 1
            raise self._refusal(line, "holds a control character; remove it") from None
        except UnicodeError:
            raise self._refusal(1, "holds half of a surrogate pair; remove it") from None

    @property
    def data(self) -> Any:
        return self._root.value

    def line(self, at: Location) -> int:
        node = self._root
        for part in at:
            if part not in node.children:
                break
            node = node.children[part]
        return node.line

    def refuse(self, faults: Iterable[Fault]) -> None:
        """Raise `InputError` if there are faults, or the text itself has some."""
        for fault in faults:
            self._note(self.line(fault.at), fault)
        if self.problems:
            raise self._listed(f"and {len(self.problems) - MAX_PROBLEMS} more problems")

    def _listed(self, more: str) -> InputError:
        problems = [problem for _, problem in sorted(self.problems, key=lambda pair: pair[0])]
        if len(problems) > MAX_PROBLEMS:
            problems[MAX_PROBLEMS:] = [Problem(self._name, more)]
        return InputError(problems)

    def _note(self, line: int, fault: Fault) -> None:
        where = f"{self._name}:{line}" + (f": {fault.field}" if fault.at else "")
        self.problems.append((line, Problem(where, fault.message)))
        if len(self.problems) > _MOST_PROBLEMS_COUNTED:
            raise self._listed("and many more problems")

    def _refusal(self, line: int, message: str) -> InputError:
        return InputError([Problem(f"{self._name}:{line}", message)])

    def _syntax_error(self, error: yaml.MarkedYAMLError, lines: list[str]) -> InputError:
        marks = [mark.line for mark in (error.problem_mark, error.context_mark) if mark]
        if "nesting depth" in str(error.problem):
            return self._refusal(marks[0] + 1, _TOO_DEEP)
        # The parser often stumbles a line or two after the mistake.
        for index in (*marks, marks[0] - 1, marks[0] - 2):
            for pattern, hint in _HINTS:
                if 0 <= index < len(lines) and re.search(pattern, lines[index][:500]):
                    return self._refusal(index + 1, f"not valid YAML: {hint}")
        context = f" ({error.context} from line {marks[-1] + 1})" if error.context else ""
        return self._refusal(
            min(marks[0] + 1, len(lines)),
            f"not valid YAML: {error.problem}{context}; check the indentation, quotes and brackets",
        )

    def _parse(self, events: Iterator[Any]) -> _Node:
        root = _Node(None, 1)
        for event in events:
            if isinstance(event, yaml.NodeEvent):
                node = self._node(event, events, ())
                if root.value is None:
                    root = node
                elif node.value is not None:
                    raise self._refusal(node.line, "a second document starts; remove the '---'")
        return root

    def _node(self, event: Any, events: Iterator[Any], at: Location) -> _Node:
        line = event.start_mark.line + 1
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise self._refusal(
                    line, f"no anchor '&{event.anchor}' ends before this; quote text that starts *"
                )
            node = self._anchors[event.anchor]
            self._limit(node, len(at), line)
            return node
        if event.tag not in (None, "tag:yaml.org,2002:str"):
            self._note(line, Fault(at, "YAML tags are not read; quote text that starts with '!'"))
        if isinstance(event, yaml.ScalarEvent):
            unquoted = not event.style and not event.tag
            value = (Unquoted(event.value) or None) if unquoted else event.value
            if self._is_json and unquoted and value == "null":
                value = None
            if unquoted and _is_wording(at):
                self._note_lost_ending(event, at)
            node = _Node(value, line, characters=len(event.value))
        elif isinstance(event, yaml.SequenceStartEvent):
            node = self._sequence(_Node([], line), events, at)
        else:
            node = self._mapping(_Node({}, line), events, at, flow=event.flow_style)
        if event.anchor:
            self._anchors[event.anchor] = node
        return node

    def _note_lost_ending(self, scalar: yaml.ScalarEvent, at: Location) -> None:
        end: Any = scalar.end_mark
        if comment := _GLUED_COMMENT.match(self._text, end.index):
            whole = f"{shorten(scalar.value)} {comment[1]}".strip()
            message = (
                f"YAML drops '{comment[1].strip()}' as a comment; write "
                f"{json.dumps(whole, ensure_ascii=False)} in quotes, "
                "or put a space after the '#' if it is a comment"
            )
            self._note(end.line + 1, Fault(at, message))

    def _limit(self, node: _Node, depth: int, line: int) -> None:
        if depth + node.depth > MAX_DEPTH:
            raise self._refusal(line, _TOO_DEEP)
        if node.values > MAX_VALUES or node.characters > 2 * MAX_BYTES:
            raise self._refusal(
                line,
                f"holds more than {MAX_VALUES:,} values or {2 * MAX_BYTES:,} characters "
                "once its aliases are expanded; split it",
            )

    def _sequence(self, node: _Node, events: Iterator[Any], at: Location) -> _Node:
        self._limit(node, len(at), node.line)
        while not isinstance(event := next(events), yaml.SequenceEndEvent):
            child = self._node(event, events, (*at, len(node.value)))
            node.adopt(len(node.value), child, child.line)
            node.value.append(child.value)
            self._limit(node, len(at), child.line)
        return node

    def _mapping(self, node: _Node, events: Iterator[Any], at: Location, *, flow: bool) -> _Node:
        self._limit(node, len(at), node.line)
        merged: list[_Node] = []
        while not isinstance(event := next(events), yaml.MappingEndEvent):
            key = self._node(event, events, (*at, "?"))
            if not isinstance(key.value, str):
                raise self._refusal(key.line, "a key must be text; quote text that holds { or [")
            name = str(key.value)
            child = self._node(next(events), events, (*at, name))
            if name in node.children:
                first = node.children[name].line
                self._note(key.line, Fault((*at, name), f"is given twice, first on line {first}"))
            elif flow and child.value is None and not child.characters:
                self._note(key.line, Fault(at, _no_value(name)))
            else:
                node.adopt(name, child, key.line)
                node.characters += len(name)
                if name == "<<":
                    many = isinstance(child.value, list)
                    merged = list(child.children.values()) if many else [child]
                else:
                    node.value[name] = child.value
            self._limit(node, len(at), key.line)
        for source in merged:
            if not isinstance(source.value, dict):
                raise self._refusal(source.line, "only mappings can be merged with '<<'")
            node.value = source.value | node.value
            node.children = source.children | node.children
        return node


def _is_wording(at: Location) -> bool:
    """Whether a scalar here is typed, expected or looked for, and does not just label a case."""
    if "with" in at or "data" in at:
        return True
    labels = len(at) > 1 and isinstance(at[-2], int) and at[-1] in ("id", "title", "name")
    return bool(at) and at[-1] in _WORDED_KEYS and not labels


def _no_value(key: str) -> str:
    if "：" in key:
        return f"in '{shorten(key)}', {FULL_WIDTH_COLON}"
    if re.search(":[\u3000\u00a0]", key):
        return f"in '{shorten(key)}', {ODD_SPACE}"
    if ":" in key:
        return f"in '{shorten(key)}', put a space after the colon"
    return f"'{shorten(key)}' has no value; inside {{ }}, put quotes around text that holds a comma"
