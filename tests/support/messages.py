"""Messages between the services, made and read as no route would."""

import json
from datetime import UTC, datetime
from uuid import uuid4

import msgspec
from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.admin import AIOKafkaAdminClient

from duely_bus import outbox


async def read_topics(kafka, prefix):
    """Every record that is now in the topics whose names start with `prefix`."""
    admin = AIOKafkaAdminClient(bootstrap_servers=kafka.bootstrap)
    await admin.start()
    topics = await admin.describe_topics([name for name in await admin.list_topics() if name.startswith(prefix)])
    await admin.close()
    parts = [TopicPartition(topic["topic"], part["partition"]) for topic in topics for part in topic["partitions"]]
    async with AIOKafkaConsumer(bootstrap_servers=kafka.bootstrap, auto_offset_reset="earliest") as consumer:
        consumer.assign(parts)
        count = sum((await consumer.end_offsets(parts)).values())
        return [await consumer.getone() for _ in range(count)]


def send_activation(duely, partner_id, job_id, sent_at="now", **fields):
    """Puts a run in the scheduler's outbox, and returns its id."""
    due = datetime.now(UTC).isoformat()
    ids = {"run_id": str(uuid4()), "partner_id": partner_id, "job_id": job_id, "schedule_id": str(uuid4())}
    body = {"type": "run", **ids, "external_id": None, "nominal_at": due, "due_at": due, "payload": None, **fields}
    packed = msgspec.msgpack.encode([(b"key", json.dumps(body).encode())]).hex()
    values = f"'activations', '\\x{packed}', '{sent_at}'"
    duely.query(f"INSERT INTO scheduler.outbox (topic, messages, created_at) VALUES ({values})")
    return body["run_id"]


async def in_outbox(db, topic):
    """The bodies that wait there for this topic, in order."""
    rows = await outbox.oldest(db, limit=10**6, bytes=10**9)
    messages = outbox.one_by_one(one for row in rows if row.topic == topic.name for one in row.unpack())
    return [msgspec.json.decode(one.value, type=topic.type) for one in messages]
