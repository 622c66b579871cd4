"""One pass through a handler or its check, and what its end means. The runner and `duely.testing` share it."""

import asyncio
import inspect
import threading
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from duely.outcomes import Applied, Declined, Kind, NotApplied, Pending, Permanent, Transient
from duely.registry import Handler
from duely.run import Run, SyncRun
from duely_hosting.journal import Interrupted
from duely_hosting.steps import Steps
from duely_platform.work.cancellation import is_own_cancellation


@dataclass
class Ending:
    outcome: Kind
    result: Any = None
    error: str | None = None
    exception: BaseException | None = None
    retry_after: timedelta | None = None
    timed_out: bool = False
    final: bool = False  # of a decline


async def invoke(handler: Handler, facts: dict[str, Any], steps: Steps, deadline: float | None) -> Ending:
    """An attempt, or if `steps.checking` a check or an undo. `deadline` is on the event loop's clock."""
    if steps.checking and not steps.used:
        return await _ask(handler, facts, steps, deadline)
    phase = steps.journal.state.phase
    ending = await _run(handler.function, facts, steps, deadline)
    state = steps.journal.state
    if state.is_undoing:
        return _of_undo(steps, ending)
    if steps.said:
        return _meaning(steps.said)
    if steps.stopped or (state.open and ending.outcome != "ambiguous"):
        # Whatever the handler went on to say, it did not get past that step.
        error = steps.stopped or f"step {state.open[-1].name} did not finish"
        ending = Ending("ambiguous", error=error, exception=ending.exception, timed_out=ending.timed_out)
    if not steps.checking:
        if steps.used and ending.outcome == "ambiguous" and not (state.open or steps.journal.is_broken):
            ending.outcome = "transient"
    elif ending.outcome != "success":
        ending.outcome = "unknown" if state.open else "not_applied"
        if steps.has_finished_one or phase == "answered":
            ending.outcome = "applied"
    return ending


def _of_undo(steps: Steps, ending: Ending) -> Ending:
    state = steps.journal.state
    if not state.to_undo:
        return Ending("undone")
    if state.phase == "undo_begun":
        return Ending("ambiguous", error=ending.error, exception=ending.exception, timed_out=ending.timed_out)
    if steps.said:  # an undo has no later try, so a decline of one is a refusal
        said = _meaning(steps.said)
        return Ending("permanent", error=said.error) if said.outcome == "declined" else said
    if ending.outcome in ("transient", "ambiguous"):
        ending.outcome = "transient"
        return ending
    return Ending("permanent", error=ending.error or "the handler ended before it named each undo")


async def _ask(handler: Handler, facts: dict[str, Any], steps: Steps, deadline: float | None) -> Ending:
    if handler.reconcile is None:
        return Ending("unknown", error=f"the handler {handler.name} has no check")
    ending = await _run(handler.reconcile, facts, steps, deadline)
    if isinstance(ending.result, Applied):
        return Ending("applied", ending.result.result)
    if isinstance(ending.result, NotApplied):
        return Ending("not_applied")
    if isinstance(ending.result, Pending | Declined):
        return _meaning(ending.result)
    if ending.outcome in ("pending", "declined"):
        return ending
    return Ending("unknown", error=ending.error or "the check cannot tell", exception=ending.exception)


async def _run(function: Callable[..., Any], facts: dict[str, Any], steps: Steps, deadline: float | None) -> Ending:
    timeout = asyncio.timeout_at(deadline)
    try:
        async with timeout:
            if inspect.iscoroutinefunction(function):
                return Ending("success", await function(Run(**facts, _steps=steps)))
            steps.in_thread = True
            result = await in_thread(function, SyncRun(**facts, _steps=steps))
            if inspect.iscoroutine(result):
                result.close()
                raise Permanent("a plain function returned a coroutine: declare it, and its decorators, `async def`")
            return Ending("success", result)
    except (Transient, Permanent, Declined, Pending) as error:
        return _meaning(error)
    except Interrupted as error:
        return Ending("ambiguous", error=str(error), exception=error.__context__)
    except BaseException as error:  # a handler's sys.exit() must not end the runner
        if timeout.expired():
            return Ending("ambiguous", error="the handler timed out", timed_out=True)
        if is_own_cancellation(error):
            raise
        # A TaskGroup wraps what a step raised. Any step that it cancelled for that stays open.
        only = error.exceptions[0] if isinstance(error, ExceptionGroup) and len(error.exceptions) == 1 else None
        if steps.used and isinstance(only, Transient | Permanent):
            return _meaning(only)
        return Ending("ambiguous", error=f"{type(error).__name__}: {error}", exception=error)


def _meaning(said: Exception) -> Ending:
    error = str(said) or type(said).__name__
    if isinstance(said, Transient) and not isinstance(said, Permanent):
        return Ending("transient", error=error, retry_after=said.retry_after)
    if isinstance(said, Declined):
        return Ending("declined", error=error, final=said.final)
    return Ending("pending") if isinstance(said, Pending) else Ending("permanent", error=error)


async def in_thread(function: Callable[[Any], Any], argument: Any) -> Any:
    """A thread of its own, not a pool's: one that hangs cannot be ended, and must not delay others or the exit."""
    future: Future[Any] = Future()

    def work() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(function(argument))
            except StopIteration as error:  # which an asyncio future refuses to carry
                future.set_exception(RuntimeError(repr(error)))
            except BaseException as error:
                future.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    return await asyncio.wrap_future(future)
