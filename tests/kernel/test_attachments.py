"""Files that a tool attaches, and which of them count as evidence."""

import pytest

from artemis_hookspecs import InputError, Problem, Verdict
from tests.support.calls import calling, result
from tests.support.packages import install_probe, passing, plugin


def test_unsound_attachments_are_never_evidence(probe, tmp_path):
    private = tmp_path / "private.txt"
    private.write_text("evidence")
    view = {"resource": "android:1", "target": "screen", "capture_id": "c", "width": 1, "height": 1}
    attempts = {
        "evidence_hash_mismatch": [{"sha256": "0" * 64}],
        "evidence_outside_trace": [
            {"path": str(private)},
            {"path": "../../../../private.txt"},
            {"name": "link.txt", "link_to": str(private)},
            {"name": "folder", "link_to": str(tmp_path), "path": "folder/private.txt"},
        ],
        "evidence_missing": [{"path": "absent.txt"}, {"path": "."}, {"path": "a\0"}],
        "evidence_wrong_source": [{"view": view}],
        "evidence_malformed": [{"media_type": "text/html\r\nSet-Cookie: a"}],
    }
    cases = [(code, arguments) for code, each in attempts.items() for arguments in each]
    task = probe(lambda run: [passing(run.call("probe", "attach", a)) for _, a in cases][0])  # noqa: RUF015
    assert [(c.outcome, c.error.code, c.evidence) for c in task.calls] == [
        ("unknown", code, ()) for code, _ in cases
    ]
    assert task.verdict == "unverified"
    assert [file.name for file in task.files] == ["a.txt"]


def test_an_attachment_past_the_limit_is_refused(probe):
    task = probe(calling("attach", text="x" * (2**20 + 1)), settings={"limits.attachment_mb": 1})
    assert result(task) == ("unknown", "evidence_too_large")


def test_a_runner_attaches_only_plain_files_within_the_limit(host, functions, tmp_path):
    (large := tmp_path / "large").write_bytes(bytes(2**20 + 1))

    def run(run):
        for data in (large, large.read_bytes(), tmp_path):
            with pytest.raises(InputError, match="cannot attach 'refused'"):
                run.attach(data, name="refused", media_type="text/plain")
        run.attach(bytes(2**20), name="kept", media_type="text/plain")
        return Verdict("unverified")

    task = host.tasks.run(functions.case(run, settings={"limits.attachment_mb": 1}))
    assert [file.name for file in task.files] == ["kept"]


def test_a_validator_marks_evidence_as_proving_nothing(host, open_host, functions):
    def validate(attachment, path):
        return [Problem("", "is blank")] if not path.read_text().strip() else [1 / 0]

    install_probe(host)
    strict = open_host(plugins=[functions, plugin("eyes", artemis_validate_evidence=validate)])
    for text, flaw in ((" ", "is blank"), ("x", "plugin 'eyes'")):
        task = strict.tasks.run(functions.case(calling("attach", text=text), plugins=["probe"]))
        assert flaw in task.calls[0].evidence[0].flaw


def test_what_a_tool_writes_to_a_file_after_attaching_it_is_kept_too(probe):
    def run(run):
        call = run.call("probe", "attach", {"text": "first"})
        (run.trace / "a.txt").write_text("first, and more")
        return passing(call)

    task = probe(run)
    assert [f.path.read_text() for f in (*task.calls[0].evidence, *task.files)] == [
        "first",
        "first, and more",
    ]
