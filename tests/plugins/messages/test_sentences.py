"""Stored English, read in Chinese."""

import json
import re

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from artemis_hookspecs import (
    CallError,
    Case,
    CaseFiles,
    Check,
    Imports,
    InputError,
    Journal,
    Messages,
    PluginError,
    Receipt,
    Reports,
    Scripts,
    Source,
    TaskFilter,
    Verdict,
)
from artemis_host import Host
from tests.support.packages import plugin
from tests.support.scripted_screen import ScriptedScreen, control
from tests.support.staged_runs import staged

BUSY = CallError("busy", "another window is in the way")


@pytest.fixture(scope="module")
def screen():
    return ScriptedScreen()


@pytest.fixture(scope="module")
def host(tmp_path_factory, screen):
    settings = {"script.timeout": 0, "script.settle": 0}
    with Host(tmp_path_factory.mktemp("home"), plugins=[screen], settings=settings) as host:
        host.packages.enable("cua-driver")
        yield host


@pytest.fixture(scope="module")
def chinese(host):
    return lambda text, kind="sentence": host.get(Messages).sentence(text, "zh", kind)


def run(host, screen, *steps):
    screen.show(
        control("text", "合计 30"),
        control("textbox", "数量", value="2"),
        control("checkbox", "同意", checked=False),
        control("button", "付款", enabled=False),
        control("button", "删除", id="甲"),
        control("button", "删除", id="乙"),
        title="购物车",
    )
    script = [{"launch": "商店"}, *map(yaml.safe_load, steps)]
    task = host.tasks.run(Case("A", "T", steps=script, apps={"商店": ["x"]}))
    return task, host.get(Messages).worded(task, "zh")


def english_in(text):
    """The words that are not the case file's own keys and values."""
    return re.findall(r"[a-z]{2,}", re.sub(r"\{.*?\}+|`.*?`|checked|true|false", "", text))


def test_a_failed_check_reads_in_chinese_and_stays_english_in_the_store(host, screen):
    task, shown = run(host, screen, "expect: {name: 数量, value: '3'}")
    detail = '预期 {name: 数量} 的值为 "3"，实际为 "2"'
    assert shown.reason == f"第 2 步（检查 {{name: 数量, value: 3}}）：{detail}"
    assert [step.name for step in shown.steps] == ["启动 商店", shown.checks[0].description]
    assert shown.steps[1].error == shown.checks[0].detail == detail
    assert host.tasks.get(task.id).reason.startswith("step 2 (expect {name")
    assert host.get(Messages).worded(task, "en") is task


@pytest.mark.parametrize(
    "step",
    [
        "expect: 合计 60",
        "expect: {text: 合计, absent: true}",
        "expect: {title: 订单}",
        "expect: {role: button, count: 1}",
        "expect: {name: 同意, checked: true}",
        "expect: {name: 数量, checked: true}",
        "wait: {text: 完成}",
        "click: 提交",
        "click: 删除",
        "click: 付款",
        "window: 订单",
        "scroll: down",
    ],
)
def test_no_english_is_left_in_the_usual_endings_of_a_script(host, screen, step):
    task, shown = run(host, screen, step)
    assert english_in(task.reason)
    texts = [shown.reason, *(text for it in shown.steps for text in (it.name, it.error))]
    assert english_in(" ".join(texts)) == [], texts


def test_a_tools_refusal_is_translated_inside_the_reason(host, screen):
    screen.faults["click"] = [("failed", BUSY)]
    _task, shown = run(host, screen, "click: 同意")
    assert shown.reason == "第 2 步（点击 同意）：cua-driver.click 执行失败：被其他窗口遮挡（busy）"
    assert shown.steps[1].calls[-1].error.message == "被其他窗口遮挡"


def test_what_the_case_wrote_stays_as_it_is(host, screen):
    wanted = "it was cancelled; judged by the model: x (y): is empty, saw none"
    _task, shown = run(host, screen, f"{{name: click the link, expect: '{wanted}'}}")
    assert shown.steps[1].name == shown.checks[0].description == "click the link"
    assert shown.reason.startswith(f'第 2 步（click the link）：预期出现文本 "{wanted}"，但没有')


def test_the_kernels_objection_is_translated_and_another_runners_step_is_not(tmp_path):
    def play(run):
        with run.step("click the link"):
            return Verdict("passed", checks=(Check("It is saved", "passed", Source("api")),))

    with staged(tmp_path) as stage:
        case = stage.case(play)
        task = stage.host.tasks.run(Case(case.id, "T", "Do it", mode=case.mode))
        shown = stage.host.get(Messages).worded(task, "zh")
    assert shown.reason == "It is saved：该检查没有引用任何证据"
    assert shown.steps[0].name == "click the link"


def test_a_generated_title_inside_a_sentence_is_translated_where_the_case_is_known(tmp_path):
    def play(run):
        with run.step("repair: click button Pay"):
            return Verdict("failed", "step 1 (wait 2 s): it was cancelled")

    with staged(tmp_path) as stage:
        shown = stage.host.get(Messages).worded(stage.run(play), "zh")
    assert shown.steps[0].name == "修复：点击 button Pay"
    assert shown.reason == "第 1 步（等待 2 秒）：任务已取消"


def test_a_steps_name_that_holds_a_sentence_of_the_hosts_stays_too(host, screen):
    _task, shown = run(host, screen, "{name: 'Upload: the disk is full', expect: 完成}")
    assert shown.reason.startswith("第 2 步（Upload: the disk is full）：预期")


def test_an_installed_packages_answer_stays_also_inside_the_reason(tmp_path):
    summary, message = "Stopped early: 3 of 5 rows", "npm exited with 1"

    def play(run):
        with run.step("Pay"):
            stage.call("request", Receipt("failed", summary=summary, error=CallError("x", message)))
        return Verdict("failed", f"stage.request failed: {message}")

    with staged(tmp_path) as stage:
        shown = stage.host.get(Messages).worded(stage.run(play), "zh")
    assert [(call.summary, call.error.message) for call in shown.calls] == [(summary, message)]
    assert shown.reason == f"stage.request 执行失败：{message}"


def test_a_check_that_the_host_made_for_another_runner_is_translated(host, tmp_path):
    host.packages.enable("files")
    case = Case("A", "T", plugins="files", settings={"packages.files.root": str(tmp_path)})
    with host.get(Journal).open("robot") as log:
        stage = host.get(Scripts).stage((task := log.begin(case)).drive(case))
        stage.perform({"call": "files.list"})
        done = stage.perform({"expect": {"outcome": "failed"}})
        task.end("failed", f"{done.title}: {done.reason}", checks=[done.check])
    shown = host.get(Messages).worded(host.tasks.get(task.id), "zh")
    assert shown.reason == f"{shown.steps[1].name}：{shown.steps[1].error}"
    assert shown.reason.startswith("检查 {outcome: failed}：预期调用结果")


@pytest.mark.parametrize("status", ["failed", "broken", "skipped"])
def test_an_imported_result_keeps_its_words_however_like_the_hosts(host, chinese, tmp_path, status):
    own = "Upload: the disk is full"
    assert chinese(own) != own
    details = {"status": status, "statusDetails": {"message": own}}
    step = {"name": own, "attachments": [{"name": "log", "source": "log.txt"}], **details}
    result = {"uuid": "a", "name": status, "steps": [step], **details}
    (tmp_path / "a-result.json").write_text(json.dumps(result))
    fixture = {"children": ["a"], "befores": [{"name": own, "status": "passed"}]}
    (tmp_path / "b-container.json").write_text(json.dumps(fixture))
    batch = host.get(Imports).read([tmp_path])
    [task] = host.tasks.list(TaskFilter(batch_id=batch.id))

    shown = host.get(Messages).worded(host.tasks.get(task.id), "zh")
    assert shown.reason == shown.steps[1].name == shown.steps[1].error == own
    assert shown.steps[0].name == f"前置：{own}"
    assert shown.calls[0].error.message == "附件“log”缺失：“log.txt”不在结果目录中"
    assert shown.calls[0].error.message in [it.data.get("message") for it in shown.events]
    summary = repr(host.get(Reports).build(batch.id, "zh").summary)
    assert own in summary
    assert chinese("the disk is full") not in summary


def test_why_the_host_ended_another_runners_task_is_translated(host):
    with host.get(Journal).open("robot") as log:
        log.plan([Case("A", "Begun"), Case("B", "Never begun")])
        log.begin(Case("A", "Begun"))
        log.begin(Case("C", "Gave up")).end("interrupted", "Upload: the disk is full")
    tasks = host.tasks.list(TaskFilter(batch_id=log.id), oldest_first=True)
    reasons = [host.get(Messages).reason(task, "zh") for task in tasks]
    assert [*map(english_in, reasons[:2]), reasons[2]] == [[], [], "Upload: the disk is full"]


def test_each_fault_of_a_case_file_is_translated_and_keeps_its_place(host, chinese, tmp_path):
    (path := tmp_path / "cases.yaml").write_text(
        "cases:\n- id: A\n  title: T\n  rounds: x\n  steps:\n  - clik: Save\n", encoding="utf-8"
    )
    with pytest.raises(InputError) as refusal:
        host.get(CaseFiles).read([path])
    assert chinese(str(refusal.value), "problem").replace(str(path), "").splitlines() == [
        ":4: cases[1].rounds：必须是整数，不能是“x”",
        ":6: cases[1].steps[1].clik：无法识别的键“clik”；是否想写“click”？",
    ]


@pytest.mark.parametrize(
    ("english", "expected"),
    [
        (
            'expected json.n at least 3, saw 2; expected json.s not equals "a; b", saw "a; b"',
            '预期 json.n 不小于 3，实际为 2；预期 json.s 不等于 "a; b"，实际为 "a; b"',
        ),
        ("the encoder failed: [Errno 5] EIO", "编码失败：[Errno 5] EIO"),
        (
            "Total: judged by the model: It is 5 (replayed: the script of task ab12)",
            "Total：模型判定：It is 5（已回放任务 ab12 的脚本）",
        ),
        (
            "N: expected {name: a: 1}, saw none; nearest: {role: text, name: b: 2}, "
            "{role: text, name: c: 3}, {role: text, name: d} (replayed: the script of task ab12)",
            "N：预期出现 {name: a: 1}，但没有找到；最接近的是：{role: text, name: b: 2}, "
            "{role: text, name: c: 3}, {role: text, name: d}（已回放任务 ab12 的脚本）",
        ),
        (
            "the model gave 4 unusable replies in a row; the last: 'Entr' is no key; "
            "did you mean 'Enter'?",
            "模型连续 4 次给出无法使用的回复；最后一次：“Entr”不是有效的按键；是否想写“Enter”？",
        ),
        ("repair: click button Pay", "修复：click button Pay"),
        ("step # (wait # s): it was cancelled", "第 # 步（wait # s）：任务已取消"),
        ("step # (type mismatch): it was cancelled", "第 # 步（type mismatch）：任务已取消"),
    ],
)
def test_sentences_inside_sentences(chinese, english, expected):
    assert chinese(english) == expected


@pytest.mark.parametrize(
    "text",
    [
        "AssertionError: expected 3, saw 4; see the log (line 2)",
        "Error: the Pay button is disabled",
        "Login failed: wrong password",
        "on click: element not found",
        "Clicked on the link",
        "failed",
        "Cart: is empty",
        "click the link",
        "{0.__class__} %s\n\r\n",
        "it was cancelled: " + "x" * 2000,
        "it was cancelled\n" * 5000,
    ],
    ids=lambda text: text[:20],
)
def test_unknown_and_overlong_text_is_unchanged(chinese, text):
    assert chinese(text) == text


@given(st.lists(st.sampled_from(["is empty", "; ", ": ", " (", ")", '"', "{", "甲"]), max_size=400))
def test_no_heap_of_known_pieces_fails_or_loses_the_users_text(chinese, pieces):
    assert chinese("".join(pieces), "problem").count("甲") == pieces.count("甲")


def with_catalog(open_host, folder, english, translation):
    entry = f'msgctxt "sentence"\nmsgid "{english}"\nmsgstr "{translation}"\n'
    (folder / "zh.po").write_text(entry, encoding="utf-8")
    extra = plugin("extra", artemis_catalogs=lambda: [folder])
    return open_host(only=["messages"], plugins=[extra]).get(Messages)


def test_an_extension_adds_its_own_sentences(open_host, tmp_path):
    english = "robot {n:number} gave up: {why:sentence?}"
    messages = with_catalog(open_host, tmp_path, english, "机器人 {n} 已放弃：{why}")
    said = messages.sentence("robot 7 gave up: it was cancelled\nrobot 8 gave up: {why}", "zh")
    assert said == "机器人 7 已放弃：任务已取消\n机器人 8 已放弃：{why}"


@pytest.mark.parametrize(
    ("english", "translation"),
    [
        ("a {b}", "甲"),
        ("a {b}", "{b.real}"),
        ("a {b}{c}", "{b}{c}"),
        ("a {b:x}", "{b}"),
        ("{", "甲"),
    ],
)
def test_a_faulty_template_names_its_plugin_and_file(open_host, tmp_path, english, translation):
    with pytest.raises(PluginError, match=r"extra.*zh\.po"):
        with_catalog(open_host, tmp_path, english, translation).sentence("a b", "zh")
