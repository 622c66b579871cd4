"""Between the batch service's own stages, and between it and the runner."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal
from uuid import UUID

from msgspec import Raw, Struct

from duely_contracts.ids import derive_id


class Upload(Struct):
    batch_id: UUID
    partner_id: UUID | None = None  # so that a dead letter is removed with its partner


class GatherBatch(Struct):
    batch_id: UUID
    partner_id: UUID | None = None


class Call(Struct, omit_defaults=True, gc=False):
    """One run's worth of records. With a `count` the payload is a list of that many; without, it is one record."""

    index: int
    payload: Raw
    count: int | None = None
    external_id: str | None = None
    members: list[int] | None = None  # the records' indexes, unless they are the `count` from `index` on

    def indexes(self) -> Sequence[int]:
        return self.members or range(self.index, self.index + (self.count or 1))


class Records(Struct, tag="records"):
    """A call that the runner has already is answered with its result again, if it has one."""

    batch_id: UUID
    partner_id: UUID
    job_id: UUID
    redrive: int
    calls: list[Call]
    labels: dict[str, str] | None = None
    # When the file came. A runner that was restored since may have forgotten these calls. None is "at any time".
    uploaded_at: datetime | None = None


class CancelBatch(Struct, tag="cancel"):
    """Cancel the waiting runs of this batch, up to this redrive. Each still gets its result."""

    batch_id: UUID
    partner_id: UUID
    redrive: int = 0


class Result(Struct, omit_defaults=True, gc=False):
    """How a call's run ended, or that it needs review. Of two for one call, the higher (redrive, sequence) holds.

    `waiting` says that the run is unfinished and may stay so for days: it waits for a report, or for its next try.
    `result` is null when there is none. For a call with a `count` that is done, any other is a list of that length.
    """

    index: int
    redrive: int
    sequence: int
    state: Literal["done", "failed", "cancelled", "skipped", "needs_review", "waiting", "reversed"]
    result: Raw
    error: str | None
    unsent: bool = False  # it ended before any request left


class Results(Struct):
    batch_id: UUID
    results: list[Result]
    partner_id: UUID | None = None


def record_run_id(batch_id: UUID, index: int, redrive: int) -> UUID:
    """Derived, so that a chunk which is sent twice is still one run for each call."""
    return derive_id(batch_id, f"{index}.{redrive}")
