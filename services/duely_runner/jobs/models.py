"""Jobs in the API."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, Literal, Self
from uuid import UUID

from msgspec import Raw
from pydantic import BaseModel, Field, model_validator

from duely.registry import NAME_PATTERN
from duely_contracts.names import Name
from duely_contracts.ownership import Owner
from duely_outbound.signing import GivenSecret
from duely_platform.durations import Duration, between
from duely_platform.http.etags import ETag, etag_of
from duely_platform.http.routing import Input, all_optional, examples
from duely_platform.http.warnings import Caution
from duely_platform.json_text import NULL, JsonText
from duely_runner.jobs.file_models import Files
from duely_runner.jobs.http_models import Http
from duely_runner.jobs.store import WholeJob, file_rules_of, health_of
from duely_runner.jobs.wait_models import Declines, Wait
from duely_runner.jobs.warnings import of_replies
from duely_runner.policy.health import current

Delay = Annotated[Duration, between(timedelta(0), timedelta(days=7))]


class Retry(Input):
    max_attempts: int = Field(20, ge=1, le=1000, description="Bounds the attempts, and the checks after each.")
    initial_delay: Delay = Field(timedelta(seconds=1), description="Doubles each time, with jitter.")
    max_delay: Delay = timedelta(hours=1)


class NewJob(Input):
    model_config = examples(
        {"name": "checkout", "handler": "echo"},
        {"name": "charge", "http": {"url": "https://shop.example/pay", "reconcile_url": "https://shop.example/check"}},
    )

    name: Name = Field(examples=["checkout"])
    http: Http | None = None
    handler: str | None = Field(None, pattern=f"^{NAME_PATTERN}$", description="A handler, instead of `http`.")
    idempotent: bool = Field(False, strict=True, description="Whether calling twice for one run is harmless.")
    timeout: Annotated[Duration, between(timedelta(milliseconds=100), timedelta(hours=1))] = timedelta(seconds=30)
    expires_after: Duration | None = Field(None, description="No attempt starts later than this past the due time.")
    retry: Retry = Retry()
    wait: Wait | None = Field(None, description="With this, a 202 makes the run wait for a report.")
    declines: Declines | None = Field(None, description="With this, a decline leads to a new try under a new key.")
    concurrency: int = Field(50, ge=1, le=10_000, description="The most calls in flight, over all runners.")
    calls_per_second: float | None = Field(None, ge=0.0001, le=1_000_000)
    records_per_call: int = Field(1, ge=1, le=10_000, description="Above 1, a batch's records are sent as lists.")
    breaker: bool = Field(True, strict=True, description="Slow or stop the calls while the endpoint is failing.")
    payload_schema: JsonText = Field(
        default_factory=lambda: NULL, description="A JSON Schema for each record, one-off and schedule's payload."
    )
    files: Files = Files()
    on_doubt: Literal["review", "fail"] = Field("review", description="`fail` is only for work that moves no money.")
    owner: Owner = None
    paused: bool = Field(False, strict=True)
    signing_secret: GivenSecret = None

    @model_validator(mode="after")
    def _one_target(self) -> Self:
        if (self.http is None) == (self.handler is None):
            raise ValueError("give exactly one of http.url and handler")
        if self.http and not self.wait and any(rule.outcome == "pending" for rule in self.http.outcomes):
            raise ValueError("an outcome of pending needs the job's wait")
        return self


JobChanges: Any = all_optional(NewJob, "JobChanges", {"timeout": "PT10S", "concurrency": 10})


class Resumption(Input):
    model_config = examples({"retry_now": True})

    retry_now: bool = Field(False, strict=True, description="Also bring forward the runs that wait for a retry.")


class JobHealth(BaseModel):
    state: Literal["ok", "slowed", "down"] = Field(description="While it is `down` its runs wait, but for probes.")
    since: datetime | None
    reason: str | None


class Job(BaseModel):
    id: UUID
    name: str
    http: Http | None
    handler: str | None
    idempotent: bool
    timeout: Duration
    expires_after: Duration | None
    retry: Retry
    wait: Wait | None
    declines: Declines | None
    concurrency: int
    calls_per_second: float | None
    records_per_call: int
    breaker: bool
    health: JobHealth
    payload_schema: JsonText
    files: Files
    on_doubt: Literal["review", "fail"]
    owner: Owner
    paused: bool
    created_at: datetime
    etag: ETag
    warnings: list[Caution] = Field(
        description="Only `gets_202` stands outside the reply that creates or edits the job."
    )

    @classmethod
    def of(cls, row: WholeJob, warnings: Sequence[Caution] = (), **more: Any) -> Self:
        return cls(
            id=row.id,
            name=row.name,
            http=Http.of(row) if row.url else None,
            handler=row.handler,
            idempotent=row.idempotent,
            timeout=row.timeout,
            expires_after=row.expires_after,
            retry=Retry(max_attempts=row.max_attempts, initial_delay=row.initial_delay, max_delay=row.max_delay),
            wait=row.wait and Wait.model_validate_json(row.wait),
            declines=row.declines and Declines.model_validate_json(row.declines),
            concurrency=row.concurrency,
            calls_per_second=row.calls_per_second,
            records_per_call=row.records_per_call,
            payload_schema=Raw(row.payload_schema or "null"),
            files=Files.of(file_rules_of(row)),
            breaker=row.breaker,
            health=JobHealth.model_validate(current(health_of(row), datetime.now(UTC)), from_attributes=True),
            on_doubt=row.on_doubt,
            owner=row.owner,
            paused=row.paused,
            created_at=row.created_at,
            etag=etag_of(row.id, row.version),
            warnings=[*warnings, *of_replies(row)],
            **more,
        )


class JobWithSecret(Job):
    signing_secret: str = Field(description="Verifies Duely's calls, as Standard Webhooks says. It is shown once.")
