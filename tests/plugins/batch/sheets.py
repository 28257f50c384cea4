"""Small sheets, written the way that programs save them."""

import csv
import io
import subprocess
from zipfile import ZIP_DEFLATED, ZipFile

from openpyxl import Workbook

SEVEN = ["用例编号", "用例标题", "任务提示词", "执行模式", "执行设备", "执行插件", "执行轮次"]
TEN = [*SEVEN, "预置条件", "操作步骤", "预期结果"]


def as_csv(rows, encoding="utf-8", **dialect):
    csv.writer(text := io.StringIO(), **dialect).writerows(rows)
    return text.getvalue().encode(encoding)


def as_xlsx(rows, edit=lambda _sheet: None, **further_sheets):
    book = Workbook()
    book.remove(book.active)
    for name, content in {"用例": rows, **further_sheets}.items():
        sheet = book.create_sheet(name)
        for row in content:
            sheet.append([None if cell == "" else cell for cell in row])
    edit(book["用例"])
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def merging(*ranges):
    return lambda sheet: [sheet.merge_cells(cells) for cells in ranges]


def with_parts(workbook, changes):
    """The workbook with each named part passed through a function."""
    with (
        ZipFile(io.BytesIO(workbook)) as old,
        ZipFile(new := io.BytesIO(), "w", ZIP_DEFLATED) as to,
    ):
        for name in old.namelist():
            content = old.read(name)
            if name in changes:
                before, content = content, changes[name](content)
                assert content != before
            to.writestr(name, content)
    return new.getvalue()


def saved_by_libreoffice(kind, folder, *paths):
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", kind, "--outdir", folder, *paths]
    subprocess.run(command, check=True, capture_output=True)
    return [folder / f"{path.stem}.{kind}" for path in paths]
