"""One trace for each run, whose id is the run's. Every service adds its spans to it."""

from contextlib import AbstractContextManager
from datetime import datetime
from uuid import UUID

from opentelemetry.trace import Span

from duely_platform.telemetry import tracing


def begin(name: str, run_id: UUID, partner_id: UUID, start: datetime) -> None:
    tracing.begin_trace(name, run_id, {"run_id": run_id, "partner_id": partner_id}, int(start.timestamp() * 1e9))


def working_on(name: str, run_id: UUID, partner_id: UUID) -> AbstractContextManager[Span]:
    return tracing.WorkingOn(name, run_id, {"run_id": run_id, "partner_id": partner_id})
