"""Reading a 50,000-row sheet, against openpyxl's fastest way to read the same cells."""

import re
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, ZipFile

from openpyxl import Workbook, load_workbook
from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS

from artemis_builtins.batch.files import read_grids
from artemis_hookspecs import CaseFiles, InputError
from artemis_host import Host
from benchmarks.measure import Result, cpu_seconds

ROWS = 50_000
HEADER = (
    "用例编号 用例标题 任务提示词 执行模式 执行设备 执行插件 执行轮次 预置条件 操作步骤 预期结果"
)


def _write(path):
    book = Workbook(write_only=True)
    sheet = book.create_sheet("用例")
    sheet.append(HEADER.split())
    for n in range(ROWS):
        required = [f"TC-{n}", f"保存便签 {n}", f"保存第 {n} 条便签，重新打开并核对内容"]
        original = ["已登录", f"1. 输入便签 {n}\n2. 点击保存", f"列表显示便签 {n}"]
        sheet.append([*required, "flash", "desktop", "files", n % 3 + 1, *original])
    book.save(path)


def _openpyxl(path):
    book = load_workbook(path, read_only=True, data_only=True)
    assert len(list(book.active.values)) == ROWS + 1
    book.close()


def _with_shared_strings(path):
    """The way Excel stores text. openpyxl reads it faster than the inline text that it writes."""
    strings = {}

    def share(cell):
        return b't="s"><v>%d</v>' % strings.setdefault(cell[1], len(strings))

    with ZipFile(path) as inline:
        parts = {name: inline.read(name) for name in inline.namelist()}
    sheet = "xl/worksheets/sheet1.xml"
    parts[sheet] = re.sub(rb'(?s)t="inlineStr"><is>(.*?)</is>', share, parts[sheet])
    items = b"".join(b"<si>%s</si>" % text for text in strings)
    assert items
    parts["xl/sharedStrings.xml"] = b'<sst xmlns="%s">%s</sst>' % (SHEET_MAIN_NS.encode(), items)
    declared = (
        f'<Override PartName="/xl/sharedStrings.xml" ContentType="{SHARED_STRINGS}"/></Types>'
    )
    types = "[Content_Types].xml"
    parts[types] = parts[types].replace(b"</Types>", declared.encode())
    with ZipFile(shared := path.with_name("shared.xlsx"), "w", ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return shared


def _compare(host, path, strings):
    def read():
        assert len(read_grids(path.name, path.read_bytes(), str)[0].rows) == ROWS + 1

    def imported():
        assert len(host.get(CaseFiles).read([path])) == ROWS

    works = (read, imported, lambda: _openpyxl(path))
    rounds = [[cpu_seconds(work) for work in works] for _ in range(3)]
    reading, importing, baseline = map(min, zip(*rounds, strict=True))
    yield Result(
        f"reading {ROWS:,} rows with {strings} strings, faster than openpyxl",
        baseline / reading,
        at_least=3,
        detail=f"{reading:.2f} s against {baseline:.2f} s of CPU, best of 3",
    )
    name = "  the whole import, with every row checked and made a case"
    yield Result(name, baseline / importing, detail=f"{importing:.2f} s")


def run():
    with TemporaryDirectory() as folder, Host(Path(folder, "home")) as host:
        host.packages.enable("task-review")
        _write(path := Path(folder, "cases.xlsx"))
        yield from _compare(host, _with_shared_strings(path), "shared")
        yield from _compare(host, path, "inline")

        book = Workbook()
        book.active["A1"] = book.active["ZZ100000"] = "x"
        book.save(path)

        def refused():
            try:
                host.get(CaseFiles).read([path])
            except InputError as error:
                if "too large" in str(error):
                    return
            raise AssertionError("the sheet was not refused for its size")

        yield Result(
            "refusing a sheet with one far-away cell", cpu_seconds(refused), "s", at_most=1
        )
