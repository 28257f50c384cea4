"""The sections that plugins add."""

from pathlib import Path

import pytest

from artemis_hookspecs import (
    Facts,
    Image,
    Missing,
    PluginError,
    Section,
    Table,
    Text,
)
from tests.plugins.report.reading import sections
from tests.support.staged_runs import contributing, staged


def contributed(folder, make):
    with staged(folder, contributing(lambda _task: make())) as stage:
        *_own, last = sections(stage, stage.run(lambda _run: None)).values()
        return last


def test_text_is_cleaned_and_each_change_is_announced(tmp_path):
    texts = ["\x1b[31mred\x1b[0m", "a\x00b\ufffec\ud800d\x1b", "one\r\ntwo", "😀" * 40_000 + "end"]
    others = [Facts({"\x1b[1mx": 1, "\x1b[2mx": 2}), Image(Path("nowhere.png"))]
    *cleaned, long, facts, image = contributed(
        tmp_path, lambda: [Section("extra", "Extra", [*map(Text, texts), *others])]
    )
    assert [text.text for text in cleaned] == [
        "red [colour codes removed]",
        "a<U+0000>b<U+FFFE>c<U+D800>d<U+001B>",
        "one\ntwo",
    ]
    assert "[… 24003 characters left out …]" in long.text
    assert long.text.endswith("end")
    assert len(long.text.encode("utf-16-le")) // 2 <= 32_767
    assert list(facts.items.values()) == ["1", "2"]
    assert image == Missing("nowhere.png: the file is missing.")


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: 1 / 0, "ZeroDivisionError"),
        (lambda: [Text("loose")], "expected a Section"),
        (lambda: [Section("s", "S", ["text"])], "expected a block"),
        (lambda: [Section("s", "S", [Table(["a"], [["1", "2"]])])], "one cell for each header"),
        (lambda: [Section("s", "S", [Text("a", tone="pink")])], "'pink' is not one of"),
    ],
)
def test_a_faulty_section_fails_the_report_and_names_its_plugin(tmp_path, make, cause):
    with pytest.raises(PluginError, match=f"plugin 'extra'.*{cause}"):
        contributed(tmp_path, make)
