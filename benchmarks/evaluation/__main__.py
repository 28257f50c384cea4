"""Measures how often a model gives the right verdict on desktop tasks, half of them with a bug."""

import json
import sys
import tempfile
from argparse import ArgumentParser
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path

from artemis_hookspecs import ArtemisError
from artemis_host import Host
from benchmarks.evaluation.rehearsal import scripted_tester
from benchmarks.evaluation.scenarios import SCENARIOS
from benchmarks.evaluation.scoring import SETTINGS, attempt, rates
from tests.support.scripted_model import ScriptedModel


def arguments(argv):
    parser = ArgumentParser("scripts/evaluate", description=__doc__)
    who = parser.add_mutually_exclusive_group(required=True)
    who.add_argument("--model", metavar="NAME", help="as for `artemis run`")
    who.add_argument("--rehearse", action="store_true", help="a scripted stand-in; needs no key")
    parser.add_argument("--model-url", metavar="URL")
    parser.add_argument("--mode", choices=("flash", "pro"), default="flash")
    names = [scenario.name for scenario in SCENARIOS]
    parser.add_argument("--only", nargs="+", choices=names, default=names, metavar="SCENARIO")
    parser.add_argument("--output", type=Path, metavar="DIR", help="default: a temporary folder")
    args = parser.parse_args(argv)
    if args.rehearse and args.mode != "flash":
        parser.error("the stand-in only knows the mode flash")
    return args


def evaluate(args, home):
    with ExitStack() as stack:
        settings = {"model.name": args.model}
        settings |= {"model.url": args.model_url} if args.model_url else {}
        if args.rehearse:
            stand_in = stack.enter_context(ScriptedModel(None))
            settings = stand_in.settings
        host = stack.enter_context(Host(home, settings=SETTINGS | settings))
        host.packages.enable("cua-driver")
        for scenario in (each for each in SCENARIOS if each.name in args.only):
            for bug in (False, True):
                if args.rehearse:
                    stand_in.decide = scripted_tester(scenario)
                yield attempt(host, scenario, bug, args.mode)


def main(argv=None):
    args = arguments(argv)
    folder = args.output or Path(tempfile.mkdtemp(prefix="artemis-evaluation-"))
    trials = []
    try:
        for trial in evaluate(args, folder / "home"):
            trials.append(trial)
            kind = "bug" if trial.bug else "sound"
            why = "" if trial.outcome == "right" else " ".join(trial.reason.split())[:200]
            print(f"{trial.scenario:<12} {kind:<6} {trial.outcome:<14} {why}".strip(), flush=True)
    except ArtemisError as error:
        print(error, file=sys.stderr)
        return 2
    model = args.model or "a scripted stand-in, which measures no model"
    print(f"\n{model} ({args.mode}): {sum(trial.tokens for trial in trials):,} tokens")
    for name, (count, out_of) in rates(trials).items():
        print(f"  {name:<21} {count:>2} of {out_of:<2} {count / out_of:>5.0%}")
    listed = [asdict(trial) | {"outcome": trial.outcome} for trial in trials]
    results = {"model": model, "mode": args.mode, "rates": rates(trials), "trials": listed}
    (folder / "results.json").write_text(json.dumps(results, indent=2), "utf-8")
    print(f"Results: {folder / 'results.json'}\nEvidence: artemis serve --home {folder / 'home'}")
    return int(args.rehearse and any(trial.outcome != "right" for trial in trials))


if __name__ == "__main__":
    sys.exit(main())
