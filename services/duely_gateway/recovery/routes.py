"""/v1/admin/recovery."""

from typing import Annotated

from duely_gateway.recovery.models import Recovery, ResumeRecovery
from duely_gateway.recovery.overview import Overview
from duely_platform.http.roles import needs
from duely_platform.http.routing import new_router, provided

router = new_router("/v1/admin/recovery", "Operator")

OwnOverview = Annotated[Overview, provided(Overview)]


@router.get("")
@needs("operator")
async def get_recovery(overview: OwnOverview) -> Recovery:
    """Whether calls are held because data has gone back in time, what was forgotten, and what is left to do."""
    return await overview.read()


@router.post("/resume")
@needs("operator")
async def resume_recovery(overview: OwnOverview, body: ResumeRecovery | None = None) -> Recovery:
    """Let calls go on. Each run in doubt is checked, or goes to review, before it is called.

    It waits up to 10 s for the services to catch up, and is then a 409 that says why. It is safe to repeat.
    """
    return await overview.resume(bool(body and body.nothing_lost))
