"""How far a run has come through its handler's steps. It is one value, stored in the run's row."""

from collections.abc import Iterable
from datetime import datetime
from functools import lru_cache
from typing import Literal, NamedTuple

import msgspec
from msgspec import Struct
from msgspec.structs import replace

Phase = Literal[
    "unused",  # the latest attempt has begun no step
    "running",
    "pending",  # the open step has been handed over, and waits for a report
    "answered",  # a report or a person has finished a step, and the handler is to go on
    "declined",  # a step was declined, which ends the try even if its worker dies now
    "final",  # likewise, and no other try is to follow
    "undoing",
    "undo_begun",  # the undo of the last of `to_undo` has begun, and is not known to have ended
]

_REMEMBERED = 20


class Step(Struct, frozen=True, omit_defaults=True):
    name: str
    once: bool = False
    is_repeatable: bool = False
    has_check: bool = False
    has_undo: bool = False
    was_finished: bool = False  # and is open again, since a report disputes it


class Entry(NamedTuple):
    """Something that has happened to a step. To abandon a step, or its undo, says that it had no effect."""

    what: Literal["begun", "finished", "abandoned", "undo_begun", "undo_abandoned", "undone"]
    step: Step
    result: str | None = None
    then: Phase = "running"  # after an abandoned step


class StepState(Struct, frozen=True, omit_defaults=True):
    phase: Phase = "unused"
    open: tuple[Step, ...] = ()  # begun, not safe to repeat, and not known to have ended
    to_repeat: tuple[Step, ...] = ()  # likewise, but safe to repeat and with an undo; twice if begun again
    abandoned: Step | None = None  # the latest, until it begins again
    at_work: str | None = None  # the latest to begin, until it ends
    declined: dict[int, Step] = {}  # by the try that each ended
    once_steps: tuple[Step, ...] = ()  # the latest that have finished, of those that are `once` or have waited
    lasting_effects: int = 0  # how many such steps have no undo
    to_undo: tuple[str, ...] = ()  # in the order in which they finished
    ending: Literal["failed", "cancelled"] = "failed"  # of the run, once they are undone
    # After a restore, any step or undo may have run unrecorded. From this time on, none is still at work.
    ask_from: datetime | None = None
    cleared: tuple[str, ...] = ()  # the steps whose standing has been learnt since then
    unproven: bool = False  # none has been found not applied, so a forgotten attempt may have gone to the end

    @property
    def is_used(self) -> bool:
        return self.phase != "unused"

    @property
    def is_undoing(self) -> bool:
        return self.phase in ("undoing", "undo_begun")

    @property
    def is_declined(self) -> bool:
        return self.phase in ("declined", "final") and not self.open

    def may_be_forgotten(self, name: str) -> bool:
        return self.ask_from is not None and name not in self.cleared

    def without_forgotten_effects(self) -> "StepState":
        """A person says that the run has had no effect beyond the recorded ones. They may still have been undone."""
        return replace(self, unproven=False, ask_from=self.ask_from if self.to_undo or self.lasting_effects else None)

    def text(self) -> str | None:
        return None if self == _UNUSED else msgspec.json.encode(self).decode()

    def in_phase(self, phase: Phase) -> "StepState":
        return replace(self, phase=phase)

    def with_no_repeat(self) -> "StepState":
        """For a run that stops: only running such a step again would show whether there is an effect to undo."""
        in_doubt = tuple(replace(step, is_repeatable=False) for step in dict.fromkeys(self.to_repeat))
        return replace(self, phase="running", open=self.open + in_doubt, to_repeat=()) if in_doubt else self

    def reopened(self, steps: Iterable[Step]) -> "StepState":
        new = [step for step in steps if step.name not in [one.name for one in self.open]]
        return replace(self, phase="running", open=(*self.open, *new)) if new else self

    def entries_to(self, new: "StepState", applied: bool, result: str | None) -> list[Entry]:
        """What a verdict has done to the steps, if it has made `new` of this state."""
        still_open = [step.name for step in new.open]
        ended = [step for step in self.open if step.name not in still_open]
        undone = [Entry("undone", Step(name)) for name in self.to_undo if self.is_undoing and name not in new.to_undo]
        return undone + [Entry("finished" if applied else "abandoned", step, result or "null") for step in ended]

    def after(self, entry: Entry) -> "StepState":
        state, step = self._after(entry), entry.step
        is_absent = entry.what == "abandoned" and not step.is_repeatable
        if self.may_be_forgotten(step.name) and (is_absent or entry.what in ("undo_abandoned", "undone")):
            return replace(state, cleared=(*self.cleared, step.name), unproven=self.unproven and not is_absent)
        return state

    def _after(self, entry: Entry) -> "StepState":
        step = entry.step
        match entry.what:
            case "begun":
                return self._begun(step)
            case "finished":
                return self._finished(next((one for one in self.open if one.name == step.name), step))
            case "abandoned":
                return self._abandoned(step, entry.then)
            case "undo_begun":
                return self.in_phase("undo_begun")
            case "undo_abandoned":
                return self.in_phase("undoing")
            case "undone":
                return replace(self, phase="undoing", to_undo=self.to_undo[:-1])

    def _begun(self, step: Step) -> "StepState":
        abandoned = None if self.abandoned and self.abandoned.name == step.name else self.abandoned
        now_open = _without(self.open, step) + (step,) * (not step.is_repeatable)
        to_repeat = self.to_repeat + (step,) * (step.is_repeatable and step.has_undo and self.to_repeat.count(step) < 2)
        return replace(
            self, phase="running", open=now_open, to_repeat=to_repeat, abandoned=abandoned, at_work=step.name
        )

    def _finished(self, step: Step) -> "StepState":
        abandoned = None if self.abandoned and self.abandoned.name == step.name else self.abandoned
        ended = replace(self._ended(step, "running"), to_repeat=_without(self.to_repeat, step), abandoned=abandoned)
        if step.was_finished:
            return ended
        once_steps = (*_without(self.once_steps, step), step)[-_REMEMBERED:] if step.once else self.once_steps
        lasting = self.lasting_effects + (step.once and not step.has_undo)
        return replace(
            ended, once_steps=once_steps, lasting_effects=lasting, to_undo=self.to_undo + (step.name,) * step.has_undo
        )

    def _abandoned(self, step: Step, then: Phase) -> "StepState":
        ended = self._ended(step, then)
        if step.was_finished:
            to_undo = tuple(name for name in self.to_undo if name != step.name)
            lasting = self.lasting_effects - (step.once and not step.has_undo)
            ended = replace(ended, once_steps=_without(self.once_steps, step), lasting_effects=lasting, to_undo=to_undo)
        elif step in self.to_repeat:
            # This time it had no effect, which says nothing of an earlier time.
            ended = replace(
                ended, to_repeat=_without(self.to_repeat, step) + (step,) * (self.to_repeat.count(step) - 1)
            )
        if step.is_repeatable and then == "running":
            return ended
        return replace(ended, abandoned=replace(step, is_repeatable=False, was_finished=False))

    def _ended(self, step: Step, phase: Phase) -> "StepState":
        return replace(self, phase=phase, open=_without(self.open, step), at_work=None)


def _without(steps: tuple[Step, ...], step: Step) -> tuple[Step, ...]:
    return tuple(one for one in steps if one.name != step.name)


_UNUSED = StepState()


@lru_cache(maxsize=64)
def read_step_state(text: str | None) -> StepState:
    return msgspec.json.decode(text, type=StepState) if text else _UNUSED
