"""Finds the files that partners put in `input/`: at once when an event names one, and otherwise by a sweep."""

import asyncio
import logging
import time
from collections.abc import Iterator
from typing import Annotated
from urllib.parse import unquote_plus, urlsplit

from pydantic import BaseModel, Field

from duely_batch.drop_intake import INPUT, Intake, sql
from duely_batch.drop_output import Output
from duely_batch.objects import Entry, Objects
from duely_batch.settings import BatchSettings
from duely_chassis.database import Database
from duely_chassis.identity import Partner
from duely_chassis.job_directory import JobDirectory
from duely_chassis.loops import FAILURES, Loop, describe, storable
from duely_chassis.problems import Problem
from duely_chassis.routing import new_router, provided
from duely_chassis.service import Service

log = logging.getLogger(__name__)
router = new_router("/v1/batches", "Batches")

_UNFINISHED = (".tmp", ".temp", ".part", ".partial", ".filepart", ".crdownload")
_LONGEST_KEY = 1024
_MOST_WAITING = 10_000
# Of each, so that a large file does not hold up a small one.
_TAKERS = _WRITERS = 2


def _is_offered(key: str) -> bool:
    """Not what tools write before they rename it, nor their hidden and lock files."""
    if storable(key, _LONGEST_KEY) != key or not key.startswith(INPUT) or key.lower().endswith(_UNFINISHED):
        return False
    return all(part and not part.startswith((".", "~$")) for part in key.split("/"))


class Watch:
    """What waits here is lost in a crash, and found again by the sweep."""

    def __init__(self, db: Database, objects: Objects, intake: Intake, settings: BatchSettings) -> None:
        self._db, self._objects, self._intake, self._settings = db, objects, intake, settings
        self._root = f"{urlsplit(settings.object_store).path.strip('/')}/"
        # A bucket shows only whole objects.
        self._quiet = settings.drop_quiet.total_seconds() if objects.folder else 0
        self._pages: Iterator[list[Entry]] | None = None
        # For each key: when to look, and the version that was there at the look before.
        self._waiting: dict[str, tuple[float, str | None]] = {}
        self._busy: set[str] = set()
        self.wake = asyncio.Event()

    def hint(self, key_in_bucket: str) -> None:
        self._add(key_in_bucket.removeprefix(self._root))

    def _add(self, key: str) -> None:
        if _is_offered(key) and len(self._waiting) < _MOST_WAITING:
            self._waiting.setdefault(key, (0, None))
            self.wake.set()

    async def sweep(self) -> float:
        """One page of the listing."""
        if len(self._waiting) > _MOST_WAITING // 2:
            return 1
        pages, self._pages = self._pages or self._objects.pages(INPUT), None
        try:
            page = await asyncio.to_thread(next, pages, None)
        except LookupError:
            # Some stores make the bucket at the first write.
            page = None
        if page is None:
            return self._settings.sweep_seconds
        self._pages = pages
        offered = {entry.key: entry.version for entry in page if _is_offered(entry.key)}
        seen = dict(await sql.versions(self._db, keys=list(offered)))
        for key, version in offered.items():
            if seen.get(key) != version and key not in self._busy:
                self._add(key)
        return 0

    async def take_one(self) -> float:
        free = ((at, key) for key, (at, _) in self._waiting.items() if key not in self._busy)
        at, key = min(free, key=lambda item: item[0], default=(time.monotonic() + 60, ""))
        if (wait := at - time.monotonic()) > 0:
            return wait
        _, before = self._waiting.pop(key)
        self._busy.add(key)
        try:
            entry = await asyncio.to_thread(self._objects.find, key)
            if entry and self._quiet and entry.version != before:
                self._waiting[key] = (time.monotonic() + self._quiet, entry.version)
            elif entry:
                await self._intake.take(entry)
        except Exception as error:
            # The next sweep tries again, and other files go on meanwhile.
            FAILURES.labels("drop intake").inc()
            log.warning("%r is waiting: %s", key, error.detail if isinstance(error, Problem) else describe(error))
        finally:
            self._busy.remove(key)
        return 0


class StoredObject(BaseModel):
    key: str = Field(description="URL-encoded, as S3 sends it.", examples=["input/PARTNER_ID/checkout/1234.json"])


class StoreChange(BaseModel):
    object: StoredObject = Field(description="The object that changed.")


class StoreEvent(BaseModel):
    s3: StoreChange = Field(description="What changed.")


class StoreNotification(BaseModel):
    """The store defines it, so other fields are ignored."""

    records: list[StoreEvent] = Field([], alias="Records", description="S3's test event has none.")


@router.post("/object-events", status_code=204)
async def report_object_events(
    partner: Partner, watch: Annotated[Watch, provided(Watch)], notification: StoreNotification
) -> None:
    """Take a standard S3 event notification, and look at the objects it names without waiting for the sweep.

    An event is only a hint: what runs, and for whom, is decided by what the store holds. So any partner's key will do.
    """
    for event in notification.records:
        watch.hint(unquote_plus(event.s3.object.key))


def connect(service: Service, objects: Objects, jobs: JobDirectory, settings: BatchSettings) -> None:
    watch = Watch(service.db, objects, Intake(service.db, objects, jobs), settings)
    output = Output(service.db, objects, settings.lease)
    service.provide(watch)
    service.add_routes(router)
    service.loops.append(Loop("drop sweep", watch.sweep))
    service.loops += [Loop("drop intake", watch.take_one, watch.wake) for _ in range(_TAKERS)]
    service.loops += [Loop("drop output", output.write_one) for _ in range(_WRITERS)]
