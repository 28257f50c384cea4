"""Writes cases as a person would: one step a line, with quotes only where they are needed."""

from collections.abc import Mapping, Sequence
from typing import Any

import yaml

from artemis_builtins.script.scalars import Unquoted, literal, lossless
from artemis_hookspecs import Case, to_plain


class _Block(dict[str, Any]):
    """A mapping with a line for each key."""


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, indentless=False)

    def represent_data(self, data: Any) -> yaml.Node:
        if isinstance(data, dict):
            flow = not isinstance(data, _Block)
            return self.represent_mapping("tag:yaml.org,2002:map", data.items(), flow)
        if isinstance(data, list):
            flow = not any(isinstance(item, _Block) for item in data)
            return self.represent_sequence("tag:yaml.org,2002:seq", data, flow)
        if isinstance(data, str):
            plain = data.isprintable() and isinstance(literal(data), str)
            return self.represent_scalar("tag:yaml.org,2002:str", data, None if plain else '"')
        return super().represent_data(data)


def case_file(cases: Sequence[Case]) -> str:
    document = _Block(cases=[_entry(case) for case in cases])
    return yaml.dump(document, Dumper=_Dumper, allow_unicode=True, width=10**6)


def _setting(value: object) -> Any:
    """A case file's reader leaves settings as text, which needs no quotes to stay a number."""
    return lossless(Unquoted(value)) if isinstance(value, str) else to_plain(value)


def _entry(case: Case) -> _Block:
    keys: Mapping[str, Any] = {
        "id": case.id,
        "title": case.title,
        "prompt": case.prompt,
        "mode": "" if case.steps else case.mode,
        "device": case.device,
        "plugins": list(case.plugins),
        "apps": _Block(to_plain(case.apps)),
        "settings": _Block({key: _setting(value) for key, value in case.settings.items()}),
        "rounds": case.rounds if case.rounds > 1 else 0,
        "original": _Block(to_plain(case.original) or {}),
        "steps": [_Block(step) for step in to_plain(case.steps)],
    }
    return _Block({key: value for key, value in keys.items() if value})
