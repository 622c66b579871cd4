"""The list of schedules, and its filters."""

import asyncio
from dataclasses import dataclass
from typing import Annotated, Any
from uuid import UUID

from fastapi import Query
from pydantic import BaseModel, Field

from duely_contracts.job_directory import JobDirectory, as_id
from duely_contracts.search import LabelFilter, SearchText, any_of
from duely_platform.db.database import Database
from duely_platform.http.paging import Page, PageRequest
from duely_scheduler.outcomes import last_runs
from duely_scheduler.schedules import finding, search, showing
from duely_scheduler.schedules.models import LastState, Schedule, State

_Q = "The start of an id, or any part of an `external_id` or of a label's value, in any case."
MOST_COUNTED = 10_000


class ScheduleTotals(BaseModel):
    count: int
    more: bool = Field(description="Whether more match than the 10,000 that were counted.")


@dataclass
class Wanted:
    job: Annotated[list[Annotated[str, Field(max_length=100)]] | None, any_of("A job's name or id.")] = None
    state: Annotated[list[State] | None, any_of()] = None
    external_id: Annotated[list[str] | None, any_of()] = None
    owner: Annotated[list[Annotated[str, Field(max_length=100)]] | None, any_of()] = None
    last_state: Annotated[list[LastState] | None, any_of("The state of its `last_run`.")] = None
    overdue: Annotated[bool | None, Query(description="Whether it has an `overdue_since`.")] = None
    label: LabelFilter = None
    q: Annotated[SearchText | None, Query(description=_Q)] = None


async def page(
    db: Database, jobs: JobDirectory, partner_id: UUID, wanted: Wanted, paging: PageRequest
) -> Page[Schedule]:
    rows = await finding.page(db, *await _way_to(jobs, partner_id, wanted, paging), paging.limit)
    return await asyncio.to_thread(showing.page, rows, await last_runs.of(db, rows))


async def totals(db: Database, jobs: JobDirectory, partner_id: UUID, wanted: Wanted) -> ScheduleTotals:
    from_the_top = PageRequest(limit=MOST_COUNTED, cursor=None)
    found = await finding.count(db, *await _way_to(jobs, partner_id, wanted, from_the_top), MOST_COUNTED + 1)
    return ScheduleTotals(count=min(found, MOST_COUNTED), more=found > MOST_COUNTED)


async def _way_to(
    jobs: JobDirectory, partner_id: UUID, wanted: Wanted, paging: PageRequest
) -> tuple[finding.Walk, dict[str, Any]]:
    # Programs ask by `external_id` or `label` whether an order exists, so only `q` takes in the deleted by itself.
    deleted = {state == "deleted" for state in wanted.state} if wanted.state else {False, bool(wanted.q)}
    named = [await _id_or_name(jobs, partner_id, job) for job in wanted.job or ()]
    where = {
        "partner_id": partner_id,
        "job_ids": [job for job in named if isinstance(job, UUID)] or None,
        "job_names": [job for job in named if isinstance(job, str)] or None,
        "states": wanted.state,
        "owners": wanted.owner,
        "last_states": wanted.last_state,
        "overdue": wanted.overdue,
        "deleted": list(deleted),
        # A schedule that an earlier release stored may still have outer spaces.
        "external_ids": wanted.external_id and [*wanted.external_id, *map(str.strip, wanted.external_id)],
    }
    if wanted.q or wanted.label:
        return search.Matches(partner_id, wanted.q or "", wanted.label or [], paging), where
    return finding.Newest(where, paging), where


async def _id_or_name(jobs: JobDirectory, partner_id: UUID, job: str) -> UUID | str:
    """It may have been renamed since its schedules were made. A deleted job is found by the name that they kept."""
    if id_ := as_id(job):
        return id_
    known = await jobs.look_up(partner_id, job) if job else None
    return known.id if known else job
