"""The options that choose runs. One that is repeated matches any of its values."""

from dataclasses import dataclass
from typing import Annotated, Any
from uuid import UUID

from typer import Option

from duely.results import RunState
from duely_cli.commands.labels import WithLabels
from duely_cli.commands.options import given, one_of, search
from duely_cli.commands.schedule_names import schedule_id
from duely_cli.commands.session import Session


@dataclass
class Filter:
    job: Annotated[list[str] | None, Option(metavar="JOB", help="A job's name or id. Repeat it for several.")] = None
    state: Annotated[list[str] | None, one_of("--state", RunState)] = None
    schedule_id: Annotated[
        list[str] | None, Option("--schedule", metavar="SCHEDULE", help="A schedule's id or external id, or several.")
    ] = None
    external_id: Annotated[list[str] | None, Option(metavar="TEXT", help="Your own reference, or several.")] = None
    batch_id: Annotated[list[UUID] | None, Option("--batch", metavar="ID", help="A batch's id, or several.")] = None
    cause: Annotated[list[str] | None, Option(metavar="TEXT", help="As `duely runs totals` shows it.")] = None
    label: WithLabels = None
    q: Annotated[str | None, search("The start of an id, an external id or a label's value.")] = None
    since: Annotated[str | None, Option("--from", metavar="TIME", help="Due from this: 2030-01-31T00:00Z.")] = None
    until: Annotated[str | None, Option(metavar="TIME", help="Due up to this.")] = None
    finished_from: Annotated[str | None, Option(metavar="TIME", help="Ended from this.")] = None
    finished_until: Annotated[str | None, Option(metavar="TIME", help="Ended up to this.")] = None

    def given(self, cli: Session) -> dict[str, Any]:
        ids = self.schedule_id and [schedule_id(cli, name) for name in self.schedule_id]
        return given(**vars(self) | {"schedule_id": ids})
