"""The built distribution, installed with pip away from the checkout and used as a tester would."""

import hashlib
import html
import os
import re
import subprocess
import sys
import sysconfig
import urllib.request
import zipfile
from pathlib import Path

import docx
import pytest

from tests.support.contrib import contrib_site

ROOT = Path(__file__).parent.parent
PACKAGES = (
    "kernel/artemis_host",
    "hookspecs/artemis_hookspecs",
    "builtin_plugins/artemis_builtins",
)
CASES = """
apps: {editor: [mousepad, --disable-server]}
settings: {script.timeout: 3}
cases:
  - {id: "TRUE", title: 正确, steps: [launch: editor, type: 你好，世界, expect: {text: 你好，世界}]}
  - {id: "FALSE", title: 错误, steps: [launch: editor, type: 你好, expect: {text: 再见}]}
  - {id: NONE, title: 没有检查, steps: [launch: editor, type: 你好]}
"""


def quietly(*command):
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """Built from the source distribution, so that a file missing from either shows."""
    folder = tmp_path_factory.mktemp("dist")
    quietly(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, ROOT)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def installed(wheel, tmp_path_factory):
    """The command of a new environment that borrows only the dependencies from this one."""
    environment = tmp_path_factory.mktemp("installed")
    quietly(sys.executable, "-m", "venv", "--without-pip", environment)
    pip = [sys.executable, "-m", "pip", "--python", environment / "bin/python", "install"]
    [site] = environment.glob("lib/*/site-packages")
    borrowed = tmp_path_factory.mktemp("dependencies")
    for each in Path(sysconfig.get_path("purelib")).iterdir():
        if "artemis" not in each.name:
            (borrowed / each.name).symlink_to(each)
    (site / "dependencies.pth").write_text(str(borrowed))
    quietly(*pip, "--no-deps", "--no-index", wheel)
    (site / "timing.pth").write_text(str(contrib_site("artemis-timing", tmp_path_factory)))
    return [environment / "bin/artemis"]


def test_the_wheel_holds_every_file_of_the_packages(wheel):
    files = {
        str(path.relative_to((ROOT / package).parent))
        for package in PACKAGES
        for path in (ROOT / package).rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    with zipfile.ZipFile(wheel) as archive:
        assert files - set(archive.namelist()) == set()


def test_the_manuals_examples_are_strictly_typed(installed, tmp_path, tmp_path_factory):
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("contrib/*/README.md")]
    for page in set(pages) - {ROOT / "docs/hooks.md"}:
        text = page.read_text("utf-8")
        for block in re.finditer(r"```python\n(.*?)```", text, re.DOTALL):
            # Padded, so that mypy's line numbers are the page's.
            line = text.count("\n", 0, block.start(1))
            name = re.sub(r"\W", "_", f"{page.relative_to(ROOT)}_{line}")
            (tmp_path / f"{name}.py").write_text("\n" * line + block[1], "utf-8")
    (tmp_path / "wrong.py").write_text("from artemis_host import Host\nHost(7).tasks.run('a')\n")
    sites = [contrib_site(name, tmp_path_factory) for name in ("artemis-client", "pytest-artemis")]
    result = subprocess.run(
        [installed[0].with_name("python"), "-m", "mypy", "--strict", "--no-error-summary", "."],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sites))},
        capture_output=True,
        text=True,
    )
    # The planted mistakes show that the wheel's types were really read.
    files = [line.partition(":")[0] for line in result.stdout.splitlines()]
    assert files == ["wrong.py", "wrong.py"], result.stdout + result.stderr


def test_the_main_job_with_an_extension_installed_by_pip(installed, artemis, tmp_path):
    (tmp_path / "cases.yaml").write_text(CASES, encoding="utf-8")
    refusal = artemis("run", "cases.yaml", program=installed, exit=2).stderr
    assert "artemis plugin enable cua-driver" in refusal
    artemis("plugin", "enable", "cua-driver", program=installed)
    tasks = artemis.json("run", "cases.yaml", "--jobs", "2", program=installed, exit=1)["tasks"]
    assert [task["verdict"] for task in tasks] == ["passed", "failed", "unverified"]
    assert artemis.survivors() == []

    task = artemis.json("show", tasks[0]["id"], program=installed)
    launch, *others = task["steps"]
    pictures = [
        launch["after"],
        *(step[moment] for step in others for moment in ("before", "after")),
    ]
    assert others[0]["before"]["sha256"] != others[0]["after"]["sha256"]

    artemis(
        "export",
        task["id"],
        "--format",
        "docx",
        "-o",
        "r.docx",
        "--language",
        "en",
        program=installed,
    )
    assert "Time by tool" in " ".join(p.text for p in docx.Document(tmp_path / "r.docx").paragraphs)
    with zipfile.ZipFile(tmp_path / "r.docx") as archive:
        embedded = {hashlib.sha256(archive.read(name)).hexdigest() for name in archive.namelist()}
    assert launch["after"]["sha256"] in embedded

    server = artemis.start(
        "serve", "--port", "0", "--json", program=installed, env={"ARTEMIS_TOKEN": "t" * 20}
    )
    address = re.search(r"http://127\.0\.0\.1:\d+", server.stdout.readline())[0]
    request = urllib.request.Request(
        f"{address}/tasks/{task['id']}", headers={"Authorization": "Bearer " + "t" * 20}
    )
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
        page = html.unescape(reply.read().decode())
    assert "Time by tool" in page
    assert [picture["id"] for picture in pictures if picture["id"] not in page] == []
