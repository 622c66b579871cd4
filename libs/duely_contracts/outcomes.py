"""From the runner to the scheduler: how its schedules' runs stand.

The events say the same. But they come one to a message, three for each run, which cost a burst a twentieth of its rate.
"""

from datetime import datetime
from uuid import UUID

from msgspec import Struct

from duely.results import RunState


class RunNews(Struct, array_like=True, gc=False):
    """Of two for one run, the higher `sequence` holds."""

    schedule_id: UUID
    nominal_at: datetime
    sequence: int
    state: RunState
    due_at: datetime


class Outcomes(Struct):
    partner_id: UUID
    at: datetime
    runs: list[RunNews]
