"""A schedule is named by its id or its `external_id`."""

from contextlib import suppress
from typing import Annotated
from uuid import UUID

from typer import Argument

from duely import ApiError
from duely.results import ScheduleState
from duely_cli.commands.session import Session
from duely_cli.failure import Exit, Failure

Named = Annotated[str, Argument(metavar="SCHEDULE", help="Its id or external id.", show_default=False)]

_LIVE_THEN_DELETED: tuple[ScheduleState | None, ...] = (None, "deleted")


def schedule_id(cli: Session, name: str) -> str:
    """An external id may be a UUID too, so a UUID that is no schedule's id is looked for among them."""
    if not name.strip():
        raise Failure("a schedule's id or external id may not be empty", Exit.USAGE)
    id = None
    with suppress(ValueError):
        id = str(UUID(name))
    if id and _exists(cli, id):
        return id
    for state in _LIVE_THEN_DELETED:
        for found in cli.client.schedules.list(external_id=name, state=state):
            return found["id"]
    if id:
        # A deleted schedule keeps its history and its runs.
        return id
    raise Failure(f"no schedule has the id or external id {name!r}", Exit.NOT_FOUND)


def _exists(cli: Session, id: str) -> bool:
    try:
        cli.client.schedules.get(id)
    except ApiError as error:
        if error.status != 404:
            raise
        return False
    return True
