"""Writes what happens to a run's steps, one entry at a time, each with the state that follows from it."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import cached_property

from duely_hosting.step_state import Entry, StepState


class Interrupted(BaseException):
    """Ends the handler. Not an Exception, so that a broad `except` does not carry on past a step in doubt."""


# Stores both or neither. It raises Interrupted if the attempt is no longer the current one.
Store = Callable[[Entry, StepState], Awaitable[None]]


class Journal:
    def __init__(self, state: StepState, store: Store) -> None:
        self.state = state
        # After a write that failed, nobody knows what is stored, and another write could hide an open step.
        self.is_broken = False
        self._store = store
        self._loop = asyncio.get_running_loop()

    @cached_property
    def _lock(self) -> asyncio.Lock:
        return asyncio.Lock()

    async def write(self, entry: Entry) -> None:
        async with self._lock:
            if self.is_broken:
                raise Interrupted(f"step {entry.step.name} could not be stored")
            state, self.is_broken = self.state.after(entry), True
            await self._store(entry, state)
            self.state, self.is_broken = state, False

    def write_from_thread(self, entry: Entry) -> None:
        asyncio.run_coroutine_threadsafe(self.write(entry), self._loop).result()
