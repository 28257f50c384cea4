"""The same cases, saved in the ways that people and programs save them; and files past a limit."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from artemis_hookspecs import InputError
from tests.plugins.batch.sheets import SEVEN, as_csv, as_xlsx, with_parts

BODY = [
    ["007", "保存，镕", '输入 "a,b;c"\n再保存', "pro", "", "files,http", "2"],
    ["7", "Log in", "Log in", "", "", "", ""],
]
ROWS = [SEVEN, *BODY]
ENGLISH = [" case id* ", "TITLE", "Prompt (required)", "Mode", "Device", "Plugins", "Rounds："]
SHEET = "xl/worksheets/sheet1.xml"

FORMS = {
    "gbk": lambda: as_csv(ROWS, "gbk"),
    "gbk with English headers": lambda: as_csv(
        [["ID", "Title", "Prompt", *ENGLISH[3:]], *BODY], "gbk"
    ),
    "byte-order mark": lambda: as_csv(ROWS, "utf-8-sig"),
    "utf-16 with tabs": lambda: as_csv(ROWS, "utf-16", delimiter="\t"),
    "semicolons": lambda: b"sep=;\r\n" + as_csv(ROWS, delimiter=";"),
    "bare carriage returns": lambda: as_csv(ROWS).replace(b"\r\n", b"\n").replace(b"\n", b"\r"),
    "spaces around quotes": lambda: as_csv(ROWS).replace(b',"f', b', "f').replace(b'p",', b'p" ,'),
    "title and empty rows": lambda: as_csv(
        [["ARTEMIS Host · 回归, 第 2 版"], [], SEVEN, [""] * 7, *BODY, [" "]]
    ),
    "header repeated": lambda: as_csv([SEVEN, BODY[0], SEVEN, BODY[1]]),
    "reordered": lambda: as_csv([row[::-1] for row in ROWS]),
    "trailing separators": lambda: as_csv([[*row, "", ""] for row in ROWS]),
    "decorated headers": lambda: as_csv([ENGLISH, *BODY]),
    "table away from the corner": lambda: as_xlsx([[], [], *(["", "", *row] for row in ROWS)]),
    "wrong stored size": lambda: with_parts(
        as_xlsx(ROWS), {SHEET: lambda xml: re.sub(rb'ref="A1:G3"', b'ref="A1"', xml)}
    ),
    "far cell that is only formatted": lambda: with_parts(
        as_xlsx(ROWS), {SHEET: lambda xml: _add_row(xml, b'<c r="XFD1048576" s="0"/>', 1048576)}
    ),
}


def _add_row(xml, cells, number):
    return xml.replace(b"</sheetData>", b'<row r="%d">%s</row></sheetData>' % (number, cells))


@pytest.mark.parametrize("form", FORMS)
def test_the_cases_are_the_same_however_the_file_was_saved(read, form):
    assert [
        (c.id, c.title, c.prompt, c.mode, c.plugins, c.rounds) for c in read(FORMS[form]())
    ] == [
        ("007", "保存，镕", '输入 "a,b;c"\n再保存', "pro", ("files", "http"), 2),
        ("7", "Log in", "Log in", "flash", (), 1),
    ]


def test_a_file_is_read_by_its_content_not_its_suffix(read):
    assert len(read(as_csv(ROWS, delimiter="\t"), "export.XLS")) == 2
    assert len(read(as_xlsx(ROWS), "export.xls")) == 2


@pytest.mark.parametrize(
    ("title", "encoding"),
    [("Taë Fümô-Miçnénâ", "utf-8"), ("a\x00\x1b[0m", "utf-8"), ("登录", "gbk"), ("Café", "cp1252")],
)
def test_a_few_foreign_letters_among_much_english_keep_their_meaning(read, title, encoding):
    rows = [["ID", "Title", "Prompt"], *([n, "Save", "Save a note"] for n in range(300))]
    assert read(as_csv([*rows, ["last", title, "p"]], encoding))[-1].title == title


@pytest.mark.parametrize("headers", [["ID", "Title", "Prompt"], ["用例編號", "用例標題", "Prompt"]])
@pytest.mark.parametrize(
    ("title", "encoding"),
    [
        ("測試", "big5"),
        ("開啟登入頁，並提交正確的密碼", "big5"),
        ("ログインする", "cp932"),
        ("로그인 확인", "cp949"),
        ("Вход в систему", "cp1251"),
    ],
)
def test_text_in_another_legacy_encoding_is_refused_not_garbled(refusal, headers, title, encoding):
    content = as_csv([headers, [1, title, "p"]]).decode().encode(encoding, "ignore")
    (line,) = refusal(content)
    assert "save it as CSV UTF-8" in line


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        (b"", "a.xlsx", "is an empty file"),
        (b"not a workbook", "a.xlsx", "is damaged"),
        (b"PK\x03\x04" + b"\0" * 99, "a.xlsx", "is damaged"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + b"\xff" * 999, "a.xls", "is damaged"),
        (b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "a.xlsx", "password"),
        (b"```csv\nID,Title,Prompt\n1,a,b\n```\n", "a.csv", "Markdown fence"),
        (b"<html><table>", "a.xls", "is a web page"),
        ("ID,Title,Prompt\n1,it’s,p".encode("cp1252"), "a.csv", "save it as CSV UTF-8"),
        (b'ID,Title,Prompt\n1,a,"open\n2,b,c\n', "a.csv", "row 2: has a stray or unclosed quote"),
        (b'ID,Title,Prompt\n1,a,"open\n2,b,"c"\n', "a.csv", "row 2: has a stray or unclosed quote"),
        (b"ID,Title,Prompt\n1,a," + b"x" * 140_000, "a.csv", "row 2: has a cell of over"),
        (b"a\n" * 200_001, "a.csv", "more than 200,000 rows"),
        (b"a," * 20_000, "a.csv", "or 16,384 columns"),
    ],
    ids=range(13),
)
def test_a_file_that_cannot_be_read_is_refused_with_the_cause(refusal, content, name, cause):
    (line,) = refusal(content, name)
    assert line.startswith(name)
    assert cause in line


def test_an_oversized_file_is_refused(refusal):
    assert refusal(b"x" * (50 * 10**6 + 1)) == ["cases.csv: is over 50 MB; split it"]


def test_an_over_compressed_workbook_is_refused(refusal):
    (line,) = refusal(with_parts(as_xlsx(ROWS), {SHEET: lambda xml: xml + b" " * 20 * 10**6}))
    assert "unpacks to far more" in line


@pytest.mark.parametrize("cell", ["XFD1048576", "ZZ100000"])
def test_one_far_away_cell_is_refused_instead_of_filling_the_memory(refusal, cell):
    (line,) = refusal(as_xlsx(ROWS, lambda sheet: sheet.__setitem__(cell, "x")))
    assert line.startswith("cases.xlsx: sheet '用例': is too large to read. If Ctrl+End")


def test_a_long_text_merged_over_very_many_rows_is_refused(refusal):
    rows = [SEVEN, ["A", "t", "x" * 32_000], *([n, "t"] for n in range(4000))]
    merge = b'</sheetData><mergeCells><mergeCell ref="C2:C9999"/></mergeCells>'
    content = with_parts(as_xlsx(rows), {SHEET: lambda xml: xml.replace(b"</sheetData>", merge)})
    assert "is too large to read" in refusal(content)[0]


def test_a_stray_cell_that_fits_is_named(refusal):
    (line,) = refusal(as_xlsx(ROWS, lambda sheet: sheet.__setitem__("XFD2", "x")))
    assert "row 2, column XFD: holds 'x'" in line


def test_damage_anywhere_in_a_text_file_gives_cases_or_a_refusal(read):
    whole = as_csv(ROWS)

    @settings(max_examples=60)
    @given(st.integers(0, len(whole)), st.binary(max_size=4) | st.sampled_from([b'"', b"\n", b";"]))
    def damaged(at, inserted):
        try:
            cases = read(whole[:at] + inserted + whole[at:])
        except InputError as refused:
            assert all("cases.csv" in problem.where for problem in refused.problems)  # noqa: PT017
        else:
            assert len(cases) == 2

    damaged()
