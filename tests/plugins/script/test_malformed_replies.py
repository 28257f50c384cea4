"""What a script makes of a tool's reply that is not what the protocol says."""

import pytest

from artemis_builtins.script.patterns import is_found, pattern_fault
from artemis_hookspecs import Case
from tests.support.altered_screen import AlteredScreen
from tests.support.staged_runs import picture


@pytest.fixture
def run(open_host):
    screen, settings = AlteredScreen(), {"script.timeout": 0, "script.settle": 0}
    host = open_host(only=["script", "cua"], plugins=[screen], settings=settings)
    host.packages.enable("cua-driver")

    def run(*steps, **changes):
        screen.alter(**changes)
        return host.tasks.run(
            Case("A", "T", steps=[{"window": "App"}, *steps, {"expect": "Saved"}])
        )

    return run


def one(**keys):
    return {"controls": [{"token": "t", "role": "text", "name": "Saved", **keys}]}


def test_data_of_another_shape_blocks_the_case_and_is_named(run):
    for tool, data, named in [
        ("observe", one(name=["Saved"]), "controls[0].name"),
        ("observe", one(frame=[0, 0]), "controls[0].frame"),
        ("observe", one(frame=[0, 0, 1e308, float("nan")]), "controls[0].frame[2]"),
        ("observe", one(parent=0), "the parent of control 0"),
        ("observe", one(parent=-1), "controls[0].parent"),
        ("observe", {"width": 8193}, "width"),
        ("observe", {"window": None}, "window"),
        ("observe", {"dialog": {"pid": 1}}, "window_id"),
        ("find_windows", {"windows": [7]}, "windows[0]"),
    ]:
        task = run(tool=tool, data=data)
        assert (task.status, task.verdict) == ("completed", "blocked"), task.reason
        assert named in task.reason.partition("scripts cannot read")[2]


def test_a_picture_that_cannot_be_used_proves_nothing(run):
    sound = picture(size=(100, 400))
    for content, cause in [
        (b"no picture", "damaged"),
        (sound[:80], "damaged"),
        (picture(size=(100, 400), format="EPS"), "unknown format"),
        (picture(), "the size that was stated"),
    ]:
        task = run(content=content)
        assert (task.status, task.verdict) == ("completed", "unverified"), task.reason
        assert cause in task.reason


def test_a_secret_that_equals_one_of_the_numbers_changes_nothing(run, monkeypatch):
    monkeypatch.setenv("PIN", "400")
    assert run({"type": "${secret.PIN}"}).verdict == "passed"


@pytest.mark.parametrize(
    ("pattern", "found_in", "not_in"),
    [
        ("/users/{id}$", "/users/{id}", "/users/7"),
        ("(Saved){e}", "Saved{e}", "Failed"),
        (r"^a{2}b{,1}c{1,}\{\N{DIGIT ONE}[{]{}", "aac{1{{}", "a{2}c{1{{}"),
    ],
)
def test_braces_in_a_pattern_repeat_or_stand_for_themselves(pattern, found_in, not_in):
    assert pattern_fault(pattern) is None
    assert (is_found(pattern, found_in), is_found(pattern, not_in)) == (True, False)


@pytest.mark.parametrize("pattern", ["(?a)(?u)", "[a[:x:]", "a{" + "9" * 5000 + "}"])
def test_a_pattern_that_could_not_be_matched_is_refused_beforehand(pattern):
    assert "no regular expression" in pattern_fault(pattern)
