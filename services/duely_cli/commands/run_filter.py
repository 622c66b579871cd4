"""The options that choose runs. One that is repeated matches any of its values."""

from dataclasses import dataclass
from typing import Annotated, Any
from uuid import UUID

from typer import Option

from duely.results import RunState
from duely_cli.commands.labels import WithLabels
from duely_cli.commands.options import given, one_of, search


@dataclass
class Filter:
    job: Annotated[list[str] | None, Option(help="A job's name or id.")] = None
    state: Annotated[list[str] | None, one_of("--state", RunState)] = None
    schedule_id: Annotated[list[UUID] | None, Option("--schedule", help="A schedule's id.")] = None
    external_id: Annotated[list[str] | None, Option(help="Your own name for a schedule, one-off or record.")] = None
    batch_id: Annotated[list[UUID] | None, Option("--batch", help="A batch's id.")] = None
    label: WithLabels = None
    q: Annotated[str | None, search("The start of an id, an external id or a label's value.")] = None
    since: Annotated[str | None, Option("--from", metavar="TIME", help="Due from this: 2030-01-31T00:00Z.")] = None
    until: Annotated[str | None, Option(metavar="TIME", help="Due up to this.")] = None
    finished_from: Annotated[str | None, Option(metavar="TIME", help="Ended from this.")] = None
    finished_until: Annotated[str | None, Option(metavar="TIME", help="Ended up to this.")] = None

    def given(self) -> dict[str, Any]:
        return given(**vars(self))
