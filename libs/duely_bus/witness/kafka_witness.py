"""Asks Kafka whether the database has gone back, and keeps it told of how far the database has come."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from duely_bus.kafka import KafkaTransport
from duely_bus.witness import stored, testimony, verdict
from duely_bus.witness.stored import Link
from duely_bus.witness.testimony import Record, Testimony
from duely_platform.recovery import findings
from duely_platform.recovery.findings import Finding
from duely_platform.recovery.hold import COUNTED, Recovery

# In a burst the count rises with each pass of the relay, and only the latest matters.
_REST_SECONDS = 0.25
_IDLE_SECONDS = 1.0
_RENEW_AFTER = timedelta(minutes=10)
_RENEW_LOOK_SECONDS = 60.0
_START_SECONDS = 5
_CLOSE_SECONDS = 2
# A backup with no stored offsets does not say how far behind its consumers were.
_UNKNOWN_LAG = timedelta(days=1)


class KafkaWitness:
    def __init__(self, recovery: Recovery, kafka: KafkaTransport, topics: Sequence[str]) -> None:
        recovery.has_witness, recovery.has_stream = True, self.is_linked
        recovery.ask_at_start = self._ask_at_start
        self._recovery, self._db, self._service = recovery, recovery.db, recovery.service
        self._kafka = kafka
        self._topics = topics
        # None while this Kafka is a stranger: nothing is read from it or sent to it until the operator resumes.
        self._told: Record | None = None

    def is_linked(self) -> bool:
        return self._recovery.asked and self._told is not None

    async def ask_when_needed(self) -> float:
        recovery = self._recovery
        await recovery.until(lambda: not recovery.asked or (self._told is None and not recovery.held))
        if recovery.asked:
            recovery.ask_again()
        question = recovery.question
        if await self._ask():
            await recovery.refresh()
            recovery.note_answer(question)
            self._db.signal(COUNTED).set()
        return 0

    async def tell_count(self) -> float:
        await self._tell()
        await asyncio.sleep(_REST_SECONDS)
        return _IDLE_SECONDS

    async def note_idleness(self) -> float:
        """So that a forgotten stretch does not take in an idle one, and a topic that is not compacted keeps the record.

        The count stays, since a backup from just before has lost nothing.
        """
        if (told := self._told) and await stored.sql.renew(self._db, after=_RENEW_AFTER):
            await testimony.tell(self._kafka, self._service, Record(told.id, max(told.count, self._recovery.seen)))
        return _RENEW_LOOK_SECONDS

    async def close(self) -> None:
        async with asyncio.timeout(_CLOSE_SECONDS):
            await self._tell()

    async def wait_for_inboxes(self, finding: Finding) -> None:
        if not self.is_linked():
            return
        spans = (await testimony.hear(self._kafka, self._service, self._topics)).spans
        while True:
            offsets = await stored.read_offsets(self._db)
            if all(own.next >= spans[partition].end for partition, own in offsets.items() if partition in spans):
                return
            await asyncio.sleep(_REST_SECONDS)

    async def _ask_at_start(self) -> None:
        """Before any request or loop can use an event id that was forgotten. If Kafka is away, the API must start."""
        with suppress(Exception):  # The loop tries again, and reports why.
            async with asyncio.timeout(_START_SECONDS):
                while not self._recovery.asked:
                    await self.ask_when_needed()

    async def _tell(self) -> None:
        told, count = self._told, self._recovery.seen
        if told and self._recovery.asked and count > told.count:
            await testimony.tell(self._kafka, self._service, Record(told.id, count))
            told.count = count

    async def _ask(self) -> bool:
        """False if it must be asked again, because another replica has changed the link meanwhile."""
        before, earlier = await stored.read_link(self._db), await stored.read_offsets(self._db)
        said = await testimony.hear(self._kafka, self._service, self._topics)
        said = verdict.with_expired_record(before, said, earlier)
        is_stranger = before.link not in (None, said.link) and not await self._is_accepted(before, said)
        rewound = None
        if verdict.has_forgotten_kafka(before, said):
            since = before.counted_at - _UNKNOWN_LAG if before.counted_at else datetime.fromtimestamp(0, UTC)
            rewound = await testimony.offsets_at(self._kafka, self._topics, since)
        if not is_stranger and not said.record:
            # Before the database has the link, which would otherwise make this Kafka look emptied after a crash.
            record = Record(str(before.proposed), 0)
            await testimony.tell(self._kafka, self._service, record)
            said = replace(said, record=record)
        async with self._db.transaction() as tx:
            await findings.sql.lock(tx)
            link = await stored.read_link(tx)
            if (link.link, link.proposed) != (before.link, before.proposed):
                return False
            if link.link == said.link:
                await verdict.compare(tx, self._recovery, link, said, earlier)
            elif not is_stranger:
                await verdict.adopt(tx, self._recovery, said, rewound)
            elif link.stranger != said.link:
                await verdict.meet_stranger(tx, self._recovery, said)
        self._told = None if is_stranger else said.record
        return True

    async def _is_accepted(self, link: Link, said: Testimony) -> bool:
        """Whether the operator has resumed since this Kafka was found. A record of our own proposing says so too."""
        if said.record == Record(str(link.proposed), 0):
            return True
        return link.stranger == said.link and all(one.resumed_at for one in await findings.read_all(self._db))
