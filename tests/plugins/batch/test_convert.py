"""Other tools' sheets become the template, and no row goes missing unannounced."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from artemis_hookspecs import OriginalCase
from tests.plugins.batch.sheets import SEVEN, as_csv, as_xlsx, merging

HOME_MADE = ["用例编号", "用例标题", "前置条件", "操作步骤", "预期结果"]

# Each tool's layout: its rows, then the id, title, steps and expected result of each case.
LAYOUTS = {
    "zentao": (
        [
            ["所属模块", "用例标题", "前置条件", "步骤", "预期", "优先级"],
            ["/订单(#3)", "取消", "", "1. 打开\r2. 取消\r", "1. \r2. 已取消", "高"],
            ["/退款(#4)", "取消", "", "", "", "中"],
        ],
        [("CASE-001", "取消", "1. 打开\n2. 取消", "2. 已取消"), ("CASE-002", "取消", "", "")],
    ),
    "xray": (
        [
            ["Issue ID", "Issue Key", "Test Summary", "Component", "Component", "Action", "Result"],
            ["1", "", "Pay\n\n", "a", "b", "Open", ""],
            ["1", "", "", "", "", "Pay", "Paid"],
            ["2", "", "Refund", "", "", "Ask", "Back"],
        ],
        [("1", "Pay", "1. Open\n2. Pay", "2. Paid"), ("2", "Refund", "Ask", "Back")],
    ),
    "qase": (
        [
            ["v2.id", "title", "steps_actions", "steps_result", "suite", "suite_without_cases"],
            ["", "", "", "", "Cart", "1"],
            [
                "4",
                "Add",
                '1. "Press \\"Add\\""\n2. "Look"\n',
                '1. ""\n2. "One\\nitem"\n',
                "Cart",
                "",
            ],
        ],
        [("4", "Add", '1. Press "Add"\n2. Look', "2. One\nitem")],
    ),
    "zephyr": (
        [
            ["issuekey", "Summary", "TestStep", "Test Result", "Issue Type"],
            ["S-2", "Find", "Type", "Typed", "Test"],
            ["", "", "Search", "Found", ""],
        ],
        [("S-2", "Find", "1. Type\n2. Search", "1. Typed\n2. Found")],
    ),
    "qtest": (
        [
            ["Name", "Id", "Test Step #", "Test Step Description", "Test Step Expected Result"],
            ["Tap", "TC-1", "1", "Tap", "One"],
            ["Tap", "TC-1", "2", "Tap", "Two"],
        ],
        [("TC-1", "Tap", "1. Tap\n2. Tap", "1. One\n2. Two")],
    ),
    "home-made, with sections and its own step numbers": (
        [
            ["商城测试用例"],
            ["用例 ID", "测试功能点", "测试步骤", "期望结果", "实际结果"],
            ["一、登录"],
            ["L1", "登录", "1、打开", "", "无"],
            ["", "", "2、提交", "进入首页", ""],
            ["", "退出"],
            ["L2", "退出", "点击退出", "回到登录页"],
            ["合计", "", "", "", "2"],
        ],
        [
            ("L1", "登录", "1、打开\n2、提交", "2、 进入首页"),
            ("L2", "退出", "点击退出", "回到登录页"),
        ],
    ),
    "steps numbered in a column of their own": (
        [["标题", "步骤", "操作"], ["甲", "1", "一"], ["甲", "2", "二"], ["甲", "1", "三"]],
        [("CASE-001", "甲", "1. 一\n2. 二", ""), ("CASE-002", "甲", "三", "")],
    ),
    "every row numbered": (
        [["序号", "用例名称", "操作"], ["1", "甲", "一"], ["2", "", "二"], ["3", "乙", "三"]],
        [("1", "甲", "1. 一\n2. 二", ""), ("3", "乙", "三", "")],
    ),
    "no titles, and an id used twice": (
        [
            ["用例编号", "操作步骤", "预期结果"],
            ["A", "开", "亮"],
            ["A-2", "关", ""],
            ["A", "拆", ""],
        ],
        [("A", "开", "开", "亮"), ("A-2", "关", "关", ""), ("A-3", "拆", "拆", "")],
    ),
}


def outline(result):
    assert result["errors"] == []
    return [(c["id"], c["title"], c["steps"], c["expected"]) for c in result["cases"]]


def accounted_for(result):
    in_cases = [number for case in result["cases"] for number in case["rows"]]
    headers = [mapping["header_row"] for mapping in result["mappings"]]
    return sorted([*headers, *in_cases, *(each["row"] for each in result["skipped"])])


@pytest.mark.parametrize("tool", LAYOUTS)
def test_each_tools_layout_is_recognised(post, reviewing, tool):
    rows, cases = LAYOUTS[tool]
    result = post("conversion", as_csv(rows))
    assert outline(result) == cases
    assert accounted_for(result) == list(range(1, len(rows) + 1))


def test_any_row_is_in_one_case_or_is_reported_and_ids_are_unique(post):
    cells = st.lists(st.sampled_from(["", "", "A", "B", "CASE-001"]), min_size=6, max_size=6)

    @settings(max_examples=60)
    @given(st.lists(cells.filter(any), max_size=8))
    def converts(rows):
        result = post("conversion", as_csv([[*HOME_MADE, "备注"], *rows]))
        assert accounted_for(result) == list(range(1, len(rows) + 2))
        assert len({case["id"] for case in result["cases"]}) == len(result["cases"])
        assert all(case["id"] and case["title"] and case["prompt"] for case in result["cases"])

    converts()


def test_a_precondition_row_is_no_case_but_reaches_the_prompts_that_refer_to_it(post):
    rows = [
        ["Issue ID", "Test Summary", "Action", "Data", "Result", "Precondition", "Issue Type"],
        ["1", "Signed in", "", "", "", "", "precondition"],
        ["2", "Pay", "Enter the card", "4242", "Paid", "1", ""],
    ]
    result = post("conversion", as_csv(rows))
    assert [each["row"] for each in result["skipped"]] == [2]
    assert [case["prompt"] for case in result["cases"]] == [
        "Pay\n\nPreconditions:\nSigned in\n\nSteps:\nEnter the card\n\n"
        "Test data:\n4242\n\nExpected result:\nPaid"
    ]


def test_merged_cells_make_one_case_and_a_cover_sheet_is_reported(post, reviewing):
    rows = [
        ["模块", "用例标题", "操作步骤", "预期结果"],
        ["登录"],
        ["账户", "登录", "打开", "成功"],
        ["", "", "提交"],
        ["", "退出", "退出", "已退出"],
    ]
    content = as_xlsx(rows, merging("A2:D2", "A3:A5", "B3:B4", "D3:D4"), 封面=[["第 2 版"]])
    result = post("conversion", content, "a.xlsx")
    assert outline(result) == [
        ("CASE-001", "登录", "1. 打开\n2. 提交", "1. 成功"),
        ("CASE-002", "退出", "退出", "已退出"),
    ]
    assert [(each["sheet"], each["row"]) for each in result["skipped"]] == [
        ("用例", 2),
        ("封面", None),
    ]


def test_the_result_imports_with_or_without_the_original_case(host, post, read):
    old = as_csv([HOME_MADE, ["007", "登录", "已注册", "提交", "成功"]])
    (case,) = read(post("converted", old))
    assert (case.id, case.original) == ("007", None)
    assert case.prompt == "登录\n\n预置条件：\n已注册\n\n操作步骤：\n提交\n\n预期结果：\n成功"
    host.packages.enable("task-review")
    assert read(post("converted", old))[0].original == OriginalCase("已注册", "提交", "成功")


def test_only_a_sheet_with_prompts_keeps_its_modes(post, read):
    ours = as_csv([[*SEVEN, "备注"], ["A", "t", "p", "pro", "android", "files", "3", "x"]])
    (case,) = read(post("converted", ours))
    assert (case.prompt, case.mode, case.device, case.rounds) == ("p", "pro", "android", 3)
    theirs = as_csv([["用例标题", "操作步骤", "执行模式"], ["t", "s", "手动"]])
    assert read(post("converted", theirs))[0].mode == "flash"


def test_the_user_sets_the_mapping_by_header_letter_or_position(post, reviewing):
    content = as_csv([["ID", "Was", "Wie", "Soll"], ["9", "Start", "Drücken", "Läuft"]])
    unknown = post("conversion", content)
    assert "A ID, B Was, C Wie, D Soll" in unknown["errors"][0]["message"]
    assert [column["header"] for column in unknown["mappings"][0]["columns"]][1] == "Was"
    columns = {"id": "", "title": "was", "steps": "C", "expected": 4}
    chosen = post("conversion", content, sheets=[{"columns": columns}])
    assert outline(chosen) == [("CASE-001", "Start", "Drücken", "Läuft")]
    headless = post("conversion", content, sheets=[{"header_row": 0, "columns": {"title": 2}}])
    assert [case["title"] for case in headless["cases"]] == ["Was", "Start"]


@pytest.mark.parametrize(
    ("choice", "cause"),
    [
        ({"columns": {"steps": "Nope"}}, "has no column 'Nope'"),
        ({"sheet": "", "columns": {"steps": 9}}, "has no column '9'"),
        ({"sheet": "Other"}, "has no sheet 'Other'"),
    ],
)
def test_a_mapping_that_does_not_fit_is_refused(post, choice, cause):
    refused = post("converted", as_csv([HOME_MADE, ["1", "t"]]), status=422, sheets=[choice])
    assert cause in refused["detail"]["message"]


def test_text_past_a_cells_limit_is_cut_with_a_mark_and_a_warning(post, read):
    prompts = ["x" * 32_767, "y" * 32_768, "😀" * 20_000, "\x1b" * 20_000]
    old = as_csv([SEVEN[:3], *([number, "t", text] for number, text in enumerate(prompts))])
    whole, *cut = [case.prompt for case in read(post("converted", old))]
    assert whole == prompts[0]
    assert [(text[0], text[-4:]) for text in cut] == [(text[0], " […]") for text in prompts[1:]]
    result = post("conversion", old)
    assert [case["prompt"] for case in result["cases"]] == [whole, *cut]
    assert [each["row"] for each in result["warnings"] if "cut off" in each["message"]] == [3, 4, 5]


def test_a_quoted_step_with_half_a_character_does_not_break_the_result(post, read):
    old = as_csv([["title", "steps_actions"], ["t", '1. "a\\ud83db"']])
    assert post("conversion", old)["cases"][0]["prompt"].endswith("1. a\ufffdb")
    assert read(post("converted", old))[0].prompt.endswith("1. a\ufffdb")


@pytest.mark.parametrize("totals", [["合计", "", 3], ["", "Total:", "", "3 cases"]])
def test_a_row_of_totals_is_listed_as_no_case(post, totals):
    header = ["序号", "所属模块", "测试点", "操作描述", "预期输出"]
    rows = [header, [1, "购物车", "合计", "加入商品"], ["", "", "", "合计", 30], totals]
    result = post("conversion", as_xlsx(rows), "a.xlsx")
    assert [case["rows"] for case in result["cases"]] == [[2, 3]]
    (skipped,) = result["skipped"]
    assert (skipped["row"], skipped["message"].partition(":")[0]) == (4, "a row of totals")


def test_ditto_marks_and_a_lost_original_case_are_warned_of(host, post):
    sheet = as_csv(
        [["编号", "标题", "步骤", "预期"], [1, "甲", "登录", "成功"], [2, "乙", "同上", "成功"]]
    )
    ditto, original = post("conversion", sheet)["warnings"]
    assert (ditto["row"], "enable task-review" in original["message"]) == (3, True)
    host.packages.enable("task-review")
    assert post("conversion", sheet)["warnings"] == [ditto]
