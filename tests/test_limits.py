"""The table of limits gives the code's own figures, and input past them does no harm."""

import pkgutil
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
TABLE = (ROOT / "docs/limits.md").read_text("utf-8").partition("|---|")[2]
UNITS = {"": 1, "kB": 10**3, "MB": 10**6, "GB": 10**9, "KiB": 2**10, "MiB": 2**20, "GiB": 2**30}
FIGURE = r"(\d[\d,]*) ?([kKMG]i?B)?"


def constant(name):
    value = pkgutil.resolve_name(
        name if name.startswith("artemis_") else f"artemis_builtins.{name}"
    )
    return value * UNITS["MB"] if name.endswith("_MEGABYTES") else value


def test_each_figure_is_the_constant_named_after_it():
    figures = re.findall(rf"{FIGURE}<!-- (.+?) -->", TABLE)
    assert len(figures) == TABLE.count("<!--") > 0
    documented = [
        (name, int(number.replace(",", "")) * UNITS[unit])
        for number, unit, names in figures
        for name in names.split()
    ]
    assert documented == [(name, constant(name)) for name, _ in documented]


def test_each_figure_beside_a_setting_is_its_default(host):
    rows = re.findall(rf"\| {FIGURE} \| `([\w.]+)` \|", TABLE)
    documented = {key: int(number.replace(",", "")) for number, _, key in rows}
    assert "limits.reply_mb" in documented
    assert documented == {key: host.settings.get(key) for key in documented}


def test_input_past_a_limit_is_refused_under_a_cap_on_memory_and_cpu_time(tmp_path):
    command = [sys.executable, "-m", "tests.fuzz.oversized", tmp_path]
    child = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert child.stdout.endswith("All were refused.\n"), child.stdout[-300:] + child.stderr
