"""Takes one safeguard out of the runner that imports it, to show that the fault run notices."""

import os

from duely_runner.calls import http_replies
from duely_runner.policy.run import LockedRun
from duely_runner.queue import leases

if os.environ["SABOTAGE"] == "ambiguity rule":
    classify = http_replies.classify
    http_replies.classify = lambda *reply: classify(*reply).replace("ambiguous", "transient")

if os.environ["SABOTAGE"] == "attempt guard":
    # Finishes a run by its id alone.
    BY_ID = """
        SELECT *, (SELECT name FROM jobs WHERE id = job_id) AS job, statement_timestamp() AS now
        FROM live_runs WHERE id = ANY($1::uuid[]) ORDER BY id FOR UPDATE"""

    async def finish(self, finished):
        outcomes = {claim.run.id: outcome for claim, outcome in finished}
        async with self._db.transaction() as tx:
            rows = await tx.call("fetch", BY_ID, list(outcomes))
            runs = [LockedRun(*(row[name] for name in LockedRun.__struct_fields__)) for row in rows]
            await leases._record(tx, [(run, outcomes[run.id]) for run in runs], runs[0].now)

    leases.RunQueue.finish = finish
