"""`duely schedules`."""

from dataclasses import dataclass
from typing import Annotated, Any

from typer import Option

from duely.inputs import NewSchedule, PreviewOptions, Recurrence, ScheduleChanges
from duely.results import LastState, OnMissed, Overlap, Schedule, ScheduleState
from duely_cli.commands import occurrences, schedule_import
from duely_cli.commands.accepting import Accept, flags_to_add, naming_the_flags
from duely_cli.commands.group import Group
from duely_cli.commands.labels import Labels, WithLabels, edited_labels, parse_labels
from duely_cli.commands.options import (
    Data,
    IfMatch,
    Key,
    Limit,
    Owner,
    Payload,
    WithOwner,
    Yes,
    clearable,
    duration,
    given,
    json_field,
    one_of,
    request,
    require_change,
    search,
    time,
)
from duely_cli.commands.output import Column, remark
from duely_cli.commands.schedule_names import Named, schedule_id
from duely_cli.commands.session import Session
from duely_cli.commands.timing import Timing, occurrence_columns, require_rule, upcoming_columns
from duely_cli.failure import Exit, Failure

group = Group()
group.app.add_typer(schedule_import.group.app)
group.app.add_typer(occurrences.group.app)

Job = Annotated[str | None, Option(help="The job's name or id.")]
ExternalId = Annotated[str | None, Option(help="Your own name for the schedule, unique among yours.")]
RunsBefore = Annotated[int | None, Option(help="Instalments paid elsewhere, which count towards --max-runs.")]


def _last_run(schedule: Schedule) -> str | None:
    words = [schedule["last_run"] and schedule["last_run"]["state"], schedule["overdue_since"] and "overdue"]
    return ",".join(word for word in words if word) or None


_COLUMNS: list[Column] = [
    "id",
    "job",
    "state",
    "next_at",
    ("rule", lambda one: " ".join([*next(iter(one["recurrence"].items())), one["timezone"]])),
    "external_id",
    ("last_run", _last_run),
]


class _Preview(PreviewOptions):
    recurrence: Recurrence


@dataclass
class Fields:
    job: Job = None
    payload: Payload = None
    external_id: ExternalId = None
    labels: Labels = None
    on_missed: Annotated[
        OnMissed | None, Option(help="What runs after a downtime. The default depends on the rule.")
    ] = None
    missed_after: Annotated[str | None, duration("A shorter downtime only makes runs late.")] = None
    overlap: Annotated[Overlap | None, Option(help="While a run is unfinished.")] = None
    remind_before: Annotated[str | None, duration("Emit schedule.upcoming this long before each run.")] = None
    pause_after_failures: Annotated[
        int | None, Option(metavar="N", help="Pause it when this many of its runs in a row have failed.")
    ] = None
    expect_done_within: Annotated[
        str | None, duration("Emit schedule.overdue if a run is not done this long after it was due. '' removes it.")
    ] = None
    owner: Owner = None

    def given(self) -> dict[str, Any]:
        fields = given(**vars(self) | {"labels": parse_labels(self.labels)}) | json_field("payload", self.payload)
        return fields | clearable(expect_done_within=self.expect_done_within, owner=self.owner)


@group.command("create")
def create(
    cli: Session, timing: Timing, fields: Fields, runs_before: RunsBefore = None, data: Data = None, key: Key = None
) -> None:
    """Run --job by one rule: --cron, --every, --rrule or --at."""
    body = request(data, NewSchedule, fields.given() | timing.given() | given(runs_before=runs_before))
    if "job" not in body:
        raise Failure("give --job; `duely jobs list` names yours", Exit.USAGE)
    require_rule(body)
    with cli.once(key) as key:
        schedule = cli.client.schedules.create(idempotency_key=key, **body)
    cli.show(schedule)


@group.command("preview")
def preview(
    cli: Session,
    timing: Timing,
    after: Annotated[str | None, time("Begin after this, instead of now.")] = None,
    runs_before: RunsBefore = None,
    limit: Annotated[int, Option(min=1, max=1000, help="How many to list.")] = 10,
    data: Data = None,
) -> None:
    """List the times that a rule gives. Nothing is stored."""
    body = request(data, _Preview, timing.given() | given(after=after, runs_before=runs_before))
    body.setdefault("count", limit)
    require_rule(body)
    found = cli.client.schedules.preview_timing(**body)
    remark(found["description"])
    cli.table(found["items"], occurrence_columns(body.get("timezone", "UTC")), "None is left. Try an earlier --after.")
    cli.warn(found["warnings"])


@group.command("list")
def list_schedules(
    cli: Session,
    job: Annotated[list[str] | None, Option(metavar="JOB", help="A job's name or id. Repeat it for several.")] = None,
    state: Annotated[list[str] | None, one_of("--state", ScheduleState)] = None,
    external_id: Annotated[list[str] | None, Option(metavar="TEXT", help="Your own name for it, or several.")] = None,
    label: WithLabels = None,
    q: Annotated[str | None, search("The start of an id, or any part of an external id or a label's value.")] = None,
    last_state: Annotated[list[str] | None, one_of("--last-state", LastState)] = None,
    overdue: Annotated[bool | None, Option(help="Whether a run is not done within --expect-done-within.")] = None,
    owner: WithOwner = None,
    limit: Limit = 50,
    count: Annotated[bool, Option("--count", help="Only say how many match, up to 10,000.")] = False,
) -> None:
    """List schedules, newest first."""
    where = given(job=job, state=state, external_id=external_id, label=label, q=q)
    where |= given(last_state=last_state, overdue=overdue, owner=owner)
    if count:
        cli.show(cli.client.schedules.totals(**where))
        return
    empty = "No schedules yet. Try: duely schedules create --job NAME --every P1D"
    cli.table(
        cli.client.schedules.list(**where), _COLUMNS, "None matches. Try fewer filters." if where else empty, limit
    )


@group.command("show")
def show(cli: Session, name: Named) -> None:
    """Show a schedule, with its last and next due times."""
    cli.show(cli.client.schedules.get(schedule_id(cli, name)))


@group.command("edit")
def edit(
    cli: Session,
    timing: Timing,
    fields: Fields,
    name: Named,
    effective_at: Annotated[str | None, time("When a new timing or payload takes over, instead of now.")] = None,
    remove_label: Annotated[list[str] | None, Option(metavar="KEY", help="--label keeps the others.")] = None,
    accept: Accept = None,
    if_match: IfMatch = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Only list what would run after it, with its warnings.")] = False,
    data: Data = None,
) -> None:
    """Change what is given, and keep the rest."""
    options = fields.given() | timing.given() | given(effective_at=effective_at)
    require_change(options, data, remove_label)
    added = options.pop("labels", {})
    id = schedule_id(cli, name)
    current = cli.client.schedules.get(id)
    changes = request(data, ScheduleChanges, options | given(accept=accept), current)
    if added or remove_label:
        changes["labels"] = edited_labels(changes.get("labels", current["labels"]) or {}, added, remove_label or [])
    if dry_run:
        _preview_edit(cli, current, changes)
        return
    if if_match is None and ("calendar" in options or added or remove_label):
        # The other labels and calendar parts are sent back as they were read, which must not undo an edit made since.
        if_match = current["etag"]
    with naming_the_flags(cli, changes.get("accept")):
        cli.show(cli.client.schedules.update(id, if_match=if_match, **changes))


def _preview_edit(cli: Session, current: Schedule, changes: dict[str, Any]) -> None:
    found = cli.client.schedules.preview_update(current["id"], **changes)
    if cli.json:
        cli.show(found)
    else:
        remark(found["description"])
        cli.table(found["items"], upcoming_columns(changes.get("timezone", current["timezone"])), "Nothing would run.")
        cli.warn(found["warnings"])
    if flags := flags_to_add(found["warnings"], changes.get("accept")):
        remark(f"This edit needs {flags}")


@group.command("pause")
def pause(
    cli: Session,
    name: Named,
    since: Annotated[str | None, Option("--from", metavar="TIME", help="Begin then, instead of now.")] = None,
    until: Annotated[str | None, time("Resume by itself then.")] = None,
) -> None:
    """Stop it for a while. Times that pass meanwhile do not run later."""
    id = schedule_id(cli, name)
    paused = cli.client.schedules.pause(id, since=since, until=until)
    said = [f"Paused until {paused['paused_until'] or 'it is resumed'}."] if paused["state"] == "paused" else []
    said += [
        f"A pause is booked from {one['from']} until {one['until'] or 'it is resumed'}." for one in paused["pauses"]
    ]
    cli.report(paused, " ".join(said))


@group.command("call-off-pause")
def call_off_pause(
    cli: Session, name: Named, since: Annotated[str, Option("--from", metavar="TIME", help="When it would begin.")]
) -> None:
    """Call off one booked pause, and keep the others."""
    id = schedule_id(cli, name)
    cli.client.schedules.call_off_pause(id, since)
    cli.report({"id": id, "from": since, "called_off": True}, f"Called off the pause from {since}.")


@group.command("resume")
def resume(cli: Session, name: Named) -> None:
    """Go on from the next time after now, and call off every pause that is booked."""
    id = schedule_id(cli, name)
    resumed = cli.client.schedules.resume(id)
    cli.report(resumed, f"Resumed. The next run: {resumed['next_at'] or 'none is left'}.")


@group.command("delete")
def delete(cli: Session, name: Named, yes: Yes = False) -> None:
    """End a schedule, and cancel its waiting runs. Its history stays."""
    id = schedule_id(cli, name)
    found = cli.client.schedules.get(id)
    said = f"the schedule {found['external_id'] or id} of {found['job']}"
    cli.confirm(yes, f"Delete {said}, and cancel its waiting runs?")
    cli.client.schedules.delete(id)
    cli.report({"id": found["id"], "deleted": True}, f"Deleted {said}.")
