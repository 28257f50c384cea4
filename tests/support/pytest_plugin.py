"""A copy of pytest-artemis that only the sessions started for it can see."""

import subprocess
import sys
from pathlib import Path

SOURCE = Path(__file__).parents[2] / "contrib/pytest-artemis"


def install(folder):
    """Returns the environment in which `-p artemis` finds it, and no plugin loads unasked."""
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    options = ["--no-deps", "--no-index", "--no-build-isolation", "--target", folder]
    result = subprocess.run([*pip, *options, SOURCE], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return {"PYTHONPATH": str(folder), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_ADDOPTS": ""}
