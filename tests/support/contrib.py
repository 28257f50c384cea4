"""Installs distributions with pip, into folders that only the asking test can see.

Import the fixture `contrib` into a `conftest.py`, and call it before opening a host.
"""

import os
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest

CONTRIB = Path(__file__).parents[2] / "contrib"


def pip_install(source, site):
    """Build and install a project into the folder `site`; its commands go to `site/bin`."""
    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--no-compile"]
    command = [sys.executable, "-m", "pip", "install", *offline, "--target", site, source]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return site


@cache
def _installed(name, base):
    return pip_install(CONTRIB / name, base / f"site-{name}")


def contrib_site(name, tmp_path_factory):
    """The folder that a distribution of contrib/ is installed in, once for all tests."""
    return _installed(name, tmp_path_factory.getbasetemp())


@pytest.fixture
def contrib(tmp_path_factory, monkeypatch):
    """`contrib("artemis-timing")` installs it for this test and its subprocesses."""

    def install(name):
        site = contrib_site(name, tmp_path_factory)
        monkeypatch.syspath_prepend(site)
        monkeypatch.setenv("PYTHONPATH", str(site), prepend=os.pathsep)
        return site

    return install
