"""What other tools and home-made sheets call their columns."""

from collections.abc import Mapping
from types import MappingProxyType

from artemis_builtins.batch.columns import OPTIONAL
from artemis_builtins.batch.grid import Row, header_key

# For each field, the likeliest name first.
_NAMES = {
    "id": """用例编号, 测试用例编号, 用例ID, 测试用例ID, 案例编号, 测试编号, 用例号, 用例編號,
        Case ID, Test case ID, Test ID, TC ID, Case no, Test case no, Test case #, Issue ID,
        Issue key, Key, v2.id, ID, 编号, 編號, 用例序号, 序号, No, #""",
    "title": """用例标题, 测试用例标题, 用例名称, 测试用例名称, 案例名称, 案例标题, 用例名,
        测试标题, 用例標題, 用例名稱, 标题, Title, Case title, Test case title, Test title,
        Test summary, Summary, Test case name, Case name, Test name, Name, 名称, 测试用例,
        Test case, 测试点, 测试功能点, 功能点, 测试场景, Test scenario, Scenario, 测试项,
        测试内容, 用例描述, 测试目的""",
    "description": """用例描述, 用例说明, 测试目的, 测试描述, 描述, 摘要, Description, Objective,
        Test objective, Test case description, Test description, Unstructured definition""",
    "preconditions": """预置条件, 前置条件, 前提条件, 预设条件, 先决条件, 前置條件, 测试前提,
        前提, 前置, Preconditions, Precondition, Prerequisites, Prerequisite""",
    "steps": """操作步骤, 测试步骤, 执行步骤, 用例步骤, 步骤描述, 操作描述, 操作步驟, 測試步驟,
        步骤, 操作过程, 操作, Test step description, Step description, Steps actions,
        Step action, Test script (step-by-step) - step, Test steps, Test step, Action, Actions,
        Steps, Steps to execute, Test procedure, Procedure, Step""",
    "data": """测试数据, 输入数据, 測試數據, 测试输入, 输入, 数据, Test data, Steps data, Step data,
        Test script (step-by-step) - test data, Input data, Input, Data""",
    "expected": """预期结果, 期望结果, 预计结果, 期待结果, 預期結果, 预期输出, 期望输出, 预期,
        期望, Test step expected result, Test script (step-by-step) - expected result,
        Expected result, Expected results, Expected outcome, Expected output, Expected,
        Steps result, Step result, Test result, Result""",
    "step_number": """步骤编号, 步骤序号, 步骤号, Test step #, Step #, Step no, Step number, 步骤,
        Step""",
    "kind": "Issue type",
    "prompt": "任务提示词, 提示词, Prompt, Task prompt",
    **{each.key: ", ".join((each.chinese, each.english, *each.also)) for each in OPTIONAL},
}

SYNONYMS: Mapping[str, tuple[str, ...]] = MappingProxyType(
    {field: tuple(map(header_key, names.split(","))) for field, names in _NAMES.items()}
)
FIELDS = tuple(SYNONYMS)
SERIAL_NUMBERS = frozenset(map(header_key, ("序号", "No", "#")))
_KNOWN = frozenset(name for names in SYNONYMS.values() for name in names)


def recognised(row: Row) -> int:
    """How many of a row's cells are the name of some field."""
    return len(_KNOWN.intersection(header_key(cell) for cell in row.cells if cell))
