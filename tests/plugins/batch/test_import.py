"""What a sheet in the template's layout means, and how its mistakes are reported."""

from datetime import date

import pytest

from artemis_hookspecs import CaseFiles, InputError, OriginalCase, Runner, Scheduler, Verdict
from tests.plugins.batch.sheets import SEVEN, TEN, as_csv, as_xlsx, merging
from tests.support.packages import plugin

FULL_ROW = ["A-1", "保存", "保存一条便签", "", "", "", "", "已登录", "点击保存", "保存成功"]
COVER = [["Release 2"], ["Author", "QA"], ["版本：", "2", "日期：", "周一"]]


def hide(sheet):
    sheet.sheet_state, sheet.parent.active = "hidden", 1


def test_blank_cells_take_the_defaults_and_filled_ones_are_read_as_people_type_them(read):
    rows = [
        ["A", "一", "做一"],
        [
            " B\u200b",
            "\u3000二 ",
            "做二\r\n再做",
            "探索",
            "Android： AB12",
            "files， http、files",
            "３",
        ],
        ["C", "三", "做三", "PRO", "默认", "", "100.0"],
    ]
    found = [
        (c.id, c.title, c.prompt, c.mode, c.device, c.plugins, c.rounds, c.original)
        for c in read(as_csv([SEVEN, *rows]))
    ]
    assert found == [
        ("A", "一", "做一", "flash", "", (), 1, None),
        ("B", "二", "做二\n再做", "explore", "android:AB12", ("files", "http"), 3, None),
        ("C", "三", "做三", "pro", "", (), 100, None),
    ]


def test_every_mistake_is_listed_with_its_sheet_row_and_column(refusal):
    rows = [
        ["A", "", "p", "turbo", "", "", 0],
        [],
        ["A", "t", "", "", "", "", 2.5, "stray"],
        ["B", "t", "- wait: 0\n- clik: OK", "script"],
    ]
    lines = refusal(as_xlsx([SEVEN, *rows], more=[SEVEN, ["B", "t", "p", "", "", "", 101]]))
    expected = [
        "'用例', row 2, column B (用例标题): is empty",
        "'用例', row 2, column D (执行模式): 'turbo' is not a mode; use one of: flash, pro",
        "'用例', row 2, column G (执行轮次): must be a whole number from 1 to 100, not '0'",
        "'用例', row 4, column A (用例编号): 'A' is also the id in row 2",
        "'用例', row 4, column C (任务提示词): is empty",
        "'用例', row 4, column G (执行轮次): must be a whole number from 1 to 100, not '2.5'",
        "'用例', row 4, column H: holds 'stray', but the column has no header",
        "'用例', row 5, column C (任务提示词): line 2:",
        "'more', row 2, column A (用例编号): 'B' is also the id in row 5 of sheet '用例'",
        "'more', row 2, column G (执行轮次): must be",
    ]
    for line, start in zip(lines, expected, strict=True):
        assert line.startswith(f"cases.xlsx: sheet {start}")
    assert "did you mean 'click'" in lines[7]


def test_unknown_and_repeated_columns_are_refused(refusal):
    unknown, repeated = refusal(as_csv([[*SEVEN[:3], "备注", "Title"], ["A", "t", "p"]]))
    assert unknown.startswith("cases.csv: row 1, column D (备注): is not one of the template's")
    assert repeated.startswith("cases.csv: row 1, column E (Title): repeats column B")


@pytest.mark.parametrize("header", [["用例编号", "用例标题", "操作步骤"], ["Key", "Summary", "Do"]])
def test_another_tools_sheet_is_sent_to_convert_and_never_guessed_at(refusal, reviewing, header):
    (line,) = refusal(as_csv([header, ["1", "登录", "点击登录"]]))
    assert "任务提示词" in line
    assert "artemis batch convert" in line


def test_original_case_columns_are_accepted_only_while_a_package_shows_them(host, read, refusal):
    ten = as_csv([TEN, FULL_ROW])
    assert ["task-review" in line for line in refusal(ten)] == [True] * 3
    host.packages.enable("task-review")
    assert read(ten)[0].original == OriginalCase("已登录", "点击保存", "保存成功")
    assert read(as_csv([SEVEN, FULL_ROW[:7]]))[0].original is None
    assert "任务提示词): is empty" in refusal(as_csv([TEN, ["A", "t", "", *FULL_ROW[3:]]]))[0]
    host.packages.disable("task-review")
    assert len(refusal(ten)) == 3


def test_a_runner_gets_each_round_of_a_prompt_but_never_the_original_case(open_host, save):
    prepared, ran = [], []
    flash = Runner(
        "flash",
        lambda run: ran.append(run.case) or Verdict("unverified"),
        lambda _host, case: prepared.append(case) or case,
    )
    host = open_host(disable=["agent"], plugins=[plugin(artemis_runners=lambda: [flash])])
    host.packages.enable("task-review")
    path = save(as_csv([TEN, [*FULL_ROW[:6], 2, *FULL_ROW[7:]]]))
    batch = host.tasks.submit(host.get(CaseFiles).read([path]))
    host.get(Scheduler).run(batch.id)
    assert [case.prompt for case in ran] == ["保存一条便签"] * 2
    assert prepared
    assert [text for text in FULL_ROW[7:] if text in repr([prepared, ran])] == []
    stored = host.tasks.get(host.tasks.list()[0].id).case
    assert stored.original == OriginalCase("已登录", "点击保存", "保存成功")


def test_a_row_that_no_runner_takes_reads_well_but_stops_the_whole_batch(open_host, save):
    host = open_host(only=["batch", "case_files", "script"])
    path = save(as_csv([SEVEN, ["A", "t", "- wait: 0", "script"], ["B", "t", "p", "pro"]]))
    cases = host.get(CaseFiles).read([path])
    with pytest.raises(InputError, match=r"row 3.*no installed plugin runs the mode 'pro'"):
        host.tasks.submit(cases)
    assert host.tasks.count() == 0


def test_a_script_keeps_its_indentation_and_launches_only_declared_programs(host, read, refusal):
    content = as_xlsx([SEVEN, ["A", "t", "  - launch: editor\r\n  - wait: 0\r\n", "脚本"]])
    assert "editor" in refusal(content)[0]
    host.settings.save("run.apps", '{"editor": ["mousepad"]}')
    assert read(content)[0].prompt == "- launch: editor\n- wait: 0"


def test_numbers_read_as_the_spreadsheet_shows_them(read):
    def formats(sheet):
        for cell, code in {"A4": "000", "A5": '"TC-"000', "A6": "0.00", "B6": "0%"}.items():
            sheet[cell].number_format = code

    ids = [7, "007", 8, 9, 1.1, 2.5, 20240101123456]
    cases = read(as_xlsx([SEVEN, *([each, 0.5, True] for each in ids)], formats))
    assert [c.id for c in cases] == ["7", "007", "008", "TC-009", "1.10", "2.5", "20240101123456"]
    assert (cases[3].title, cases[4].title, cases[4].prompt) == ("0.5", "50%", "TRUE")


def test_cells_that_a_spreadsheet_turned_into_something_else_are_not_run(refusal):
    rows = [[date(2024, 1, 2), "t", "p"], ["B", "t", "#N/A"], ["C", "t", "p", "", "=B2"]]
    as_date, as_error, uncalculated = refusal(as_xlsx([SEVEN, *rows]))
    assert "row 2, column A (用例编号): '2024-01-02' is stored as a date" in as_date
    assert "row 3, column C (任务提示词): '#N/A' holds a spreadsheet error" in as_error
    assert "row 4, column E (执行设备): '=B2' holds a formula" in uncalculated


def test_such_a_cell_is_kept_as_a_title_with_a_warning(post):
    result = post("check", as_xlsx([SEVEN, ["A", "=1+1", "p"], ["B", "#N/A", "p"]]), "a.xlsx")
    assert [case["title"] for case in result["cases"]] == ["=1+1", "#N/A"]
    assert [(each["row"], each["column"]) for each in result["warnings"][:2]] == [
        (2, "B"),
        (3, "B"),
    ]


def test_merged_cells_give_shared_values_headings_and_cases_of_several_rows(post):
    rows = [
        ["回归用例"],
        SEVEN,
        ["登录模块"],
        ["A", "一", "第一步", "pro"],
        ["", "", "第二步"],
        ["B", "二", "另一个"],
    ]
    merges = merging("A1:G1", "A3:G3", "A4:A5", "B4:B5", "D4:D6")
    result = post("check", as_xlsx(rows, merges), "a.xlsx")
    assert [(c["id"], c["title"], c["prompt"], c["mode"]) for c in result["cases"]] == [
        ("A", "一", "第一步\n第二步", "pro"),
        ("B", "二", "另一个", "pro"),
    ]
    assert [each["row"] for each in result["warnings"] if each["row"]] == [1, 3]


def test_rows_under_one_merged_id_cannot_be_two_cases(refusal):
    (line,) = refusal(as_xlsx([SEVEN, ["A", "一", "p"], ["", "二", "q"]], merging("A2:A3")))
    assert "row 3, column B (用例标题): differs from row 2" in line


def test_every_visible_case_sheet_is_read_and_the_others_are_named(post):
    sheets = {name: [SEVEN, [name, "t", "p"]] for name in ("one", "two")}
    content = as_xlsx([["lists", "for", "menus"]], hide, cover=COVER, **sheets)
    result = post("check", content, "a.xlsx")
    assert [case["id"] for case in result["cases"]] == ["one", "two"]
    assert [each["sheet"] for each in result["warnings"] if each["sheet"]] == ["用例", "cover"]


@pytest.mark.parametrize("top", [["支付用例"], ["ARTEMIS Host · 支付"]])
def test_a_sheet_of_cases_without_a_header_refuses_the_file(refusal, top):
    (line,) = refusal(as_xlsx([SEVEN, ["A", "t", "p"]], 支付=[top, ["B", "t", "p"]]))
    assert line.startswith("cases.xlsx: sheet '支付', row 2: looks like a case")
    assert "copy the header" in line


def test_cases_above_the_header_or_in_a_hidden_sheet_refuse_the_file(refusal):
    more = [*COVER, ["B", "t", "p"], SEVEN, ["C", "t", "p"]]
    hidden, above = refusal(as_xlsx([SEVEN, ["A", "t", "p"]], hide, more=more))
    assert "sheet '用例': is hidden but holds cases" in hidden
    assert "sheet 'more', row 4: looks like a case, but is above the header" in above


def test_a_number_too_long_to_keep_its_digits_is_refused_and_none_are_invented(refusal, post):
    rows = [["A", "t", 1.10101199003071e17], ["B", 10**15, 10**15 - 1]]
    content = as_xlsx([SEVEN, *rows])
    prompt, title = refusal(content)
    assert "row 2, column C (任务提示词): '110101199003071000' is a number of more than" in prompt
    assert "format the cell as text" in prompt
    assert "row 3, column B" in title
    converted = post("conversion", content, "a.xlsx")
    assert converted["cases"] == []
    assert [(each["row"], each["column"]) for each in converted["errors"]] == [(2, "C"), (3, "B")]


@pytest.mark.parametrize("rounds", ["1,000", "1.000", "１，０００"])
def test_a_thousand_rounds_are_not_one(refusal, rounds):
    (line,) = refusal(as_csv([SEVEN, ["A", "t", "p", "", "", "", rounds]]))
    assert f"from 1 to 100, not '{rounds}'" in line


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (
            ["A", "t", "- call: files.read\n  with: {path: a，b: c}", "script"],
            "第 2 行用了全角逗号",
        ),
        (["A", "t", "- wait: 0\n- call：files.read\n  with: {}", "script"], "第 2 行用了全角冒号"),
        (["A", "t", "-call:files.read", "script"], "都要有空格"),
        (["A", "t", "1. 打开便签\n2. 保存", "script"], "不是脚本"),
        (["一、保存"], "分组标题"),
    ],
)
def test_the_usual_slips_are_named_in_the_readers_language(post, row, cause):
    [error] = post("check?language=zh", as_csv([SEVEN, row, ["B", "t", "p"]]))["errors"]
    assert cause in error["message"]


def test_a_prompt_is_warned_of_if_it_is_a_script_or_has_no_model(host, post):
    sheet = as_csv([SEVEN, ["A", "t", "- call: files.read"], ["B", "t", "- Save: a note"]])
    script, model = post("check", sheet)["warnings"]
    assert (script["row"], "set the mode to script" in script["message"]) == (2, True)
    assert "need a model" in model["message"]
    host.settings.save("model.name", "local")
    host.settings.save("model.url", "http://127.0.0.1:9/v1")
    assert post("check", sheet)["warnings"] == [script]


def test_a_package_that_only_a_script_names_is_warned_of_too(post):
    sheet = as_csv([SEVEN, ["A", "t", "- call: note.save", "script", "无"]])
    result = post("check", sheet)
    [warning] = result["warnings"]
    assert "the package 'note' is not enabled" in warning["message"]
    assert result["cases"][0]["device"] == ""
