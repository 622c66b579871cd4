"""What an `operate` key may not do to a job with `second_approver`: start, change or repeat a payment."""

from collections.abc import Iterable
from uuid import UUID

from duely_contracts.identity import Identity
from duely_platform.db.database import Transaction
from duely_platform.http.problems import Problem
from duely_runner.jobs import store as jobs
from duely_runner.policy.run import Run

ONE_OFF = "a one-off run needs the role admin"
NEW_PAYLOAD = "a new payload needs the role admin"
# To say that a payment had no effect is to let it be made again, and a step's result feeds the steps after it.
REPORT = "a report needs the role report or admin"
_RESOLVE = "resolving a run needs the role approve or admin"
_OVERRULE = "letting the check overrule a report needs the role admin"
_RETRY = "retrying a run that has failed or was declined needs the role admin"


async def closed_to(tx: Transaction, partner: Identity, job_ids: Iterable[UUID]) -> set[UUID]:
    """Those of the jobs in which this key is held back. The other roles are, by the routes that they may call."""
    return set(await jobs.sql.with_second_approver(tx, ids=list(set(job_ids)))) if partner.role == "operate" else set()


async def check(tx: Transaction, partner: Identity, job_id: UUID, rule: str) -> None:
    if await closed_to(tx, partner, [job_id]):
        raise _refusal(rule)


def check_decision(name: str, run: Run) -> None:
    """For a run of such a job. An attempt that Duely would make anyway may be brought forward."""
    if name == "resolve":
        raise _refusal(_RESOLVE)
    if name == "retry" and (run.state == "failed" or (run.state == "retrying" and run.try_end)):
        raise _refusal(_RETRY)
    if name == "reconcile" and run.disputed:
        raise _refusal(_OVERRULE)


def _refusal(rule: str) -> Problem:
    return Problem(403, f"this key's role is operate, and the job has second_approver, so {rule}")
