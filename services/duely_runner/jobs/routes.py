"""/v1/jobs."""

import asyncio
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any
from uuid import UUID, uuid4

import asyncpg
from fastapi import Path, Query, Response
from msgspec import Raw
from msgspec.structs import replace
from pydantic import ValidationError

from duely_bus import outbox
from duely_contracts.events import EventData, new_event
from duely_contracts.identity import Identity, Partner
from duely_contracts.payload_schema import check_schema
from duely_contracts.search import any_of
from duely_contracts.topics import EVENTS
from duely_outbound.guard import Guard
from duely_outbound.signing import SigningSecrets
from duely_platform.audit.entries import record
from duely_platform.db.database import Database, Transaction
from duely_platform.durations import format_duration
from duely_platform.http.dry_run import DRY_RUN
from duely_platform.http.etags import IfMatch
from duely_platform.http.idempotency import Creating
from duely_platform.http.paging import Page, Paging
from duely_platform.http.problems import Problem, from_faults, invalid, not_found
from duely_platform.http.roles import needs
from duely_platform.http.routing import Db, OwnVault, new_router, provided
from duely_platform.json_text import NULL, as_text
from duely_platform.secrets.vault import SealedWithAnotherKey, Vault
from duely_runner.jobs import audited, health, store, targets, warnings
from duely_runner.jobs.models import Job, JobChanges, JobWithSecret, NewJob, Resumption
from duely_runner.jobs.store import JobSecrets, WholeJob, find_job, health_of, sql
from duely_runner.policy.health import Health, tried_again
from duely_runner.queue import moves
from duely_runner.requests.shape import mark_of, read_shape
from duely_runner.runs import decisions
from duely_runner.runs.filters import RunFilter

router = new_router("/v1/jobs", "Jobs")

JobPath = Annotated[str, Path(description="The job's name or id.", examples=["checkout"])]
Egress = Annotated[Guard, provided(Guard)]


@router.post("", status_code=201, response_model=JobWithSecret, dependencies=[DRY_RUN])
@needs("admin")
async def create_job(new: NewJob, partner: Partner, creating: Creating, vault: OwnVault, guard: Egress) -> Response:
    """Say what to run: an HTTP endpoint, or a handler that the operator has installed."""
    targets.check(new, partner, guard)
    _check_times(new, new.model_fields_set)
    await _check_schema(new.payload_schema)
    secrets = await targets.secrets_of(new.http, JobSecrets(SigningSecrets.new(new.signing_secret), {}))

    async def create(tx: Transaction) -> JobWithSecret:
        row = await _store(tx, uuid4(), partner.id, new, secrets, vault)
        await record(tx, "job.create", row.id, after=audited.fields_of(row))
        return JobWithSecret.of(
            row, warnings.of_settings(row, secrets.headers, guard), signing_secret=secrets.signing.current
        )

    return await creating.once(partner.id, create)


@router.get("")
@needs("read")
async def list_jobs(
    db: Db, partner: Partner, paging: Paging, owner: Annotated[list[str] | None, any_of()] = None
) -> Page[Job]:
    """Newest first."""
    return paging.sized_page(await store.page(db, partner_id=partner.id, owners=owner, **paging.newest_first()), Job.of)


@router.get("/{job}")
@needs("read")
async def get_job(db: Db, partner: Partner, job: JobPath) -> Job:
    """Header values and the signing secret are never returned."""
    return Job.of(await existing(db, partner, job))


@router.patch("/{job}", dependencies=[DRY_RUN])
@needs("admin")
async def edit_job(
    db: Db, partner: Partner, job: JobPath, changes: JobChanges, vault: OwnVault, guard: Egress, if_match: IfMatch
) -> Job:
    """Each field given is replaced whole. A call in flight is settled under the settings that it started with."""
    given = {name: getattr(changes, name) for name in changes.model_fields_set}
    await _check_schema(given.get("payload_schema", NULL))
    async with db.transaction() as tx:
        row = await existing(tx, partner, job, lock=True)
        old = Job.of(row)
        if_match.check(old.etag)
        kept = {name: getattr(old, name) for name in NewJob.model_fields if name in Job.model_fields}
        if given.get("http") or given.get("handler"):
            kept |= {"http": None, "handler": None}
        try:
            new = NewJob(**(kept | given))
        except ValidationError as error:
            raise from_faults(error.errors()) from None
        _check_times(new, {name for name, value in given.items() if value != kept.get(name)})
        if given.keys() & {"http", "handler"}:
            targets.check(new, partner, guard)
            targets.check_kept_secret(new.http, old.http)
        stored = open_secrets(vault, row)
        secrets = await targets.secrets_of(new.http, stored) if given.keys() & {"http", "handler"} else replace(stored)
        if new.signing_secret:
            secrets.signing = stored.signing.rotated(new.signing_secret)
        tx.wake(moves.READY)
        edited = await _store(tx, row.id, partner.id, new, secrets, vault)
        # The edit may have mended it.
        await health.store(tx, edited, tried_again(health_of(edited)) if new.breaker else Health())
        edited = await existing(tx, partner, str(row.id))
        await record(tx, "job.edit", row.id, audited.fields_of(row), audited.after_edit(edited, stored, secrets))
        found = warnings.of_settings(edited, secrets.headers, guard) + await warnings.of_edit(tx, row, edited)
        return Job.of(edited, found)


@router.delete("/{job}", status_code=204)
@needs("admin")
async def delete_job(
    db: Db,
    partner: Partner,
    job: JobPath,
    cascade: Annotated[bool, Query(description="Delete the schedules and subscriptions that name it too.")] = False,
) -> None:
    """A 409, with the counts, while subscriptions or schedules that are not done name it.

    Its waiting and later runs end `cancelled`. A call in flight is still recorded, and reconciled.
    """
    # The gateway has seen to `cascade` and the 409, as it alone can reach the other services.
    async with db.transaction() as tx:
        row = await existing(tx, partner, job, lock=True)
        await sql.delete(tx, id=row.id)
        await record(tx, "job.delete", row.id, before=audited.fields_of(row))
    # The claim would cancel them too, but only as each became ready.
    await decisions.cancel_runs_of(db, partner, row.id, "its job was deleted")


@router.post("/{job}/pause")
@needs("operate")
async def pause_job(db: Db, partner: Partner, job: JobPath) -> Job:
    """Hold its runs, without spending attempts. Calls in flight finish."""
    return await _set_paused(db, partner, job, True)


@router.post("/{job}/resume")
@needs("operate")
async def resume_job(db: Db, partner: Partner, job: JobPath, resumption: Resumption | None = None) -> Job:
    """Let its runs go again. A job that is down is probed at once."""
    resumed = await _set_paused(db, partner, job, False)
    if resumption and resumption.retry_now:
        # The same entry as the resume's, if that has made one.
        audit = decisions.Audit("job.resume", resumption, resumed.id)
        await decisions.decide_matching(db, partner, RunFilter(), [resumed.id], decisions.BRING_FORWARD, audit)
    return resumed


@router.post("/{job}/rotate-secret")
@needs("admin")
async def rotate_job_secret(db: Db, partner: Partner, job: JobPath, vault: OwnVault) -> JobWithSecret:
    """Make a new signing secret. Calls are signed with the old one too, for a day."""
    async with db.transaction() as tx:
        row = await existing(tx, partner, job, lock=True)
        try:
            secrets = JobSecrets.open(vault, row.secrets)
            secrets.signing = secrets.signing.rotated()
        except SealedWithAnotherKey:
            secrets = JobSecrets(SigningSecrets.new(), {})
            if row.header_names or (shape := read_shape(row.shape)).oauth2 or (shape.tls and shape.tls.cert):
                # Their values are lost too, and a call without its credentials would fail its run for good.
                await sql.forget_headers(tx, id=row.id)
                await _with_pause(tx, row, True)
        row = await store.set_secrets(tx, id=row.id, secrets=secrets.seal(vault))
        await record(tx, "job.rotate_secret", row.id)
    return JobWithSecret.of(row, signing_secret=secrets.signing.current)


async def existing(db: Database | Transaction, partner: Identity, job: str, lock: bool = False) -> WholeJob:
    row = await find_job(db, partner.id, job, lock)
    if row is None:
        raise not_found("job", job)
    return row


async def _set_paused(db: Database, partner: Identity, job: str, paused: bool) -> Job:
    async with db.transaction() as tx:
        row = await existing(tx, partner, job, lock=True)
        tx.wake(moves.READY)
        if not paused:
            await health.store(tx, row, tried_again(health_of(row)))
        await record(tx, "job.pause" if paused else "job.resume", row.id, {"paused": row.paused}, {"paused": paused})
        return Job.of(await _with_pause(tx, await existing(tx, partner, str(row.id)), paused))


async def _with_pause(tx: Transaction, row: WholeJob, paused: bool) -> WholeJob:
    if row.paused == paused:
        return row
    row = await store.set_paused(tx, id=row.id, paused=paused)
    type_, data = "job.paused" if paused else "job.resumed", EventData(row.sequence, row.id, row.name)
    await outbox.send(tx, EVENTS, [new_event(type_, row.id, row.partner_id, datetime.now(UTC), data)])
    return row


def open_secrets(vault: Vault, row: WholeJob) -> JobSecrets:
    try:
        return JobSecrets.open(vault, row.secrets)
    except SealedWithAnotherKey as error:
        raise Problem(409, f"{error}; have the operator put it back, or rotate the job's secret") from None


async def _check_schema(schema: Raw) -> None:
    if schema != NULL:
        try:
            await asyncio.to_thread(check_schema, as_text(schema))
        except ValueError as error:
            raise invalid("payload_schema", str(error)) from None


def _check_times(job: NewJob, given: set[str]) -> None:
    """Only what is given, so that a job which was stored with such times can still be edited."""
    if "expires_after" in given and job.expires_after == timedelta(0):
        raise invalid("expires_after", "must be above 0, or every run would be skipped; give null for never")
    retry = job.retry
    if "retry" in given and "initial_delay" in retry.model_fields_set and retry.initial_delay > retry.max_delay:
        raise invalid("retry.initial_delay", f"may be at most max_delay, which is {format_duration(retry.max_delay)}")


async def _store(
    tx: Transaction, id_: UUID, partner_id: UUID, job: NewJob, secrets: JobSecrets, vault: Vault
) -> WholeJob:
    columns: dict[str, Any] = {**dict(job), **dict(job.retry), "url": None, "reconcile_url": None, "shape": None}
    if http := job.http:
        columns |= {"url": http.url, "reconcile_url": http.check_url, "shape": http.shape()}
    shape, templates = read_shape(columns["shape"]), {name: secrets.headers[name] for name in secrets.templated}
    columns["call_mark"] = mark_of(shape, shape.oauth2, templates)
    columns["check_mark"] = mark_of(shape.check, shape.oauth2, {})
    columns["header_names"] = list(http.headers) if http else []
    columns["wait"], columns["declines"] = (one and one.model_dump_json() for one in (job.wait, job.declines))
    columns["files"] = job.files.stored()
    columns["payload_schema"] = None if job.payload_schema == NULL else as_text(job.payload_schema)
    try:
        row = await store.upsert(tx, id=id_, partner_id=partner_id, secrets=secrets.seal(vault), **columns)
    except asyncpg.UniqueViolationError:
        raise Problem(409, f"name: there is already a job named {job.name!r}") from None
    await sql.note_target(tx, id=id_)
    return await _with_pause(tx, row, job.paused)
