"""How many replicas the topics get, and what the transport does as a cluster gains and loses brokers."""

import asyncio
import logging
import re

import pytest

from duely_bus.transport import Message
from duely_contracts import topics
from duely_platform.settings import SettingsError
from tests.bus.transports import consuming, new_prefix, open_transport, publish, values
from tests.support.kafka_cluster import LocalCluster, partitions_of, replication_of
from tests.support.waiting import eventually

# So that a killed broker is given up in 3 s, not 9.
IMPATIENT = "broker.session.timeout.ms=3000\nbroker.heartbeat.interval.ms=500\n"


async def created(kafka, prefix=None, **settings):
    """The replicas, and those that must be in sync, of the topics that a transport makes."""
    prefix = prefix or new_prefix()
    async with open_transport(kafka.bootstrap, prefix, **settings) as transport:
        await publish(transport, [Message(b"key", b"value")])

    async def all_topics():
        return len(found := await replication_of(kafka, prefix)) == len([*topics.ALL, topics.WITNESS]) and found

    (common,) = set((await eventually(all_topics)).values())
    return common


async def test_one_broker_gives_one_replica(kafka, caplog):
    prefix = new_prefix()
    assert await created(kafka, prefix) == await created(kafka, prefix) == (1, 1)
    assert "fewer replicas" not in caplog.text


@pytest.mark.parametrize("asked", [{"replication": 3}, {"min_insync_replicas": 2}])
async def test_a_setting_that_the_cluster_cannot_meet_is_not_lowered(kafka, asked):
    prefix = new_prefix()
    async with open_transport(kafka.bootstrap, prefix, **asked) as transport:
        with pytest.raises(ConnectionError, match=r"InvalidReplicationFactorError: cannot create .* only 1 broker"):
            await publish(transport, [Message(b"key", b"value")])
    assert await partitions_of(kafka, prefix) == []


async def test_more_in_sync_than_there_are_replicas_is_refused():
    with pytest.raises(SettingsError, match=r"^DUELY_KAFKA_MIN_INSYNC_REPLICAS: may not be above"):
        async with open_transport("127.0.0.1:1", replication=1, min_insync_replicas=2):
            pass


@pytest.mark.long
async def test_a_cluster_of_three_from_its_start_until_it_is_lost(tmp_path, caplog):
    """One story, because three brokers are dear to start."""
    caplog.set_level(logging.CRITICAL, "aiokafka")
    caplog.set_level(logging.WARNING)
    prefix, tasks_before = new_prefix(), asyncio.all_tasks()
    with LocalCluster(tmp_path, 3, IMPATIENT) as cluster:
        first, second, third = cluster.brokers
        await asyncio.to_thread(cluster.start, [first, second])
        async with open_transport(cluster.bootstrap, prefix) as transport:
            async with consuming(transport) as polls:
                await eventually(lambda: "the cluster is still starting" in caplog.text)
                assert await partitions_of(cluster, prefix) == []

                await asyncio.to_thread(third.start)
                assert await created(cluster, prefix) == (3, 2)
                assert await created(cluster, min_insync_replicas=1) == (3, 1)
                assert await created(cluster, replication=2, min_insync_replicas=2) == (2, 2)
                assert await created(cluster, small := new_prefix(), replication=1) == (1, 1)
                assert "fewer replicas" not in caplog.text
                assert await created(cluster, small) == (1, 1)
                assert re.search(f"{small}events, .* has fewer replicas than the 3 that Kafka could keep", caplog.text)

                (events,) = await partitions_of(cluster, f"{prefix}events")
                cluster.brokers[events["leader"] - 1].stop(crash=True)
                await publish(transport, [Message(b"key", b"with two")])
                await eventually(lambda: b"with two" in values(polls))
                # A broker that is down still counts.
                assert await created(cluster) == (3, 2)

                for broker in cluster.brokers:
                    broker.stop(crash=True)
                with pytest.raises(OSError, match="Kafka"):
                    await transport.publish("events", [Message(b"key", b"with none")])
            # The producer that failed and the consumer that was cancelled leave nothing behind.
            await eventually(lambda: asyncio.all_tasks() == tasks_before)
