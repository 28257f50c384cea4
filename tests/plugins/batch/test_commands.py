"""The commands, and the manual's examples."""

import re
import shlex
from pathlib import Path

from openpyxl import load_workbook

from artemis_hookspecs import CaseFiles
from tests.plugins.batch.sheets import SEVEN, as_csv

MANUAL = (Path(__file__).parents[3] / "docs" / "sheets.md").read_text(encoding="utf-8")


def examples(language):
    return re.findall(rf"```{language}\n(.*?)```", MANUAL, re.DOTALL)


def test_the_manuals_examples_work(artemis, host, save, tmp_path, monkeypatch):
    cases, old = examples("csv")
    save(cases.encode(), "cases.csv")
    save(old.encode(), "old.csv")
    host.packages.enable("files")
    host.settings.save("packages.files.root", str(tmp_path))
    commands = [
        shlex.split(line, comments=True) for each in examples("sh") for line in each.splitlines()
    ]
    written, checked, ran, converted = (artemis(*words[1:]).stdout for words in commands)
    assert list(load_workbook(tmp_path / "cases.xlsx").active.values) == [tuple(SEVEN)]
    assert "--language en" in written
    assert "No errors: 1 case, 2 tasks." in checked
    assert [task.verdict for task in host.tasks.list()] == ["passed", "passed"], ran
    assert examples("text") == [converted]
    assert host.get(CaseFiles).read([tmp_path / "new.xlsx"])[0].title == "正常登录"
    monkeypatch.chdir(tmp_path)
    exec(*examples("python"), names := {})
    assert [case.id for case in names["cases"]] == ["NOTE-1"]


def test_check_and_convert_print_the_same_cases_as_json(artemis, save):
    old = save(as_csv([["标题", "步骤"], ["登录", "提交"]]))
    converted = artemis.json("batch", "convert", old, "-o", "new.xlsx", "--language", "en")
    checked = artemis.json("batch", "check", "new.xlsx")
    for (case,) in (converted["cases"], checked["cases"]):
        assert (case["id"], case["title"]) == ("CASE-001", "登录")
        assert case["prompt"] == "登录\n\n操作步骤：\n提交"


def test_a_sheet_with_a_mistake_exits_2_and_stores_nothing(artemis, host, save):
    save(as_csv([SEVEN, ["A", "t", "- wait: 0", "script"], ["B", "", "p"]]))
    for command in (["batch", "check"], ["run"]):
        refused = artemis(*command, "cases.csv", "--json", exit=2)
        assert refused.stdout == ""
        assert "cases.csv: row 3, column B (用例标题): is empty" in refused.stderr
    assert host.tasks.count() == 0


def test_a_sheet_that_someone_edited_is_overwritten_only_on_request(artemis, tmp_path):
    path = tmp_path / "cases.xlsx"
    artemis("batch", "template", "-o", path)
    artemis("batch", "template", "-o", path, "--language", "en")
    book = load_workbook(path)
    book.active.append(["A", "t", "p"])
    book.save(path)
    assert "--force" in artemis("batch", "template", "-o", path, exit=2).stderr
    assert [row[0] for row in load_workbook(path).active.values] == ["Case ID", "A"]
    artemis("batch", "template", "-o", path, "--force")
    assert load_workbook(path).active.max_row == 1
