"""What an audit entry shows of a schedule: the fields that people set, as the API writes them."""

from collections.abc import Collection
from typing import Any

from msgspec import Raw

from duely_scheduler.cycles.models import Upcoming
from duely_scheduler.schedules.models import NewSchedule, Schedule

_SETTINGS = (*NewSchedule.model_fields, "changes")
_PAUSES = {"state", "paused_until", "pauses"}


def settings(schedule: Schedule, names: Collection[str] = _SETTINGS) -> dict[str, Any]:
    fields = schedule.model_dump(mode="json", include={*names} - {"payload", "changes"})
    if "payload" in names:
        fields["payload"] = Raw(bytes(schedule.payload))
    if "changes" in names:
        fields["changes"] = [
            one.model_dump(mode="json", exclude={"payload", "description"}) | {"payload": Raw(bytes(one.payload))}
            for one in schedule.changes
        ]
    return fields


def pauses(schedule: Schedule) -> dict[str, Any]:
    return schedule.model_dump(mode="json", include=_PAUSES, by_alias=True)


def override(cycle: Upcoming) -> dict[str, Any]:
    """As one field, so that the entry names the cycle whichever part has changed."""
    fields = cycle.model_dump(mode="json", include={"nominal_at", "due_at", "skip", "overridden"})
    return {"override": fields | {"payload": Raw(bytes(cycle.payload))}}
