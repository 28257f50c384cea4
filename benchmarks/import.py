"""Importing Allure results and writing the offline report, beside `allure generate`."""

import io
import json
import os
import random
import subprocess
import sys
import tempfile
import uuid
from pathlib import Path

from PIL import Image

from benchmarks.measure import Result, scratch_folder

ALLURE = "allure@3.18.0"
TOOLS = Path(__file__).parent.parent / "node_modules" / ".benchmarks"
ARTEMIS = [sys.executable, "-m", "artemis_host"]


def write_results(folder, count, padding=0):
    """Ten steps and a picture of its own in each result; one in ten fails."""
    folder.mkdir()
    chance = random.Random(count)
    for number in range(count):
        key, start = uuid.UUID(int=chance.getrandbits(128)), 1_770_000_000_000 + number * 1000
        Image.frombytes("RGB", (8, 8), chance.randbytes(192)).save(picture := io.BytesIO(), "PNG")
        (folder / f"{key}-attachment.png").write_bytes(
            picture.getvalue() + chance.randbytes(padding)
        )
        steps = [
            {
                "name": f"第 {n} 步：打开页面 {number}",
                "status": "passed",
                "start": at,
                "stop": at + 90,
            }
            for n, at in enumerate(range(start, start + 1000, 100), 1)
        ]
        shot = {"name": "screen", "source": f"{key}-attachment.png", "type": "image/png"}
        steps[-1]["attachments"] = [shot]
        result = {
            "uuid": str(key),
            "historyId": key.hex,
            "name": f"test_{number}",
            "fullName": f"shop.suite_{number % 50}#test_{number}",
            "status": "passed" if number % 10 else "failed",
            "statusDetails": {} if number % 10 else {"message": f"expected 3, got {number}"},
            "start": start,
            "stop": start + 1000,
            "labels": [{"name": "suite", "value": f"suite_{number % 50}"}],
            "steps": steps,
        }
        (folder / f"{key}-result.json").write_text(json.dumps(result), "utf-8")
    return folder


def new_folder(scratch):
    """Nothing is deleted between rounds: ext4 is slow to make files where some have just gone."""
    return Path(tempfile.mkdtemp(dir=scratch))


def cost(command, cwd):
    """CPU seconds, peak MB and standard output. A launcher keeps our own peak out of it."""
    launcher = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
        "used = resource.getrusage(resource.RUSAGE_CHILDREN);"
        "print(used.ru_utime + used.ru_stime, used.ru_maxrss * 1024 / 1e6)"
    )
    env = os.environ | {"ARTEMIS_HOME": str(cwd / "home"), "ALLURE_NO_ANALYTICS": "true"}
    os.sync()  # No side pays for writing out another's files.
    output = subprocess.check_output(
        [sys.executable, "-c", launcher, *command], cwd=cwd, env=env, text=True
    )
    said, _, figures = output.rstrip().rpartition("\n")
    return *map(float, figures.split()), said


def ours(scratch, results):
    cpu, peak, said = cost([*ARTEMIS, "import", results], cwd := new_folder(scratch))
    batch = said.split()[1].rstrip(":")
    more, later, _ = cost([*ARTEMIS, "export", batch, "--format", "html", "-o", "ours"], cwd)
    assert (cwd / "ours" / "index.html").is_file()
    return cpu + more, max(peak, later), f"{cpu:.1f} to import, {more:.1f} to export"


def theirs(scratch, results):
    program = TOOLS / "node_modules" / ".bin" / "allure"
    if not program.exists():
        install = ["npm", "install", "--silent", "--no-audit", "--ignore-scripts", "--prefix"]
        subprocess.run([*install, TOOLS, ALLURE], check=True)
    cpu, peak, _ = cost([program, "generate", results, "-o", "theirs"], new_folder(scratch))
    return cpu, peak


def run():
    with scratch_folder() as scratch:
        for count, share in ((1000, 0.5), (10_000, 0.333)):
            results = write_results(scratch / str(count), count)
            rounds = [(ours(scratch, results), theirs(scratch, results)) for _ in range(2)]
            (cpu, peak, parts), (their_cpu, their_peak) = map(min, zip(*rounds, strict=True))
            detail = f"{cpu:.1f} ({parts}) against {their_cpu:.1f} CPU-s, the better of two each"
            name = f"of Allure's CPU for {count:,} results"
            yield Result(name, cpu / their_cpu, at_most=share, detail=detail)
            detail = f"{peak:.0f} against {their_peak:.0f} MB"
            yield Result("of its memory", peak / their_peak, at_most=0.5, detail=detail)
        cpu, peak, _ = ours(scratch, write_results(scratch / "large", 2000, 300_000))
        name = "for 2,000 results with 300 kB screenshots"
        yield Result(name, peak, "MB", at_most=200, detail=f"{cpu:.1f} CPU-s")
