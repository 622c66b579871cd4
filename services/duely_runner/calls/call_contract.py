"""The calls that the runner makes to partners, as OpenAPI webhooks. Nothing here is served."""

from datetime import date, datetime
from typing import Annotated, Literal
from uuid import UUID

from fastapi import APIRouter, Depends, Header
from pydantic import BaseModel, Field

from duely_platform.json_text import NULL, JsonText


class _Call(BaseModel):
    run_id: UUID = Field(description="The same in every attempt and check of a run.")
    job: str = Field(examples=["checkout"])
    attempt: int = Field(description="Starts at 1.", examples=[1])
    try_number: int = Field(alias="try", description="Starts at 1, and rises after each decline.", examples=[1])
    deadline: datetime = Field(description="The attempt may not take effect after this: refuse it if it is late.")
    schedule_id: UUID | None
    external_id: str | None = Field(description="Of the schedule, record or one-off.", examples=["order-17"])
    labels: dict[str, str] = Field(description="Of the schedule, batch or one-off.", examples=[{"customer": "4711"}])
    nominal_at: datetime | None = Field(description="The rule's own time, before any roll, override or jitter.")
    timezone: str | None = Field(description="The schedule's.", examples=["Europe/Berlin"])
    local_date: date | None = Field(description="The date that the order is for, in `timezone`, before any roll.")
    previous_nominal_at: datetime | None = Field(description="Of the schedule's cycle before this one.")
    due_at: datetime
    batch_id: UUID | None
    index: int | None = Field(description="The record's place in its file, from 1.")
    payload: JsonText


class RunCall(_Call):
    type: Literal["run"]


class ReconcileCall(_Call):
    type: Literal["reconcile"]


class Verdict(BaseModel):
    outcome: Literal["applied", "not_applied", "unknown", "pending", "declined"] = Field(
        description="`applied` if any try took effect. `not_applied` means that none has, and none can any more. "
        "`pending` goes on waiting, and `declined` is of the latest try."
    )
    final: bool = Field(False, description="With `declined`: make no further try.")
    result: JsonText = Field(default_factory=lambda: NULL)


def _signed(
    id_: Annotated[str, Header(alias="webhook-id", description="The `Idempotency-Key` in a run; fresh in each check.")],
    timestamp: Annotated[str, Header(alias="webhook-timestamp", description="Seconds since 1970.")],
    signature: Annotated[
        str, Header(alias="webhook-signature", description="As Standard Webhooks says; several during a rotation.")
    ],
) -> None: ...


router = APIRouter(
    tags=["Calls to you"], dependencies=[Depends(_signed)], generate_unique_id_function=lambda route: route.name
)


@router.post(
    "run",
    summary="Do a run",
    response_description="Done, as is any 2xx. The body, of up to 256 KiB, is the run's `result`.",
    responses={
        202: {"description": "If the job has `wait`, the run waits for a report. Otherwise it is done."},
        402: {"description": 'If the job has `declines`, a decline. `"final": true` in the body ends the tries.'},
        409: {"description": "After an ambiguous attempt, still ambiguous. Otherwise as other 4xx."},
        429: {"description": "Nothing was done, so Duely slows the job and tries again, honouring `Retry-After`."},
        "4XX": {
            "description": "Refused: the run fails, or is checked if it was once in doubt. So too 301, 307 and 308; "
            "no redirect is followed. 408 and 425 are tried again."
        },
        503: {"description": "With `Retry-After`, as 429. Without it, ambiguous."},
        "default": {
            "description": "Ambiguous, as is no reply. Duely calls again only if the job is idempotent, "
            "or once a check or a person has said `not_applied`."
        },
    },
)
def on_run(
    call: RunCall,
    key: Annotated[
        str, Header(alias="Idempotency-Key", description="The run's id, with `.2` and so on after it in later tries.")
    ],
) -> None:
    """Sent to a job's `http.url` for each attempt, with the job's own headers."""


@router.post(
    "reconcile",
    summary="Say whether a run had its effect",
    response_model=Verdict,
    response_description="Your verdict.",
    responses={"default": {"description": "Counts as `unknown`: Duely asks again, and in the end asks a person."}},
)
def on_reconcile(call: ReconcileCall) -> None:
    """Sent to a job's `http.reconcile_url` after an ambiguous attempt. Look the run up; do not perform it."""
