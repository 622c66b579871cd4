"""The scheduler's settings."""

from duely_platform.settings import ServiceSettings, ServiceUrl


class SchedulerSettings(ServiceSettings):
    runner_url: ServiceUrl
    # Without the ticker, only `duely tick` dispatches.
    ticker: bool = True
    job_metrics: bool = False
