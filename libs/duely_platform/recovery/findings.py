"""A finding is one discovery that a service's data has gone back, or is not where it was."""

from collections.abc import Iterable
from datetime import datetime
from typing import Literal
from uuid import UUID

from msgspec import Struct

from duely_platform.db.database import Database, Transaction
from duely_platform.db.sql import load_sql
from duely_platform.error_text import storable

sql = load_sql(__file__, "findings")

MOST_SUBJECTS = 100
# No subject reaches this many events unless a finding has raised its sequence.
LOWEST_FLOOR = 10_000_000

Cause = Literal["behind", "declared", "copied", "empty_kafka", "other_kafka", "dropped_messages"]

MESSAGES: dict[Cause, str] = {
    "behind": "The {service}'s database has gone back in time: Kafka has seen later work than it remembers.",
    "declared": "DUELY_RESTORED has a new value, which declares that the {service}'s database was restored.",
    "copied": "The data folder is a copy, or has been put back from a backup. The original may have done more work.",
    "empty_kafka": (
        "The {service}'s database has been used with Kafka, but this Kafka is empty. "
        "Either the database is a copy, or Kafka has lost its data."
    ),
    "other_kafka": (
        "The {service}'s database was used with another Kafka cluster, or other topics, than these. "
        "Either the database is a copy, or DUELY_KAFKA_BOOTSTRAP or DUELY_KAFKA_TOPIC_PREFIX has changed."
    ),
    "dropped_messages": "Kafka has dropped messages that the {service} had not read.",
}


class Finding(Struct, frozen=True):
    id: UUID
    service: str
    cause: Cause
    message: str
    since: datetime
    until: datetime
    proves_loss: bool
    announced: bool = False
    caught_up: bool = False
    resumed_at: datetime | None = None
    nothing_lost: bool = False
    recalled: bool = False


class ToDo(Struct):
    """Something that was forgotten and cannot be recovered. `subjects` names the first of `count`."""

    finding_id: UUID
    service: str
    code: str
    message: str
    count: int
    subjects: list[str]


class Report(Struct):
    """`waiting_for` says why the service cannot be resumed yet."""

    findings: list[Finding]
    to_do: list[ToDo]
    waiting_for: str | None = None


class Stored(Struct):
    count: int
    counted_at: datetime | None
    is_new: bool
    declared: list[str]
    sequence_floor: int


class Progress(Stored):
    place: str
    has_findings: bool


read_all = sql.rows("all", Finding)
read_to_do = sql.rows("to_do", ToDo)
read_progress = sql.one_row("progress", Progress)
insert = sql.one_row("declare", Finding)
mark_resumed = sql.rows("resume", Finding)


async def add_to_do(
    db: Database | Transaction,
    finding: Finding,
    code: str,
    message: str,
    subjects: Iterable[object] = (),
    count: int | None = None,
) -> None:
    """Calls with one `code` add up. `count` is the number of subjects unless it is given."""
    names = list(dict.fromkeys(storable(str(subject)) for subject in subjects))
    count = len(names) if count is None else count
    await sql.add_to_do(
        db, finding_id=finding.id, code=code, message=message, count=count, subjects=names, most=MOST_SUBJECTS
    )
