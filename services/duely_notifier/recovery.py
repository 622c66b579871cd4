"""What a restored notifier cannot get back. Its events come again by themselves, as its inbox is rewound."""

from uuid import UUID

from msgspec import Struct

from duely_platform.db.sql import load_sql
from duely_platform.recovery.findings import MOST_SUBJECTS, Finding, add_to_do
from duely_platform.recovery.hold import Recovery

sql = load_sql(__file__, "recovery")

_FORGOTTEN = (
    "What partners did to their subscriptions in the forgotten stretch is lost. Those listed will send as they were "
    "before it, even one that was since deleted, disabled, or given another address or secret. One that was made in it "
    "is gone. Have partners do these again before you resume."
)


class _Sending(Struct):
    id: UUID
    partner_id: UUID
    total: int


_sending = sql.rows("sending", _Sending)


async def list_things_to_do(recovery: Recovery, finding: Finding) -> None:
    # Then the database has forgotten nothing.
    if all(one.cause == "dropped_messages" for one in recovery.findings if not one.caught_up):
        return
    rows = await _sending(recovery.db, until=finding.until, most=MOST_SUBJECTS)
    names = [f"{row.id} of partner {row.partner_id}" for row in rows]
    await add_to_do(
        recovery.db, finding, "forgotten_subscription_changes", _FORGOTTEN, names, rows[0].total if rows else 0
    )
