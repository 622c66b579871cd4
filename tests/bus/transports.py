"""A Kafka transport on topics of its own, and a consumer that keeps what it is handed."""

import asyncio
from contextlib import asynccontextmanager, suppress
from datetime import timedelta
from functools import partial
from uuid import uuid4

from duely_bus.kafka import KafkaTransport
from duely_bus.settings import KafkaSettings
from duely_platform.work.cancellation import end_tasks
from duely_platform.work.loops import Loop


def new_prefix():
    return f"{uuid4()}."


@asynccontextmanager
async def open_transport(bootstrap, prefix=None, **settings):
    settings = {"bootstrap": bootstrap, "topic_prefix": prefix or new_prefix(), "partitions": 1, **settings}
    loaded = KafkaSettings.load(**{f"kafka_{name}": value for name, value in settings.items()})
    transport = KafkaTransport(loaded, timedelta(days=1))
    try:
        yield transport
    finally:
        await transport.close()


@asynccontextmanager
async def consuming(transport, topic="events"):
    """Yields a list that gains the values of each poll, as a list."""
    polls = []

    async def deliver(messages):
        polls.append([message.value for message in messages])

    task = asyncio.create_task(Loop("inbox", partial(transport.consume, topic, "test", deliver)).run())
    try:
        yield polls
    finally:
        await end_tasks([task])


def values(polls):
    return [value for poll in polls for value in poll]


async def publish(transport, messages, topic="events"):
    """Tries again as the relay does: a broker that has just started can take longer than one try may."""
    for _ in range(4):
        with suppress(OSError):
            return await transport.publish(topic, messages)
    return await transport.publish(topic, messages)
