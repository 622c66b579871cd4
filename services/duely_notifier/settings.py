"""The notifier's settings."""

from pydantic import Field

from duely_chassis.settings import ServiceSettings, ServiceUrl
from duely_outbound.settings import EgressAllow


class NotifierSettings(ServiceSettings):
    runner_url: ServiceUrl
    egress_allow: EgressAllow = Field(default_factory=list)
