"""Turns events into deliveries: one for each event and each subscription that matches it."""

from collections import Counter
from collections.abc import Sequence
from datetime import timedelta
from uuid import UUID

import msgspec
from msgspec import Struct

from duely_contracts.events import Event
from duely_notifier.deliveries.queue import wake_subscriptions
from duely_notifier.subscriptions.patterns import patterns_of
from duely_platform.db.database import Database, Transaction
from duely_platform.db.sql import load_sql

sql = load_sql(__file__, "fan_out")

# An event is compared with each of its partner's subscriptions, and this many comparisons cost as much as a row.
_COMPARISONS_IN_A_ROW = 100


class _PatternInUse(Struct):
    partner_id: UUID
    pattern: str
    most_matches: int
    subscriptions: int


_patterns_in_use = sql.rows("patterns_in_use", _PatternInUse)


async def costs(tx: Database | Transaction, events: Sequence[Event]) -> list[int]:
    """The most work that each event can make, counted in rows. It is 0 if no subscription wants its type."""
    cost = await costs_of_kinds(tx, {(event.partnerid, event.type) for event in events})
    return [cost[event.partnerid, event.type] for event in events]


async def costs_of_kinds(tx: Database | Transaction, kinds: set[tuple[UUID, str]]) -> dict[tuple[UUID, str], int]:
    """For each partner and type of event."""
    matches: Counter[tuple[UUID, str]] = Counter()
    comparing: dict[UUID, int] = {}
    for row in await _patterns_in_use(tx, partner_ids=list({partner_id for partner_id, _ in kinds})):
        matches[row.partner_id, row.pattern] += row.most_matches
        comparing[row.partner_id] = row.subscriptions // _COMPARISONS_IN_A_ROW
    most = {(who, type): sum(matches[who, pattern] for pattern in patterns_of(type)) for who, type in kinds}
    return {(who, type): rows and rows + comparing[who] for (who, type), rows in most.items()}


async def store_deliveries(tx: Transaction, events: Sequence[Event]) -> None:
    subscription_ids = await sql.insert_matching(
        tx,
        ids=[event.id for event in events],
        partner_ids=[event.partnerid for event in events],
        types=[event.type for event in events],
        subjects=[event.subject for event in events],
        sequences=[event.data.sequence for event in events],
        times=[event.time for event in events],
        job_ids=[event.data.job_id for event in events],
        schedule_ids=[event.data.schedule_id for event in events],
        bodies=[msgspec.json.encode(event) for event in events],
    )
    await wake_subscriptions(tx, dict.fromkeys(subscription_ids, timedelta(0)))
