"""Durable steps: which to run, which to replay, which to ask about, and which to undo."""

import asyncio
import inspect
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from typing import Any, NoReturn

from msgspec.structs import replace

from duely.exact_json import decode, encode
from duely.outcomes import Applied, Declined, NotApplied, Pending, Permanent, Transient
from duely.run import Action, Undo
from duely_hosting.journal import Interrupted, Journal
from duely_hosting.step_state import Entry, Step
from duely_platform.json_text import check_limits

LONGEST_NAME = 200
MOST_STEPS = 1000
MOST_UNDOS = 100
_BESIDE_SECONDS = 0.5


class _NotRun(Transient, Permanent):
    """In place of what a step raised before, so that a handler which caught that goes the same way again."""


_enclosing_step: ContextVar[str | None] = ContextVar("enclosing_step", default=None)


class Steps:
    """The steps of one pass through a handler. While `checking`, no action is called: only a check, or undos.

    `results` are those of the finished steps. An undone step has one only while the run is being undone.
    """

    def __init__(
        self, journal: Journal, results: dict[str, str], checking: bool, idempotent: bool, is_later_try: bool = False
    ) -> None:
        self.journal = journal
        self.results = results
        self.checking = checking
        self.used = journal.state.is_used
        self.in_thread = False
        self.has_finished_one = False
        self.stopped: str | None = None
        # What a step or an undo raised, where that ends the pass whatever the handler does about it.
        self.said: Exception | None = None
        self._idempotent = idempotent
        self._is_later_try = is_later_try
        self._seen: dict[str, Step] = {}
        self._once_at_work = next((step.name for step in journal.state.open if step.once), None)
        self._undos: dict[str, Undo] = {}
        self._undos_ended = asyncio.Event()

    async def step(
        self, name: str, action: Action, once: bool | None, reconcile: Action | None, undo: Undo | None
    ) -> Any:
        step = self._declare(name, once, reconcile, undo)
        self.used = True
        if self.stopped:
            self.stop(self.stopped)
        if self.journal.state.is_undoing:
            return await self._replay_for_undo(step, undo)
        if in_doubt := next((one for one in self.journal.state.open if one.name == name), None):
            return await self._reconcile(in_doubt, reconcile)
        if name in self.results:
            return decode(self.results[name])
        if self.checking:
            self.stop(f"step {name} is still to run")
        if not step.is_repeatable and self.journal.state.may_be_forgotten(name):
            await self._begin(step)
            if await self._ask(step, reconcile, has_declined=self._is_later_try):
                return decode(self.results[name])
        return await self._run(step, action)

    def stop(self, reason: str, said: Exception | None = None) -> NoReturn:
        self.stopped, self.said = reason, self.said or said
        raise Interrupted(reason)

    def _declare(self, name: str, once: bool | None, reconcile: Action | None, undo: Undo | None) -> Step:
        if not (isinstance(name, str) and name.isprintable() and 0 < len(name) <= LONGEST_NAME):
            raise Permanent(f"a step's name is printable text of 1 to {LONGEST_NAME} characters")
        # A second step of one name would be handed the first one's result, and silently not happen.
        if name in self._seen:
            raise Permanent(f"the step name {name} is used twice")
        if len(self._seen) >= MOST_STEPS:
            raise Permanent(f"a run may have at most {MOST_STEPS:,} steps")
        if undo and sum(step.has_undo for step in self._seen.values()) >= MOST_UNDOS:
            raise Permanent(f"at most {MOST_UNDOS} steps of a run may have an undo")
        if reconcile and not once:
            raise Permanent(f"step {name} has a check, so it needs once=True")
        is_repeatable = self._idempotent if once is None else not once
        self._seen[name] = Step(name, bool(once), is_repeatable, reconcile is not None, undo is not None)
        return self._seen[name]

    async def _begin(self, step: Step) -> None:
        if step.has_undo and (outer := _enclosing_step.get()):
            # A replay does not enter the outer step, so it would never find this undo.
            raise RuntimeError(f"step {step.name} has an undo, so it may not be inside step {outer}")
        if step.once:
            if self._once_at_work:
                raise RuntimeError(f"the once step {step.name} may not start while {self._once_at_work} is unfinished")
            self._once_at_work = step.name
        await self._write(Entry("begun", step))

    async def _run(self, step: Step, action: Action) -> Any:
        await self._begin(step)
        try:
            result = _as_text(step, await _call_inside(step, action))
        except (Transient, Permanent):
            await self._close(Entry("abandoned", step))
            raise
        except Declined as declined:
            await self._decline(step, declined)
        except Pending as pending:
            if step.is_repeatable:
                await self._write(Entry("begun", replace(step, is_repeatable=False)))
            self.stop(f"step {step.name} is pending", pending)
        except Exception as error:
            if not step.is_repeatable:
                self.stop(f"step {step.name}: {type(error).__name__}: {error}")
            raise
        return await self._finish(step, result)

    async def _reconcile(self, step: Step, reconcile: Action | None) -> Any:
        if reconcile and not self.checking:
            self.stop(f"step {step.name} may have had its effect")
        if not await self._ask(step, reconcile):
            self.stop(f"step {step.name} was not applied")
        return decode(self.results[step.name])

    async def _ask(self, step: Step, reconcile: Action | None, has_declined: bool = False) -> bool:  # noqa: RET503
        """Close an open step by its check, and say whether it was applied. Any other verdict ends the pass.

        If an earlier try `has_declined`, a check that says so again tells only that nothing was applied.
        """
        name = step.name
        if reconcile is None:
            self.stop(f"step {name} may have had its effect, and has no check")
        try:
            verdict = await _call(reconcile)
            if isinstance(verdict, Applied):
                await self._finish(step, _as_text(step, verdict.result))
                return True
        except (Pending, Declined) as raised:
            verdict = raised
        except Exception as error:
            self.stop(f"the check of step {name}: {type(error).__name__}: {error}")
        if isinstance(verdict, Declined) and not has_declined:
            await self._decline(step, verdict)
        if isinstance(verdict, NotApplied | Declined):
            await self._close(Entry("abandoned", step))
            return False
        self.stop(f"the check of step {name} cannot tell", verdict if isinstance(verdict, Pending) else None)

    async def _decline(self, step: Step, declined: Declined) -> NoReturn:
        await self._close(Entry("abandoned", step, then="final" if declined.final else "declined"))
        self.stop(f"step {step.name} was declined", declined)

    async def _replay_for_undo(self, step: Step, undo: Undo | None) -> Any:
        """The undos run inside the last step that has one, while what the handler has opened for them is open."""
        to_undo = self.journal.state.to_undo
        if step.name not in self.results:
            if not self.in_thread:
                await self._wait_for_undos()
            if self.stopped:
                self.stop(self.stopped)
            raise _NotRun(f"the handler stopped at step {step.name}, before it named each undo")
        if step.name in to_undo:
            if undo is None:
                self.stop("an undo is missing", Permanent(f"step {step.name} no longer has an undo"))
            self._undos[step.name] = undo
            if self._undos.keys() >= set(to_undo):
                await self._undo_all()
        return decode(self.results[step.name])

    async def _wait_for_undos(self) -> None:
        """A step beside this one may be about to run them, and the handler must not end before they have."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self._undos_ended.wait(), _BESIDE_SECONDS)
        if self._undos.keys() >= set(self.journal.state.to_undo):
            await self._undos_ended.wait()

    async def _undo_all(self) -> NoReturn:
        try:
            for name in reversed(self.journal.state.to_undo):
                await self._undo(self._seen[name])
            self.stop("the run has been undone")
        finally:
            if not self.in_thread:
                self._undos_ended.set()

    async def _undo(self, step: Step) -> None:
        await self._write(Entry("undo_begun", step))
        if self.journal.state.may_be_forgotten(step.name):
            self.stop("a restore may have forgotten it")
        try:
            await _call(self._undos[step.name], decode(self.results[step.name]))
        except Exception as error:
            if isinstance(error, Transient | Permanent | Declined):
                await self._write(Entry("undo_abandoned", step))
            self.said = error
            self.stop(f"{type(error).__name__}: {error}")
        await self._write(Entry("undone", step))

    async def _finish(self, step: Step, result: str) -> Any:
        await self._close(Entry("finished", step, result))
        self.results[step.name], self.has_finished_one = result, True
        # Through JSON the first time too, so that a replay sees the same value.
        return decode(result)

    async def _close(self, entry: Entry) -> None:
        await self._write(entry)
        if self._once_at_work == entry.step.name:
            self._once_at_work = None

    async def _write(self, entry: Entry) -> None:
        if self.in_thread:
            self.journal.write_from_thread(entry)
        else:
            await self.journal.write(entry)


def _as_text(step: Step, result: Any) -> str:
    text = encode(result)
    try:
        check_limits(text)
    except ValueError as error:
        raise ValueError(f"the result of step {step.name} {error}") from None
    return text.decode()


async def _call_inside(step: Step, action: Action) -> Any:
    token = _enclosing_step.set(step.name)
    try:
        return await _call(action)
    finally:
        _enclosing_step.reset(token)


async def _call(function: Callable[..., Any], *arguments: Any) -> Any:
    result = function(*arguments)
    return await result if inspect.isawaitable(result) else result
