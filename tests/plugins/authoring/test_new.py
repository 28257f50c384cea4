import hashlib
import json
import os
import subprocess
import sys
from pathlib import Path

import docx
import pytest
from starlette.testclient import TestClient

from artemis_hookspecs import WebApp
from tests.support.contrib import pip_install


def python(*arguments, cwd=None):
    result = subprocess.run([sys.executable, *arguments], cwd=cwd, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def words(path):
    return " ".join(docx.Document(path).element.body.itertext())


def test_a_tool_package_from_nothing_to_a_report(command, tutorial, host):
    outputs = [command(*line[1:]) for line in tutorial("A tool package", "sh")]
    assert "0 not run, 0 failed" in outputs[1]
    [task] = command.json("tasks")
    assert task["verdict"] == "passed"
    [note] = command.json("show", task["id"])["steps"][0]["calls"][0]["evidence"]
    assert note["sha256"] == hashlib.sha256("你好，世界".encode()).hexdigest()
    console = TestClient(host.get(WebApp).asgi(None))
    assert "备注.txt" in console.get(f"/tasks/{task['id']}").text
    command("export", task["id"], "-o", "report.docx")
    assert "备注.txt" in words("report.docx")
    assert "common.record" in [each["id"] for each in command.json("check", "notes.zip")["passed"]]


def test_the_tutorials_own_tool(command, tutorial):
    command("plugin", "new", "notes")
    declared = json.loads(Path("notes/plugin.json").read_bytes())
    declared["capabilities"]["tools"] |= json.loads(tutorial("A tool package", "json")[0])
    Path("notes/plugin.json").write_text(json.dumps(declared))
    server, [tool] = Path("notes/server.py"), tutorial("A tool package", "py")
    server.write_text(
        server.read_text("utf-8").replace("server.run()", f"{tool}server.run()"), "utf-8"
    )
    save = "{call: notes.save, with: {filename: a.txt}}"
    steps = f"[{save}, call: notes.count, expect: {{data: {{count: 1}}}}]"
    Path("count.yaml").write_text(f"cases: [{{id: C-1, title: Counts, steps: {steps}}}]")
    command("plugin", "install", "notes")
    command("plugin", "enable", "notes")
    command("run", "count.yaml")


def test_a_workspace_package_reaches_the_report(command, tutorial):
    for line in tutorial("A workspace package", "sh"):
        command(*line[1:])
    Path("wait.yaml").write_text("cases: [{id: W-1, title: Waits, steps: [wait: 0.01]}]")
    [task] = command.json("run", "wait.yaml", exit=1)["tasks"]
    command("export", task["id"], "-o", "report.docx")
    assert "Cause" in words("report.docx")


def test_an_extension_from_nothing_to_a_report(command, artemis, tutorial, tmp_path):
    new, check, pip, configure = tutorial("A pip extension", "sh")
    command(*new[1:])
    assert "2 passed" in artemis(*check[1:]).stdout
    installed = {"PYTHONPATH": str(pip_install(pip[-1], tmp_path / "site"))}
    artemis(*configure[1:], env=installed)
    Path("wait.yaml").write_text("cases: [{id: W-1, title: Waits, steps: [wait: 0.01]}]")
    [task] = artemis.json("run", "wait.yaml", env=installed, exit=1)["tasks"]
    artemis("export", task["id"], "-o", "report.docx", env=installed)
    assert "测试一组" in words("report.docx")
    assert "pip wheel" in command("plugin", "pack", "signoff", exit=2)


@pytest.mark.parametrize(
    ("name", "old", "new", "advice"),
    [
        ("pyproject.toml", "points.artemis_host", "points.other", "name its module under"),
        (
            "artemis_faulty/__init__.py",
            "import Facts",
            "import Fats",
            "cannot be imported (ImportError",
        ),
        (
            "artemis_faulty/__init__.py",
            "artemis_settings",
            "artemis_setting",
            "no hook 'artemis_setting'",
        ),
        ("artemis_faulty/__init__.py", "task.step_count", "task.count", "raised AttributeError"),
    ],
)
def test_a_faulty_extension_fails_its_check(command, request, name, old, new, advice):
    request.addfinalizer(lambda: sys.modules.pop("artemis_faulty", None))
    command("plugin", "new", "faulty", "--kind", "extension")
    path = Path("faulty", name)
    path.write_text(path.read_text().replace(old, new))
    [failed] = command.json("check", "faulty", "--live", exit=1)["failed"]
    assert advice in failed["detail"]


def test_an_extensions_check_covers_the_package_that_it_bundles(command, request):
    request.addfinalizer(lambda: sys.modules.pop("artemis_effort", None))
    command("plugin", "new", "artemis-effort", "--kind", "extension")
    assert 'name = "artemis-effort"' in Path("artemis-effort/pyproject.toml").read_text()
    module = Path("artemis-effort/artemis_effort/__init__.py")
    manual = (Path(__file__).parents[3] / "docs/extensions.md").read_text("utf-8")
    module.write_text(manual.partition("## Bundle a package")[2].split("```")[1][len("python") :])
    [failed] = command.json("check", "artemis-effort", "--live", exit=1)["failed"]
    assert "plugin.json: cannot be read" in failed["detail"]
    command("plugin", "new", module.with_name("package"), "--kind", "workspace", "--id", "effort")
    assert "accepted its package effort" in command("check", "artemis-effort", "--live")


def test_the_templates_and_the_manual_pass_their_own_tests(command, tutorial, monkeypatch):
    for kind in ("tool", "workspace", "extension"):
        command("plugin", "new", f"my-{kind}", "--kind", kind)
        python("-m", "ruff", "check", "--isolated", "--select", "F,B", f"my-{kind}")
    Path("test_manual.py").write_text(tutorial("Testing", "python")[0])
    # The fixtures must keep this from their hosts.
    monkeypatch.setenv("ARTEMIS_RUN_MAX_STEPS", "1")
    options = [
        "-q",
        "--import-mode=importlib",
        "-o",
        "pythonpath=my-extension",
        "-p",
        "no:hypothesispytest",
    ]
    assert "5 passed" in python("-m", "pytest", *options)


@pytest.mark.parametrize(
    ("folder", "id"), [("My Notes_2", "my-notes-2"), ("便签", "my-plugin"), ("007-notes", "notes")]
)
def test_the_id_comes_from_the_folder(command, host, folder, id):
    Path(folder).mkdir()
    command("plugin", "new", folder)
    assert host.packages.install(folder).id == id


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["taken"], "is not empty"),
        (["taken/mine.txt"], "Not a directory"),
        (["fresh", "--id", "No Good"], "lowercase letters"),
        (["files"], "is a plugin of this host"),
        (["host", "--kind", "extension"], "the module artemis_host exists"),
    ],
)
def test_nothing_is_written_when_it_is_refused(command, arguments, advice):
    Path("taken").mkdir()
    Path("taken/mine.txt").write_text("mine")
    assert advice in command("plugin", "new", *arguments, exit=2)
    assert {*os.listdir(), *os.listdir("taken")} <= {"home", "taken", "mine.txt"}  # noqa: PTH208
