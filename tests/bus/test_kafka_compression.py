"""Topics that the broker compresses."""

import pytest
from aiokafka.admin import NewTopic

from duely_bus.transport import Message
from tests.bus.transports import consuming, new_prefix, open_transport, publish, values
from tests.support.kafka_cluster import admin_of
from tests.support.waiting import eventually


async def through_a_compressed_topic(kafka, codec, sent):
    prefix, topic = new_prefix(), "batch.records"
    async with admin_of(kafka) as admin:
        await admin.create_topics([NewTopic(prefix + topic, 1, 1, topic_configs={"compression.type": codec})])
    async with open_transport(kafka.bootstrap, prefix) as transport:
        assert await publish(transport, [Message(b"key", value) for value in sent], topic) == []
        async with consuming(transport, topic) as polls:
            await eventually(lambda: sent[-1] in values(polls))
    assert list(dict.fromkeys(values(polls))) == sent
    return polls


@pytest.mark.parametrize("codec", ["gzip", "snappy", "lz4", "zstd"])
async def test_a_compressed_topic_is_read_whole_and_in_order(kafka, codec):
    sent = [b"%d " % n * (100_000 if n == 100 else 100) for n in range(500)]
    await through_a_compressed_topic(kafka, codec, sent)


async def test_a_poll_is_bounded_by_what_it_unpacks_to(kafka):
    # Compressed, all 40 MB come in one fetch.
    polls = await through_a_compressed_topic(kafka, "zstd", [b"%02d" % n * 500_000 for n in range(40)])
    assert max(sum(map(len, poll)) for poll in polls) < 13_000_000
