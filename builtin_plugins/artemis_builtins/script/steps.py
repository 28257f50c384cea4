"""Steps in their long form, and the rules for them that a schema cannot state."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from attrs import field, frozen

from artemis_builtins.script.faults import Fault, shorten, suggest
from artemis_builtins.script.keys import chord
from artemis_builtins.script.patterns import pattern_fault
from artemis_builtins.script.references import SAVED, SECRET, fill_pattern, near_misses, references
from artemis_builtins.script.scalars import spell
from artemis_builtins.script.schema import DEVICES, OF_RESULT, SELECTOR, STATES, VERBS

CLICKS = ("click", "double_click", "right_click", "long_press")
_SHORT_FORMS = {
    **dict.fromkeys(CLICKS, "name"),
    "device": "device",
    "launch": "app",
    "window": "title",
    "type": "text",
    "press": "keys",
    "scroll": "direction",
    "wait": "seconds",
    "expect": "text",
    "judge": "claim",
    "screenshot": "name",
    "call": "tool",
}
_NESTED_SELECTORS = ("within", "into", "in", "from", "to")
_IDENTIFYING = {"role", "name", "value", "id", "text"}
_AFTER_CALL = {*OF_RESULT, "text", "absent", "video"}


@frozen
class Step:
    verb: str
    body: Mapping[str, Any]
    name: str = ""
    arguments: Mapping[str, Any] = field(factory=dict)
    save: Mapping[str, str] = field(factory=dict)
    timeout: float | None = None
    device: str = "desktop"
    """Where its visual verb acts; for the verb `device`, where the following ones do."""
    checks_call: bool = False

    @property
    def visual(self) -> bool:
        return not (self.verb in ("call", "device") or self.checks_call or "seconds" in self.body)

    @property
    def package(self) -> str:
        """The id of the package that it uses, if any."""
        return self.tool[0] if self.verb == "call" else DEVICES[self.device] if self.visual else ""

    @property
    def tool(self) -> tuple[str, str]:
        package, _, tool = self.body["tool"].partition(".")
        return package, tool

    @property
    def title(self) -> str:
        if self.name:
            return self.name
        if list(self.body) == [_SHORT_FORMS.get(self.verb)]:
            (detail,) = self.body.values()
            unit = " s" if self.verb == "wait" else ""
            return shorten(f"{self.verb} {'' if detail is None else spell(detail)}{unit}", 120)
        return shorten(f"{self.verb} {describe(self.body)}", 120)


def describe(value: object) -> str:
    """Data much as a case file spells it."""
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{key}: {describe(item)}" for key, item in value.items()) + "}"
    return spell(value) or '""'


def kind_of(device: str) -> str:
    """`android` for a case's device `android:emulator-5554`."""
    return device.partition(":")[0] or "desktop"


@frozen
class Position:
    """What the steps so far have established, which gives the next one its meaning."""

    device: str
    after_call: bool = False
    saved: frozenset[str] = frozenset()
    # A phone always shows something.
    with_window: frozenset[str] = frozenset({"android"})

    def read(self, raw: Mapping[str, Any]) -> Step:
        verb = next(key for key in raw if key in VERBS)
        value = raw[verb]
        body = _long(value) if isinstance(value, Mapping) else {_SHORT_FORMS[verb]: value}
        timeout = body.pop("timeout", raw.get("timeout"))
        on_screen = body.pop("screen", False)
        of_call = self.after_call and (
            verb == "judge" or (verb == "expect" and set(body) <= _AFTER_CALL)
        )
        name, arguments = raw.get("name", ""), raw.get("with") or {}
        device, checks_call = body.get("device", self.device), of_call and not on_screen
        return Step(verb, body, name, arguments, raw.get("save", {}), timeout, device, checks_call)

    def after(self, step: Step) -> "Position":
        return Position(
            step.device,
            step.verb == "call" or (self.after_call and not step.visual and step.verb != "device"),
            self.saved.union(step.save),
            self.with_window | {step.device} if step.visual else self.with_window,
        )


def parse(steps: Sequence[Mapping[str, Any]], position: Position) -> list[Step]:
    """Steps that have no faults."""
    parsed = []
    for raw in steps:
        parsed.append(position.read(raw))
        position = position.after(parsed[-1])
    return parsed


def step_faults(
    steps: Sequence[Any],
    misshapen: Sequence[Fault],
    apps: Collection[str] | None,
    position: Position,
) -> Iterator[Fault]:
    """What else is wrong with steps whose faults of shape are `misshapen`."""
    broken = {fault.at[0] for fault in misshapen if fault.at}
    for index, raw in enumerate(steps):
        if index not in broken and len(verbs := [key for key in raw if key in VERBS]) != 1:
            broken.add(index)
            yield Fault(
                (index,),
                f"has the verbs {' and '.join(verbs)}; start each step with its own '- '"
                if verbs
                else f"has no verb; use one of: {', '.join(VERBS)}",
            )
    for index, raw in enumerate(steps):
        if index in broken:
            continue
        step = position.read(raw)
        faults = [fault.under(step.verb) for fault in _verb_faults(step, apps)]
        faults += _option_faults(step, raw)
        # After a broken step, what is known about the earlier ones would only mislead.
        if not broken or index < min(map(int, broken)):
            faults += _order_faults(step, raw, position.saved, step.device in position.with_window)
        yield from (fault.under(index) for fault in faults)
        position = position.after(step)


def _long(body: Mapping[str, Any]) -> dict[str, Any]:
    return {
        key: (_long(value) if isinstance(value, Mapping) else {"name": value})
        if key in _NESTED_SELECTORS
        else value
        for key, value in body.items()
    }


def _order_faults(
    step: Step, raw: Mapping[str, Any], saved: frozenset[str], has_window: bool
) -> Iterator[Fault]:
    for at, name in references(raw, SAVED):
        if name not in saved:
            advice = suggest(name, sorted(saved)) if saved else "add `save:` to one"
            yield Fault(at, f"no earlier step saves '{shorten(name)}'; {advice}")
    if step.verb == "expect" and step.visual and (keys := [k for k in OF_RESULT if k in step.body]):
        yield Fault(
            ("expect", keys[0]),
            "checks a call's result, so it must follow `call`, with no keys for the screen",
        )
    elif step.visual and step.device not in DEVICES:
        device = shorten(step.device)
        yield Fault(
            (step.verb,), f"cannot run on the device '{device}'; {suggest(device, DEVICES)}"
        )
    elif step.verb == "long_press" and step.device != "android":
        yield Fault((step.verb,), "is for Android; on a desktop, use `right_click`")
    elif step.visual and not has_window and step.verb not in ("launch", "window"):
        yield Fault((step.verb,), "has nothing to work on; put `launch`, `window` or `call` first")


def _option_faults(step: Step, raw: Mapping[str, Any]) -> Iterator[Fault]:
    if "with" in raw and step.verb != "call":
        yield Fault(("with",), "belongs to `call`")
    if step.timeout is not None and step.verb == "call":
        yield Fault(("timeout",), "does not apply to `call`, whose tool declares its own")
    of_control = step.verb == "expect" and step.visual and bool(_IDENTIFYING & set(step.body))
    if step.save and step.verb != "call" and not (step.checks_call and step.verb == "expect"):
        if not of_control or step.body.get("absent") or "count" in step.body:
            yield Fault(("save",), "belongs to `call`, or to an `expect` of one control")
        for name, part in step.save.items():
            if of_control and part not in ("name", "value"):
                yield Fault(("save", name), "must be `name` or `value`, the part of the control")
    for name in step.save:
        if not re.fullmatch(r"[\w-]+", name):
            yield Fault(("save", name), "a name holds only letters, digits, '_' and '-'")
    for at, name in references(raw, SECRET):
        if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
            yield Fault(at, f"'{shorten(name)}' is not the name of an environment variable")
    for at, written, meant in near_misses(raw):
        yield Fault(at, f"'{shorten(written)}' is no reference; did you mean '{shorten(meant)}'?")


def _verb_faults(step: Step, apps: Collection[str] | None) -> Iterator[Fault]:
    body = step.body
    if step.verb == "launch" and apps is not None and body["app"] not in apps:
        advice = (
            suggest(body["app"], apps)
            if apps
            else "add it with its command line, there or in the setting run.apps"
        )
        yield Fault((), f"'{shorten(body['app'])}' is not declared under `apps`; {advice}")
    elif step.verb == "call" and not all(step.tool):
        yield Fault((), "must be a package id, a dot and a tool name, such as files.read")
    elif step.verb == "press" and not SAVED.search(body["keys"]):
        try:
            chord(body["keys"])
        except ValueError as error:
            yield Fault((), str(error))
    elif step.verb == "window" and not body:
        yield Fault((), "needs `title` or `app`")
    elif step.verb in CLICKS:
        yield from _selector_faults(body)
    elif step.verb == "set":
        yield from _selector_faults({key: body[key] for key in body if key != "value"})
    elif step.verb in ("expect", "wait") and "seconds" not in body:
        yield from _condition_faults(body)
    else:
        for key in _NESTED_SELECTORS:
            if key in body:
                yield from (fault.under(key) for fault in _selector_faults(body[key]))


def _selector_faults(selector: Mapping[str, Any]) -> Iterator[Fault]:
    if not _IDENTIFYING & set(selector):
        yield Fault((), "does not say which control; give `name`, `role`, `text` or `id`")
    if selector.get("index") == 0:
        yield Fault(("index",), "counts from 1; -1 is the last")
    if "within" in selector:
        yield from (fault.under("within") for fault in _selector_faults(selector["within"]))


def _condition_faults(body: Mapping[str, Any]) -> Iterator[Fault]:
    keys = set(body)
    if keys & {*SELECTOR, *STATES, "count"}:
        yield from _selector_faults(body)
    elif not keys - {"absent", "for", "video"}:
        yield Fault((), "does not say what to look for; give `text`, for example")
    elif body.get("absent") and "title" not in keys:
        yield Fault(("absent",), "needs the `text` that must not be there")
    if body.get("absent") and (others := keys & {*STATES, "count"}):
        yield Fault(("absent",), f"cannot be combined with `{min(others)}`")
    if body.get("absent") and "title" in keys and keys & _IDENTIFYING:
        yield Fault(("absent",), "is unclear with both a title and a control; use two steps")
    if "count" in keys and (others := keys & {*STATES, "index"}):
        yield Fault(("count",), f"cannot be combined with `{min(others)}`")
    for path, wanted in body.get("data", {}).items():
        pattern = wanted.get("matches", "") if isinstance(wanted, Mapping) else ""
        if fault := pattern_fault(fill_pattern(pattern, {})):
            yield Fault(("data", path, "matches"), fault)
