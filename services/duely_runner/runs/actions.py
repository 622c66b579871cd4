"""What a key may do to runs now. Each decision is put to `settle`, and what it would make of the run is thrown away."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from functools import partial
from typing import Literal
from uuid import UUID

from pydantic import BaseModel, Field

from duely_contracts.identity import Identity
from duely_platform.db.database import Database
from duely_platform.http.problems import Problem
from duely_runner.jobs import store as jobs
from duely_runner.policy import settle
from duely_runner.policy.health import current
from duely_runner.policy.run import Case, Run, RunWithPayload
from duely_runner.queue import cases
from duely_runner.runs import amounts, decisions, second_approver
from duely_runner.runs.amounts import Amount
from duely_runner.runs.models import RunAndPayload, StepInDoubt
from duely_runner.runs.totals import cause_of

Choice = Literal["retry", "reconcile", "cancel", "applied", "not_applied", "not_applied_retry"]
JobState = Literal["ok", "slowed", "down", "paused", "deleted"]


class RunActions(BaseModel):
    actions: list[Choice] = Field(description="What this key could do to it now. The last three are verdicts.")
    bulk_actions: list[Choice] = Field(description="Those that need no look at this run by itself.")
    steps_in_doubt: list[StepInDoubt]
    disputed: bool = Field(description="A report contradicts what was recorded.")
    cause: str | None = Field(description="The start of its `error`, as the filter `cause` takes it.")
    amounts: list[Amount] = Field(description="From its payload: one sum for each currency, or none.")
    job_state: JobState


class RunAndActions(RunActions, RunAndPayload):
    pass


def _retry_with_others(case: Case) -> Run:
    return settle.bring_forward(case) if case.run.state == "retrying" else settle.retry_among_many(case)


# What `POST /v1/runs/decide` does. It passes over what the filters' routes do, and for the same reasons.
WITH_OTHERS = {
    "retry": decisions.Action("retry", _retry_with_others),
    "reconcile": decisions.RECONCILE_MANY,
    "cancel": decisions.CANCEL,
}
_ALONE = {"retry": decisions.RETRY, "reconcile": decisions.RECONCILE, "cancel": decisions.CANCEL}
_VERDICTS: dict[Choice, tuple[bool, bool]] = {
    "applied": (True, False),
    "not_applied": (False, False),
    "not_applied_retry": (False, True),
}


async def of_runs(db: Database, partner: Identity, runs: Sequence[RunWithPayload]) -> dict[UUID, RunActions]:
    job_ids = list({run.job_id for run in runs})
    async with db.snapshot() as tx:
        found = await cases.of(tx, await cases.read(tx, ids=[run.id for run in runs]))
        guarded = await second_approver.closed_to(tx, partner, job_ids)
        settings = {job.id: job for job in await jobs.by_ids(tx, ids=job_ids)}
        money = await amounts.fields_of(tx, job_ids)
    now = datetime.now(UTC)
    states: dict[UUID, JobState] = {
        id_: "deleted" if job.deleted_at else "paused" if job.paused else current(jobs.health_of(job), now).state
        for id_, job in settings.items()
    }
    shown = {}
    for run in runs:
        # The run as it is being shown, which may have moved since it was read.
        case = found[run.id]._replace(run=run) if run.id in found else None
        alone, with_others = _allowed(case, partner, run.job_id in guarded) if case else ([], [])
        shown[run.id] = RunActions(
            actions=alone,
            bulk_actions=with_others,
            steps_in_doubt=[StepInDoubt(name=one.name, undo=run.steps.is_undoing) for one in run.steps_in_doubt],
            disputed=run.disputed,
            cause=cause_of(run.error),
            amounts=amounts.shown(amounts.of_payload(run.payload, run.record_count is not None, money[run.job_id])),
            job_state=states[run.job_id],
        )
    return shown


def _allowed(case: Case, partner: Identity, is_guarded: bool) -> tuple[list[Choice], list[Choice]]:
    run, steps = case.run, case.run.steps_in_doubt

    def works(name: str, decide: Callable[[Case], Run]) -> bool:
        try:
            if is_guarded:
                second_approver.check_decision(name, run)
            return decide(case) != run
        except Problem:
            return False

    alone: list[Choice] = []
    with_others: list[Choice] = []
    names: tuple[Choice, ...] = ("retry", "reconcile", "cancel") if partner.role in ("operate", "admin") else ()
    for name in names:
        if works(name, _ALONE[name].decide):
            alone.append(name)
            with_others += [name] if works(name, WITH_OTHERS[name].decide) else []
    is_plain = len(steps) <= 1 and not (run.disputed or run.steps.is_undoing)
    for name, (applied, again) in _VERDICTS.items() if partner.role in ("approve", "operate", "admin") else ():
        step = steps[0].name if steps else None
        verdict = partial(settle.resolve, applied=applied, result="null", again=again, attempt=run.attempt, step=step)
        if works("resolve", verdict):
            alone.append(name)
            with_others += [name] if is_plain else []
    return alone, with_others
