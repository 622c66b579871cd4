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
from duely_runner.policy.run import LockedRun, Outcome, Rules, Run, unpack_rules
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


_lock_leased = sql.rows("lock_leased", _UnderLease)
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
        async with self._db.transaction(by_index=True) as tx:
            leased = await _lock_leased(tx, ids=[claim.run.id for claim, _ in finished])
            # The attempt guard: only the latest lease token may record anything, and only until it is reaped.
            current = {(row.id, row.lease_token): row for row in leased}
            calls, replies = [], []
            for claim, outcome in finished:
                if row := current.get((claim.run.id, claim.run.lease_token)):
                    calls.append((row.applied_to(claim.run), outcome))
                    replies.append((claim.job.row, _reply(claim, outcome)))
            if calls:
                now = leased[0].now
                spared = await self._health.note(tx, replies, now)
                await _record(tx, calls, now, spared)

    async def reap(self) -> int:
        async with self._db.transaction() as tx:
            if rows := await _lock_expired(tx, limit=_REAP_ROWS):
                lost = await doubts.without_new_doubts(tx, rows, rows[0].now)
                await _record(tx, [(run, _lost(run)) for run in lost], rows[0].now)
        return len(rows)


def _reply(claim: Claim, outcome: Outcome) -> Reply:
    return Reply(claim.run, outcome, claim.job.health.state == "down", claim.job.row.sequence)


def _lost(row: Run) -> Outcome:
    error = "the worker stopped answering, and its lease expired"
    return Outcome("ambiguous" if row.state == "started" else "unknown", error=error, over=False)


async def _record(
    tx: Transaction, calls: Sequence[tuple[Run, Outcome]], now: datetime, spared: Container[UUID] = ()
) -> None:
    changes, history = [], []
    for run, outcome in calls:
        assert run.rules, "a claim stores them"
        rules = unpack_rules(run.rules)
        decide = settle.after_attempt if run.state == "started" else settle.after_check
        after = decide(run, rules, outcome, now, run.id in spared)
        if run.held_reports:
            after = await reports.apply_held(tx, after, rules, now)
        if outcome.kind == "success" and outcome.error is None and _is_first_attempt(run):
            # The usual case is kept in the run's own row, and needs none in `history`.
            after = structs.replace(after, first_ended_at=now, first_status=outcome.status, first_version=rules.version)
        else:
            history.append(_entry(run, outcome, rules))
        changes.append((run, after))
    await moves.save(tx, changes, now, history)


def _entry(run: Run, outcome: Outcome, rules: Rules) -> moves.Entry:
    kind = "attempt" if run.state == "started" else "check"
    said = "applied" if (kind, outcome.kind) == ("check", "success") else outcome.kind
    call = (said, outcome.status, outcome.error, rules.version)
    later_try = run.try_number if run.try_number > 1 else None
    return moves.Entry(run.id, kind, run.attempt, run.claimed_at, *call, try_number=later_try)


def _is_first_attempt(run: Run) -> bool:
    """And the first entry of its history, which a report during the call would be instead."""
    return run.state == "started" and run.lease_token == run.attempt == run.try_number == 1 and not run.held_reports
