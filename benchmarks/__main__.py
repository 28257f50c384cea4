"""Prints each measured figure beside its target, and exits 1 if one misses or breaks."""

import importlib
import sys
import time
import traceback
from pathlib import Path


def main(names):
    modules = Path(__file__).parent.glob("[!_]*.py")
    known = sorted(path.stem for path in modules if "\ndef run(" in path.read_text("utf-8"))
    if unknown := set(names) - set(known):
        print(f"no benchmark {', '.join(unknown)}; there are {', '.join(known)}", file=sys.stderr)
        return 2
    missed = False
    for name in names or known:
        print(name, flush=True)
        start = time.monotonic()
        try:
            for result in importlib.import_module(f"benchmarks.{name}").run():
                show(result)
                missed |= not result.met
        except Exception:  # The others take minutes, and are still wanted.
            traceback.print_exc()
            missed = True
        print(f"  {name} took {time.monotonic() - start:.0f} s", flush=True)
    return int(missed)


def show(result):
    bounds = (("≤", result.at_most), ("≥", result.at_least))
    target = " ".join(f"{sign} {n:g} {result.unit}" for sign, n in bounds if n is not None)
    mark = "" if not target else "ok" if result.met else "MISS"
    figure = f"{result.value:.2f} {result.unit}"
    print(f"  {mark:<4}  {figure:>11}  {target:<11}  {result.name}", flush=True)
    if result.detail:
        print(f"{'':<34}{result.detail}", flush=True)


sys.exit(main(sys.argv[1:]))
