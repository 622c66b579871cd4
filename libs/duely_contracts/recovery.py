"""The runner holds every call for any service's finding, so each service tells it of its own."""

from uuid import UUID

import httpx
import msgspec
from pydantic import BaseModel

from duely_platform.error_text import describe
from duely_platform.http.headers import TOKEN_HEADER
from duely_platform.recovery.findings import Finding
from duely_platform.recovery.routes import PATH

TOLD_PATH = f"{PATH}/told"


class Told(BaseModel):
    """The findings after which the gateway has told the scheduler of every partner again."""

    ids: list[UUID]


async def tell_runner(runner_url: str, token: str, finding: Finding) -> None:
    headers = {TOKEN_HEADER: token, "content-type": "application/json"}
    try:
        async with httpx.AsyncClient(base_url=runner_url, headers=headers, trust_env=False) as client:
            (await client.put(f"{PATH}/findings", content=msgspec.json.encode(finding))).raise_for_status()
    except httpx.HTTPError as error:
        raise ConnectionError(f"the runner (DUELY_RUNNER_URL) has not taken the finding: {describe(error)}") from error
