import os
import pty
import select
import shutil
import signal
import zipfile
from http.cookiejar import CookieJar
from pathlib import Path
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

import pytest

from tests.support.waiting import eventually


def program(path, script):
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    return path


@pytest.fixture
def broken_browser(tmp_path):
    return program(tmp_path / "broken-browser", "exit 3")


def test_the_demo_finds_the_samples_bug_and_writes_reports(artemis, home, tmp_path):
    result = artemis.json("demo", "--dir", tmp_path / "演示 folder")
    assert [task["verdict"] for task in result["tasks"]] == ["passed", "passed", "failed"]
    assert "¥228.00" in result["tasks"][2]["reason"]
    assert [Path(each).suffix for each in result["reports"]] == [*[".docx"] * 4, ".xlsx", ".html"]
    assert "SHOP-3" in Path(result["reports"][-1]).read_text("utf-8")
    with zipfile.ZipFile(result["reports"][0]) as report:
        assert "李小茗" in report.read("word/document.xml").decode()
        assert any(name.startswith("word/media/") for name in report.namelist())
    assert len(artemis.json("--home", result["home"], "tasks")) == 3
    assert not home.exists()
    assert not artemis.survivors()


def test_a_demo_that_goes_wrong_exits_1_and_can_run_again(artemis, broken_browser, tmp_path):
    for _ in range(2):
        output = artemis("demo", "--browser", broken_browser, "--dir", "demo", exit=1).stdout
        assert "did not end as designed: see SHOP-1, SHOP-2, SHOP-3" in output
        assert f"artemis --home {tmp_path}/demo/home serve" in output


def test_at_a_terminal_it_opens_the_console_until_interrupted(artemis, broken_browser, tmp_path):
    link = tmp_path / "link"
    record = f'env > {link}.env; printf %s "$1" > {link}.new && mv {link}.new {link}'
    opener = program(tmp_path / "opener", record)
    ours, terminal = pty.openpty()
    with os.fdopen(ours, "rb", buffering=0) as screen, os.fdopen(terminal, "wb"):
        demo = artemis.start(
            *("demo", "--dir", "demo"),
            env={
                "BROWSER": str(opener),
                "ARTEMIS_DEMO_BROWSER": str(broken_browser),
                "OPENAI_API_KEY": "a-key",
            },
            stdin=terminal,
            stdout=terminal,
        )

        def opened():
            if select.select([screen], [], [], 0)[0]:
                screen.read(65536)
            return link.exists()

        eventually(opened, "the console is opened", timeout=180)
        assert "a-key" not in link.with_suffix(".env").read_text()
        client = build_opener(ProxyHandler({}), HTTPCookieProcessor(CookieJar()))
        with client.open(link.read_text()) as page:
            assert "SHOP-3" in page.read().decode()
        demo.send_signal(signal.SIGINT)
        assert demo.wait() == 1
    assert "Traceback" not in demo.stderr.read()


@pytest.mark.parametrize(
    ("found", "advice"),
    [([], "apt-get install chromium"), (["chromium"], "artemis demo --desktop current")],
)
def test_a_missing_part_is_named_and_the_users_desktop_left_alone(
    artemis, tmp_path, monkeypatch, found, advice
):
    for name in found:
        (tmp_path / name).symlink_to(shutil.which(name))
    monkeypatch.setenv("PATH", str(tmp_path))
    result = artemis("demo", "--dir", "demo", exit=None)
    assert result.returncode
    assert advice in result.stderr
    assert artemis.json("--home", Path("demo/home"), "tasks") == []
