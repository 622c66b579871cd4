"""The long form of the fault run: `make chaos ARGS="--first 1 --seeds 20"`."""

import argparse
import shutil
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import uvloop

from tests.chaos.faults import EVERY_KIND
from tests.chaos.run import fault_run

PLAN = [*EVERY_KIND, ("kill", "runner"), ("freeze", "runner")]

parser = argparse.ArgumentParser(description="Runs Duely under load and faults, and checks its promises.")
parser.add_argument("--first", type=int, default=1, help="the first seed")
parser.add_argument("--seeds", type=int, default=1, help="how many seeds to run")
parser.add_argument("--seconds", type=int, default=55, help="how long each seed's load lasts")
arguments = parser.parse_args()

totals = Counter()
for seed in range(arguments.first, arguments.first + arguments.seeds):
    folder, began = Path(tempfile.mkdtemp(prefix=f"duely-chaos-{seed}-")), time.monotonic()
    history, problems = uvloop.run(fault_run(folder, seed, arguments.seconds, PLAN))
    in_review = len({event["subject"] for event in history.events if event["type"] == "run.needs_review"})
    in_review += sum(line["response"]["success"] is None for lines in history.summaries.values() for line in lines)
    counts = Counter(runs=history.runs, faults=history.fired_faults.total(), charges=len(history.charges))
    counts.update(in_review=in_review, problems=len(problems))
    totals.update(counts)
    print(f"seed {seed}: {dict(counts)} in {time.monotonic() - began:.0f} s", *problems[:10], sep="\n  ", flush=True)
    if problems:
        print(f"  the logs are in {folder}")
    else:
        shutil.rmtree(folder)
print(f"{arguments.seeds} seeds: {dict(totals)}")
sys.exit(bool(totals["problems"]))
