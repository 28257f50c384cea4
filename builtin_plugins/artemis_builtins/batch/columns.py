"""The template's columns, and what a host accepts in them."""

import re
from collections.abc import Mapping
from types import MappingProxyType

from attrs import frozen

from artemis_builtins.batch.grid import header_key
from artemis_hookspecs import HostAPI


@frozen
class Column:
    key: str
    chinese: str
    english: str
    width: int
    also: tuple[str, ...] = ()

    def header(self, language: str) -> str:
        return self.chinese if language == "zh" else self.english


REQUIRED = (
    Column("id", "用例编号", "Case ID", 14, ("ID",)),
    Column("title", "用例标题", "Title", 30, ("Case title",)),
    Column("prompt", "任务提示词", "Prompt", 64, ("Task prompt",)),
)
OPTIONAL = (
    Column("mode", "执行模式", "Mode", 11, ("Execution mode",)),
    Column("device", "执行设备", "Device", 13, ("Execution device",)),
    Column("plugins", "执行插件", "Plugins", 16, ("Plugin", "Execution plugins")),
    Column("rounds", "执行轮次", "Rounds", 11, ("Execution rounds",)),
)
ORIGINAL = (
    Column("preconditions", "预置条件", "Preconditions", 28, ("前置条件", "Precondition")),
    Column("steps", "操作步骤", "Steps", 40),
    Column("expected", "预期结果", "Expected result", 36, ("Expected", "Expected results")),
)
COLUMNS = (*REQUIRED, *OPTIONAL, *ORIGINAL)
BY_HEADER: Mapping[str, Column] = MappingProxyType(
    {
        header_key(name): column
        for column in COLUMNS
        for name in (column.chinese, column.english, *column.also)
    }
)

_MODES = {"flash": "快速", "pro": "专业", "explore": "探索", "script": "脚本"}
_MANUAL = ("手工", "手动", "人工")


def label_names(host: HostAPI) -> tuple[str, ...]:
    """The setting's headers, each once, without any that the template has already."""
    names = map(str.strip, re.split("[,，、]", host.settings.get("sheets.labels")))
    by_key = {header_key(name): name for name in names}
    return tuple(name for key, name in by_key.items() if key and key not in BY_HEADER)


@frozen
class Layout:
    """What depends on a host's extensions and enabled packages."""

    with_original: bool
    runnable: frozenset[str]
    packages: tuple[str, ...]
    labels: tuple[Column, ...]

    @classmethod
    def of(cls, host: HostAPI) -> "Layout":
        manifests = [package.manifest for package in host.packages.enabled()]
        panels = [panel for each in manifests if each.workspace for panel in each.workspace.panels]
        return cls(
            any(panel.kind == "original_case" for panel in panels),
            frozenset(host.tasks.modes),
            tuple(manifest.id for manifest in manifests if manifest.executable),
            tuple(Column(f"label {name}", name, name, 14) for name in label_names(host)),
        )

    @property
    def columns(self) -> tuple[Column, ...]:
        return (*REQUIRED, *OPTIONAL, *(ORIGINAL if self.with_original else ()), *self.labels)

    def column(self, header: str) -> Column | None:
        return BY_HEADER.get(header_key(header)) or self.label(header)

    def label(self, header: str) -> Column | None:
        key = header_key(header)
        return next((each for each in self.labels if header_key(each.chinese) == key), None)

    @property
    def modes(self) -> list[str]:
        """The standard modes, whether or not they can run here, and those of extensions."""
        return [*_MODES, *sorted(self.runnable - _MODES.keys())]

    def mode_spellings(self) -> dict[str, str]:
        chinese = {word: mode for mode, word in _MODES.items()} | dict.fromkeys(_MANUAL, "manual")
        return {"": "flash", **chinese, **{mode.casefold(): mode for mode in self.modes}}
