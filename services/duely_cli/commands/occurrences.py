"""The `duely schedules` commands about occurrences: upcoming, past and extra occurrences."""

from functools import partial
from typing import Annotated

from typer import Argument, Option

from duely_cli.commands.group import Group
from duely_cli.commands.options import (
    Key,
    Limit,
    Payload,
    Timeout,
    Wait,
    Yes,
    given,
    json_field,
    require_change,
    require_wait,
    time,
)
from duely_cli.commands.output import counted
from duely_cli.commands.run_waiting import follow
from duely_cli.commands.schedule_names import Named, schedule_id
from duely_cli.commands.session import Session
from duely_cli.commands.timing import upcoming_columns

group = Group(panel="Occurrences")

Nominal = Annotated[str, Argument(metavar="NOMINAL_AT", help="The occurrence, as `upcoming` lists it.")]


@group.command("upcoming")
def upcoming(
    cli: Session,
    name: Named,
    limit: Annotated[int, Option(min=1, max=100_000, help="How many to list.")] = 10,
    paused: Annotated[bool, Option("--paused", help="Also list those that a pause skips.")] = False,
) -> None:
    """List what is to come, with what is skipped marked."""
    id = schedule_id(cli, name)
    schedule = cli.client.schedules.get(id)
    empty = f"Nothing is to come, and the schedule is {schedule['state']}. Resume it, or edit its timing."
    ahead = cli.client.schedules.upcoming(id, skipped=True, paused=paused)
    cli.table(ahead, upcoming_columns(schedule["timezone"]), empty, limit)


@group.command("history")
def history(cli: Session, name: Named, limit: Limit = 50) -> None:
    """List the past, each with its run or the reason why it had none."""
    id = schedule_id(cli, name)
    columns = ["nominal_at", "due_at", "run_id", "origin", "reason", "until", "cycle"]
    empty = f"Nothing has been due yet. Try: {cli.line('schedules', 'upcoming', id)}"
    cli.table(cli.client.schedules.occurrences(id), columns, empty, limit)


@group.command("skip")
def skip(cli: Session, name: Named, nominal_at: Nominal) -> None:
    """Leave out one occurrence. This replaces an earlier override of it."""
    id = schedule_id(cli, name)
    skipped = cli.client.schedules.skip(id, nominal_at)
    undo = cli.line("schedules", "restore", id, skipped["nominal_at"])
    cli.report(
        skipped, f"Skipped {skipped['nominal_at']}. To have it run at the schedule's own time and payload: {undo}"
    )


@group.command("override")
def override(
    cli: Session,
    name: Named,
    nominal_at: Nominal,
    due_at: Annotated[str | None, time("Run it then instead.")] = None,
    payload: Payload = None,
) -> None:
    """Move one occurrence, or give it another payload. This replaces an earlier override of it."""
    id = schedule_id(cli, name)
    changes = given(due_at=due_at) | json_field("payload", payload)
    require_change(changes)
    changed = cli.client.schedules.override(id, nominal_at, **changes)
    cli.report(changed, f"Changed {changed['nominal_at']}, which is due at {changed['due_at']}.")


@group.command("restore")
def restore(cli: Session, name: Named, nominal_at: Nominal) -> None:
    """Undo a skip or an override. If it was put off and its own time has passed, it runs now."""
    id = schedule_id(cli, name)
    cli.client.schedules.remove_override(id, nominal_at)
    cli.report({"nominal_at": nominal_at, "overridden": False}, f"Restored {nominal_at}.")


@group.command("trigger")
def trigger(cli: Session, name: Named, wait: Wait = False, timeout: Timeout = None, key: Key = None) -> None:
    """Start one extra run, now."""
    require_wait(wait, timeout=timeout)
    id = schedule_id(cli, name)
    with cli.once(key) as key:
        started = cli.client.schedules.trigger(id, idempotency_key=key)
    if wait:
        follow(cli, str(started["run_id"]), timeout)
    else:
        cli.report(started, f"Started the run {started['run_id']}")


@group.command("backfill")
def backfill(
    cli: Session,
    name: Named,
    since: Annotated[str, Option("--from", metavar="TIME", help="The first nominal time.")],
    until: Annotated[str, time("The last. A bare date takes in its whole day.")],
    dry_run: Annotated[bool, Option("--dry-run", help="Only list what would run.")] = False,
    yes: Yes = False,
) -> None:
    """Run past occurrences, other than those that ran or that you skipped."""
    id = schedule_id(cli, name)
    fill = partial(cli.client.schedules.backfill, id, since=since, until=until)
    found = fill(dry_run=True)
    if found and not dry_run:
        span = f"{found[0]['nominal_at']} to {found[-1]['nominal_at']}"
        cli.confirm(yes, f"Start {counted(len(found), 'run')} now, for {span}?")
        found = fill()
    empty = f"Nothing in that range is left to run. See: {cli.line('schedules', 'history', id)}"
    cli.table(found, ["nominal_at", "run_id"], empty)
