"""Each topic, with the type of its messages and the field that keys them."""

from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from duely_contracts.activations import ToRunner
from duely_contracts.batches import CancelBatch, GatherBatch, Records, Results, Upload
from duely_contracts.events import Event
from duely_contracts.journal import Journal
from duely_contracts.outcomes import Outcomes

Body = TypeVar("Body")


@dataclass(frozen=True)
class Topic(Generic[Body]):
    name: str
    type: Any
    key: str


ACTIVATIONS: Topic[ToRunner] = Topic("activations", ToRunner, "schedule_id")
EVENTS: Topic[Event] = Topic("events", Event, "subject")
OUTCOMES: Topic[Outcomes] = Topic("outcomes", Outcomes, "partner_id")
SCHEDULES: Topic[Journal] = Topic("schedules", Journal, "partner_id")
BATCH_UPLOADS: Topic[Upload] = Topic("batch.uploads", Upload, "batch_id")
BATCH_RECORDS: Topic[Records | CancelBatch] = Topic("batch.records", Records | CancelBatch, "batch_id")
BATCH_RESULTS: Topic[Results] = Topic("batch.results", Results, "batch_id")
BATCH_GATHER: Topic[GatherBatch] = Topic("batch.gather", GatherBatch, "batch_id")

# A compacted topic, in which each of these services has a partition for saying how far its database has come.
WITNESS = "witness"
WITNESSED = ("scheduler", "runner", "notifier", "batch")

# No run waits for these. In a burst they are moved in larger steps, since each step costs as much as many messages.
UNHURRIED = (EVENTS.name, OUTCOMES.name)
# These have no inbox, and are read only after a restore.
UNREAD = (SCHEDULES.name,)
ALL: tuple[Topic[Any], ...] = (
    ACTIVATIONS,
    EVENTS,
    OUTCOMES,
    SCHEDULES,
    BATCH_UPLOADS,
    BATCH_RECORDS,
    BATCH_RESULTS,
    BATCH_GATHER,
)
