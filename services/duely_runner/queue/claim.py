"""Takes runs that can start now. The attempt is committed before its call is made."""

import asyncio
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple
from urllib.parse import urlsplit
from uuid import UUID

from msgspec import Struct

from duely_platform.db.database import Database, Transaction
from duely_platform.db.sql import columns, load_sql
from duely_platform.json_text import LARGEST
from duely_platform.secrets.vault import Vault
from duely_platform.work.worker import POLL_SECONDS
from duely_runner.gauges import LATENESS
from duely_runner.jobs import health as job_health
from duely_runner.jobs.store import Job, LockedJob
from duely_runner.policy import health, settle
from duely_runner.policy.run import Run, RunWithPayload
from duely_runner.queue import moves
from duely_runner.queue.shares import ReadyJob, share_out
from duely_runner.queue.survey import JobWithWork, Survey
from duely_runner.restores import doubts

sql = load_sql(__file__, "claim")

# One job's share of the default slots. Smaller groups overlap better, but each transaction costs more than that gains.
_MOST_OF_A_JOB = 500
_CONTENDED_SECONDS = 0.02
_MOST_REMEMBERED = 100_000


class _Load(Struct, gc=False):
    id: UUID
    leased: int
    oldest_claim: datetime
    now: datetime


class _Share(NamedTuple):
    """What this claim may take of one job."""

    slots: int
    ready_from: datetime


_lock_jobs = sql.rows("lock_jobs", LockedJob)
_loads = sql.rows("loads", _Load)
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
    """The one gate: fairness, a job's limits and health, a suspension and a restore's hold all act here."""

    def __init__(self, db: Database, vault: Vault, lease: timedelta) -> None:
        self._db = db
        self._vault = vault
        self._lease = lease
        self._survey = Survey()
        self._passes = 0
        self._served: dict[UUID, int] = {}
        self._timer: asyncio.TimerHandle | None = None

    async def claim(self, free: int, in_flight: Collection[Claim]) -> list[Claim]:
        async with self._db.transaction(by_index=True) as tx:
            found = await self._survey.look(tx)
            shares = self._share_out([job for job in found if job.wait <= 0], free, in_flight)
            claims = await self._take(tx, shares) if shares else []
        # With shares and no claims, another replica had those jobs locked.
        self._wake_in(_CONTENDED_SECONDS if shares else min((job.wait for job in found if job.wait > 0), default=60))
        return claims

    def _share_out(self, due: list[JobWithWork], free: int, in_flight: Collection[Claim]) -> dict[UUID, _Share]:
        ready = [ReadyJob(job.id, job.partner_id, job.priority or 0, min(job.room or 0, _MOST_OF_A_JOB)) for job in due]
        holding: Counter[UUID] = Counter()
        for job, count in Counter([claim.job for claim in in_flight]).items():
            holding.update({job.row.id: count, job.row.partner_id: count})
        # A large payload takes a second slot, which bounds the memory.
        free = max(free - sum([len(claim.payload) for claim in in_flight]) // LARGEST, 0)
        counts = share_out(ready, free, holding, self._served)
        self._remember([job for job in ready if job.id in counts])
        return {job.id: _Share(counts[job.id], job.ready_at) for job in due if job.id in counts}

    async def _take(self, tx: Transaction, shares: dict[UUID, _Share]) -> list[Claim]:
        asked_at = asyncio.get_running_loop().time()
        # One replica claims for a job at a time, which is what makes its limits hold across replicas.
        jobs = {row.id: Job(row, self._vault) for row in await _lock_jobs(tx, ids=list(shares))}
        if not (loads := await self._read_loads(tx, jobs)):
            return []
        now = loads[0].now
        for job in jobs.values():
            # What has lapsed would otherwise go on limiting the search for work.
            await job_health.store(tx, job.row, job.health)
        runs = await _without_doubts(tx, jobs, await _lock_runs(tx, jobs, shares, loads), now)
        claims, changes = [], []
        for run in runs:
            job = jobs[run.job_id]
            after = settle.instead_of_starting(run, job.rules, job.row.deleted_at is not None, now)
            if after is None:
                after = settle.start(run, job.packed_rules, now, job.row.timeout, self._lease)
                if run.state == "scheduled" and run.batch_id is None:
                    LATENESS.observe((now - run.due_at).total_seconds())
                claims.append(Claim(after, job, run.payload, asked_at + job.row.timeout.total_seconds()))
            changes.append((run, after))
        await moves.save(tx, changes, now)
        await _charge_jobs(tx, claims, now)
        return claims

    async def _read_loads(self, tx: Transaction, jobs: dict[UUID, Job]) -> list[_Load]:
        """A suspended partner's jobs are left out."""
        rows = [(id_, job.row.partner_id, self._survey.claimed_from(id_)) for id_, job in jobs.items()]
        loads = await _loads(tx, **columns(("ids", "partner_ids", "claimed_from"), rows)) if rows else []
        for load in loads:
            self._survey.note_oldest_claim(load.id, load.oldest_claim)
        return loads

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
    tx: Transaction, jobs: dict[UUID, Job], shares: dict[UUID, _Share], loads: list[_Load]
) -> list[RunWithPayload]:
    """As many of each job's share as its rate, its concurrency and its health allow."""
    now, probes, wanted = loads[0].now, [], []
    for load in loads:
        job, share = jobs[load.id], shares[load.id]
        most = health.most_calls_now(job.health, job.row.concurrency, now)
        allowed = min(job.within_rate(share.slots, now), most)
        if allowed and job.health.state == "down":
            probes += await _lock_while_down(tx, job, most, load)
        elif (count := min(allowed, most - load.leased)) > 0:
            wanted.append((load.id, job.row.name, count, share.ready_from))
    if not wanted:
        return probes
    asked = columns(("job_ids", "names", "wanted", "ready_from"), wanted)
    return probes + await _lock_ready_runs(tx, **asked, now=now, bytes=moves.MOST_BYTES)


async def _lock_while_down(tx: Transaction, job: Job, most: int, load: _Load) -> list[RunWithPayload]:
    """One probe. But first the runs that have expired, which cause no call and would hold it up one at a time."""
    own = {"job_id": job.row.id, "name": job.row.name, "now": load.now}
    if (expires_after := job.row.expires_after) is not None:
        due_before = load.now - expires_after
        if expired := await _lock_expired(tx, **own, due_before=due_before, limit=_MOST_OF_A_JOB):
            return expired
    check, later = health.wants_check(job.health) and _shares_its_server(job), health.wants_later_order(job.health)
    return await _lock_probe(tx, **own, check=check, later=later, most=most) if load.leased < most else []


def _shares_its_server(job: Job) -> bool:
    """Only then can its check tell whether the endpoint is back."""
    url, check = job.row.url, job.row.reconcile_url
    return url is not None and check is not None and urlsplit(url)[:2] == urlsplit(check)[:2]


async def _without_doubts(
    tx: Transaction, jobs: dict[UUID, Job], runs: list[RunWithPayload], now: datetime
) -> list[RunWithPayload]:
    """A run that a restore may have forgotten a call for is checked first."""
    restored_at = next(iter(jobs.values())).row.restored_at
    if restored_at and any(run.callable_from <= restored_at for run in runs):
        return await doubts.without_new_doubts(tx, runs, now)
    return runs


async def _charge_jobs(tx: Transaction, claims: list[Claim], now: datetime) -> None:
    """The calls count against their jobs' rates, and one to a job that is down is its probe."""
    next_calls = {}
    for job, calls in Counter([claim.job for claim in claims]).items():
        if job.health.state == "down":
            await job_health.store(tx, job.row, health.probing(job.health, now, job.row.timeout))
        if job.rate:
            next_calls[job.row.id] = job.next_call_at(calls, now)
    if next_calls:
        await sql.set_next_calls(tx, ids=list(next_calls), times=list(next_calls.values()))
