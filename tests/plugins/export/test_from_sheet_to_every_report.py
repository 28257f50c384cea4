"""A team's day: a ten-column sheet is run and reviewed, and every report says the same."""

import re
from xml.etree import ElementTree
from zipfile import ZipFile

import pytest
from playwright.sync_api import expect

from tests.plugins.batch.sheets import TEN, as_xlsx
from tests.support.browser import address, browser, page, visiting
from tests.support.packages import install_probe
from tests.support.reports import bundle_index, sheet_rows, word_tables, word_text

__all__ = ["address", "browser", "page"]

WRITES = "- call: probe.attach\n  with: {text: 合计 42, name: 收据.txt}\n"
REPLIES = "- call: probe.echo\n  with: {text: 合计 42}\n"
SCRIPTS = {
    "007": f"{WRITES}{REPLIES}- expect: {{text: 合计 42}}",
    "TC/2": f"{WRITES}- expect: {{text: 合计 43}}",
    "TC-3": WRITES,
    "TC-4": f"{WRITES}{REPLIES}- expect: {{text: 合计}}",
}
CONCLUSIONS = {"007": "通过", "TC/2": "不通过", "TC-3": "未验证", "TC-4": "阻塞"}
WORDS = {"passed": "通过", "failed": "不通过", "unverified": "未验证", "blocked": "阻塞"}
NOTE = "用例执行准确性备注"
ID = re.compile(r"t[0-9a-f]{12}-[ec]\d+")


@pytest.fixture
def host(open_host):
    host = open_host(settings={"language": "zh"})
    host.packages.enable("task-review")
    install_probe(host)
    return host


def by_task(text):
    """The ids of files and calls in a text, by their task."""
    found = {}
    for reference in ID.findall(text):
        found.setdefault(reference.partition("-")[0], set()).add(reference)
    return found


def from_word(file):
    tables = word_tables(file)
    facts = [dict(table) for table in tables if table[0][0] == "结论"]
    checks = [table for table in tables if table[0][0] == "检查项"]
    [summary] = [table for table in tables if NOTE in table[0]]
    reviewed = [row[summary[0].index(NOTE)] for row in summary[1:]]
    notes = [dict(it)[NOTE] for it in tables if it[0][0] == "用例执行准确性"]
    assert reviewed == [note for note in notes if note]
    [cases] = [table for table in tables if table[0][:2] == ["用例", "结论"]]
    assert [row[1] for row in cases[1:]] == [it["结论"] for it in facts]
    ids = [it["任务编号"] for it in facts]
    return {
        "conclusions": {it["任务编号"]: it["结论"] for it in facts},
        "cited": by_task(str(checks)),
        "notes": dict(zip(ids, notes, strict=True)),
    }


def from_excel(file):
    cases = sheet_rows(file, "用例列表")
    return {
        "conclusions": {row["任务编号"].value: row["结论"].value for row in cases},
        "cited": by_task(" ".join(row["证据编号"].value for row in sheet_rows(file, "检查项"))),
        "notes": {row["任务编号"].value: row[NOTE].value or "" for row in cases},
    }


def from_junit(file):
    seen = {"conclusions": {}, "cited": {}, "notes": {}}
    for case in ElementTree.parse(file).iter("testcase"):
        task_id = case.find("*/property[@name='artemis.id']").get("value")
        problems = [it.get("type") for it in case if it.tag in ("failure", "error")]
        output = case.find("system-out").text
        seen["conclusions"][task_id] = WORDS[problems[0] if problems else "passed"]
        seen["cited"] |= by_task(re.search("== 检查项 ==(.*?)\n==", output, re.DOTALL)[1])
        seen["notes"][task_id] = re.search(f"{NOTE}: (.*)", output)[1]
    return seen


def from_html(browser, folder):
    seen = {"conclusions": {}, "cited": {}, "notes": {}}
    with visiting(browser, f"{folder.as_uri()}/") as context:
        page = context.new_page()
        page.goto("index.html")
        for link in page.locator("#cases a").evaluate_all("links => links.map(it => it.href)"):
            page.goto(link)
            task_id = page.locator("dt:text-is('任务编号') + dd").inner_text()
            seen["conclusions"][task_id] = page.locator("#conclusion").inner_text()
            seen["cited"] |= by_task(page.locator("[data-section=checks]").inner_text())
            seen["notes"][task_id] = page.locator(f"dt:text-is('{NOTE}') + dd").inner_text()
    return seen


def from_console(page, tasks):
    seen = {"conclusions": {}, "notes": {}, "files": {}}
    for task in tasks:
        page.goto(f"/tasks/{task['id']}")
        seen["conclusions"][task["id"]] = page.locator("main .badge").first.inner_text()
        seen["notes"][task["id"]] = page.get_by_label(NOTE, exact=True).input_value()
        seen["files"] |= by_task(page.locator("#checks").inner_html())
    return seen


def test_the_page_and_every_export_agree_and_follow_the_review(
    host, artemis, page, browser, tmp_path
):
    rows = [
        [case_id, f"用例 {case_id}", script, "script", "", "", "", "已登录", "结账", "合计正确"]
        for case_id, script in SCRIPTS.items()
    ]
    (tmp_path / "用例.xlsx").write_bytes(as_xlsx([TEN, *rows]))
    run = artemis.json("run", "用例.xlsx", exit=1)
    tasks = {task["case_id"]: task for task in run["tasks"]}
    host.tasks.reverify(tasks["TC-4"]["id"], "blocked", "环境不对", "测试员")
    host.packages.uninstall("probe")

    def review(note):
        page.goto(f"/tasks/{tasks['TC/2']['id']}")
        if not page.get_by_label(NOTE, exact=True).is_visible():
            page.get_by_role("button", name="人工评审").click()
        with page.expect_response(lambda response: response.request.method == "PUT"):
            page.get_by_label(NOTE, exact=True).fill(note)

    def download(suffix, of=f"/batches/{run['batch_id']}"):
        page.goto(of)
        page.locator("summary", has_text="下载").click()
        with page.expect_download() as saved:
            page.locator("a[data-report]", has=page.get_by_text(suffix, exact=True)).click()
        saved.value.save_as(path := tmp_path / saved.value.suggested_filename)
        return path

    review("第一遍")
    assert "第一遍" in word_text(download(".docx"))
    review("=金额不对")

    records = [host.tasks.get(task["id"]) for task in tasks.values()]
    cited = by_task(str([check.evidence for record in records for check in record.checks]))
    expected = {
        "conclusions": {task["id"]: CONCLUSIONS[case] for case, task in tasks.items()},
        "cited": cited,
        "notes": {it["id"]: "=金额不对" if case == "TC/2" else "" for case, it in tasks.items()},
    }
    assert len(cited) == 3
    artemis("export", run["batch_id"], "--format", "html", "-o", "pages", "--language", "zh")
    bundle, unpacked = download(".zip"), tmp_path / "unpacked"
    with ZipFile(bundle) as archive:
        archive.extractall(unpacked)
    word = download(".docx")
    for name, seen in {
        "Word": from_word(word),
        "Excel": from_excel(download(".xlsx")),
        "JUnit": from_junit(download(".xml")),
        "HTML": from_html(browser, tmp_path / "pages"),
        "Word in the bundle": from_word(unpacked / "report.docx"),
        "Excel in the bundle": from_excel(unpacked / "report.xlsx"),
        "HTML in the bundle": from_html(browser, unpacked),
    }.items():
        assert seen == expected, name
    assert "合计正确" in word_text(word)

    # The page links a cited file by its id, and a cited call by its step.
    shown = from_console(page, tasks.values())
    files = by_task(" ".join(it for ids in cited.values() for it in ids if "-e" in it))
    assert files
    assert shown == {
        "conclusions": expected["conclusions"],
        "notes": expected["notes"],
        "files": files,
    }
    expect(page.locator("#checks")).to_contain_text("echo")

    entries = {entry["id"]: entry for entry in bundle_index(bundle)["tasks"]}
    assert {key: WORDS[it["conclusion"]] for key, it in entries.items()} == expected["conclusions"]
    assert by_task(str([it["checks"] for it in entries.values()])) == cited
    for entry in entries.values():
        [receipt] = [file for file in entry["evidence"] if file["name"] == "收据.txt"]
        assert (unpacked / receipt["path"]).read_text(encoding="utf-8") == "合计 42"
    [alone] = bundle_index(download(".zip", f"/tasks/{tasks['TC/2']['id']}"))["tasks"]
    assert alone == entries[alone["id"]]
    artemis("verify", bundle)
