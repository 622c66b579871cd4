"""A pause or a new timing that is redone during the hold comes after the runs that it would have prevented.

Duely cannot tell from when it was meant, so a person decides on each run that has not been called.
"""

from collections.abc import Sequence

from duely_bus import outbox
from duely_contracts.activations import ReviewSchedule
from duely_contracts.topics import ACTIVATIONS
from duely_platform.db.database import Transaction
from duely_platform.db.sql import load_sql
from duely_scheduler.cycles.locked_schedule import LockedSchedule

sql = load_sql(__file__, "redone")


async def send_reviews(tx: Transaction, schedules: Sequence[LockedSchedule]) -> None:
    """After their activations."""
    reviews = [
        ReviewSchedule(
            one.row.partner_id, one.row.id, one.now, [own.run.run_id for own in one.fired[one.fired_before_change :]]
        )
        for one in schedules
        if one.fired_before_change is not None
    ]
    if reviews and await sql.is_redoing(tx):
        await outbox.send(tx, ACTIVATIONS, reviews, yields=True)
