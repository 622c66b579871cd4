"""The data folder as the witness of `duely up`, which may have no Kafka.

The mark shows that the embedded database is a copy. The notes show that a database, an outside one too, is behind.
"""

import asyncio
import logging
import threading
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from duely_cli.local import mark
from duely_cli.local.folder import Notes, read_notes, write_notes
from duely_platform.db.sql import load_sql
from duely_platform.recovery.findings import Finding, add_to_do
from duely_platform.recovery.hold import Recovery
from duely_platform.settings import SettingsError

log = logging.getLogger(__name__)
sql = load_sql(__file__, "witness")

_BEHIND = "The {service}'s database has gone back in time: the data folder has seen later work than it remembers."
_NO_REPLAY = (
    "There is no Kafka to catch up from. Unless all five schemas were put back to one instant, the {service} has lost "
    "what the others sent it in the forgotten stretch. {advice}"
)
_ADVICE = {
    "runner": "An occurrence whose run is missing may or may not be paid: look each up in the provider's records.",
    "notifier": "Tell partners that they may have missed events.",
}
_NOTE_SECONDS = 1.0


def warn_of_lost_messages(services: Sequence[Recovery]) -> None:
    """For an outside Postgres, where one schema can go back alone, and no broker keeps what it had been sent."""

    async def add(recovery: Recovery, finding: Finding) -> None:
        message = _NO_REPLAY.format(service=recovery.service, advice=_ADVICE[recovery.service])
        await add_to_do(recovery.db, finding, "lost_messages", message)

    for one in services:
        if one.service in _ADVICE:
            one.catch_up_steps.append(partial(add, one))


class FolderWitness:
    def __init__(self, data: Path, cluster: Path | None, services: Sequence[Recovery], elsewhere: list[str]) -> None:
        self._data, self._cluster, self._services, self._elsewhere = data, cluster, services, elsewhere
        self._before = read_notes(data).counts
        self._copy = mark.find_copy(cluster) if cluster else None
        # None until all that was found has been recorded. Writing any sooner would destroy the evidence.
        self._noted: dict[str, int] | None = None
        self._turn = threading.Lock()

    async def testify(self) -> None:
        """After the migrations, and before any work."""
        # A database that is wholly new has no job, and so can call nobody.
        is_new = all(one.was_empty for one in self._services)
        if self._copy:
            await self._share_latest_memory()
        for one in self._services:
            if not is_new and one.seen < self._before.get(one.service, 0):
                await one.declare("behind", _BEHIND.format(service=one.service), proves_loss=True)
            if self._copy:
                await one.declare("copied", self._copy)
        self._noted = {}
        try:
            self._write()
        except OSError as error:
            raise SettingsError(f"cannot keep data in {self._data}: {error.strerror}") from None

    async def note(self) -> float:
        if self._noted != self._counts():
            await asyncio.to_thread(self._write)
        return _NOTE_SECONDS

    def note_last(self) -> None:
        try:
            self._write()
        except OSError as error:
            log.warning("the last notes could not be written to %s: %s", self._data, error.strerror)

    async def _share_latest_memory(self) -> None:
        """A copy shows all five at one instant, so an idle service has forgotten no more than the busiest."""
        if moments := [at for one in self._services if (at := await sql.remembered_until(one.db))]:
            for one in self._services:
                await sql.remember_until(one.db, at=max(moments))

    def _counts(self) -> dict[str, int]:
        return {one.service: one.seen for one in self._services}

    def _write(self) -> None:
        with self._turn:
            if self._noted is not None:
                write_notes(self._data, Notes(counts := self._counts(), self._elsewhere))
                if self._cluster:
                    mark.renew(self._cluster)
                self._noted = counts
