"""Feeds one inbox from its topic, and notes whether it moves."""

import asyncio
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from duely_bus.inbox import Inbox
from duely_bus.transport import LostPlace, Message, Poll, Transport
from duely_bus.witness import stored
from duely_platform.db.gate import only_while
from duely_platform.service import Service
from duely_platform.work import stalls
from duely_platform.work.cancellation import end_tasks

_ANSWER_SECONDS = 10


class Consumer:
    def __init__(
        self, service: Service, transport: Transport, inbox: Inbox[Any], may_store: Callable[[], bool]
    ) -> None:
        self.stall = stalls.StallClock()
        self._service = service
        self._transport = transport
        self._inbox = inbox
        self._may_store = may_store
        self._storing = 0

    async def consume(self) -> float:
        """Starts afresh from the stored offsets after each finding, since they may have gone back."""
        recovery, topic = self._service.recovery, self._inbox.topic.name
        if recovery.has_witness:  # Without a broker, a consumer that is away would look like a relay that hangs.
            await recovery.until(self._may_store)
        known = recovery.own_findings()
        offsets = partial(stored.next_offsets, self._service.db, topic)
        tasks = [asyncio.create_task(self._transport.consume(topic, self._service.name, self._deliver, offsets))]
        if recovery.has_witness:
            tasks.append(asyncio.create_task(recovery.until(lambda: recovery.own_findings() != known)))
        try:
            for task in (await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED))[0]:
                task.result()
        except Exception as error:
            self.stall.failed()
            if isinstance(error, LostPlace):
                recovery.ask_again()
            raise
        finally:
            await end_tasks(tasks)
        return 0

    async def look(self) -> float:
        """A consumer that has stopped fetching looks idle from inside, so the broker is asked what waits."""
        try:
            async with asyncio.timeout(_ANSWER_SECONDS):
                lag = await self._transport.lag(self._inbox.topic.name, self._service.name)
        except Exception:
            self.stall.failed()
        else:
            if lag or self._storing:
                self.stall.has_work()
            else:
                self.stall.moved()
        return stalls.LOOK_SECONDS

    async def _deliver(self, messages: Sequence[Message]) -> None:
        note_done = (
            partial(stored.advance, self._inbox.topic.name, messages.offsets) if isinstance(messages, Poll) else None
        )
        self._storing += 1
        try:
            with only_while(self._may_store):
                await self._inbox.deliver(self._service.db, self._service.settings.retention, messages, note_done)
        except Exception:
            self.stall.failed()  # Without a broker this goes to the relay, and `consume` never sees it.
            raise
        finally:
            self._storing -= 1
        self.stall.moved()
