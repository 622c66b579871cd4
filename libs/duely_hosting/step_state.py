"""How far a run has come through its handler's steps. It is one value, stored in the run's row."""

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


class Step(Struct, frozen=True, omit_defaults=True):
    name: str
    once: bool = False
    is_repeatable: bool = False
    has_check: bool = False
    has_undo: bool = False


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
    once_finished: bool = False
    has_lasting_effect: bool = False  # such a step has no undo
    to_undo: tuple[str, ...] = ()  # in the order in which they finished
    ending: Literal["failed", "cancelled"] = "failed"  # of the run, once they are undone

    @property
    def is_used(self) -> bool:
        return self.phase != "unused"

    @property
    def is_undoing(self) -> bool:
        return self.phase in ("undoing", "undo_begun")

    @property
    def is_declined(self) -> bool:
        return self.phase in ("declined", "final") and not self.open

    def text(self) -> str | None:
        return None if self == _UNUSED else msgspec.json.encode(self).decode()

    def in_phase(self, phase: Phase) -> "StepState":
        return replace(self, phase=phase)

    def with_no_repeat(self) -> "StepState":
        """For a run that stops: only running such a step again would show whether there is an effect to undo."""
        in_doubt = tuple(replace(step, is_repeatable=False) for step in dict.fromkeys(self.to_repeat))
        return replace(self, phase="running", open=self.open + in_doubt, to_repeat=()) if in_doubt else self

    def after(self, entry: Entry) -> "StepState":
        step = entry.step
        left = list(self.to_repeat)
        if entry.what == "begun" and step.is_repeatable and step.has_undo:
            left += [step] * (left.count(step) < 2)
        elif entry.what == "abandoned" and step in left:
            left.remove(step)  # this time it had no effect, which says nothing of an earlier time
        elif entry.what == "finished":
            left = [one for one in left if one.name != step.name]
        return replace(self, to_repeat=tuple(left))._after(entry)

    def _after(self, entry: Entry) -> "StepState":
        step = entry.step
        others = tuple(one for one in self.open if one.name != step.name)
        match entry.what:
            case "begun":
                abandoned = None if self.abandoned and self.abandoned.name == step.name else self.abandoned
                now_open = others if step.is_repeatable else (*others, step)
                return replace(self, phase="running", open=now_open, abandoned=abandoned)
            case "finished":
                lasts = self.has_lasting_effect or (step.once and not step.has_undo)
                to_undo = (*self.to_undo, step.name) if step.has_undo else self.to_undo
                effects = {"once_finished": self.once_finished or step.once, "has_lasting_effect": lasts}
                return replace(self, phase="running", open=others, to_undo=to_undo, **effects)
            case "abandoned":
                abandoned = self.abandoned if step.is_repeatable else step
                return replace(self, phase=entry.then, open=others, abandoned=abandoned)
            case "undo_begun":
                return self.in_phase("undo_begun")
            case "undo_abandoned":
                return self.in_phase("undoing")
            case "undone":
                return replace(self, phase="undoing", to_undo=self.to_undo[:-1])


_UNUSED = StepState()


@lru_cache(maxsize=64)
def read_step_state(text: str | None) -> StepState:
    return msgspec.json.decode(text, type=StepState) if text else _UNUSED
