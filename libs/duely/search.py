"""`client.find`: one search over schedules, runs and the records of files."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from itertools import islice
from typing import TypedDict, TypeVar

from duely.errors import ApiError, DuelyError
from duely.resources.batches import Batches
from duely.resources.runs import Runs
from duely.resources.schedules import Schedules
from duely.results import Record, RunSummary, Schedule

# A filter takes no more values than this, and the runs are asked for by their schedules.
MOST_FOUND = 100
_Item = TypeVar("_Item")


class FoundRecord(Record):
    batch_id: str
    batch_name: str | None


class Found(TypedDict):
    schedules: list[Schedule]
    runs: list[RunSummary]
    records: list[FoundRecord]
    # The lists above that were cut at `limit`, and "batches" if some were too old to be read.
    more: list[str]


def find(schedules: Schedules, runs: Runs, batches: Batches, text: str, limit: int, newest_batches: int) -> Found:
    if not (text := text.strip()):
        raise DuelyError("there is no text to find")
    if not 1 <= limit <= MOST_FOUND or newest_batches < 0:
        raise DuelyError(f"limit: must be from 1 to {MOST_FOUND}, and the number of batches may not be negative")
    more: list[str] = []

    def first(count: int, name: str, items: Iterable[_Item]) -> list[_Item]:
        taken = list(islice(items, count + 1))
        if len(taken) > count:
            more.append(name)
        return taken[:count]

    found_schedules = first(limit, "schedules", schedules.list(q=text))
    matching = list(islice(runs.list(q=text), limit + 1))
    if found_schedules:
        # `q` finds a schedule by any part of its reference, but a run only by the start.
        matching += islice(runs.list(schedule_id=[one["id"] for one in found_schedules]), limit + 1)
    found_runs = first(limit, "runs", sorted({run["id"]: run for run in matching}.values(), key=_due, reverse=True))

    names = {batch["id"]: batch["name"] for batch in first(newest_batches, "batches", batches.list())}
    found_records = first(limit, "records", _records(batches, text, found_runs, names))
    return {"schedules": found_schedules, "runs": found_runs, "records": found_records, "more": more}


def _due(run: RunSummary) -> datetime:
    return datetime.fromisoformat(run["due_at"])


def _records(
    batches: Batches, text: str, runs: list[RunSummary], to_read: dict[str, str | None]
) -> Iterator[FoundRecord]:
    """The runs' records, and then those that hold the text: a record may have no run, or one with no reference."""
    indexes: dict[str, set[int]] = {}
    for run in runs:
        if run["batch_id"] and run["index"]:
            indexes.setdefault(run["batch_id"], set()).add(run["index"])
    for id, wanted in indexes.items():
        with _unless_removed():
            name = to_read[id] if id in to_read else batches.get(id)["name"]
            yield from (_placed(record, id, name) for record in batches.records(id, index=wanted))
    for id, name in to_read.items():
        with _unless_removed():
            others = (record for record in batches.records(id, q=text) if record["index"] not in indexes.get(id, ()))
            yield from (_placed(record, id, name) for record in others)


def _placed(record: Record, id: str, name: str | None) -> FoundRecord:
    return {"batch_id": id, "batch_name": name, **record}


@contextmanager
def _unless_removed() -> Iterator[None]:
    """Retention may remove a batch before its runs."""
    try:
        yield
    except ApiError as error:
        if error.status != 404:
            raise
