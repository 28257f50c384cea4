"""Offers the `cua-driver` package: desktop control through the Cua Driver."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

from artemis_hookspecs import Diagnosis, hookimpl

_INHERITED = ("PATH", "HOME", "LANG", "LD_LIBRARY_PATH", "SYSTEMROOT", "XDG_DATA_HOME")


@hookimpl
def artemis_packages() -> Iterable[Path]:
    return [Path(__file__).with_name("package")]


@hookimpl
def artemis_diagnose() -> Iterable[Diagnosis]:
    on_linux = [diagnose_fonts(), diagnose_imagemagick()] if sys.platform == "linux" else []
    return [diagnose_driver(), *on_linux]


def _probe(*argv: str | Path, **variables: str) -> subprocess.CompletedProcess[str]:
    """The host's own environment may hold keys, which these programs have no use for."""
    inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    return subprocess.run(argv, env=inherited | variables, capture_output=True, text=True)


def diagnose_driver() -> Diagnosis:
    from artemis_builtins.cua.binary import DRIVER_VERSION, ENVIRONMENT, driver_binary

    name = "Cua Driver"
    try:
        result = _probe(driver_binary(), "--version", **ENVIRONMENT)
    except OSError as error:
        return Diagnosis(name, False, str(error), f"Run `pip install cua-driver=={DRIVER_VERSION}`")
    if result.returncode:
        remedy = "On Debian or Ubuntu, run `sudo apt install libx11-6 libxi6 libxkbcommon0`"
        return Diagnosis(name, False, result.stderr.strip(), remedy)
    return Diagnosis(name, True, result.stdout.strip())


def diagnose_fonts() -> Diagnosis:
    name = "Chinese fonts"
    if shutil.which("fc-list") and _probe("fc-list", "-q", ":lang=zh").returncode == 0:
        return Diagnosis(name, True, "installed")
    detail = "none, so screenshots show Chinese text as boxes"
    return Diagnosis(name, False, detail, "Run `sudo apt install fontconfig fonts-noto-cjk`")


def diagnose_imagemagick() -> Diagnosis:
    """The driver runs its `import` where the X server refuses a window's picture."""
    name = "ImageMagick"
    if shutil.which("import"):
        return Diagnosis(name, True, "installed")
    detail = "missing, so a window that is partly off the screen cannot be captured"
    return Diagnosis(name, False, detail, "Run `sudo apt install imagemagick`")
