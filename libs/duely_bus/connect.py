"""Joins a service to the bus."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from duely_bus import dead_letters, gauges, outbox
from duely_bus.consumer import Consumer
from duely_bus.dead_letter_routes import Revive, dead_letter_routes
from duely_bus.inbox import Inbox
from duely_bus.kafka import KafkaTransport
from duely_bus.recall import Recall
from duely_bus.relay import relay_when_allowed
from duely_bus.transport import Transport
from duely_bus.witness.kafka_witness import KafkaWitness
from duely_contracts.recovery import tell_runner
from duely_platform.recovery.hold import COUNTED
from duely_platform.service import Service
from duely_platform.work import retention, stalls
from duely_platform.work.loops import Loop


def connect(
    service: Service,
    transport: Transport,
    inboxes: Sequence[Inbox[Any]] = (),
    revive: Mapping[str, Revive] = {},
    recalls: Sequence[Recall[Any]] = (),
    inboxes_last: bool = False,
) -> None:
    """Give the service its outbox, its inboxes and its dead letters.

    `revive` names, by queue, what to do before a redriven message is applied: a repeat would be ignored otherwise.
    After a finding, the inboxes catch up before the `recalls`, or with `inboxes_last` after all of the service's steps.
    """
    db, recovery = service.db, service.recovery
    if runner_url := getattr(service.settings, "runner_url", None):
        recovery.announce = partial(tell_runner, runner_url, service.settings.internal_token[0])
    topics = [inbox.topic.name for inbox in inboxes]
    recovery.catch_up_steps[:0] = [partial(recall.read, recovery, transport) for recall in recalls]
    if isinstance(transport, KafkaTransport):
        witness = _add_witness(service, transport, topics)
        (recovery.after_recall if inboxes_last else recovery.catch_up_steps).insert(0, witness.wait_for_inboxes)

    def may_store() -> bool:
        return recovery.is_linked and (recovery.recalled or not inboxes_last)

    service.migrations.append(Path(__file__).parent / "migrations")
    service.add_watched_loop(
        Loop(
            f"{service.name}.relay",
            partial(relay_when_allowed, recovery, transport),
            db.signal(outbox.SIGNAL),
        )
    )
    service.add_routes(dead_letter_routes(service, {inbox.queue: inbox for inbox in inboxes}, revive))
    sweep = partial(retention.remove_some, db, service.settings.retention, [dead_letters.sql.remove_of_closed])
    service.loops.append(Loop(f"{service.name}.dead_letter_retention", recovery.unless_held(sweep)))
    gauges.register(service.name, db, transport, topics)
    for inbox in inboxes:
        consumer, part = Consumer(service, transport, inbox, may_store), f"inbox.{inbox.queue}"
        stalls.watch(service.name, part, consumer.stall)
        name = f"{service.name}.{part}"
        service.loops += [Loop(name, consumer.consume), Loop(f"{name}.lag", consumer.look)]


def _add_witness(service: Service, kafka: KafkaTransport, topics: Sequence[str]) -> KafkaWitness:
    witness = KafkaWitness(service.recovery, kafka, topics)
    service.loops.append(Loop(f"{service.name}.witness.ask", witness.ask_when_needed))
    service.loops.append(Loop(f"{service.name}.witness.tell", witness.tell_count, service.db.signal(COUNTED)))
    service.loops.append(Loop(f"{service.name}.witness.idle", service.recovery.unless_held(witness.note_idleness)))
    service.closers.append(witness.close)
    return witness
