"""What other services ask about runs. The gateway never forwards to these."""

from typing import Annotated
from uuid import UUID

import msgspec
from fastapi import Body, Response
from pydantic import BaseModel, Field

from duely_contracts.job_directory import MOST_SCHEDULES, RunEnd
from duely_platform.db.sql import load_sql
from duely_platform.http.routing import Db, new_router
from duely_platform.recovery.routes import OwnRecovery
from duely_runner.queue import waking
from duely_runner.restores import sweep
from duely_runner.runs import waits

router = new_router("/internal")
sql = load_sql(__file__, "unfinished")
_ends = sql.rows("ends", RunEnd)


class LastRuns(BaseModel):
    last_runs: dict[UUID, UUID | None] = Field(max_length=MOST_SCHEDULES)


class RunIds(BaseModel):
    ids: list[UUID] = Field(max_length=MOST_SCHEDULES)


class Standing(BaseModel):
    live: list[UUID] = Field(max_length=MOST_SCHEDULES)
    deleted: list[UUID] = Field(max_length=MOST_SCHEDULES)


class Schedules(BaseModel):
    schedule_ids: list[UUID]


@router.post("/unfinished")
async def find_unfinished(db: Db, asked: LastRuns) -> Schedules:
    schedules, runs = list(asked.last_runs), list(asked.last_runs.values())
    return Schedules(schedule_ids=await sql.unfinished(db, schedule_ids=schedules, run_ids=runs))


@router.post("/run-ends")
async def find_run_ends(db: Db, asked: RunIds) -> Response:
    return Response(msgspec.json.encode(await _ends(db, ids=asked.ids)), media_type="application/json")


@router.post("/due-tries")
async def answer_due_tries(db: Db, recovery: OwnRecovery, said: Standing) -> Schedules:
    if recovery.held:
        return Schedules(schedule_ids=[])
    return Schedules(schedule_ids=await waking.answer_due_tries(db, said.live, set(said.deleted)))


@router.get("/recovery/doubt")
async def count_runs_in_doubt(db: Db) -> dict[str, int]:
    return {"runs_in_doubt": await sweep.count_in_doubt(db)}


@router.post("/waiting")
async def explain_batches(db: Db, jobs_of: Annotated[dict[UUID, UUID], Body()]) -> dict[UUID, str]:
    """Takes the job of each batch."""
    return await waits.of_batches(db, jobs_of)
