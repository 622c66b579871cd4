"""Finds the files that partners put in `input/`: at once when an event names one, and otherwise by a sweep."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import AsyncIterator
from urllib.parse import urlsplit
from uuid import UUID

from duely_batch.drops import store
from duely_batch.drops.intake import Intake
from duely_batch.drops.waiting_keys import Look, WaitingKeys
from duely_batch.partners.standing import in_good_standing
from duely_batch.settings import BatchSettings
from duely_batch.storage.listing import Found
from duely_batch.storage.object_keys import INPUT, owner_of
from duely_batch.storage.objects import Objects
from duely_platform.db.database import Database
from duely_platform.error_text import describe, storable
from duely_platform.http.problems import Problem
from duely_platform.work.loops import FAILURES

log = logging.getLogger(__name__)

INTAKE_LOOP = "batch.drop.intake"
LIST_LOOP = "batch.drop.list"
_UNFINISHED = (".tmp", ".temp", ".part", ".partial", ".filepart", ".crdownload")
_LONGEST_KEY = 1024
# How many quiet periods a table waits if it has no final line end. It may be ordinary, or cut short in mid-amount.
LONG_QUIET = 120


def _is_offered(key: str) -> bool:
    """False for hidden files, lock files, and the temporary files that tools write and then rename."""
    if storable(key, _LONGEST_KEY) != key or not key.startswith(INPUT) or key.lower().endswith(_UNFINISHED):
        return False
    return all(part and not part.startswith((".", "~$")) for part in key.split("/"))


class Watch:
    """The waiting keys are only in memory. After a crash, the sweep finds them again."""

    def __init__(self, db: Database, objects: Objects, intake: Intake, settings: BatchSettings) -> None:
        self._db, self._objects, self._intake, self._settings = db, objects, intake, settings
        self._root = f"{urlsplit(settings.object_store).path.strip('/')}/"
        # A bucket shows only whole objects.
        self._quiet = settings.drop_quiet.total_seconds() if objects.folder else 0
        self._waiting = WaitingKeys()
        # The folders that have a listing of their own, and those of them that wait to have their next page read.
        self._listings: dict[str, AsyncIterator[Found]] = {}
        self._line: deque[str] = deque()
        self.has_keys, self.has_listings = asyncio.Event(), asyncio.Event()

    def hint(self, key_in_bucket: str, reporter: UUID) -> None:
        if _is_offered(key := key_in_bucket.removeprefix(self._root)):
            self._waiting.add(key, reporter)
            self.has_keys.set()

    async def sweep(self) -> float:
        async for found in self._objects.listing.overview(INPUT.rstrip("/")):
            if found.unlistable:  # the key is outside every partner's folder
                found.folders = await store.sql.known_folders(self._db)
            await self._note(found)
        return self._settings.sweep_seconds

    async def list_one(self) -> float:
        """One page of one partner's folder. They take turns, so one that is huge or fails holds up no other."""
        folder = next((one for one in self._line if not self._waiting.is_crowded(owner_of(one))), None)
        if folder is None:
            return 1
        self._line.remove(folder)
        try:
            if found := await anext(self._listings[folder], None):
                await self._note(found)
                self._line.append(folder)
                return 0
        except Exception as error:
            FAILURES.labels(LIST_LOOP).inc()
            log.warning("%r could not be listed, and waits for the next sweep: %s", folder, describe(error))
        del self._listings[folder]
        return 0

    async def _note(self, found: Found) -> None:
        for folder in found.folders:
            if folder not in self._listings:
                self._listings[folder] = self._objects.listing.whole(folder)
                self._line.append(folder)
                self.has_listings.set()
        if found.unlistable:
            await self._intake.report_unlistable(*found.unlistable)
        if offered := {entry.key: entry.version for entry in found.entries if _is_offered(entry.key)}:
            seen = await store.versions(self._db, list(offered))
            new = [key for key, version in offered.items() if seen.get(key) != version]
            for key in await in_good_standing(self._db, new):
                if key not in self._waiting.busy:
                    self._waiting.add(key)
                    self.has_keys.set()

    async def take_one(self) -> float:
        if (key := self._waiting.next_due()) is None:
            return self._waiting.seconds_to_next()
        with self._waiting.taken(key) as before:
            try:
                entry = await asyncio.to_thread(self._objects.find, key)
                if entry is None:
                    return 0
                looks = before.looks if entry.version == before.version else 0
                is_long = not self._quiet or looks >= LONG_QUIET
                if not ((is_long or looks == 1) and await self._intake.take(entry, is_long)):
                    self._waiting.put_off(key, Look(time.monotonic() + self._quiet, entry.version, looks + 1))
                    self.has_keys.set()
            except Exception as error:
                # The next sweep tries again, and other files go on meanwhile.
                FAILURES.labels(INTAKE_LOOP).inc()
                log.warning("%r is waiting: %s", key, error.detail if isinstance(error, Problem) else describe(error))
        return 0
