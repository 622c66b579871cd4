"""The setting of the services that call partners."""

from typing import Annotated

from pydantic import AfterValidator

from duely_chassis.settings import CommaList
from duely_outbound.guard import Guard


def _check(entries: list[str]) -> list[str]:
    Guard(entries)
    return entries


EgressAllow = Annotated[CommaList, AfterValidator(_check)]
