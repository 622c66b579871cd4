"""The runner's settings."""

from typing import Annotated

from pydantic import Field

from duely_outbound.settings import OutboundSettings


class RunnerSettings(OutboundSettings):
    runner_slots: Annotated[int, Field(ge=1, le=100_000)] = 2000
    job_metrics: bool = False
