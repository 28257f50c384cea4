"""The workbooks that the plugin writes."""

import io

import pytest
from openpyxl import load_workbook

from tests.plugins.batch.sheets import SEVEN, TEN, as_csv, saved_by_libreoffice

AWKWARD = ["=1+1", "#N/A", "007", "1-2", "+1", "TRUE", "a\x1b[31mb", "_x0041_", "<b>&amp;", "😀"]


def template(api, language):
    response = api.get("/api/sheets/template", params={"language": language})
    return load_workbook(io.BytesIO(response.content))


def saved(book):
    book.save(content := io.BytesIO())
    return content.getvalue()


def test_the_template_has_ten_columns_only_while_a_package_shows_the_original_case(host, api):
    assert list(template(api, "zh").active.values) == [tuple(SEVEN)]
    host.packages.enable("task-review")
    cases, notes = template(api, "zh")
    assert list(cases.values) == [tuple(TEN)]
    assert set(TEN) <= {row[0] for row in notes.values}


def test_the_template_offers_lists_and_keeps_what_is_typed_as_text(host, api):
    host.packages.enable("files")
    sheet = template(api, "zh").active
    assert {
        str(r.sqref)[0]: (r.formula1, r.formula2) for r in sheet.data_validations.dataValidation
    } == {
        "D": ('"flash,pro,探索,script,manual"', None),
        "F": ('"files"', None),
        "G": ("1", "100"),
    }
    assert sheet.freeze_panes == "A2"
    assert sheet.column_dimensions["A"].number_format == "@"


@pytest.mark.parametrize("language", ["zh", "en"])
def test_a_filled_template_imports_without_a_remark(api, post, reviewing, language):
    book = template(api, language)
    book.active.append(["A", "t", "- wait: 0", "script", None, None, 2, "p", "s", "e"])
    result = post("check", saved(book), "a.xlsx")
    assert (result["errors"], result["warnings"]) == ([], [])
    assert result["cases"][0]["original"] == {"preconditions": "p", "steps": "s", "expected": "e"}


def test_text_stays_text_here_and_after_libreoffice_saves_it_as_xls(post, read, save, tmp_path):
    written = post("converted", as_csv([SEVEN[:3], *([text] * 3 for text in AWKWARD)]))
    rows = load_workbook(io.BytesIO(written)).active.iter_rows(min_row=2, max_col=3)
    assert {cell.data_type for row in rows for cell in row} == {"s"}
    (old_format,) = saved_by_libreoffice("xls", tmp_path, save(written))
    for content, name in ((written, "a.xlsx"), (old_format.read_bytes(), "a.xls")):
        found = [(case.id, case.title, case.prompt) for case in read(content, name)]
        assert found == [(text,) * 3 for text in AWKWARD]


def test_characters_that_xml_forbids_survive(post, read):
    text = "a\x00\x0b\ufffe_x005F_z"
    assert read(post("converted", as_csv([SEVEN[:3], ["A", "t", text]])))[0].prompt == text
