"""The long form of the fault run: `make chaos ARGS="--seeds 20"`, `"--brokers 3"` or `"--from 885bfcf"`."""

import argparse
import logging
import shutil
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import uvloop

from tests.chaos.faults import EVERY_KIND
from tests.chaos.file_checker import is_of_a_record
from tests.chaos.release import BadRelease, install_release
from tests.chaos.run import RESTORE, fault_run
from tests.chaos.upgrade_run import upgrade_run

PLAN = [*EVERY_KIND, ("kill", "runner"), ("freeze", "runner"), ("fail_over", None), RESTORE]
ON_THREE_BROKERS = [("kill_brokers" if kind == "restart_kafka" else kind, service) for kind, service in PLAN]

parser = argparse.ArgumentParser(description="Runs Duely under load and faults, and checks its promises.")
parser.add_argument("--first", type=int, default=1, help="the first seed")
parser.add_argument("--seeds", type=int, default=1, help="how many seeds to run")
parser.add_argument("--seconds", type=int, default=55, help="how long each seed's load lasts")
parser.add_argument("--only", choices=sorted({kind for kind, _ in PLAN}), help="leave out the other kinds of fault")
forms = parser.add_mutually_exclusive_group()
forms.add_argument("--brokers", type=int, choices=[1, 3], default=1, help="with 3, they are killed in turn")
forms.add_argument("--from", dest="commit", help="start on this commit, and upgrade to the working tree under load")
arguments = parser.parse_args()
plan = ON_THREE_BROKERS if arguments.brokers == 3 else PLAN
plan = [(kind, service) for kind, service in plan if arguments.only in (None, kind)]

# The run's own clients meet dead brokers, which is no news.
logging.getLogger("aiokafka").setLevel(logging.CRITICAL)

release = None
if arguments.commit is not None:
    try:
        release = install_release(arguments.commit)
    except BadRelease as error:
        parser.exit(2, f"--from {arguments.commit}: {error}\n")
    print(f"{release.duely} runs {release.commit}: its {release.files} files match git's", flush=True)

totals = Counter()
for seed in range(arguments.first, arguments.first + arguments.seeds):
    folder, began = Path(tempfile.mkdtemp(prefix=f"duely-chaos-{seed}-")), time.monotonic()
    if release:
        run = upgrade_run(folder, seed, arguments.seconds, release)
    else:
        run = fault_run(folder, seed, arguments.seconds, plan, brokers=arguments.brokers)
    try:
        history, problems = uvloop.run(run)
    except Exception as error:
        error.add_note(f"The logs of seed {seed} are in {folder}")
        raise
    reviews = [event for event in history.events if event["type"] == "run.needs_review"]
    in_review = len({event["subject"] for event in reviews if not is_of_a_record(event)})
    in_review += sum(line["response"]["success"] is None for lines in history.summaries.values() for line in lines)
    ledger = history.ledger
    payments = Counter(run["state"] for run in ledger.runs.values())
    in_review += payments["needs_review"]
    charges = len(history.charges) + sum(one.outcome in ("applied", "reversed") for one in ledger.payments)
    counts = Counter(runs=history.runs, faults=history.fired_faults.total(), charges=charges)
    counts.update(in_review=in_review, problems=len(problems))
    totals.update(counts)
    print(f"seed {seed}: {dict(counts)} in {time.monotonic() - began:.0f} s", flush=True)
    fates = Counter(entry.reason or "run" for entries in history.recorded.values() for entry in entries)
    print(f"  changes to schedules: {dict(history.changes)}; their cycles: {dict(fates)}", flush=True)
    endings = dict(Counter(history.states.values()))
    print(f"  the clerk's stories: {dict(history.stories)}; all batches: {endings}", flush=True)
    undos = sum(effect.is_undo for effect in ledger.effects)
    print(f"  orders that wait: {dict(payments)}; outcomes told: {dict(ledger.said)}; {undos} undos", flush=True)
    reasons = Counter(str(run["error"])[:50] for run in ledger.runs.values() if run["state"] == "needs_review")
    print(f"  why those are in review: {dict(reasons.most_common(6))}", flush=True)
    if entries := history.trail.entries:
        repeated = sum(asked.sendings > 1 for asked in history.trail.asked.values())
        print(f"  {len(entries)} audit entries; {repeated} requests were sent more than once", flush=True)
    outage = history.outage
    print(
        f"  an outage of {outage.ended - outage.began:.0f} s struck {len(outage.struck)} runs;"
        f" the router gave up on {len(history.given_up)}; {len(history.signed)} signed calls",
        flush=True,
    )
    if restore := history.restore:
        forgotten = sum(restore.behind_at < call.at < restore.failed_at for call in history.calls)
        lost = dict(Counter(path.split("/")[2] for path in restore.lost))
        print(
            f"  a restore forgot {restore.failed_at - restore.behind_at:.0f} s and {forgotten} calls, and held for"
            f" {restore.resumed_at - restore.failed_at:.0f} s; lost, and left as things to do: {lost}",
            flush=True,
        )
    if history.without_broker:
        waits = ", ".join(f"{wait:.0f} s" for wait in history.without_broker)
        print(f"  from the kill of each broker until a new file had run: {waits}", flush=True)
    if release:
        pauses = ", ".join(f"{service} {seen.pause:.0f} s" for service, seen in history.upgrades.items())
        print(f"  {len(history.answered)} good calls; pauses: {pauses}", flush=True)
    for kind, count in Counter(problem.partition(":")[0] for problem in problems).items():
        examples = [problem for problem in problems if problem.startswith(f"{kind}:")][:5]
        print(f"  {count} of this kind:", *examples, sep="\n    ", flush=True)
    if problems:
        print(f"  the logs are in {folder}")
    else:
        shutil.rmtree(folder)
print(f"{arguments.seeds} seeds: {dict(totals)}")
sys.exit(bool(totals["problems"]))
