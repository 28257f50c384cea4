from io import BytesIO
from zipfile import ZipFile

import docx
import pytest

from artemis_hookspecs import Case
from tests.support.staged_runs import picture


def written(write):
    write(content := BytesIO())
    return content.getvalue()


def archive(file):
    with ZipFile(file, "w") as zipped:
        zipped.writestr("a.txt", "the content")


WHOLE = {
    "报告.docx": written(docx.Document().save),
    "a.ZIP": written(archive),
    "a.pdf": picture(format="PDF"),
    "a.png": picture(),
    "a.jpg": picture(format="JPEG"),
}
DAMAGED = {
    **{f"cut-{name}": content[: len(content) // 2] for name, content in WHOLE.items()},
    **{f"page-{name}": b"<html>Please sign in</html>" for name in WHOLE},
    **{f"empty-{name}": b"" for name in WHOLE},
    "flipped.zip": WHOLE["a.ZIP"].replace(b"the content", b"the cOntent"),
    "only-a-zip.xlsx": WHOLE["a.ZIP"],
}


@pytest.fixture
def keep(contrib, open_host, tmp_path):
    """Runs a case that keeps these files, each checked by a step of its own."""
    contrib("artemis-intact")
    (root := tmp_path / "downloads").mkdir()
    host = open_host(settings={"packages.files.root": str(root)})
    host.packages.enable("files")

    def run(files):
        steps = []
        for name, content in files.items():
            (root / name).write_bytes(content)
            steps.append({"call": "files.keep", "with": {"path": name}})
        checked = {"expect": {"outcome": "completed"}}
        return host.tasks.run(Case("F-1", "Downloads", steps=[*steps, checked]))

    return run


def test_whole_files_and_unknown_formats_pass(keep):
    task = keep(WHOLE | {"a.bin": b"\0"})
    assert task.verdict == "passed"
    assert [file.flaw for call in task.calls for file in call.evidence] == [""] * 6


def test_a_damaged_file_is_kept_and_backs_no_pass(keep):
    task = keep(DAMAGED)
    files = [file for call in task.calls for file in call.evidence]
    assert [file.name for file in files if "is not a whole" in file.flaw] == list(DAMAGED)
    assert [file.path.read_bytes() for file in files] == list(DAMAGED.values())
    assert (task.verdict, "[Content_Types].xml" in task.reason) == ("unverified", True)
