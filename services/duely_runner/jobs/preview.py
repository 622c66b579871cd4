"""POST /v1/jobs/{job}/preview."""

from datetime import UTC, datetime, timedelta
from uuid import uuid4

from msgspec import Raw
from pydantic import BaseModel, Field

from duely_contracts.identity import Partner
from duely_contracts.payload_schema import check_payload
from duely_contracts.search import Labels
from duely_outbound.given_headers import HIDDEN
from duely_platform.http.problems import Problem, invalid
from duely_platform.http.roles import needs
from duely_platform.http.routing import Db, Input, OwnVault, examples, new_router
from duely_platform.json_text import NULL, JsonText
from duely_runner.jobs.routes import JobPath, existing, open_secrets
from duely_runner.requests.building import build
from duely_runner.requests.shape import Call, read_shape
from duely_runner.requests.templates import Unsendable, without_text

router = new_router("/v1/jobs", "Jobs")


class Sample(Input):
    model_config = examples({"payload": {"customer": "cus_17", "amount": 1990}})

    payload: JsonText = Field(default_factory=lambda: NULL)
    labels: Labels = {}  # noqa: RUF012


class PreviewedCall(BaseModel):
    method: str
    url: str
    headers: dict[str, str] = Field(description="With credentials hidden.")
    body: str | None


@router.post("/{job}/preview")
@needs("read")
async def preview_job(
    db: Db, partner: Partner, vault: OwnVault, job: JobPath, sample: Sample | None = None
) -> PreviewedCall:
    """The request that a run with this payload would send, as if it were due now. Nothing is called."""
    row, sample = await existing(db, partner, job), sample or Sample()
    if row.url is None:
        raise Problem(409, "the job has a handler, and so sends no request")
    await check_payload(row.payload_schema, bytes(sample.payload))
    now, secrets, shape = datetime.now(UTC), open_secrets(vault, row), read_shape(row.shape)
    usual = {
        "type": "run",
        "run_id": uuid4(),
        "job": row.name,
        "attempt": 1,
        "try": 1,
        "deadline": now + row.timeout,
        "schedule_id": uuid4(),
        "external_id": "example",
        "labels": sample.labels,
        "nominal_at": now,
        "timezone": "UTC",
        "local_date": now.date(),
        "previous_nominal_at": now - timedelta(days=1),
        "due_at": now,
        "batch_id": uuid4(),
        "index": 1,
        "payload": Raw(sample.payload),
    }
    headers = {
        name: without_text(value) if name in secrets.templated else HIDDEN for name, value in secrets.headers.items()
    }
    try:
        request = build(shape, row.url, headers, secrets.templated, usual)
    except Unsendable as error:
        raise invalid("payload", f"the run would fail unsent: {error}") from None
    try:
        if row.reconcile_url:
            build(shape.check or Call(), row.reconcile_url, headers, secrets.templated, usual | {"type": "reconcile"})
    except Unsendable as error:
        raise invalid("payload", f"the run's check could not be sent: {error}") from None
    signed = {"webhook-id": request.headers["Idempotency-Key"], "webhook-timestamp": str(int(now.timestamp()))}
    headers = (
        request.headers | signed | {"webhook-signature": HIDDEN} | ({"Authorization": HIDDEN} if shape.oauth2 else {})
    )
    return PreviewedCall(
        method=request.method,
        url=request.url,
        headers=headers,
        body=None if request.body is None else request.body.decode(),
    )
