"""What the runner keeps in its `steps` and `history` tables, kept in memory for one trial run."""

from dataclasses import dataclass
from itertools import count

from msgspec.structs import replace

from duely_hosting.step_state import Entry, StepState
from duely_runner.policy.run import Report


@dataclass
class _Row:
    is_repeatable: bool
    started_at: int
    finished_at: int = 0
    result: str | None = None
    is_undone: bool = False


class StepTable:
    """Follows duely_runner/calls/steps.sql."""

    def __init__(self) -> None:
        self._rows: dict[str, _Row] = {}
        self._ticks = count(1)

    def __contains__(self, name: str) -> bool:
        return name in self._rows

    def results(self, with_undone: bool = False) -> dict[str, str]:
        rows = self._rows.items()
        return {name: row.result for name, row in rows if row.result and (with_undone or not row.is_undone)}

    def write(self, entry: Entry) -> None:
        step, rows = entry.step, self._rows
        match entry.what:
            case "begun":
                rows[step.name] = _Row(step.is_repeatable and not step.has_undo, next(self._ticks))
            case "finished":
                row = rows.setdefault(step.name, _Row(False, next(self._ticks)))
                row.finished_at, row.result = (
                    next(self._ticks),
                    entry.result if entry.result != "null" else row.result or "null",
                )
            case "abandoned":
                rows.pop(step.name, None)
            case "undone":
                for name in (step.name, *self._repeatable_after(rows[step.name].finished_at)):
                    rows[name].is_undone = True

    def write_verdict(self, old: StepState, new: StepState, applied: bool, result: str | None) -> None:
        for entry in old.entries_to(new, applied, result):
            self.write(entry)

    def forget_repeatable(self) -> None:
        effects = [row.finished_at for row in self._rows.values() if not (row.is_repeatable or row.is_undone)]
        for name in self._repeatable_after(max(effects, default=0)):
            del self._rows[name]

    def _repeatable_after(self, tick: int) -> list[str]:
        return [name for name, row in self._rows.items() if row.is_repeatable and row.started_at > tick]


class ReportTable:
    """Follows duely_runner/queue/reports.sql."""

    def __init__(self) -> None:
        self._rows: list[Report] = []

    def add(self, report: Report) -> None:
        self._rows.append(report)

    def is_repeat(self, new: Report) -> bool:
        return any(
            (old.step == new.step and old.names_step >= new.names_step)
            or (not new.names_step and (old.result, old.reason) == (new.result, new.reason))
            for old in self._rows
            if (old.try_number, old.outcome) == (new.try_number, new.outcome) and old.final >= new.final
        )

    def latest(self, how_many: int) -> list[Report]:
        applied = [(one.step, one.try_number) for one in self._rows if one.outcome == "applied"]
        return [
            replace(
                one,
                another_try_applied=any(
                    (step == one.step or not one.names_step) and n != one.try_number for step, n in applied
                ),
            )
            for one in self._rows[len(self._rows) - how_many :]
        ]
