"""Moves the outbox to the transport: publish, wait for the acknowledgement, delete."""

import asyncio
from collections import defaultdict
from collections.abc import Callable
from functools import partial

from duely_bus import dead_letters, outbox, spans
from duely_bus.direct import DirectTransport
from duely_bus.transport import LARGEST_MESSAGE, Message, Transport
from duely_contracts.topics import ACTIVATIONS, EVENTS, UNHURRIED
from duely_platform.db.database import IDLE_TRANSACTION_SECONDS, Database, Transaction
from duely_platform.recovery.hold import Recovery
from duely_platform.telemetry import tracing
from duely_platform.work.cancellation import end_tasks

_PASS_ROWS = 500
_PASS_BYTES = 1024 * 1024
_PING_SECONDS = IDLE_TRANSACTION_SECONDS / 3
_IDLE_SECONDS = 1.0
_LOCKED_SECONDS = 0.05
_PATIENT_SECONDS = 3
_BURST_BYTES = 32 * 1024
_REST_SECONDS = 0.1

_Refused = list[tuple[Message, str]]


async def relay_when_allowed(recovery: Recovery, transport: Transport) -> float:
    """After a finding, what is sent may be called twice unless the runner is already holding its calls."""

    def is_allowed() -> bool:
        return recovery.is_linked and all(finding.announced for finding in recovery.findings)

    if not is_allowed() and await outbox.sql.age(recovery.db) > _PATIENT_SECONDS:
        raise ConnectionError("it may not send before Kafka has been asked, and the runner told of any finding")
    return await recovery.when(is_allowed, partial(relay_once, recovery.db, transport, recovery.note_count))()


async def relay_once(db: Database, transport: Transport, note_count: Callable[[int], None] | None = None) -> float:
    """One pass. It keeps no cursor, because a row with a lower id can commit later."""
    if not await outbox.sql.has_rows(db):
        return _IDLE_SECONDS
    async with db.transaction(by_index=True) as tx:
        if not await outbox.sql.lock_relay(tx):
            return _LOCKED_SECONDS
        rows = await outbox.oldest(tx, limit=_PASS_ROWS, bytes=_PASS_BYTES)
        # Events go first: a run's `scheduled` is acknowledged before the activation that leads to its `started`.
        # Activations are next, so that the scheduler's journal never counts a run that has not left.
        by_topic: dict[str, list[Message]] = defaultdict(list, {EVENTS.name: [], ACTIVATIONS.name: []})
        for row in rows:
            by_topic[row.topic] += row.unpack()
        for topic, messages in by_topic.items():
            await _publish(tx, transport, topic, messages)
        count = await outbox.sql.delete_and_count(tx, ids=[row.id for row in rows])
    if note_count:
        note_count(count)
    if _is_part_of_a_burst(rows):
        await asyncio.sleep(_REST_SECONDS)
    return 0


def _is_part_of_a_burst(rows: list[outbox.OutboxRow]) -> bool:
    """More than a trickle and less than a full pass, with nothing that a run waits for."""
    size = sum(row.unpacked_bytes or 0 for row in rows)
    return _BURST_BYTES < size < _PASS_BYTES and all(row.topic in UNHURRIED for row in rows)


async def _publish(tx: Transaction, transport: Transport, topic: str, messages: list[Message]) -> None:
    if not isinstance(transport, DirectTransport) or tracing.is_on():
        messages = outbox.one_by_one(messages)
    fitting = [message for message in messages if len(message.value) <= LARGEST_MESSAGE]
    refused = [(m, f"is {len(m.value):,} bytes, too large to send") for m in messages if len(m.value) > LARGEST_MESSAGE]
    if fitting:
        refused += await _keeping_alive(tx, asyncio.create_task(transport.publish(topic, fitting)))
        spans.published(topic, fitting)
    for message, error in refused:
        await dead_letters.bury(tx, dead_letters.OUTBOX, topic, message, error)


async def _keeping_alive(tx: Transaction, publishing: asyncio.Task[_Refused]) -> _Refused:
    """Without a broker, a publish lasts as long as the consumers take, and Postgres ends a transaction that is idle."""
    try:
        while not (await asyncio.wait([publishing], timeout=_PING_SECONDS))[0]:
            await tx.call("execute", "SELECT")
        return publishing.result()
    finally:
        await end_tasks([publishing])
