import re
from contextlib import closing
from pathlib import Path

import pytest
from starlette.applications import Starlette
from starlette.responses import HTMLResponse, RedirectResponse
from starlette.routing import Mount, Route

from artemis_hookspecs import WebApp
from tests.support.browser import TOKEN, serving
from tests.support.console import extensions, host, running, stage
from tests.support.contrib import CONTRIB
from tests.support.reports import word_text

__all__ = ["extensions", "host", "stage"]

CASES = "cases: [{id: 甲, title: 等待, steps: [wait: 0]}, {id: 乙, title: 再等, steps: [wait: 0]}]"


@pytest.fixture
def remote(contrib):
    contrib("artemis-client")
    import artemis_client

    return artemis_client


@pytest.fixture
def url(host):
    elsewhere = [
        Route("/portal/{rest:path}", HTMLResponse("<h1>Sign in</h1>")),
        Route("/moved/{rest:path}", RedirectResponse("/portal/")),
    ]
    outer = Starlette(routes=[Mount("/qa", host.get(WebApp).asgi(TOKEN)), *elsewhere])
    with serving(outer) as address:
        yield f"{address}/qa"


@pytest.fixture
def client(remote, url):
    with remote.Client(url, TOKEN) as client:
        yield client


@pytest.fixture
def code_of(remote):
    def failing(function, *args, **options):
        with pytest.raises(remote.ClientError) as failure:
            function(*args, **options)
        return failure.value.code

    return failing


def test_the_readmes_job_submits_follows_and_downloads(remote, url, tmp_path, monkeypatch, capsys):
    readme = (CONTRIB / "artemis-client/README.md").read_text("utf-8")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ARTEMIS_URL", url)
    monkeypatch.setenv("ARTEMIS_TOKEN", TOKEN)
    Path("cases.yaml").write_text(CASES, "utf-8")
    with pytest.raises(SystemExit, match="1"):
        exec(re.search(r"```python\n(.*?)```", readme, re.DOTALL)[1], {})
    told = sorted(line.split()[:2] for line in capsys.readouterr().out.splitlines())
    assert told == [["乙", "unverified"], ["甲", "unverified"]]
    assert "再等" in word_text("report.docx")
    assert sorted(path.name for path in tmp_path.glob("*.*")) == ["cases.yaml", "report.docx"]


def test_a_batch_passes_exactly_when_the_host_says_so(client, stage, host):
    good, _ = stage.batch(stage.ending("passed"))
    bad, (_, failed) = stage.batch(stage.ending("passed"), stage.ending("failed"))
    assert [client.batch(each.id).passed for each in (good, bad)] == [True, False]
    host.tasks.delete(failed.id)
    assert client.batch(bad.id).passed is host.tasks.batch(bad.id).passed is False


def test_evidence_is_checked_and_a_damaged_file_replaces_nothing(client, stage, tmp_path, code_of):
    task = stage.run(stage.ending("passed"))
    [call] = client.wait(task.id).steps[0].calls
    saved = client.download_evidence(call.evidence[0], tmp_path / "out/图.png")
    assert saved.read_bytes() == (content := task.calls[0].evidence[0].path.read_bytes())
    (stored := task.calls[0].evidence[0].path).chmod(0o600)
    stored.write_bytes(b"other")
    assert code_of(client.download_evidence, call.evidence[0], saved) == "damaged"
    assert ([*saved.parent.iterdir()], saved.read_bytes()) == ([saved], content)


def test_a_cut_off_batch_never_reads_as_finished(client, stage, code_of):
    batch, (first, left) = stage.batch(stage.ending("passed"), stage.ending("passed"), ran=1)
    assert code_of(client.wait, left.id) == "cut_off"
    with closing(client.follow(batch.id)) as ending:
        assert next(ending).id == first.id
        assert code_of(next, ending) == "cut_off"
    assert client.cancel(batch.id).counts == {"passed": 1, "cancelled": 1}


def test_every_page_of_a_long_batch_is_read(client, stage):
    batch = stage.host.tasks.submit([stage.case(None, rounds=91) for _ in range(11)])
    assert len({task.id for task in client.tasks(batch.id)}) == 1001


def test_giving_up_leaves_the_task_running(client, stage, code_of):
    with running(stage) as (task, _):
        assert code_of(client.wait, task.id, timeout=0.1) == "timeout"
        assert client.task(task.id).status == "running"


def test_each_failure_has_its_code(remote, client, url, tmp_path, code_of):
    (cases := tmp_path / "bad.yaml").write_text("cases: [{id: A}]")
    with pytest.raises(remote.ClientError, match=r"bad\.yaml.*title"):
        client.submit(cases)
    assert code_of(client.submit_prompt, "打开设置", mode="absent") == "invalid_request"
    assert code_of(list, client.follow("no?such#batch")) == "not_found"
    for path, token, code in (
        ("/qa", "wrong", "unauthorized"),
        ("/portal", TOKEN, "unexpected_reply"),
        ("/moved", TOKEN, "unexpected_reply"),
    ):
        with remote.Client(url.replace("/qa", path), token) as other:
            assert code_of(other.batch, "b1") == code


def test_a_host_that_has_stopped_is_unreachable(remote, host, code_of):
    with serving(host.get(WebApp).asgi(TOKEN)) as address:
        client = remote.Client(address, TOKEN)
        assert code_of(client.batch, "b1") == "not_found"
    with client:
        assert code_of(client.batch, "b1") == "unreachable"


@pytest.mark.parametrize("address", ["http://qa.invalid", "qa:8420", "http://127.0.0.1/?token=a"])
def test_an_unsafe_or_unfit_address_is_refused_before_anything_is_sent(remote, address):
    with pytest.raises(ValueError, match="http"):
        remote.Client(address, TOKEN)


def test_it_has_no_way_to_write_a_persons_judgement(remote):
    assert {name for name in vars(remote.Client) if not name.startswith("_")} == {
        *("submit", "submit_prompt", "batch", "task", "tasks", "follow", "wait", "cancel"),
        *("download_report", "download_evidence", "close"),
    }
