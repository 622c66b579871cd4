"""Creates the topics that are missing, with as many replicas as the cluster can give, up to three."""

import asyncio
import logging
from datetime import timedelta
from typing import Any

from aiokafka import errors
from aiokafka.admin import NewTopic

from duely_bus.settings import KafkaSettings
from duely_contracts import topics

log = logging.getLogger(__name__)

_MOST_REPLICAS = 3
_FORMING_SECONDS = 5
_COMPACTED = {"cleanup.policy": "compact"}


async def create_missing(admin: Any, settings: KafkaSettings, retention: timedelta) -> None:
    """Only what is missing, so that topics which an operator made need no right to create."""
    witness = settings.kafka_topic_prefix + topics.WITNESS
    names = {witness, *(settings.kafka_topic_prefix + topic.name for topic in topics.ALL)}
    found = [topic for topic in await admin.describe_topics() if topic["topic"] in names]
    if settings.kafka_replication is None:
        await _warn_of_few_replicas(admin, found)
    missing = sorted(names - {topic["topic"] for topic in found})
    if not missing:
        return
    if settings.kafka_replication is None:
        await _wait_until_formed(admin, settings.kafka_topic_prefix)
    # Kafka is asked instead of counting brokers, because it also counts those that are down for now.
    for replicas in _choices(settings):
        in_sync = {"min.insync.replicas": str(settings.kafka_min_insync_replicas or (2 if replicas > 2 else 1))}
        expiring = in_sync | {"retention.ms": str(retention // timedelta(milliseconds=1))}
        new = {name: NewTopic(name, settings.kafka_partitions, replicas, topic_configs=expiring) for name in missing}
        new[witness] = NewTopic(witness, len(topics.WITNESSED), replicas, topic_configs=in_sync | _COMPACTED)
        reply = await admin.create_topics([new[name] for name in missing])
        refused = [one for one in reply.topic_errors if one[1] not in (0, errors.TopicAlreadyExistsError.errno)]
        if not refused:
            return
        name, code, *reason = refused[0]
        if code != errors.InvalidReplicationFactorError.errno:
            break
    raise errors.for_code(code)(f"cannot create {name}: {' '.join(filter(None, reason))}")


def _choices(settings: KafkaSettings) -> range:
    fewest = settings.kafka_replication or settings.kafka_min_insync_replicas or 1
    most = settings.kafka_replication or max(_MOST_REPLICAS, fewest)
    return range(most, fewest - 1, -1)


async def _wait_until_formed(admin: Any, prefix: str) -> None:
    """A new cluster serves no consumer group until it has the brokers for its own topic of offsets."""
    try:
        async with asyncio.timeout(_FORMING_SECONDS):
            while True:
                try:
                    # A group of Duely's, so that asking needs no further right.
                    await admin.find_coordinator(f"{prefix}notifier.{topics.EVENTS.name}")
                    return
                except errors.CoordinatorNotAvailableError:
                    await asyncio.sleep(0.1)
    except TimeoutError:
        raise errors.CoordinatorNotAvailableError(
            "the cluster is still starting, or has fewer brokers than its offsets.topic.replication.factor"
        ) from None


async def _warn_of_few_replicas(admin: Any, found: list[Any]) -> None:
    possible = min(_MOST_REPLICAS, len((await admin.describe_cluster())["brokers"]))
    few = [topic["topic"] for topic in found if any(len(one["replicas"]) < possible for one in topic["partitions"])]
    if few:
        log.warning("each of %s has fewer replicas than the %d that Kafka could keep", ", ".join(sorted(few)), possible)
