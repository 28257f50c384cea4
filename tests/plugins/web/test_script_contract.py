"""What the manual promises to other plugins' scripts and templates exists, and is all they use."""

import re
from pathlib import Path

import artemis_builtins
from tests.support.console import running

PLUGINS = Path(artemis_builtins.__path__[0])
MANUAL = Path(__file__).parents[3] / "docs/adding-pages.md"
CONTRACT = MANUAL.read_text("utf-8").partition("## What a plugin may rely on")[2]
EXPORTS = set(re.findall(r"^\| `(\w+\.js)` \| `(\w+)\(", CONTRACT, re.MULTILINE))
ELEMENTS = set(re.findall(r"`([#.][a-z-]+)`", CONTRACT))
MACROS = set(re.findall(r"`ui\.(\w+)`", CONTRACT))


def text_of_others(*patterns):
    paths = (path for pattern in patterns for path in PLUGINS.glob(pattern))
    return "\n".join(
        path.read_text("utf-8") for path in paths if PLUGINS / "web" not in path.parents
    )


def test_what_is_promised_is_there(stage, page):
    with running(stage) as (task, _):
        page.goto(f"/tasks/{task.id}")
        assert [each for each in ELEMENTS if not page.locator(each).count()] == []
        kind_of = """async ([module, name]) => {
          const base = document.querySelector("script[src$='/web/console.js']").src;
          return typeof (await import(new URL(module, base)))[name];
        }"""
        assert {page.evaluate(kind_of, list(each)) for each in EXPORTS} == {"function"}
    parts = (PLUGINS / "web/templates/parts.html").read_text("utf-8")
    assert MACROS.issubset(re.findall(r"{% macro (\w+)", parts))


def test_other_plugins_use_nothing_else():
    scripts = text_of_others("*/static/*.js", "*/static/*.css")
    imports = re.findall(r'import {([^}]*)} from "\.\./web/(\w+\.js)"', scripts)
    used = {(module, name) for names, module in imports for name in re.findall(r"\w+", names)}
    assert used
    assert used - EXPORTS == set()

    templates = text_of_others("*/templates/*.html")
    assert set(re.findall(r"\bui\.(\w+)\(", templates)) - MACROS == set()
    ours = "".join(path.read_text("utf-8") for path in PLUGINS.glob("web/templates/*.html"))
    private = set(re.findall(r' id="([a-z-]+)"', ours)) - set(re.findall(r' id="(.*?)"', templates))
    named = set(re.findall(r'(?:#|getElementById\(")([a-z][a-z-]+)', scripts))
    assert {f"#{name}" for name in named & private} - ELEMENTS == set()
