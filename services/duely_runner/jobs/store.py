"""A stored job: finding it, and what the workers read from its row."""

import asyncio
import ssl
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cached_property
from typing import Literal, Self
from uuid import UUID
from zlib import crc32

import msgspec
from msgspec import Struct

from duely.registry import HANDLERS
from duely_contracts.files import FileRules
from duely_contracts.identity import Identity
from duely_contracts.job_directory import as_id
from duely_outbound.signing import SigningSecrets
from duely_platform.db.database import Database, Transaction
from duely_platform.db.sql import load_sql
from duely_platform.secrets.vault import SealedWithAnotherKey, Vault
from duely_runner.calls.built_in import BUILT_IN
from duely_runner.policy.health import Health, current, with_secrets
from duely_runner.policy.run import Declines, Rules, Wait
from duely_runner.requests.shape import Shape, read_shape

sql = load_sql(__file__, "store")

# How far a job may catch up on its rate after a worker was late, as a burst.
_RATE_SLACK = timedelta(milliseconds=50)


class JobSettings(Struct, frozen=True):
    """What is small enough to read for a thousand jobs at once."""

    id: UUID
    partner_id: UUID
    name: str
    handler: str | None
    url: str | None
    reconcile_url: str | None
    call_mark: str | None
    check_mark: str | None
    idempotent: bool
    timeout: timedelta
    expires_after: timedelta | None
    max_attempts: int
    initial_delay: timedelta
    max_delay: timedelta
    concurrency: int
    calls_per_second: float | None
    records_per_call: int
    paused: bool
    next_call_at: datetime | None
    created_at: datetime
    deleted_at: datetime | None
    version: int
    breaker: bool
    on_doubt: Literal["review", "fail"]
    wait: str | None
    declines: str | None
    got_202_at: datetime | None
    health: str | None
    sequence: int  # of its latest event


class StoredJob(JobSettings, frozen=True):
    header_names: list[str]
    secrets: bytes
    shape: str | None


class WholeJob(StoredJob, frozen=True):
    """With what may be large, and no claim needs."""

    payload_schema: str | None
    files: str
    owner: str | None
    target_since: datetime | None


class ListedJob(WholeJob, frozen=True):
    has_next: bool


class LockedJob(StoredJob, frozen=True):
    grants: list[str] | None  # its partner's handlers, once the gateway has pushed them
    now: datetime
    restored_at: datetime | None = None  # when a restore was last found, in any service


upsert = sql.one_row("upsert", WholeJob)
page = sql.rows("page", ListedJob)
by_ids = sql.rows("by_ids", JobSettings)
set_paused = sql.one_row("set_paused", WholeJob)
set_secrets = sql.one_row("set_secrets", WholeJob)
_find = sql.row_or_none("find", WholeJob)
_find_and_lock = sql.row_or_none("find_and_lock", WholeJob)


async def find_job(db: Database | Transaction, partner_id: UUID, job: str, lock: bool = False) -> WholeJob | None:
    return await (_find_and_lock if lock else _find)(db, partner_id=partner_id, id=as_id(job), name=job)


class JobSecrets(Struct):
    signing: SigningSecrets
    headers: dict[str, str]
    templated: list[str] = []  # the headers that are templates. In any other, braces are text.
    client_secret: str | None = None
    tls_key: str | None = None

    def seal(self, vault: Vault) -> bytes:
        return vault.seal(msgspec.json.encode(self))

    @classmethod
    def open(cls, vault: Vault, sealed: bytes) -> Self:
        return msgspec.json.decode(vault.open(sealed), type=cls)


def file_rules_of(row: WholeJob) -> FileRules:
    return msgspec.json.decode(row.files, type=FileRules)


def health_of(row: JobSettings) -> Health:
    return msgspec.json.decode(row.health, type=Health) if row.health else Health()


def rules_of(row: JobSettings) -> Rules:
    handler = HANDLERS.get(row.handler or "")
    return Rules(
        handler=row.handler,
        url=crc32(((row.url or "") + (row.call_mark or "")).encode()),
        reconcile_url=crc32(((row.reconcile_url or "") + (row.check_mark or "")).encode()),
        idempotent=row.idempotent or (handler is not None and handler.idempotent),
        has_check=row.reconcile_url is not None or (handler is not None and handler.reconcile is not None),
        max_attempts=row.max_attempts,
        initial_delay=row.initial_delay,
        max_delay=row.max_delay,
        expires_after=row.expires_after,
        version=row.version,
        fails_in_doubt=row.on_doubt == "fail",
        wait=msgspec.json.decode(row.wait, type=Wait) if row.wait else None,
        declines=msgspec.json.decode(row.declines, type=Declines) if row.declines else None,
    )


@dataclass(eq=False)
class Job:
    row: LockedJob
    vault: Vault
    tls: ssl.SSLContext | None = None
    tls_lock: asyncio.Lock = field(default_factory=asyncio.Lock)

    @cached_property
    def shape(self) -> Shape:
        return read_shape(self.row.shape)

    @cached_property
    def rules(self) -> Rules:
        return rules_of(self.row)

    @cached_property
    def health(self) -> Health:
        return with_secrets(current(health_of(self.row), self.row.now), self._can_sign(), self.row.now)

    @cached_property
    def rate(self) -> float | None:
        return min(filter(None, (self.row.calls_per_second, self.health.rate)), default=None)

    @cached_property
    def packed_rules(self) -> bytes:
        return self.rules.pack()

    @cached_property
    def secrets(self) -> JobSecrets:
        return JobSecrets.open(self.vault, self.row.secrets)

    @cached_property
    def is_granted(self) -> bool:
        """A grant was checked when the job was made, and holds until the gateway says otherwise."""
        handler, grants = self.row.handler or "", self.row.grants
        return grants is None or handler in BUILT_IN or Identity(self.row.partner_id, tuple(grants)).may_use(handler)

    def within_rate(self, wanted: int, now: datetime) -> int:
        if self.rate is None:
            return wanted
        seconds = (now - self._rate_start(now)).total_seconds()
        return 0 if seconds < 0 else min(wanted, int(seconds * self.rate) + 1)

    def next_call_at(self, calls: int, now: datetime) -> datetime:
        assert self.rate
        return self._rate_start(now) + timedelta(seconds=calls / self.rate)

    def _can_sign(self) -> bool:
        try:
            return self.row.url is None or self.row.deleted_at is not None or self.secrets is not None
        except SealedWithAnotherKey:
            return False

    def _rate_start(self, now: datetime) -> datetime:
        allowed = self.row.next_call_at
        return allowed if allowed and allowed > now - _RATE_SLACK else now
