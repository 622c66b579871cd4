"""Takes runs that can start now. The attempt is committed before its call is made."""

import asyncio
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta
from urllib.parse import urlsplit
from uuid import UUID

from msgspec import Struct

from duely_platform.db.database import Database, Transaction
from duely_platform.db.sql import load_sql
from duely_platform.secrets.vault import Vault
from duely_platform.work.worker import POLL_SECONDS
from duely_runner.gauges import LATENESS
from duely_runner.jobs import health as job_health
from duely_runner.jobs.store import Job, LockedJob
from duely_runner.policy import health, settle
from duely_runner.policy.run import Run, RunWithPayload
from duely_runner.queue import moves
from duely_runner.queue.shares import ReadyJob, share_out
from duely_runner.restores import doubts

sql = load_sql(__file__, "claim")

# One job's share of the default slots. Smaller groups overlap better, but each transaction costs more than that gains.
_MOST_OF_A_JOB = 250
_CONTENDED_SECONDS = 0.02
_MOST_REMEMBERED = 100_000


class _JobWithWork(Struct, gc=False):
    id: UUID
    partner_id: UUID
    priority: int | None  # None, as is `room`, while none of its runs is ready
    wait: float
    room: int | None


_jobs_with_work = sql.rows("jobs_with_work", _JobWithWork)
_lock_jobs = sql.rows("lock_jobs", LockedJob)
_lock_ready_runs = sql.rows("lock_ready_runs", RunWithPayload)
_lock_expired = sql.rows("lock_expired", RunWithPayload)
_lock_probe = sql.rows("lock_probe", RunWithPayload)


@dataclass(slots=True)
class Claim:
    run: Run
    job: Job
    payload: str
    # `run.deadline` on the event loop's clock, and never later than it.
    deadline: float


class Claimer:
    def __init__(self, db: Database, vault: Vault, lease: timedelta) -> None:
        self._db = db
        self._vault = vault
        self._lease = lease
        self._passes = 0
        self._served: dict[UUID, int] = {}
        self._timer: asyncio.TimerHandle | None = None

    async def claim(self, free: int, in_flight: Collection[Claim]) -> list[Claim]:
        rows = await _jobs_with_work(self._db)
        due = [row for row in rows if row.wait <= 0]
        ready = [ReadyJob(r.id, r.partner_id, r.priority or 0, min(r.room or 0, _MOST_OF_A_JOB)) for r in due]
        holding = Counter([claim.run.partner_id for claim in in_flight] + [claim.run.job_id for claim in in_flight])
        shares = share_out(ready, free, holding, self._served)
        claims = []
        if shares:
            self._remember([job for job in ready if job.id in shares])
            async with self._db.transaction() as tx:
                claims = await self._take(tx, shares)
        # With shares and no claims, another replica had those jobs locked.
        self._wake_in(_CONTENDED_SECONDS if shares else min((r.wait for r in rows if r.wait > 0), default=60))
        return claims

    async def _take(self, tx: Transaction, shares: dict[UUID, int]) -> list[Claim]:
        asked_at = asyncio.get_running_loop().time()
        # One replica claims for a job at a time, which is what makes its limits hold across replicas.
        jobs = {row.id: Job(row, self._vault) for row in await _lock_jobs(tx, ids=list(shares))}
        if not jobs:
            return []
        now = max(job.row.now for job in jobs.values())
        for job in jobs.values():
            # What has lapsed would otherwise go on limiting the search for work.
            await job_health.store(tx, job.row, job.health)
        claims: list[Claim] = []
        changes: list[tuple[Run, Run]] = []
        runs = await _lock_runs(tx, jobs, shares, now)
        restored_at = next(iter(jobs.values())).row.restored_at
        if restored_at and any(run.callable_from <= restored_at for run in runs):
            runs = await doubts.without_new_doubts(tx, runs, now)
        for before in runs:
            job = jobs[before.job_id]
            after = settle.instead_of_starting(before, job.rules, job.row.deleted_at is not None, now)
            if after is None:
                after = settle.start(before, job.packed_rules, now, job.row.timeout, self._lease)
                if before.state == "scheduled" and before.batch_id is None:
                    LATENESS.observe((now - before.due_at).total_seconds())
                if job.health.state == "down":
                    await job_health.store(tx, job.row, health.probing(job.health, now, job.row.timeout))
                claims.append(Claim(after, job, before.payload, asked_at + job.row.timeout.total_seconds()))
            changes.append((before, after))
        await moves.save(tx, changes, now)
        await _spend_rates(tx, jobs, claims, now)
        return claims

    def _remember(self, jobs: list[ReadyJob]) -> None:
        if len(self._served) > _MOST_REMEMBERED:
            self._served.clear()
        self._passes += 1
        for job in jobs:
            self._served[job.id] = self._served[job.partner_id] = self._passes

    def _wake_in(self, seconds: float) -> None:
        if self._timer:
            self._timer.cancel()
        if seconds < POLL_SECONDS:
            self._timer = asyncio.get_running_loop().call_later(seconds, self._db.signal(moves.READY).set)


async def _lock_runs(
    tx: Transaction, jobs: dict[UUID, Job], shares: dict[UUID, int], now: datetime
) -> list[RunWithPayload]:
    wanted = {id_: job.within_rate(shares[id_], now) for id_, job in jobs.items()}
    most = {id_: health.most_calls_now(job.health, job.row.concurrency, now) for id_, job in jobs.items()}
    probes = []
    for id_, job in jobs.items():
        if job.health.state == "down" and wanted.pop(id_) and most[id_]:
            probes += await _lock_while_down(tx, job, most[id_], now)
    limits = {"wanted": list(wanted.values()), "most": [most[id_] for id_ in wanted]}
    return probes + await _lock_ready_runs(tx, job_ids=list(wanted), now=now, bytes=moves.MOST_BYTES, **limits)


async def _lock_while_down(tx: Transaction, job: Job, most: int, now: datetime) -> list[RunWithPayload]:
    """One probe. But first the runs that have expired, which cause no call and would hold it up one at a time."""
    if (expires_after := job.row.expires_after) is not None:
        due_before = now - expires_after
        if expired := await _lock_expired(tx, job_id=job.row.id, due_before=due_before, limit=_MOST_OF_A_JOB, now=now):
            return expired
    check, later = health.wants_check(job.health) and _shares_its_server(job), health.wants_later_order(job.health)
    return await _lock_probe(tx, job_id=job.row.id, check=check, later=later, most=most, now=now)


def _shares_its_server(job: Job) -> bool:
    """Only then can its check tell whether the endpoint is back."""
    url, check = job.row.url, job.row.reconcile_url
    return url is not None and check is not None and urlsplit(url)[:2] == urlsplit(check)[:2]


async def _spend_rates(tx: Transaction, jobs: dict[UUID, Job], claims: list[Claim], now: datetime) -> None:
    calls: Counter[UUID] = Counter(claim.run.job_id for claim in claims if claim.job.rate)
    if calls:
        times = [jobs[id_].next_call_at(count, now) for id_, count in calls.items()]
        await sql.set_next_calls(tx, ids=list(calls), times=times)
