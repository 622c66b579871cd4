"""A batch's progress, on stderr: a bar on a terminal, and a line now and then in a log."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from duely.results import Batch
from duely_cli.commands.output import counted, plain, remark

_LOG_EVERY_SECONDS = 10
# A batch of direct debits may stand still for days.
_REPEAT_EVERY_SECONDS = 600
_WORDS = {"needs_review": "to review", "not_run": "not run", "duplicates": "left out as repeats"}

# Takes a description, the amount done, and the total.
Update = Callable[[str, int, int], None]


@contextmanager
def progress() -> Iterator[Update]:
    console = Console(stderr=True)
    if not console.is_interactive:
        yield _logger()
        return
    columns = (BarColumn(20), TaskProgressColumn(), TimeElapsedColumn(), TextColumn("{task.description}", markup=False))
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("", total=None)
        yield lambda text, done, total: bar.update(task, description=plain(text), completed=done, total=total or None)


def _logger() -> Update:
    last_line, last_at = "", -math.inf

    def update(text: str, done: int, total: int) -> None:
        nonlocal last_line, last_at
        line = f"{text} ({done * 100 // total}%)" if total else text
        if time.monotonic() - last_at >= (_REPEAT_EVERY_SECONDS if line == last_line else _LOG_EVERY_SECONDS):
            last_line, last_at = line, time.monotonic()
            remark(line)

    return update


def describe(batch: Batch) -> str:
    counts: dict[str, Any] = {**batch["counts"]}
    total = counts.pop("total")
    counts["failed"] -= counts["not_run"] + counts["duplicates"] + counts["reversed"]
    parts = [f"{count:,} {_WORDS.get(state, state)}" for state, count in counts.items() if count]
    tally = f"{', '.join(parts)} of {counted(total, 'record')}" if total else None
    return ": ".join(part for part in (batch["state"], tally, batch["error"], batch["waiting_for"]) if part)
