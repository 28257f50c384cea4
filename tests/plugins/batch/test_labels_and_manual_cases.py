"""What a tester's real sheet has beside the template's columns and modes."""

import pytest

from artemis_hookspecs import CaseFiles, Exports, Reports
from tests.plugins.batch.sheets import as_csv
from tests.support.in_process import command  # noqa: F401
from tests.support.reports import sheet_rows

SHEET = [
    ["用例编号", "所属模块", "用例标题", "任务提示词", "执行模式", "备注"],
    ["A", "登录", "读屏", "听一遍", "手工", "需要耳机"],
    ["B", "登录", "高分屏", "看一遍", "手动", ""],
    ["C", " 支付 ", "扫码", "扫一次", "Manual", ""],
]
LABELS = [{"所属模块": "登录", "备注": "需要耳机"}, {"所属模块": "登录"}, {"所属模块": "支付"}]


@pytest.fixture
def labelled(host):
    host.settings.save("sheets.labels", "所属模块， 备注,优先级,用例标题,")


def test_a_column_is_kept_only_once_the_setting_names_it(host, read, refusal):
    assert ["sheets.labels" in line for line in refusal(as_csv(SHEET))] == [True, True]
    host.settings.save("sheets.labels", "所属模块,备注")
    assert [case.labels for case in read(as_csv(SHEET))] == LABELS


def test_convert_carries_labels_over(labelled, host, command, save, tmp_path):  # noqa: F811
    printed = command("batch", "convert", save(as_csv(SHEET)), "-o", "new.xlsx")
    assert "Kept as labels: 所属模块, 备注\nColumns not used: none" in printed
    assert [case.labels for case in host.get(CaseFiles).read([tmp_path / "new.xlsx"])] == LABELS


def test_check_shows_the_labels_that_cases_can_be_chosen_by(labelled, command, save):  # noqa: F811
    header, first, *_ = command("batch", "check", save(as_csv(SHEET))).splitlines()
    assert "所属模块" in header.split()
    assert LABELS[0]["所属模块"] in first.split()


def test_convert_warns_of_a_mode_that_import_would_refuse(command, save):  # noqa: F811
    sheet = save(as_csv([SHEET[0], ["A", "", "读屏", "听一遍", "跳过"]]))
    assert "'跳过' is not a mode" in command("batch", "convert", sheet, "-o", "new.xlsx")


def test_check_speaks_the_terminals_language(host, command, save):  # noqa: F811
    host.settings.save("language", "zh")
    assert "不是模板中的列" in command("batch", "check", save(as_csv(SHEET)), exit=2)


def test_manual_cases_wait_for_a_person_and_are_counted_by_module(labelled, host, read, tmp_path):
    batch = host.tasks.submit(read(as_csv(SHEET)))
    tasks = [host.tasks.execute(task.id) for task in host.tasks.list(oldest_first=True)]
    assert [task.conclusion for task in tasks] == ["unverified"] * 3
    host.tasks.reverify(tasks[0].id, "passed", "", "tester")

    [section] = host.get(Reports).contributed_to_batch(batch.id, "zh")
    [table] = section.blocks
    assert (section.title, list(table.headers)) == (
        "按所属模块统计",
        ["所属模块", "任务", "未验证", "通过"],
    )
    assert [[getattr(cell, "text", cell) for cell in row] for row in table.rows] == [
        ["登录", "2", "1", "1"],
        ["支付", "1", "1", "0"],
    ]
    workbook = host.get(Exports).batch(batch.id, "xlsx", to=tmp_path / "a.xlsx", language="en")
    modules = [row["所属模块"].value for row in sheet_rows(workbook, "Cases")]
    assert sorted(modules) == ["支付", "登录", "登录"]
