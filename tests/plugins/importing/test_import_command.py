"""`artemis import`, and what imported batches can do."""

import csv
import re
import shlex
import shutil
from pathlib import Path
from uuid import uuid4

import pytest

from artemis_hookspecs import Exports, Imports, InputError

ROOT = Path(__file__).parents[3]
PAGE = (ROOT / "docs/importing.md").read_text("utf-8")
[EXAMPLE] = re.findall(r"```xml\n(.*?)```", PAGE, re.DOTALL)


@pytest.fixture
def results(tmp_path):
    (tmp_path / "results").mkdir()
    (tmp_path / "results" / "shop.xml").write_text(EXAMPLE, "utf-8")
    return tmp_path / "results"


def test_the_documented_example_and_a_second_import(artemis, results, tmp_path):
    [command] = re.findall(r"```sh\n(.*?)\n```", PAGE, re.DOTALL)
    assert "1 passed, 1 failed" in artemis(*shlex.split(command)[1:]).stdout
    shutil.copytree(results, tmp_path / "copy")
    again = artemis("import", "copy", "--gate", "--json", exit=1)
    assert "imported before" in again.stderr
    assert '"conclusion": "failed"' in again.stdout
    assert len(artemis.json("tasks")) == 2


def test_a_folder_that_has_grown_counts_each_result_once_and_hides_no_failure(artemis, results):
    first = artemis.json("import", "results")
    (results / "more.xml").write_text('<testsuite><testcase name="t"/></testsuite>')
    grown = artemis("import", "results", "--gate", exit=1)
    assert f"{first['batch_id']}: 2 passed, 1 failed" in grown.stdout
    assert "already had 2 of these results, and has gained the other 1" in grown.stderr
    assert "nothing was added" in artemis("import", "results").stderr
    assert len(artemis.json("tasks")) == 3


def test_the_gate_is_not_given_results_that_a_folder_has_lost_again(host, tmp_path):
    (tmp_path / "a.xml").write_text(
        '<testsuite><testcase name="a"><skipped/></testcase></testsuite>'
    )
    (tmp_path / "b.xml").write_text('<testsuite><testcase name="b"/></testsuite>')
    few, more = [tmp_path / "a.xml"], [tmp_path / "a.xml", tmp_path / "b.xml"]
    first, grown, again, *repeats = map(host.get(Imports).read, (few, more, few, few, more))
    assert (grown.id, grown.passed) == (first.id, True)
    assert (again.counts, again.passed) == ({"skipped": 1}, False)
    assert repeats == [again, grown]


def test_a_folder_with_too_many_files_is_refused(host, results, monkeypatch):
    monkeypatch.setattr("artemis_hookspecs.importing._MOST_FILES", 1)
    (results / "notes.txt").touch()
    with pytest.raises(InputError, match="holds over 1 files"):
        host.get(Imports).read([results])


def test_a_pass_after_a_failed_attempt_is_flaky_to_the_history(artemis, results):
    cases = '<testcase name="steady"/><testcase name="shaky"><flakyFailure/></testcase>'
    (results / "shop.xml").write_text(f"<testsuite>{cases}</testsuite>")
    artemis("import", "results", "--gate")
    [flaky] = artemis.json("history", "flaky")
    assert (flaky["case_id"], flaky["passes"]) == ("shaky", [False, True])


def test_a_folder_gives_its_reports_and_refuses_a_damaged_one(host, results):
    (results / "pom.xml").write_text("<project/>")
    assert host.get(Imports).read([results, results / "shop.xml"]).total == 2
    (results / "cut.XML").write_text("")
    with pytest.raises(InputError, match=r"cut\.XML is cut off"):
        host.get(Imports).read([results])


@pytest.mark.parametrize(
    ("name", "xml"),
    [("unit.xml", '<test-run failed="3"/>'), ("unit.trx", '<TestRun xmlns="urn:vs"/>')],
)
def test_results_of_another_kind_are_not_passed_over_in_a_folder(host, results, name, xml):
    (results / name).write_text(xml)
    with pytest.raises(InputError, match=rf"{name} holds .* results, which cannot be read"):
        host.get(Imports).read([results])
    assert host.get(Imports).read([results / "shop.xml"]).total == 2


def test_a_sheet_of_cases_is_pointed_to_run(host, tmp_path):
    (tmp_path / "cases.csv").write_text("id,title")
    with pytest.raises(InputError, match="use `artemis run`"):
        host.get(Imports).read([tmp_path / "cases.csv"])


def test_what_cannot_be_imported_is_named(host, results, tmp_path):
    (tmp_path / "empty").mkdir()
    (results / "a-result.json").write_text('{"name": "t"}')
    for name, cause in (("gone", "No such file"), ("empty", "holds no"), ("results", "holds both")):
        with pytest.raises(InputError, match=rf"{name}.*{cause}"):
            host.get(Imports).read([tmp_path / name])


@pytest.mark.parametrize("xml", [EXAMPLE, "<testsuites/>"], ids=["cases", "none"])
def test_an_imported_batch_has_every_export(host, results, xml):
    (results / "shop.xml").write_text(xml, "utf-8")
    batch = host.get(Imports).read([results])
    assert not batch.passed
    for format in ("docx", "xlsx", "zip", "html", "junit"):
        host.get(Exports).batch(batch.id, format, to=results.parent / format)
        assert (results.parent / format).exists()
    assert host.get(Imports).read([results.parent / "junit"]).counts == batch.counts


def samples():
    """Public results of many producers, where a checkout has them beside it."""
    for table in (ROOT.parent / "shared" / "samples").glob("[aj]*/EXPECTED.tsv"):
        for row in csv.DictReader(table.read_text("utf-8").splitlines(), delimiter="\t"):
            yield table.with_name(row["file"]), row


def test_samples_give_their_expected_counts(host, results):
    columns = {"passed": "passed", "failed": "failed", "error": "errors", "skipped": "skipped"}
    own = {"cases": "2", "passed": "1", "failed": "1", "errors": "0", "skipped": "0", "note": ""}
    for path, row in [(results, own), *samples()]:
        if row["cases"] == "-" or "refuse" in row["note"]:
            with pytest.raises(InputError, match=path.name):
                host.get(Imports).read([path])
            continue
        batch = host.get(Imports).read([path])
        counts = {name: str(batch.counts.get(key, 0)) for key, name in columns.items()}
        assert row | counts | {"cases": str(batch.total)} == row


def test_no_report_in_a_folder_is_overlooked(host, results):
    failing = '<testsuite><testcase name="t"><failure/></testcase></testsuite>'
    (results / "TEST-mail-attachment.spec.xml").write_text(failing)
    (results / f"{uuid4()}-attachment.xml").write_text(failing)
    assert host.get(Imports).read([results]).counts == {"passed": 1, "failed": 2}
    (results / "gone.xml").symlink_to("nowhere")
    with pytest.raises(InputError, match=r"cannot read .*gone\.xml"):
        host.get(Imports).read([results])


def test_a_subfolder_that_cannot_be_listed_is_refused(host, results, monkeypatch):
    # Too deep to name, since permissions do not stop root.
    monkeypatch.chdir(results)
    for _ in range(21):
        Path("d" * 200).mkdir()
        monkeypatch.chdir("d" * 200)
    monkeypatch.chdir(results)
    with pytest.raises(InputError, match=r"cannot read .*ddd"):
        host.get(Imports).read([results])


def test_a_copy_of_a_file_is_read_once(host, results, tmp_path):
    batch = host.get(Imports).read([results])
    assert host.get(Imports).read([results, shutil.copytree(results, tmp_path / "copy")]) == batch
