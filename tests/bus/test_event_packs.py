"""A pack gives the very events that would have been sent one by one."""

import random
from datetime import UTC, datetime
from uuid import UUID

import msgspec

from duely_bus.outbox import one_by_one
from duely_bus.transport import LARGEST_MESSAGE, Message
from duely_contracts import event_packs
from duely_contracts.events import EventData, new_event
from duely_platform.recovery.findings import LOWEST_FLOOR


def test_the_events_of_a_pack_have_the_same_keys_ids_bytes_and_order():
    rng, now = random.Random(1), datetime(2030, 1, 2, 3, 4, 5, 678, UTC)
    partners, events = [UUID(int=1), UUID(int=2)], []
    for n in range(900):
        kind = (rng.choice(["run.done", "run.failed"]) if n < 200 else "run.done", partners[n < 100 and n % 2], now)
        text = rng.choice(['%s "é" %d \\', "x" * 5000])
        sequence, run_id = rng.choice([1, 3, LOWEST_FLOOR + 5]), UUID(int=rng.getrandbits(128))
        events.append((kind, EventData(sequence, run_id=run_id, error=text, labels={"a": text}, due_at=now)))
    packs = [Message(*pack) for pack in event_packs.packed(events)]
    assert len(packs) < 250
    assert max(len(pack.value) for pack in packs) < LARGEST_MESSAGE
    assert one_by_one(packs) == [
        Message(str(data.run_id).encode(), msgspec.json.encode(new_event(type, data.run_id, partner, time, data)))
        for (type, partner, time), data in events
    ]
