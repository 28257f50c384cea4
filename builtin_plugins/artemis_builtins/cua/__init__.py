"""Offers the `cua-driver` package: desktop control through the Cua Driver."""

import shutil
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

from artemis_hookspecs import Diagnosis, hookimpl


@hookimpl
def artemis_packages() -> Iterable[Path]:
    return [Path(__file__).with_name("package")]


@hookimpl
def artemis_diagnose() -> Iterable[Diagnosis]:
    return [diagnose_driver(), *([diagnose_fonts()] if sys.platform == "linux" else [])]


def diagnose_driver() -> Diagnosis:
    from artemis_builtins.cua.binary import DRIVER_VERSION, driver_binary, driver_environment

    name = "Cua Driver"
    try:
        result = subprocess.run(
            [driver_binary(), "--version"], env=driver_environment(), capture_output=True, text=True
        )
    except OSError as error:
        return Diagnosis(name, False, str(error), f"Run `pip install cua-driver=={DRIVER_VERSION}`")
    if result.returncode:
        remedy = "On Debian or Ubuntu, run `sudo apt install libx11-6 libxi6 libxkbcommon0`"
        return Diagnosis(name, False, result.stderr.strip(), remedy)
    return Diagnosis(name, True, result.stdout.strip())


def diagnose_fonts() -> Diagnosis:
    name = "Chinese fonts"
    if shutil.which("fc-list") and subprocess.run(["fc-list", "-q", ":lang=zh"]).returncode == 0:
        return Diagnosis(name, True, "installed")
    detail = "none, so screenshots show Chinese text as boxes"
    return Diagnosis(name, False, detail, "Run `sudo apt install fontconfig fonts-noto-cjk`")
