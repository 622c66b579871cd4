"""The partner that `duely up` makes for whoever starts it."""

from dataclasses import dataclass
from uuid import UUID

from duely_gateway.access import keys, partners, store
from duely_platform.db.database import Database


@dataclass(frozen=True)
class FirstPartner:
    id: UUID
    name: str
    # Only when the partner has just been made.
    api_key: str | None = None


async def find_or_make(db: Database) -> FirstPartner | None:
    """None in a database whose partners were all made by the operator."""
    async with db.transaction() as tx:
        if made := await store.create_first_partner(tx):
            await partners.mark_untold(tx, made)
            return FirstPartner(made.id, made.name, (await keys.issue(tx, made.id, keys.FIRST)).api_key)
        found = await store.find_first_partner(tx)
    return FirstPartner(found.id, found.name) if found else None
