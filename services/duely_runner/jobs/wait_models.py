"""A job's `wait` and `declines` in the API."""

from datetime import timedelta
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from duely_platform.durations import Duration, between
from duely_platform.http.routing import Input

_LONGEST = timedelta(days=366)
_Period = Annotated[Duration, between(timedelta(milliseconds=100), _LONGEST)]


def _check_status(status: int) -> int:
    if not 400 <= status <= 499 or status in (408, 425, 429):
        raise ValueError("must be a 4xx status that refuses an order, so not 408, 425 or 429")
    return status


class Wait(Input):
    timeout: _Period = Field(timedelta(days=7), description="Then the check is asked, or else the run needs review.")
    heartbeat: _Period | None = Field(None, description="This much silence counts as the timeout.")

    @model_validator(mode="after")
    def _heartbeat_within_timeout(self) -> Self:
        if self.heartbeat and self.heartbeat > self.timeout:
            raise ValueError("heartbeat may be at most the timeout")
        return self


class Declines(Input):
    statuses: list[Annotated[int, Field(strict=True), AfterValidator(_check_status)]] = Field(
        [402], max_length=100, description="The replies that mean a decline."
    )
    retry_after: list[Annotated[Duration, between(timedelta(0), _LONGEST)]] = Field(
        [], max_length=20, description="From each decline to the next try. After the last, the run is `failed`."
    )
