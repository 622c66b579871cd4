"""The options that choose runs."""

from dataclasses import dataclass
from typing import Annotated, Any, get_args
from uuid import UUID

from typer import Option

from duely.results import RunState
from duely_cli.commands.options import (
    given,
)

_STATES = f"One of {', '.join(get_args(RunState))}."


@dataclass
class Filter:
    job: Annotated[str | None, Option(help="A job's name or id.")] = None
    state: Annotated[RunState | None, Option("--state", metavar="STATE", help=_STATES)] = None
    schedule_id: Annotated[UUID | None, Option("--schedule", help="A schedule's id.")] = None
    external_id: Annotated[str | None, Option(help="Your own name for a schedule.")] = None
    batch_id: Annotated[UUID | None, Option("--batch", help="A batch's id.")] = None
    since: Annotated[str | None, Option("--from", metavar="TIME", help="Due from this: 2030-01-31T00:00Z.")] = None
    until: Annotated[str | None, Option(metavar="TIME", help="Due up to this.")] = None
    finished_from: Annotated[str | None, Option(metavar="TIME", help="Ended from this.")] = None
    finished_until: Annotated[str | None, Option(metavar="TIME", help="Ended up to this.")] = None

    def given(self) -> dict[str, Any]:
        return given(**vars(self))
