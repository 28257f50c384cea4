"""Sound inputs that use most of what each reader knows, as places for mutation to start."""

import io
import json
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from tests.plugins.batch.sheets import TEN, as_csv, as_xlsx
from tests.support.packages import manifest

ROOT = Path(__file__).parents[2]

CASE_FILE = """\
x-shared: &shared {timeout: 2, name: 共用}
apps: {app: [app, "${dir}/a"]}
settings: {script: {settle: 0}, run.retries: 1}
cases:
  - id: A-1
    title: 每个动作
    rounds: 1
    device: desktop
    plugins: [stage]
    original: {preconditions: 已登录, steps: 1. 点击, expected: 成功}
    steps:
      - launch: app
      - window: {title: App}
      - {<<: *shared, click: {role: button, within: {role: row, text: 茶}, index: -1, times: 2}}
      - type: {text: "007", into: Note}
      - press: ctrl+s
      - set: {name: Note, value: 3}
      - scroll: {direction: up, amount: 5, in: Teas}
      - drag: {from: Note, to: {role: list}}
      - wait: 0.5
      - expect: {name: Note, value: 3, for: 1}
        save: {x: value}
      - expect: {role: row, count: 2}
      - screenshot: end
  - id: A-2
    title: Calls
    steps:
      - call: stage.request
        with: {path: 007, list: [1.10, true, {a: null}]}
        save: {x: "items[0].name"}
      - expect:
          outcome: completed
          data: {id: {at_least: 6, type: number}, name: {matches: "a+${saved.x}", length: 2}}
  - {id: A-3, title: As text, mode: script, prompt: "- call: stage.request\\n- expect: done"}
"""

MANIFEST = manifest(
    "fuzzed",
    {
        "save": {
            "description": "Saves",
            "effect": "write",
            "timeout_seconds": 5,
            "resources": ["file:${settings.root}"],
            "parameters": {
                "type": "object",
                "properties": {"a": {"type": "string", "pattern": "^a"}, "b": {"$ref": "#"}},
                "required": ["a"],
            },
        }
    },
    targets=["file"],
    resources=["file:${settings.root}"],
    mcp={"command": "${python}", "args": ["${package}/server.py"], "env": {"A": "${trace}"}},
    skills=[{"id": "guide", "path": "skills/SKILL.md"}],
    settings=[
        {"id": "root", "label": "根", "type": "string", "default": "x"},
        {"id": "size", "label": "Size", "type": "number", "default": 1.5},
    ],
    secrets=[{"id": "key", "label": "Key", "env": "KEY", "required": False}],
)
PACKAGE_FILES = {"server.py": "", "skills/SKILL.md": "---\nname: guide\n---\n# 指南\n"}

JUNIT = """\
<testsuites name="all"><testsuite name="shop" timestamp="2026-01-02T03:04:05" time="1.5" tests="4"
hostname="ci"><properties><property name="a" value="b"/></properties>
<testcase name="登录[甲]" classname="a.B" time="0.25" file="a.py" line="3"><properties>
<property name="attachment" value="a.png"/></properties>
<system-out>hello [[ATTACHMENT|a.png]]</system-out></testcase>
<testcase name="b" classname="a.B" time="1"><failure message="no" type="E">trace</failure>
<rerunFailure message="m" time="1"><stackTrace>s</stackTrace></rerunFailure></testcase>
<testcase name="c" status="run" timestamp="2026-01-02T03:04:06Z"><flakyError message="m"/>
</testcase><testsuite name="inner"><testcase name="d"><skipped message="later"/></testcase>
<error message="set-up"/></testsuite><system-err>e</system-err></testsuite></testsuites>
"""

_TIMES = {"start": 1_770_000_000_000, "stop": 1_770_000_000_500, "stage": "finished"}
_PICTURE = {"name": "页面", "source": "a.png", "type": "image/png"}
_STEP = {"name": "打开", "status": "passed", "attachments": [_PICTURE], **_TIMES}
_PARAMETERS = [{"name": "user", "value": "甲"}, {"name": "key", "value": "k", "mode": "masked"}]
ALLURE = {
    "a-result.json": {
        "uuid": "a",
        "historyId": "h",
        "name": "登录",
        "fullName": "shop#login",
        **_TIMES,
        "status": "failed",
        "statusDetails": {"message": "no", "trace": "t", "flaky": True},
        "description": "About",
        "labels": [{"name": "feature", "value": "登录"}, {"name": "tag", "value": "smoke"}],
        "links": [{"name": "1", "url": "https://tracker.invalid/1", "type": "issue"}],
        "parameters": _PARAMETERS,
        "steps": [{**_STEP, "steps": [_STEP], "parameters": _PARAMETERS}],
        "attachments": [_PICTURE],
    },
    "b-result.json": {"uuid": "b", "historyId": "h", "name": "登录", "status": "passed", **_TIMES},
    "c-container.json": {"uuid": "c", "children": ["a"], "befores": [_STEP], "afters": [_STEP]},
    "d-globals.json": {"errors": [{"message": "set-up", "trace": "t"}]},
}

_TEMPLATE = [
    TEN,
    ["TC-1", "登录", "打开并登录", "flash", "desktop", "stage", 2, "已注册", "1. 打开", "成功"],
    [7, "脚本", "- call: stage.request\n- expect: done", "script", "", "", "", "", "", ""],
]
_FOREIGN = [
    ["登录模块"],
    ["用例编号", "所属模块", "用例标题", "前置条件", "步骤", "预期", "优先级"],
    [1, "登录", "正确密码", "已注册", "1. 输入\n2. 点击", "1. 显示\n2. 成功", 1.5],
    ["", "", "", "", "3. 退出", "同上", ""],
    [2, "登录", "错误密码", "", "输入", "提示", True],
]


def zipped(files):
    with ZipFile(content := io.BytesIO(), "w", ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


def case_files():
    return [*[CASE_FILE.encode()] * 4, (ROOT / "examples/editor.yaml").read_bytes()]


def manifests():
    bundled = [
        json.loads(
            (ROOT / f"builtin_plugins/artemis_builtins/{name}/package/plugin.json").read_bytes()
        )
        for name in ("task_review", "terminal")
    ]
    others = [each | {"id": "fuzzed", "skills": []} for each in bundled]
    return [json.dumps(each).encode() for each in (MANIFEST, MANIFEST, *others)]


def packages():
    files = {"plugin.json": json.dumps(MANIFEST), **PACKAGE_FILES}
    return [zipped(files), zipped({f"包/{name}": data for name, data in files.items()})]


def sheets():
    def embellish(sheet):
        sheet.merge_cells("A3:A4")
        sheet["G3"].number_format = '"P"00.0'
        sheet["G4"] = "=1+1"

    return [as_csv(_TEMPLATE), as_csv(_FOREIGN), as_xlsx(_TEMPLATE), as_xlsx(_FOREIGN, embellish)]
