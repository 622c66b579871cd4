"""Carries out what a person decides about runs, singly or by filter. `settle` says what each run becomes."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple
from uuid import UUID

from duely_contracts.identity import Identity
from duely_platform.db.database import Database, Transaction
from duely_platform.db.sql import load_sql
from duely_platform.http.paging import PageRequest
from duely_platform.http.problems import Problem, not_found
from duely_platform.json_text import as_text
from duely_runner.calls import steps
from duely_runner.policy import settle
from duely_runner.policy.run import Run
from duely_runner.policy.settle import Case
from duely_runner.policy.states import IN_LINE, UNDER_WAY
from duely_runner.queue import moves, reports
from duely_runner.queue.cases import lock
from duely_runner.runs import store
from duely_runner.runs.decision_models import Remark, Resolution
from duely_runner.runs.models import RunFilter

sql = load_sql(__file__, "decisions")

_ROWS = 500


class Action(NamedTuple):
    name: str  # in the run's history
    decide: Callable[[Case], Run]
    states: Sequence[str] = ()  # those that a filter looks among


class Result(NamedTuple):
    run: Run | None  # as it is now
    problem: Problem | None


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
    [result] = await decide_each(tx, partner, [(id_, action, remark)])
    if result.problem:
        raise result.problem


async def retry_with(tx: Transaction, partner: Identity, id_: UUID, payload: str, remark: Remark) -> None:
    await decide_one(tx, partner, id_, RETRY_WITH_PAYLOAD, remark)
    await sql.set_payload(tx, id=id_, payload=payload)
    await steps.sql.forget_repeatable(tx, run_id=id_)


async def decide_each(tx: Transaction, partner: Identity, asked: Sequence[tuple[UUID, Action, Remark]]) -> list[Result]:
    """One result for each, in order. No run may be named twice."""
    cases = await lock(tx, partner.id, [id_ for id_, _, _ in asked])
    return await _decide(tx, partner, cases, asked)


async def decide_matching(
    db: Database, partner: Identity, where: RunFilter, job_id: UUID | None, action: Action
) -> int:
    """Goes through the runs once, a page at a time. So a run that fails again meanwhile is not retried twice."""
    moved, remark = 0, Remark()
    position: dict[str, Any] = PageRequest(_ROWS, None).newest_first()
    params = {**where.params(partner.id, job_id), "states": action.states}
    while page := await store.page_in_states(db, **params, **position):
        position |= {"before_at": page[-1].due_at, "before_id": page[-1].id}
        async with db.transaction() as tx:
            cases = await lock(tx, partner.id, [row.id for row in page])
            states = {state for state in action.states if where.state in (None, state)}
            asked = [(id_, action, remark) for id_, case in cases.items() if case.run.state in states]
            moved += sum(result.problem is None for result in await _decide(tx, partner, cases, asked))
    return moved


async def cancel_matching(db: Database, partner: Identity, where: RunFilter, job_id: UUID, reason: str) -> None:
    await decide_matching(db, partner, where, job_id, _cancelling(reason))


async def _decide(
    tx: Transaction, partner: Identity, cases: dict[UUID, Case], asked: Sequence[tuple[UUID, Action, Remark]]
) -> list[Result]:
    results, changes, history = [], [], []
    for id_, action, remark in asked:
        if (case := cases.get(id_)) is None:
            results.append(Result(None, not_found("run", id_)))
            continue
        run = case.run
        try:
            after = action.decide(case)
        except Problem as problem:
            results.append(Result(run, problem.with_traceback(None)))  # which would hold every case in a cycle
            continue
        outcome = remark.outcome if isinstance(remark, Resolution) else None
        who = (partner.key_id, remark.by, remark.note)
        history.append(moves.Entry(id_, action.name, run.attempt, case.now, outcome, None, None, None, *who))
        if isinstance(remark, Resolution):
            await steps.store_verdict(tx, run, after, outcome == "applied", as_text(remark.result))
            if after.held_reports:
                after = await reports.apply_held(tx, after, case.rules, case.now)
        results.append(Result(after, None))
        changes.append((run, after))
    if changes:
        await moves.save(tx, changes, cases[changes[0][0].id].now, history)
    return results
