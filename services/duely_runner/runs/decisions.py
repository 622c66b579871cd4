"""Carries out what a person decides about runs, singly or by filter. `settle` says what each run becomes."""

from collections.abc import Callable, Sequence
from typing import NamedTuple
from uuid import UUID

from msgspec import Raw

from duely_contracts.identity import Identity
from duely_platform.audit.changes import Fields
from duely_platform.audit.entries import record, record_many
from duely_platform.db.database import Database, Transaction
from duely_platform.db.sql import load_sql
from duely_platform.http.problems import Problem, not_found
from duely_platform.json_text import as_text
from duely_runner.calls import steps
from duely_runner.policy import settle
from duely_runner.policy.run import Run
from duely_runner.policy.settle import Case
from duely_runner.policy.states import IN_LINE, UNDER_WAY
from duely_runner.queue import moves, reports
from duely_runner.queue.cases import lock
from duely_runner.runs import second_approver, store
from duely_runner.runs.decision_models import Remark, Resolution, RetryRequest
from duely_runner.runs.filters import RunFilter
from duely_runner.runs.search import Search

sql = load_sql(__file__, "decisions")

_ROWS = 500


class Action(NamedTuple):
    name: str  # in the run's history
    decide: Callable[[Case], Run]
    states: Sequence[str] = ()  # those that a filter looks among


class Result(NamedTuple):
    before: Run | None
    run: Run | None  # as it is now
    problem: Problem | None


class Audit(NamedTuple):
    """The entry that counts the runs which a filter has moved."""

    action: str
    about: Fields
    subject: UUID | None = None


def _cancelling(reason: str) -> Action:
    return Action("cancel", lambda case: settle.cancel(case.run, reason, case.now), [*IN_LINE, *UNDER_WAY])


RETRY = Action("retry", settle.retry)
RETRY_WITH_PAYLOAD = Action("retry", lambda case: settle.retry(case, new_payload=True))
RETRY_FAILED = Action("retry", settle.retry_among_many, ["failed"])
BRING_FORWARD = Action("retry", settle.bring_forward, ["retrying"])
RECONCILE = Action("reconcile", settle.reconcile)
RECONCILE_MANY = Action("reconcile", settle.reconcile_among_many, ["needs_review"])
CANCEL = _cancelling("cancelled on request")


def resolving(said: Resolution) -> Action:
    applied, result = said.outcome == "applied", as_text(said.result)
    return Action("resolve", lambda case: settle.resolve(case, applied, result, said.retry, said.attempt, said.step))


async def decide_one(tx: Transaction, partner: Identity, id_: UUID, action: Action, remark: Remark) -> None:
    before, after = _accepted(await decide_each(tx, partner, [(id_, action, remark)]))
    if after is not before:
        await record(tx, f"run.{action.name}", id_, *audited(before, after, remark))


async def retry_with(tx: Transaction, partner: Identity, id_: UUID, request: RetryRequest) -> None:
    before, after = _accepted(await decide_each(tx, partner, [(id_, RETRY_WITH_PAYLOAD, request)]))
    await second_approver.check(tx, partner, before.job_id, second_approver.NEW_PAYLOAD)
    replaced = await sql.replace_payload(tx, id=id_, payload=as_text(request.payload))
    await steps.sql.forget_repeatable(tx, run_id=id_)
    old = {"state": before.state, "payload": Raw(replaced)}
    await record(tx, "run.retry", id_, old, {"state": after.state, **dict(request)})


def audited(before: Run, after: Run, remark: Remark) -> tuple[Fields | None, Fields]:
    """A decision that leaves the state as it was has no `before`, so that it still gets its entry."""
    said = {name: value for name, value in remark if name in remark.model_fields_set and name != "id"}
    return (None, said) if after.state == before.state else ({"state": before.state}, {"state": after.state, **said})


def _accepted(results: list[Result]) -> tuple[Run, Run]:
    [(before, after, problem)] = results
    if problem:
        raise problem
    assert before
    assert after
    return before, after


async def decide_each(tx: Transaction, partner: Identity, asked: Sequence[tuple[UUID, Action, Remark]]) -> list[Result]:
    """One result for each, in order. No run may be named twice."""
    to_cancel = all(action.name == "cancel" for _, action, _ in asked)
    cases = await lock(tx, partner.id, [id_ for id_, _, _ in asked], to_cancel)
    return await _decide(tx, partner, cases, asked)


async def decide_matching(
    db: Database, partner: Identity, where: RunFilter, job_ids: list[UUID] | None, action: Action, audit: Audit | None
) -> int:
    """Goes through the runs once, a page at a time. So a run that fails again meanwhile is not retried twice."""
    if not (states := [state for state in action.states if state in (where.state or action.states)]):
        return 0
    wanted = Search(partner.id, where.model_copy(update={"state": states}), job_ids)
    moved, remark, forbidden = 0, Remark(), None
    async for page in wanted.pages(db, store.page_of_positions, _ROWS):
        if not page:
            continue
        async with db.transaction() as tx:
            cases = await lock(tx, partner.id, [row.id for row in page], action.name == "cancel")
            # A restore may just have moved it out of those states, and it must still not be called.
            asked = [
                (id_, action, remark)
                for id_, case in cases.items()
                if case.run.state in states or (case.run.forgotten and action.name == "cancel")
            ]
            results = await _decide(tx, partner, cases, asked)
            if audit:
                changed = sum(one.run is not one.before for one in results)
                await record_many(tx, audit.action, changed, audit.about, subject=audit.subject)
        problems = [result.problem for result in results]
        moved += problems.count(None)
        forbidden = next((one for one in problems if one and one.status_code == 403), forbidden)
    if forbidden and not moved:
        raise forbidden
    return moved


async def cancel_runs_of(db: Database, partner: Identity, job_id: UUID, reason: str) -> None:
    await decide_matching(db, partner, RunFilter(), [job_id], _cancelling(reason), None)


async def _decide(
    tx: Transaction, partner: Identity, cases: dict[UUID, Case], asked: Sequence[tuple[UUID, Action, Remark]]
) -> list[Result]:
    results, changes, history = [], [], []
    guarded = await second_approver.closed_to(tx, partner, (case.run.job_id for case in cases.values()))
    for id_, action, remark in asked:
        if (case := cases.get(id_)) is None:
            results.append(Result(None, None, not_found("run", id_)))
            continue
        run = case.run
        try:
            if run.job_id in guarded and action is not BRING_FORWARD:
                second_approver.check_decision(action.name, run)
            after = action.decide(case)
        except Problem as problem:
            results.append(Result(run, run, problem.with_traceback(None)))  # which would hold every case in a cycle
            continue
        if action.name == "cancel" and after == run:
            results.append(Result(run, run, None))  # a repeat, while the first waits for the call to end
            continue
        outcome = remark.outcome if isinstance(remark, Resolution) else None
        who = (partner.key_id, remark.by, remark.note)
        history.append(
            moves.Entry(
                id_, action.name, run.attempt, case.now, outcome, None, None, None, *who, None, partner.key_name
            )
        )
        if isinstance(remark, Resolution):
            await steps.store_verdict(tx, run, after, outcome == "applied", as_text(remark.result))
            if after.held_reports:
                after = await reports.apply_held(tx, after, case.rules, case.now)
        results.append(Result(run, after, None))
        changes.append((run, after))
    if changes:
        await moves.save(tx, changes, cases[changes[0][0].id].now, history)
    return results
