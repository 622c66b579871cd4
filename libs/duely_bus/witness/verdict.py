"""Compares what the database remembers with what Kafka does, and records what follows from it.

Kafka is told of a count or an offset only after Postgres has committed it. So a database that is read after Kafka,
and is behind it, has gone back. One that is ahead has merely not told Kafka yet.
"""

from collections.abc import Mapping
from dataclasses import replace

from duely_bus.witness import stored
from duely_bus.witness.stored import Link, Offset, Partition, sql
from duely_bus.witness.testimony import Record, Testimony
from duely_platform.db.database import Transaction
from duely_platform.recovery import findings
from duely_platform.recovery.findings import MESSAGES
from duely_platform.recovery.hold import Recovery


def with_expired_record(link: Link, said: Testimony, offsets: Mapping[Partition, Offset]) -> Testimony:
    """A topic that is not compacted drops the record in time. The cluster and the offsets then show it was ours."""
    cluster, _, id_ = (link.link or "").rpartition(" ")
    if said.record or not said.has_dropped_records or not id_ or cluster != said.cluster:
        return said
    pairs = [(offsets[partition], span) for partition, span in said.spans.items() if partition in offsets]
    fits = all(span.committed <= max(own.next, own.explained) and own.next <= span.end for own, span in pairs)
    return replace(said, record=Record(id_, 0)) if fits else said


def has_forgotten_kafka(link: Link, said: Testimony) -> bool:
    """Whether data that has never met Kafka is a backup from before that, or is empty in the place of lost data."""
    was_linked = said.record is not None and said.record.count > 0
    was_read = any(span.committed for span in said.spans.values())
    return link.link is None and (was_linked or (was_read and link.counted_at is None))


async def adopt(tx: Transaction, recovery: Recovery, said: Testimony, rewound: Mapping[Partition, int] | None) -> None:
    if rewound is not None:
        await recovery.declare_in(tx, "behind", proves_loss=True)
    await sql.adopt(tx, link=said.link)
    await sql.forget_offsets(tx)
    for (topic, partition), span in said.spans.items():
        next_ = min(span.committed, span.end, (rewound or {}).get((topic, partition), span.end))
        await sql.place(tx, topic=topic, partition=partition, next=max(next_, span.start), explained=span.committed)
    # From here on the count that Kafka is told is above 0, and above any that it has.
    await sql.pass_count(tx, count=said.record.count if said.record else 0)


async def meet_stranger(tx: Transaction, recovery: Recovery, said: Testimony) -> None:
    await recovery.declare_in(tx, "other_kafka" if said.record else "empty_kafka")
    await sql.note_stranger(tx, stranger=said.link)


async def compare(
    tx: Transaction, recovery: Recovery, link: Link, said: Testimony, earlier: Mapping[Partition, Offset]
) -> None:
    """`earlier` was read before Kafka was, since consumers move on while it is asked."""
    assert said.record
    offsets = await stored.read_offsets(tx)
    known_topics = {topic for topic, _ in offsets}
    is_rewound, gaps = False, set()
    for (topic, partition), span in said.spans.items():
        # A partition may have been added to a topic, and a later release may add an inbox.
        first = 0 if topic in known_topics else max(span.start, min(span.committed, span.end))
        own = offsets.get((topic, partition)) or Offset(topic, partition, first)
        if (topic, partition) not in offsets:
            await sql.place(tx, topic=topic, partition=partition, next=first, explained=0)
        if span.committed > max(own.next, own.explained):
            is_rewound = True
            await sql.explain(tx, topic=topic, partition=partition, explained=span.committed)
        if own.next < span.start or min(own.next, earlier.get((topic, partition), own).next) > span.end:
            gaps.add(topic)
            await sql.place(tx, topic=topic, partition=partition, next=span.start, explained=span.committed)
    # A process that saw the database go back has said so already, and has left only the offsets to be explained.
    is_known = any(one.cause == "behind" and not one.caught_up for one in await findings.read_all(tx))
    if said.record.count > link.count or (is_rewound and not is_known):
        await recovery.declare_in(tx, "behind", proves_loss=True, seen=said.record.count)
    if gaps:
        message = MESSAGES["dropped_messages"].format(service=recovery.service)
        where = f"They were in {' and '.join(sorted(gaps))}, and the work that they carried is lost."
        await recovery.declare_in(tx, "dropped_messages", f"{message} {where}", proves_loss=True)
    if link.stranger:
        await sql.note_stranger(tx, stranger=None)
        await sql.catch_up_afresh(tx, service=recovery.service)
