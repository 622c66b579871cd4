"""A task is the state of one record."""

from enum import IntEnum

from msgspec import Struct, structs

# The `sequence` of a task that failed without being sent, because:
WITHHELD = -1  # its batch was stopped;
REPEAT = -2  # another record stands for the same order;
SETTLED = -3  # it is a summary's row, whose record had succeeded, was reversed or is in doubt;
LOST = -4  # a restore lost its file, and its values with it.


class State(IntEnum):
    PENDING = 0
    SUCCEEDED = 1
    FAILED = 2
    NEEDS_REVIEW = 3
    WAITING = 4  # for a report, or for its next try
    REVERSED = 5


# A record's state in the API.
SHOWN = {state: state.name.lower() for state in State} | {State.WAITING: "pending", State.REVERSED: "failed"}
# Of a record's runs, the last in this order speaks for it.
_WEIGHT = (State.FAILED, State.REVERSED, State.SUCCEEDED, State.NEEDS_REVIEW, State.WAITING, State.PENDING)


class Task(Struct, array_like=True, omit_defaults=True, gc=False):
    """`call` is the index of the first record of the call that carries it."""

    call: int
    redrive: int = 0
    sequence: int = 0
    state: State = State.PENDING
    unsent: bool = False  # its run ended before any request left
    # Its other runs, if it was redriven. A report can reopen one that had failed.
    others: tuple["Task", ...] = ()

    @property
    def is_left_out(self) -> bool:
        return self.sequence < WITHHELD

    @property
    def count(self) -> str:
        """The count that it belongs to. `duplicates`, `not_run` and `reversed` are parts of `failed`."""
        if self.sequence < 0 or self.unsent:
            return "duplicates" if self.is_left_out else "not_run"
        return self.state.name.lower()

    def fail_unsent(self, why: int) -> None:
        self.state, self.sequence = State.FAILED, why

    def redriven(self, call: int, redrive: int) -> "Task":
        return Task(call, redrive, others=self._runs() if self.sequence > 0 else self.others)

    def weighed(self, is_sent: bool) -> "Task":
        """With the run in front that speaks for the record. A new run is dropped if there is still time."""
        runs = self._runs()
        if self.state is State.PENDING and not is_sent and any(run.state is not State.FAILED for run in self.others):
            runs = self.others
        *others, front = sorted(runs, key=lambda run: (_WEIGHT.index(run.state), run.redrive))
        return structs.replace(front, others=tuple(others))

    def _runs(self) -> tuple["Task", ...]:
        return (*self.others, Task(self.call, self.redrive, self.sequence, self.state, self.unsent))
