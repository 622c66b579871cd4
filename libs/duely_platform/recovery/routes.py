"""Reports a service's findings, takes another service's, and resumes."""

from typing import Annotated
from uuid import UUID

import msgspec
from fastapi import Request, Response
from pydantic import BaseModel

from duely_platform.audit import entries
from duely_platform.http.problems import Problem, invalid
from duely_platform.http.routing import new_router, provided
from duely_platform.recovery import findings
from duely_platform.recovery.findings import Finding, Report, sql
from duely_platform.recovery.hold import Recovery

PATH = "/internal/recovery"

router = new_router(PATH)
OwnRecovery = Annotated[Recovery, provided(Recovery)]


class Resume(BaseModel):
    """The findings are named, so that one which the operator has not seen goes on holding."""

    ids: list[UUID]
    nothing_lost: bool = False


async def report(recovery: Recovery) -> Report:
    await recovery.refresh()
    found = list(recovery.findings)
    return Report(found, await findings.read_to_do(recovery.db) if found else [], _waiting_for(recovery))


async def resume(recovery: Recovery, wanted: Resume) -> None:
    await recovery.refresh()
    async with recovery.db.transaction() as tx:
        await sql.lock(tx)
        resumed = await findings.mark_resumed(tx, ids=wanted.ids, nothing_lost=wanted.nothing_lost)
        if wanted.nothing_lost and (proof := next((one for one in resumed if one.proves_loss), None)):
            raise Problem(409, f"nothing_lost: something was lost. {proof.message}")
        if resumed:
            if waiting_for := _waiting_for(recovery):
                raise Problem(409, f"{waiting_for}; try again shortly")
            for step in recovery.resume_steps:
                await step(tx, resumed)
            tx.wake(entries.SIGNAL)  # A backup from before the resume must be found to be behind.
    await recovery.refresh()


def _waiting_for(recovery: Recovery) -> str | None:
    if not recovery.asked:
        return f"the {recovery.service} has not been able to compare its data with Kafka yet"
    if not all(finding.announced for finding in recovery.findings):
        return f"the {recovery.service} has not been able to tell the runner to hold its calls yet"
    return None if recovery.caught_up else f"the {recovery.service} is still catching up"


@router.get("")
async def get_report(recovery: OwnRecovery) -> Response:
    return Response(msgspec.json.encode(await report(recovery)), media_type="application/json")


@router.post("/resume", status_code=204)
async def resume_findings(recovery: OwnRecovery, wanted: Resume) -> None:
    await resume(recovery, wanted)


@router.put("/findings", status_code=204)
async def take_finding(recovery: OwnRecovery, request: Request) -> None:
    try:
        finding = msgspec.json.decode(await request.body(), type=Finding)
    except msgspec.DecodeError as error:
        raise invalid("body", str(error)) from None
    await sql.take(recovery.db, **msgspec.structs.asdict(finding))
    await recovery.refresh()
