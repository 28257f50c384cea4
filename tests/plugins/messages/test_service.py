from typing import get_args

import pytest

from artemis_hookspecs import (
    InputError,
    Judgement,
    Messages,
    Outcome,
    PluginError,
    Status,
)
from tests.support.packages import plugin


@pytest.fixture(autouse=True)
def no_system_language(monkeypatch):
    for variable in ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"):
        monkeypatch.delenv(variable, raising=False)


@pytest.fixture
def open_messages(open_host, tmp_path):
    def open_(language="auto", **catalogs):
        for name, content in catalogs.items():
            (tmp_path / f"{name}.po").write_text(content, encoding="utf-8")
        extra = plugin("extra", artemis_catalogs=lambda: [tmp_path])
        host = open_host(only=["messages"], plugins=[extra], settings={"language": language})
        return host.get(Messages)

    return open_


def test_the_agreed_chinese_words_are_used(open_messages):
    label = open_messages().label
    verdicts = [label("verdict", value, "zh") for value in (*get_args(Judgement), None)]
    assert verdicts == ["通过", "不通过", "未验证", "阻塞", "未判定"]
    outcomes = [label("outcome", value, "zh") for value in (*get_args(Outcome), "verified")]
    assert outcomes == ["操作已执行", "操作失败", "部分执行", "未执行", "无法确认", "效果已验证"]
    sources = [label("source", value, "zh") for value in ("desktop", "android", "terminal")]
    assert sources == ["电脑", "安卓", "终端"]
    assert label("layer", "reverification", "zh") == "人工复验"
    assert label("source", "robot", "zh") == "robot"


@pytest.mark.parametrize("language", ["en", "zh"])
def test_no_status_call_or_step_reads_as_a_verdict(open_messages, language):
    label = open_messages().label
    verdicts = {label("verdict", value, language) for value in get_args(Judgement)}
    values = {"status": get_args(Status), "outcome": get_args(Outcome), "step": ("done", "failed")}
    words = {label(name, value, language) for name in values for value in values[name]}
    assert not words & verdicts
    assert label("count", "completed", language) == label("verdict", None, language)


def test_an_extension_adds_texts_and_languages(open_messages):
    messages = open_messages(
        zh='\ufeffmsgid "Timing"\nmsgstr "计时"\n\n'
        'msgctxt "vocabulary"\nmsgid "Passed"\nmsgstr ""\n',
        fr='msgid ""\nmsgstr "Plural-Forms: nplurals=2; plural=(n > 1);\\n"\n\n'
        'msgid "call"\nmsgid_plural "calls"\nmsgstr[0] "appel"\nmsgstr[1] "appels"\n',
    )
    assert set(messages.languages()) == {"en", "zh", "fr"}
    assert messages.translations("zh").gettext("Timing") == "计时"
    assert messages.label("verdict", "passed", "zh") == "通过"
    assert messages.translations("fr").ngettext("call", "calls", 2) == "appels"


def test_a_broken_catalog_names_its_plugin_and_file(open_messages):
    with pytest.raises(PluginError, match=r"extra.*zh\.po"):
        open_messages(zh="this is no catalog\n").translations("zh")


def test_an_unknown_language_lists_the_known_ones(open_messages):
    with pytest.raises(InputError, match="en, zh"):
        open_messages().translations("tlh")


def test_auto_follows_the_browser_and_then_the_system(open_messages, monkeypatch):
    messages = open_messages()
    assert messages.choose() == "en"
    assert messages.choose(["de", "zh-Hans-CN", "en"]) == "zh"
    monkeypatch.setenv("LANG", "zh_CN.UTF-8")
    assert messages.choose() == "zh"
    assert messages.choose(["en-GB"]) == "en"


def test_the_setting_wins_over_the_browser(open_messages):
    assert open_messages(language="zh").choose(["en"]) == "zh"
