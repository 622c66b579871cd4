"""What one process knows of its service's findings, and so which work it may do."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from uuid import UUID

from duely_platform.db.database import Database, Transaction
from duely_platform.db.gate import GateClosed, only_while
from duely_platform.recovery import findings
from duely_platform.recovery.findings import LOWEST_FLOOR, MESSAGES, Cause, Finding, sql
from duely_platform.settings import ServiceSettings

log = logging.getLogger(__name__)

COUNTED = "counted"
_HELD_SECONDS = 0.5
_OWN_MEMORY = "The {service}'s database has gone back in time: it lacks changes that it had confirmed to this process."

OnePass = Callable[[], Awaitable[float]]


class Recovery:
    def __init__(self, service: str, db: Database, settings: ServiceSettings) -> None:
        self.service = service
        self.db = db
        self._settings = settings
        # As last read, which is at most a second ago. Oldest first, and the resumed ones too.
        self.findings: Sequence[Finding] = ()
        self.sequence_floor = 0
        # The highest count that this process knows to have been committed.
        self.seen = 0
        self.was_empty = False
        # Each of these is taken in order, and again from the first if one fails.
        self.catch_up_steps: list[Callable[[Finding], Awaitable[None]]] = []
        self.after_recall: list[Callable[[Finding], Awaitable[None]]] = []
        self.resume_steps: list[Callable[[Transaction, Sequence[Finding]], Awaitable[None]]] = []
        self.announce: Callable[[Finding], Awaitable[None]] | None = None
        self.has_witness = False
        self.ask_at_start: Callable[[], Awaitable[None]] | None = None
        # Whether the messages that this data has sent and received can be read again.
        self.has_stream: Callable[[], bool] = lambda: False
        # The witness has been asked when it has answered the latest question.
        self.question, self._answered = 1, 0
        self._place: str | None = None
        self._reads = self._latest_read = 0
        self._changed = asyncio.Event()

    @property
    def asked(self) -> bool:
        return not self.has_witness or self._answered == self.question

    @property
    def held(self) -> bool:
        return not self.asked or any(finding.resumed_at is None for finding in self.findings)

    @property
    def caught_up(self) -> bool:
        return self.asked and all(finding.caught_up for finding in self.findings)

    @property
    def is_linked(self) -> bool:
        """False while Kafka is unasked or a stranger. The right one may then still show that the data has gone back."""
        return self.has_stream() or not self.has_witness

    @property
    def is_up_to_date(self) -> bool:
        return self.caught_up and self.is_linked

    @property
    def recalled(self) -> bool:
        return self.asked and all(finding.recalled or finding.caught_up for finding in self.findings)

    def can_recall_all(self, finding: Finding) -> bool:
        """Whether the stream reaches back over the whole of the forgotten stretch."""
        has_gaps = any(one.cause == "dropped_messages" and not one.caught_up for one in self.findings)
        return self.has_stream() and not has_gaps and finding.since > datetime.now(UTC) - self._settings.retention

    def own_findings(self) -> set[UUID]:
        return {finding.id for finding in self.findings if finding.service == self.service}

    def unless_held(self, one_pass: OnePass) -> OnePass:
        return self.when(lambda: not self.held, one_pass)

    def once_caught_up(self, one_pass: OnePass) -> OnePass:
        return self.when(lambda: self.is_up_to_date, one_pass)

    def when(self, is_open: Callable[[], bool], one_pass: OnePass) -> OnePass:
        """A loop's pass that is left out while `is_open` is false, and broken off at its next use of the database."""

        async def gated() -> float:
            if is_open():
                with suppress(GateClosed), only_while(is_open):
                    return await one_pass()
            with suppress(TimeoutError):
                async with asyncio.timeout(_HELD_SECONDS):
                    await self.until(is_open)
            return 0

        return gated

    async def until(self, is_so: Callable[[], bool]) -> None:
        while not is_so():
            await self._changed.wait()

    def ask_again(self) -> None:
        self.question += 1
        self._notify()

    def note_answer(self, question: int) -> None:
        self._answered = question
        self._notify()

    def note_count(self, count: int) -> None:
        """Only for a count that has been committed."""
        if count > self.seen:
            self.seen = count
            self.db.signal(COUNTED).set()

    async def declare(
        self, cause: Cause, message: str | None = None, *, since: datetime | None = None, proves_loss: bool = False
    ) -> Finding:
        """Record a finding. `since` counts only if it is earlier than what the data itself says."""
        async with self.db.transaction() as tx:
            finding = await self.declare_in(tx, cause, message, since=since, proves_loss=proves_loss)
        await self.refresh()
        return finding

    async def declare_in(
        self,
        tx: Transaction,
        cause: Cause,
        message: str | None = None,
        *,
        since: datetime | None = None,
        proves_loss: bool = False,
        seen: int = 0,
    ) -> Finding:
        """For a finding that must commit together with something else. Call `refresh` afterwards."""
        await sql.lock(tx)
        return await findings.insert(
            tx,
            service=self.service,
            cause=cause,
            message=message or MESSAGES[cause].format(service=self.service),
            since=since,
            proves_loss=proves_loss,
            seen=max(seen, self.seen),
            lowest_floor=LOWEST_FLOOR,
            retention=self._settings.retention,
        )

    async def start(self) -> None:
        value = self._settings.restored
        async with self.db.transaction() as tx:
            await sql.lock(tx)
            stored = await findings.read_progress(tx)
            if value and value not in stored.declared and not stored.is_new:
                await self.declare_in(tx, "declared")
            await sql.note_start(tx, value=value)
        self.was_empty = stored.is_new
        await self.refresh()
        if self.ask_at_start:
            await self.ask_at_start()

    async def refresh(self) -> None:
        async with self.db.connection() as connection:
            await self._look(connection)

    async def check_connection(self, connection: Transaction) -> None:
        """A new connection may lead to a replica that was behind, so this comes before its first use."""
        if self._place is not None and await sql.has_progress(connection, schema=self.db.schema):
            await self._look(connection)

    async def _look(self, connection: Transaction) -> None:
        seen = self.seen  # Taken first, since a count that is committed during the read is no evidence.
        stored = await findings.read_progress(connection)
        if self._place not in (None, stored.place):
            self.ask_again()  # Another replica of the service may have seen more than this one.
        self._place = stored.place
        if stored.count < seen:
            async with connection.connection.transaction():
                await sql.lock(connection)
                if (await findings.read_progress(connection)).count < seen:
                    message = _OWN_MEMORY.format(service=self.service)
                    await self.declare_in(connection, "behind", message, proves_loss=True)
            self.ask_again()
            stored = await findings.read_progress(connection)
        self.note_count(stored.count)
        self.sequence_floor = max(self.sequence_floor, stored.sequence_floor)
        if stored.has_findings or self.findings:
            self._reads = read = self._reads + 1
            found = await findings.read_all(connection)
            if read > self._latest_read:
                self._latest_read = read
                self._note(found)

    def _note(self, found: Sequence[Finding]) -> None:
        was_open = {finding.id for finding in self.findings if finding.resumed_at is None}
        still_open = [finding for finding in found if finding.resumed_at is None]
        for finding in still_open:
            if finding.id not in was_open:
                advice = "See `duely recovery show`, and then run `duely recovery resume`."
                log.error("%s holds its work. %s %s", self.service, finding.message, advice)
        if was_open and not still_open:
            log.info("%s has been resumed", self.service)
        self.findings = found
        self._notify()

    def _notify(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()
