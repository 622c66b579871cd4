"""The routes by which a partner says how a try has ended, or that it is still at work."""

from typing import Annotated, Literal
from uuid import UUID

from msgspec import Raw
from pydantic import AfterValidator, BaseModel, Field

from duely_contracts.identity import Partner
from duely_hosting.steps import LONGEST_NAME
from duely_platform.audit.entries import record
from duely_platform.db.database import Transaction
from duely_platform.error_text import storable
from duely_platform.http.problems import invalid, not_found
from duely_platform.http.roles import needs
from duely_platform.http.routing import Db, Input, examples, new_router
from duely_platform.json_text import NULL, JsonText, as_text
from duely_runner.policy import settle
from duely_runner.policy.results import result_fault
from duely_runner.policy.run import Case, Report
from duely_runner.policy.states import ENDED, State
from duely_runner.queue import cases, moves, reports
from duely_runner.runs import decisions, second_approver

router = new_router("/v1/runs", "Runs")

_LARGEST_PROGRESS = 4096


class NewReport(Input):
    model_config = examples({"outcome": "applied", "try": 1, "result": {"payment": "pay_17"}})

    outcome: Literal["applied", "declined", "reversed"]
    try_number: int | None = Field(
        None, alias="try", ge=1, strict=True, description="From the call. Required once the run has made several."
    )
    step: str | None = Field(None, max_length=LONGEST_NAME, description="For a handler in which several steps wait.")
    result: JsonText = Field(default_factory=lambda: NULL)
    reason: str | None = Field(None, max_length=2000)
    final: bool = Field(False, strict=True, description="With `declined`: make no further try.")


class Reported(BaseModel):
    id: UUID
    state: State = Field(description="A report that comes during a call takes effect when that call has ended.")
    try_number: int = Field(serialization_alias="try", description="The run's latest.")


def _small(progress: Raw) -> Raw:
    if len(progress) > _LARGEST_PROGRESS:
        raise ValueError(f"is {len(progress):,} bytes, and the limit is 4 KiB")
    return progress


class Heartbeat(Input):
    model_config = examples({"progress": {"rows": 120000, "of": 500000}})

    progress: Annotated[JsonText, AfterValidator(_small)] = Field(
        default_factory=lambda: NULL, description="Up to 4 KiB, which the run shows. Null keeps the last."
    )


class Heard(BaseModel):
    cancelling: bool = Field(description="If true, stop the work, and report `declined` if it has had no effect.")


@router.post("/{id}/report")
@needs("report")
async def report_run(db: Db, partner: Partner, id: UUID, new: NewReport) -> Reported:
    """Say how a try has ended. A repeat changes nothing. One that contradicts the record puts the run up for review."""
    async with db.transaction() as tx:
        case = await _lock(tx, partner.id, id)
        await second_approver.check(tx, partner, case.run.job_id, second_approver.REPORT)
        after = await reports.take(tx, case, await _checked(tx, case, new), partner.key_id)
        if await decisions.sql.name_reporter(tx, id=id, now=case.now, key_name=partner.key_name):
            said = {"state": after.state, **new.model_dump(by_alias=True, exclude_unset=True)}
            await record(tx, "run.report", id, {"state": case.run.state}, said)
        if after != case.run:
            await moves.save(tx, [(case.run, after)], case.now)
    return Reported(id=id, state=after.state, try_number=after.try_number)


@router.post("/{id}/heartbeat")
@needs("report")
async def heartbeat_run(db: Db, partner: Partner, id: UUID, beat: Heartbeat | None = None) -> Heard:
    """Say that the work of a waiting run goes on."""
    async with db.transaction() as tx:
        case = await _lock(tx, partner.id, id)
        run = case.run
        if run.state not in ENDED:
            await reports.sql.note_heartbeat(tx, run_id=id, progress=_text(beat.progress) if beat else None)
        if (after := settle.after_heartbeat(case)) != run:
            await moves.save(tx, [(run, after)], case.now)
            await record(tx, "run.heartbeat", id, {"state": run.state}, {"state": after.state})
    return Heard(cancelling=run.cancelling or case.job_deleted or run.state in ("cancelled", "failed", "skipped"))


async def _lock(tx: Transaction, partner_id: UUID, id_: UUID) -> Case:
    if (case := (await cases.lock(tx, partner_id, [id_])).get(id_)) is None:
        raise not_found("run", id_)
    return case


async def _checked(tx: Transaction, case: Case, new: NewReport) -> Report:
    run, result = case.run, _text(new.result)
    try_number = settle.try_of_report(run, new.try_number)
    in_question = settle.step_in_question(run, try_number)
    if new.step not in (None, in_question) and not await reports.sql.has_step(tx, run_id=run.id, name=new.step):
        raise invalid("step", "the run has begun no step of that name")
    if new.outcome == "applied" and not run.steps.is_used and (fault := result_fault(run, result)):
        raise invalid("result", fault)
    final, reason = new.final and new.outcome == "declined", new.reason and storable(new.reason, 2000)
    return Report(new.outcome, try_number, new.step or in_question, new.step is not None, final, result, reason, False)


def _text(value: Raw) -> str | None:
    return None if value == NULL else as_text(value)
