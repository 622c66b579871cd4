"""Calls a Python handler or its check."""

import asyncio
import logging
from typing import Any

from duely.exact_json import encode
from duely.registry import HANDLERS
from duely_hosting.invoke import Ending, invoke
from duely_platform.db.database import Database
from duely_platform.error_text import describe, storable
from duely_platform.json_text import check_limits
from duely_runner.calls.steps import load_steps
from duely_runner.policy.run import Outcome, Sign
from duely_runner.queue.claim import Claim

log = logging.getLogger(__name__)

_SIGNS: dict[str, Sign] = {
    "success": "working",
    "permanent": "working",
    "pending": "working",
    "declined": "working",
    "ambiguous": "failing",
    "applied": "checking",
    "not_applied": "checking",
}


async def perform(db: Database, claim: Claim, name: str) -> Outcome:
    checking = claim.run.state == "reconciling"
    if not (claim.job.is_granted or checking):
        return Outcome("permanent", error=f"the handler {name} is no longer granted to this partner")
    # Nothing has been called yet, so none of these leaves an attempt in doubt.
    not_called: Any = "unknown" if checking else "transient"
    if name not in HANDLERS:
        return Outcome(not_called, error=f"the handler {name} is not installed on this runner")
    try:
        steps = await load_steps(db, claim)
    except Exception as error:
        return Outcome(not_called, error=f"its steps could not be read: {describe(error)}")
    if asyncio.get_running_loop().time() >= claim.deadline:
        return Outcome(not_called, error="timed out before the handler was called")
    ending = await invoke(HANDLERS[name], _facts(claim), steps, claim.deadline)
    if ending.exception:
        log.warning("handler %s raised in run %s", name, claim.run.id, exc_info=ending.exception)
    return outcome_of(ending)


def _facts(claim: Claim) -> dict[str, Any]:
    run = claim.run
    return {
        "id": str(run.id),
        "partner_id": str(run.partner_id),
        "job": run.job,
        "attempt": run.attempt or 1,  # as in `usual_body`
        "try_number": run.try_number,
        "deadline": run.deadline,
        "due_at": run.due_at,
        "payload_json": claim.payload,
        "nominal_at": run.nominal_at,
        "timezone": run.timezone,
        "local_date": run.local_date,
        "previous_nominal_at": run.previous_nominal_at,
        "schedule_id": run.schedule_id and str(run.schedule_id),
        "external_id": run.external_id,
        "labels": run.label_pairs,
        "batch_id": run.batch_id and str(run.batch_id),
        "index": run.record_index,
    }


def outcome_of(ending: Ending) -> Outcome:
    sign = _SIGNS.get(ending.outcome)
    if ending.outcome in ("success", "applied"):
        try:
            result = encode(ending.result)
            check_limits(result)
            return Outcome(ending.outcome, result.decode(), sign=sign)
        except Exception as error:
            lost = f"the result could not be kept: {describe(error)}"
            return Outcome(ending.outcome, error=lost, result_lost=True, sign=sign)
    # What a handler called before it raised may still be at work.
    over = ending.outcome != "ambiguous" and not ending.timed_out
    why = ending.error and storable(ending.error)
    refused = ending.outcome in ("permanent", "declined")
    return Outcome(
        ending.outcome,
        error=why,
        sent=refused,
        over=over,
        retry_after=ending.retry_after,
        sign=sign,
        final=ending.final,
    )
