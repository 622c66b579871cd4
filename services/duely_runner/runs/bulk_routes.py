"""The routes for dealing with many runs: their totals, what each allows, and one decision on several."""

from functools import partial
from typing import Literal
from uuid import UUID

from pydantic import Field

from duely_contracts.identity import Partner
from duely_platform.audit.changes import change
from duely_platform.audit.entries import record_many
from duely_platform.http.problems import Problem, invalid, not_found
from duely_platform.http.roles import needs
from duely_platform.http.routing import Db, Input, examples, new_router
from duely_runner.policy.run import Case, Run
from duely_runner.runs import actions, decisions, search, store, totals
from duely_runner.runs.decision_models import Remark, Resolved, ResolvedItem
from duely_runner.runs.decisions import Action
from duely_runner.runs.filters import Where

router = new_router("/v1/runs", "Runs")

# Each run is read with its result, which may be 256 KiB.
_AT_ONCE = 32
_SEEN = {"id": "00000000-0000-4000-8000-000000000000", "attempt": 1}


class SeenRun(Input):
    model_config = examples(_SEEN)

    id: UUID
    attempt: int | None = Field(None, strict=True, description="If the run has made another since, it is refused.")


class BulkDecision(Remark):
    model_config = examples({"action": "retry", "items": [_SEEN]})

    action: Literal["retry", "reconcile", "cancel"]
    items: list[SeenRun] = Field(min_length=1, max_length=1000)


@router.get("/totals")
@needs("read")
async def total_runs(db: Db, partner: Partner, where: Where) -> totals.RunTotals:
    """How many runs match and how much they are for, by job, state and cause. It counts the latest 10,000."""
    return await totals.read(db, await search.prepare(db, partner.id, where))


@router.get("/{id}/actions")
@needs("read")
async def get_run_actions(db: Db, partner: Partner, id: UUID) -> actions.RunActions:
    """What this key could do to the run now, with its amount and its job's state."""
    if (run := await store.find(db, partner_id=partner.id, id=id)) is None:
        raise not_found("run", id)
    return (await actions.of_runs(db, partner, [run]))[id]


@router.post("/decide")
@needs("operate")
async def decide_runs(db: Db, partner: Partner, request: BulkDecision) -> Resolved:
    """Retry, reconcile or cancel up to 1,000 runs. Each gets its new state or its refusal, which stops no other."""
    attempts: dict[UUID, int | None] = {}
    for at, item in enumerate(request.items):
        if item.id in attempts:
            raise invalid(f"items[{at}].id", "names a run that an earlier item has named")
        attempts[item.id] = item.attempt
    action = Action(request.action, partial(_as_seen, actions.WITH_OTHERS[request.action], attempts))
    remark = Remark(**request.model_dump(include={"note", "by"}, exclude_none=True))
    # By id, as every lock on runs is taken.
    in_order, shown = sorted(attempts), {}
    async with db.transaction() as tx:
        for start in range(0, len(in_order), _AT_ONCE):
            ids, parts = in_order[start : start + _AT_ONCE], []
            results = await decisions.decide_each(tx, partner, [(id_, action, remark) for id_ in ids])
            for id_, (before, run, problem) in zip(ids, results, strict=True):
                if before and run and not problem:
                    parts.append(change(f"run.{action.name}", id_, *decisions.audited(before, run, remark)))
                shown[id_] = ResolvedItem.of(id_, run, problem)
            await record_many(tx, f"run.{action.name}_many", len(parts), {"by": request.by}, parts)
    return Resolved(items=[shown[id_] for id_ in attempts])


def _as_seen(action: Action, attempts: dict[UUID, int | None], case: Case) -> Run:
    if attempts[case.run.id] not in (None, case.run.attempt):
        raise Problem(409, f"attempt: the run's latest is {case.run.attempt}; look at that one first")
    return action.decide(case)
