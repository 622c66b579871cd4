"""The runner's side of the worker loop: perform a claim, and record its outcome if the lease is still ours."""

import logging
from collections.abc import Collection, Container, Sequence
from datetime import datetime, timedelta
from uuid import UUID

from msgspec import Struct, structs

from duely_bus.outbox import in_groups
from duely_contracts import run_traces
from duely_outbound.client import Client
from duely_platform.db.database import Database, Transaction
from duely_platform.db.sql import load_sql
from duely_platform.secrets.vault import Vault
from duely_runner.calls import http_job, python_job
from duely_runner.calls.tokens import Tokens
from duely_runner.jobs import warnings
from duely_runner.jobs.health import Watch
from duely_runner.policy import settle
from duely_runner.policy.health import Reply
from duely_runner.policy.run import LockedRun, Outcome, Run, unpack_rules
from duely_runner.queue import moves, reports
from duely_runner.queue.claim import Claim, Claimer
from duely_runner.restores import doubts

log = logging.getLogger(__name__)
sql = load_sql(__file__, "leases")

_REAP_ROWS = 500


class _UnderLease(Struct, gc=False):
    """All that may have changed in a run since it was claimed. The rest need not be read again."""

    id: UUID
    lease_token: int
    sequence: int
    cancelling: bool
    step_state: str | None
    heartbeat_at: datetime | None
    held_reports: int
    now: datetime

    def applied_to(self, run: Run) -> Run:
        return structs.replace(
            run,
            sequence=self.sequence,
            cancelling=self.cancelling,
            step_state=self.step_state,
            heartbeat_at=self.heartbeat_at,
            held_reports=self.held_reports,
        )


_lock_if_ours = sql.rows("lock_if_ours", _UnderLease)
_lock_expired = sql.rows("lock_expired", LockedRun)


class RunQueue:
    def __init__(self, db: Database, vault: Vault, client: Client, lease: timedelta) -> None:
        self._db = db
        self._client = client
        self._tokens = Tokens(client)
        self._lease = lease
        self._claimer = Claimer(db, vault, lease)
        self._health = Watch()

    async def claim(self, free: int, in_flight: Collection[Claim]) -> list[Claim]:
        return await self._claimer.claim(free, in_flight)

    async def perform(self, claim: Claim) -> Outcome:
        run = claim.run
        name = "attempt" if run.state == "started" else "check"
        with run_traces.working_on(name, run.id, run.partner_id) as span:
            if claim.job.row.handler:
                outcome = await python_job.perform(self._db, claim, claim.job.row.handler)
            else:
                outcome = await http_job.perform(self._client, self._tokens, claim)
            span.set_attributes({"duely.attempt": run.attempt, "duely.outcome": outcome.kind})
            if outcome.kind in ("ambiguous", "unknown"):
                # Not the error, which may quote what the partner replied.
                log.warning("%s %d of job %s is %s", name, run.attempt, run.job, outcome.kind)
        return outcome

    async def heartbeat(self, claims: Sequence[Claim]) -> None:
        ids, lease_tokens = [claim.run.id for claim in claims], [claim.run.lease_token for claim in claims]
        await sql.extend_if_ours(self._db, ids=ids, lease_tokens=lease_tokens, lease=self._lease)

    async def finish(self, finished: Sequence[tuple[Claim, Outcome]]) -> None:
        accepting = [
            claim.job.row for claim, outcome in finished if outcome.status == 202 and outcome.kind == "success"
        ]
        await warnings.note_202(self._db, accepting)
        for group in in_groups(finished, lambda one: len(one[1].result or ""), moves.MOST_BYTES):
            await self._finish(group)

    async def _finish(self, finished: Sequence[tuple[Claim, Outcome]]) -> None:
        by_lease = {(claim.run.id, claim.run.lease_token): (claim, outcome) for claim, outcome in finished}
        async with self._db.transaction() as tx:
            ids, lease_tokens = zip(*by_lease, strict=True)
            if rows := await _lock_if_ours(tx, ids=ids, lease_tokens=lease_tokens):
                ours = [by_lease[row.id, row.lease_token] for row in rows]
                replies = [(claim.job.row, _reply(claim, outcome)) for claim, outcome in ours]
                spared = await self._health.note(tx, replies, rows[0].now)
                runs = [row.applied_to(claim.run) for row, (claim, _) in zip(rows, ours, strict=True)]
                await _record(tx, runs, [outcome for _, outcome in ours], rows[0].now, spared)

    async def reap(self) -> int:
        async with self._db.transaction() as tx:
            if rows := await _lock_expired(tx, limit=_REAP_ROWS):
                lost = await doubts.without_new_doubts(tx, rows, rows[0].now)
                await _record(tx, lost, [_lost(run) for run in lost], rows[0].now)
        return len(rows)


def _reply(claim: Claim, outcome: Outcome) -> Reply:
    return Reply(claim.run, outcome, claim.job.health.state == "down", claim.job.row.sequence)


def _lost(row: Run) -> Outcome:
    error = "the worker stopped answering, and its lease expired"
    return Outcome("ambiguous" if row.state == "started" else "unknown", error=error, over=False)


async def _record(
    tx: Transaction, rows: Sequence[Run], outcomes: Sequence[Outcome], now: datetime, spared: Container[UUID] = ()
) -> None:
    changes, history, firsts = [], [], []
    for run, outcome in zip(rows, outcomes, strict=True):
        assert run.rules, "a claim stores them"
        rules = unpack_rules(run.rules)
        kind, decide = ("attempt", settle.after_attempt) if run.state == "started" else ("check", settle.after_check)
        after = decide(run, rules, outcome, now, run.id in spared)
        changes.append((run, await reports.apply_held(tx, after, rules, now) if run.held_reports else after))
        if outcome.kind == "success" and outcome.error is None and _is_first_attempt(run):
            firsts.append(moves.FirstAttempt(now, outcome.status, rules.version))
            continue
        firsts.append(moves.FirstAttempt())
        said = "applied" if (kind, outcome.kind) == ("check", "success") else outcome.kind
        call = (said, outcome.status, outcome.error, rules.version)
        later_try = run.try_number if run.try_number > 1 else None
        history.append(moves.Entry(run.id, kind, run.attempt, run.claimed_at, *call, try_number=later_try))
    await moves.save(tx, changes, now, history, firsts)


def _is_first_attempt(run: Run) -> bool:
    """And the first entry of its history, which a report during the call would be instead."""
    return run.state == "started" and run.lease_token == run.attempt == run.try_number == 1 and not run.held_reports
