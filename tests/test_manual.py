"""The examples of the general manual pages, run as they are written."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.packages import install_probe, passing

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


def type_commands(artemis, block):
    return [artemis(*shlex.split(line)[1:]).stdout for line in block.splitlines()]


def test_the_readmes_first_case(artemis, tmp_path):
    (tmp_path / "editor.yaml").write_text(blocks("README.md", "yaml")[0], encoding="utf-8")
    [commands] = [block for block in blocks("README.md", "sh") if "artemis run" in block]
    assert "passed" in type_commands(artemis, commands)[-1]
    assert artemis.survivors() == []


def test_the_chinese_quick_start(artemis, tmp_path):
    page = "docs/quick-start.zh.md"
    (tmp_path / "用例.csv").write_text(blocks(page, "csv")[0], encoding="utf-8")
    assert "1 passed" in type_commands(artemis, blocks(page, "sh")[0])[-1]


def test_the_complete_package(artemis, tmp_path):
    (tmp_path / "notes").mkdir()
    for name, language in (
        ("notes/plugin.json", "json"),
        ("notes/server.py", "python"),
        ("notes.yaml", "yaml"),
    ):
        (tmp_path / name).write_text(blocks("docs/packages.md", language)[0], encoding="utf-8")
    assert "1 passed" in type_commands(artemis, blocks("docs/packages.md", "sh")[0])[-1]


def test_the_result_envelope(open_host, functions):
    install_probe(host := open_host(plugins=[functions]))
    envelope = {"envelope": json.loads(blocks("docs/packages.md", "json")[1])}
    case = functions.case(
        lambda run: passing(run.call("probe", "reply", envelope)), plugins=["probe"]
    )
    [call] = host.tasks.run(case).calls
    assert (call.outcome, call.error.code) == ("failed", "locked")


@pytest.mark.parametrize("number", range(len(blocks("docs/extensions.md", "python"))))
def test_the_python_examples_run_and_print_nothing(number, tmp_path):
    (tmp_path / "example.py").write_text(blocks("docs/extensions.md", "python")[number], "utf-8")
    result = subprocess.run(
        [sys.executable, "example.py"], cwd=tmp_path, capture_output=True, text=True
    )
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")


def test_the_documented_defaults_are_the_real_ones(host):
    rows = re.findall(
        r"^\| `(\w+\.\w+)` \| (\S+) \|", (ROOT / "docs/running.md").read_text("utf-8"), re.MULTILINE
    )
    assert len(rows) > 10
    assert {key: str(host.settings.get(key)).removesuffix(".0") for key, _ in rows} == dict(rows)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    def leads_somewhere(file, heading):
        target = page.parent / (file or page.name)
        return target.exists() and (not heading or heading in anchors(target))

    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8"))
    assert [link for link in links if not leads_somewhere(*link)] == []
