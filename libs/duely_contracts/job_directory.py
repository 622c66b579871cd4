"""What services ask the runner: about a job that a request names, and whose orders are still on their way."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Annotated
from uuid import UUID, uuid4

import httpx
import msgspec
from fastapi import Depends, Query
from pydantic import Field

from duely_contracts.files import FileRules
from duely_platform.db.dry_run import current_dry_run
from duely_platform.error_text import describe
from duely_platform.http.dry_run import DRY_RUN
from duely_platform.http.headers import TOKEN_HEADER
from duely_platform.http.problems import Problem, invalid, unavailable
from duely_platform.http.request_id import request_id_header
from duely_platform.http.routing import provided
from duely_platform.recovery.findings import Finding, Report
from duely_platform.recovery.routes import PATH as RECOVERY

MOST_SCHEDULES = 1000
# How many jobs have metrics of their own.
MOST_MEASURED_JOBS = 500
# Under uvloop, httpx lets an AttributeError out if a connection is reset as soon as it is made.
_NO_ANSWER = (httpx.HTTPError, AttributeError)

JobName = Annotated[str, Field(min_length=1, max_length=100, description="A job's name or id.", examples=["checkout"])]


def as_id(text: str) -> UUID | None:
    return UUID(text) if re.fullmatch(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", text.lower()) else None


def no_such_job(job: str, field: str = "job") -> Problem:
    return invalid(field, f"there is no job named {job!r}")


@dataclass(frozen=True)
class KnownJob:
    id: UUID
    name: str
    records_per_call: int
    paused: bool = False
    # How many calls its rate lets start before a run that waits behind them expires. None if there is no such bound.
    calls_before_expiry: int | None = None
    concurrency: int = 50
    files: FileRules = FileRules()  # noqa: RUF009
    payload_schema: str | None = None
    # Stands for its URL or handler, and when it was last pointed elsewhere.
    target: str | None = None
    target_since: datetime | None = None


class RunEnd(msgspec.Struct, gc=False):
    id: UUID
    state: str
    at: datetime | None  # None until it has ended
    job_paused: bool


class JobDirectory:
    def __init__(self, runner_url: str, token: str) -> None:
        self._client = httpx.AsyncClient(base_url=runner_url, headers={TOKEN_HEADER: token}, trust_env=False)

    async def find(self, partner_id: UUID, job: str, field: str = "job") -> KnownJob:
        """A 422 that names `field` if the partner has no such job, and a 503 if the runner cannot say."""
        found = await self.look_up(partner_id, job)
        if found is None:
            raise no_such_job(job, field)
        return found

    async def look_up(self, partner_id: UUID, job: str) -> KnownJob | None:
        found = await self._ask(partner_id, job)
        if (tried := current_dry_run.get()) and tried.assumes:
            return replace(found, payload_schema=None) if found else KnownJob(as_id(job) or uuid4(), job, 1)
        return found

    async def _ask(self, partner_id: UUID, job: str) -> KnownJob | None:
        try:
            wanted = {"partner_id": str(partner_id), "job": job}
            reply = await self._client.get("/internal/jobs", params=wanted, headers=request_id_header())
            if reply.status_code == 404:
                return None
            found = reply.raise_for_status().json()
        except _NO_ANSWER:
            # Every route asks before it changes anything.
            detail = "the runner, which knows the jobs, is not answering; try again shortly"
            raise unavailable(detail, nothing_changed=True) from None
        return msgspec.convert(found, KnownJob)

    async def unfinished(self, last_runs: Mapping[UUID, UUID | None]) -> set[UUID]:
        """Of up to MOST_SCHEDULES schedules, each with the id of its last run, those with an order on its way.

        That run has not reached the runner, or some run is scheduled, started, waiting, retrying or reconciling.
        A ConnectionError if the runner cannot say.
        """
        if len(last_runs) > MOST_SCHEDULES:
            raise ValueError(f"at most {MOST_SCHEDULES} schedules can be asked about at once")
        if not last_runs:
            return set()
        asked = {"last_runs": {str(schedule): run and str(run) for schedule, run in last_runs.items()}}
        try:
            reply = await self._client.post("/internal/unfinished", json=asked)
            return set(map(UUID, reply.raise_for_status().json()["schedule_ids"]))
        except _NO_ANSWER as error:
            raise ConnectionError(f"the runner cannot say which runs are unfinished: {describe(error)}") from None

    async def run_ends(self, ids: Sequence[UUID]) -> dict[UUID, RunEnd]:
        """How those of these runs stand that the runner has. A ConnectionError if it cannot say."""
        try:
            reply = await self._client.post("/internal/run-ends", json={"ids": list(map(str, ids))})
            return {one.id: one for one in msgspec.json.decode(reply.raise_for_status().content, type=list[RunEnd])}
        except _NO_ANSWER as error:
            raise ConnectionError(f"the runner cannot say how runs have ended: {describe(error)}") from None

    async def due_tries(self, live: Collection[UUID], deleted: Collection[UUID]) -> set[UUID]:
        """Let go the due tries of the `live` schedules' runs, and cancel those of the `deleted`.

        Returns some of the schedules that still have a try due. A ConnectionError if the runner is away.
        """
        answers = {"live": list(map(str, live)), "deleted": list(map(str, deleted))}
        try:
            reply = await self._client.post("/internal/due-tries", json=answers)
        except _NO_ANSWER as error:
            raise ConnectionError(f"the runner cannot say which tries are due: {describe(error)}") from None
        if reply.status_code == 503:
            raise ConnectionError("the runner cannot say which tries are due: it is not ready")
        # Anything else would not pass by itself, and holds up every later try.
        if reply.is_error:
            raise RuntimeError(f"the runner answered {reply.status_code} about due tries: {reply.text[:500]}")
        return set(map(UUID, reply.json()["schedule_ids"]))

    async def why_waiting(self, jobs_of: Mapping[UUID, UUID]) -> dict[UUID, str]:
        """Takes the job of each running batch. Gives a sentence for those whose records wait."""
        if not jobs_of:
            return {}
        try:
            asked = {str(batch): str(job) for batch, job in jobs_of.items()}
            reply = await self._client.post("/internal/waiting", json=asked, timeout=1)
            return msgspec.json.decode(reply.raise_for_status().content, type=dict[UUID, str])
        except _NO_ANSWER:
            return dict.fromkeys(jobs_of, "The runner, which makes its calls, is not answering.")

    async def deleted(self, ids: Sequence[UUID]) -> list[UUID]:
        """Those of these jobs that have been deleted. A ConnectionError if the runner cannot say."""
        try:
            reply = await self._client.post("/internal/deleted-jobs", json={"ids": list(map(str, ids))})
            return list(map(UUID, reply.raise_for_status().json()["ids"]))
        except _NO_ANSWER as error:
            raise ConnectionError(f"the runner cannot say which jobs are deleted: {describe(error)}") from None

    async def findings(self) -> list[Finding]:
        """The runner's own and those that it was told of. A ConnectionError if it cannot say."""
        try:
            reply = await self._client.get(RECOVERY)
            return msgspec.json.decode(reply.raise_for_status().content, type=Report).findings
        except _NO_ANSWER as error:
            raise ConnectionError(f"the runner cannot say whether it was restored: {describe(error)}") from None

    async def close(self) -> None:
        await self._client.aclose()


Jobs = Annotated[JobDirectory, provided(JobDirectory)]

_ASSUMING = "With `dry_run`, for a job that you will make or change first: it need not exist, and any payload fits it."


async def _assume(assume_job: Annotated[bool, Query(description=_ASSUMING)] = False, _: None = DRY_RUN) -> None:
    if tried := current_dry_run.get():
        tried.assumes = assume_job
    elif assume_job:
        raise invalid("assume_job", "is only for a dry_run")


DRY_RUN_WITH_JOB = Depends(_assume)
