"""Fuzzes one reader: `python -m tests.fuzz READER MINUTES`. It exits with 1 if it finds a fault."""

import argparse
import hashlib
import os
import resource
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.fuzz.campaign import Campaign
from tests.fuzz.readers import READERS, opened

MEMORY = 3 * 2**30

parser = argparse.ArgumentParser("python -m tests.fuzz", description=__doc__)
parser.add_argument("reader", choices=READERS)
parser.add_argument("minutes", type=float, help="0 only replays the inputs that were kept")
parser.add_argument("--seed", type=int, default=time.time_ns() % 10**6)
parser.add_argument("--faults", type=Path, default=Path("build/fuzz"), help="where they are kept")
args = parser.parse_args()
resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
(kept := args.faults / args.reader).mkdir(parents=True, exist_ok=True)

with TemporaryDirectory() as scratch:
    os.environ["ARTEMIS_DEVICE_LOCKS"] = f"{scratch}/devices"
    with opened(Path(scratch)) as readers:
        reader = readers[args.reader]
        campaign = Campaign(reader, args.seed)
        reader.export_in_every_format = True
        for path in sorted(kept.glob("*.input")):
            print(f"{path}: {campaign.feed(path.read_bytes())}", flush=True)
        reader.export_in_every_format = False
        started, spent, written = time.monotonic(), sum(os.times()[:4]), {}
        while time.monotonic() < started + args.minutes * 60:
            campaign.step()
            for kind, (content, details) in campaign.faults.items() - written.items():
                path = kept / hashlib.sha256(ascii(kind).encode()).hexdigest()[:8]
                path.with_suffix(".input").write_bytes(content)
                path.with_suffix(".txt").write_text(f"{kind}\n{details}", "utf-8", "replace")
            written = dict(campaign.faults)

print(
    f"{args.reader}, seed {args.seed}: {campaign.outcomes.total()} inputs in "
    f"{time.monotonic() - started:.0f} s, {sum(os.times()[:4]) - spent:.0f} s of CPU"
)
for outcome, count in campaign.outcomes.most_common():
    print(f"{count:8} {ascii(outcome)[1:-1]}")
raise SystemExit(bool(campaign.faults))
