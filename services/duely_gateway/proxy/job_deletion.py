"""DELETE /v1/jobs/{job}, the one request that takes several services. The runner's route documents it.

The job goes last, so a cascade that is cut short can be sent again.
"""

from dataclasses import dataclass
from typing import Annotated, Any
from urllib.parse import quote

import msgspec
from fastapi import Request, Response

from duely_contracts.job_uses import PATH, Removal, Uses
from duely_gateway.access.gate import caller_headers
from duely_gateway.proxy.upstream import NO_ANSWER, Upstream, had_no_effect
from duely_platform.http.headers import PARTNER_HEADER
from duely_platform.http.problems import NOTHING_CHANGED, Problem, unavailable
from duely_platform.http.roles import needs
from duely_platform.http.routing import new_router, provided

router = new_router("/v1/jobs")


@dataclass(frozen=True)
class JobServices:
    runner: Upstream
    users: dict[str, Upstream]  # by what each has that names a job


@router.delete("/{job}", status_code=204)
@needs("admin")
async def delete_job(
    request: Request, services: Annotated[JobServices, provided(JobServices)], job: str, cascade: bool = False
) -> Response:
    calls = _Calls(caller_headers(request))
    job_id = (await calls.make(services.runner, "GET", f"/v1/jobs/{quote(job, safe='')}"))["id"]
    uses = f"{PATH}/{job_id}?partner_id={calls.headers[PARTNER_HEADER]}"
    counts = {kind: Uses(**await calls.make(user, "GET", uses)).count for kind, user in services.users.items()}
    if any(counts.values()) and not cascade:
        named = " and ".join(f"{count:,} {kind}{'' if count == 1 else 's'}" for kind, count in counts.items())
        raise Problem(409, f"the job is in use by {named}; give them another job, or delete them too with cascade")
    for kind, user in services.users.items():
        while counts[kind] and Removal(**await calls.make(user, "DELETE", uses)).more:
            pass
    await calls.make(services.runner, "DELETE", f"/v1/jobs/{job_id}")
    return Response(status_code=204)


@dataclass
class _Calls:
    headers: dict[str, str]
    may_have_changed: bool = False

    async def make(self, service: Upstream, method: str, target: str) -> Any:
        try:
            async with await service.send(method, target, self.headers) as reply:
                body = msgspec.json.decode(await reply.read() or b"{}")
        except (*NO_ANSWER, msgspec.DecodeError) as error:
            raise self._outage(service, had_no_effect(method, error)) from None
        if reply.status >= 500:
            raise self._outage(service, method == "GET" or body.get("type") == NOTHING_CHANGED)
        if reply.status == 429:
            if self.may_have_changed:  # which a 429 would deny
                raise self._outage(service, had_no_effect=False)
            raise Problem(429, body["detail"], {"Retry-After": reply.headers["Retry-After"]})
        if reply.status >= 400:
            raise Problem(reply.status, body["detail"])
        self.may_have_changed |= method != "GET"
        return body

    def _outage(self, service: Upstream, had_no_effect: bool) -> Problem:
        if had_no_effect and not self.may_have_changed:
            detail = f"the {service.name} service is not answering, and nothing was changed; try again shortly"
            return unavailable(detail, nothing_changed=True)
        return unavailable(f"the {service.name} service stopped answering during the delete; send it again to finish")
