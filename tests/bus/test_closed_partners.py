"""A closed partner's dead letters go with retention, in every service."""

from datetime import UTC, datetime
from pathlib import Path
from uuid import uuid4

import msgspec

import duely_bus
from duely_bus import dead_letters
from duely_bus.direct import DirectTransport
from duely_bus.transport import Message
from duely_contracts.batches import GatherBatch, Records, Result, Results, Upload
from duely_contracts.events import EventData, new_event
from tests.bus.test_bus import open_bus


def messages_of(partner, batch, other):
    """The last has another partner's id in a reply."""
    result = Result(0, 0, 1, "done", msgspec.Raw(msgspec.json.encode({"partner_id": other})), None)
    return [
        ("events", new_event("run.done", batch, partner, datetime.now(UTC), EventData(1))),
        ("batch.records", Records(batch, partner, uuid4(), 0, [])),
        ("batch.uploads", Upload(batch, partner)),
        ("batch.gather", GatherBatch(batch, partner)),
        ("batch.results", Results(batch, [result], partner)),
    ]


async def test_new_and_upgraded_letters_go_only_with_their_own_partner(database_url):
    closed, lately_closed = uuid4(), uuid4()
    async with open_bus(database_url, DirectTransport()) as bus:
        db = bus.db
        await db.call("execute", "CREATE TABLE partners (id uuid, closed_at timestamptz)")
        await db.call("execute", "CREATE TABLE batches (id uuid, partner_id uuid)")
        await db.call("execute", "INSERT INTO partners VALUES ($1, '2020-01-01'), ($2, now())", closed, lately_closed)
        for partner, other in ((closed, lately_closed), (lately_closed, closed)):
            await db.call("execute", "INSERT INTO batches VALUES ($1, $2)", batch := uuid4(), partner)
            for topic, body in messages_of(partner, batch, other):
                message = Message(str(batch).encode(), msgspec.json.encode(body))
                await dead_letters.bury(db, "closed" if partner == closed else "kept", topic, message, "failed")
        await dead_letters.bury(db, "kept", "events", Message(b"", b"{\xff"), "failed")

        owners = await bus.column("SELECT partner_id FROM dead_letters ORDER BY id")
        await db.call("execute", "ALTER TABLE dead_letters DROP partner_id")
        await db.call(
            "execute", (Path(duely_bus.__file__).parent / "migrations/0003_partners_of_letters.sql").read_text()
        )
        assert await bus.column("SELECT partner_id FROM dead_letters ORDER BY id") == owners

        before = datetime(2021, 1, 1, tzinfo=UTC)
        assert [await dead_letters.sql.remove_of_closed(db, before=before, limit=3) for _ in range(3)] == [3, 2, 0]
        assert await bus.column("SELECT queue FROM dead_letters") == ["kept"] * 6
