from typing import Annotated

from pydantic import Field

from duely_chassis.settings import CommaList, ServiceSettings
from duely_outbound.settings import EgressAllow


class RunnerSettings(ServiceSettings):
    egress_allow: EgressAllow = Field(default_factory=list)
    handlers: CommaList = Field(default_factory=list)
    runner_slots: Annotated[int, Field(ge=1, le=100_000)] = 1000
