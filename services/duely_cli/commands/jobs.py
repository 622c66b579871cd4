"""`duely jobs`."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any

from typer import Argument, Option

from duely.inputs import JobChanges, JobOptions
from duely.results import OnDoubt
from duely_cli.commands.file_options import Rules
from duely_cli.commands.group import Group
from duely_cli.commands.http_options import Call
from duely_cli.commands.options import (
    JSON,
    Data,
    IfMatch,
    Key,
    Limit,
    Owner,
    Payload,
    SigningSecret,
    WithOwner,
    Yes,
    clearable,
    duration,
    etag_for,
    given,
    json_field,
    line_of,
    request,
    require_change,
)
from duely_cli.commands.output import Column, Item, plain, remark
from duely_cli.commands.session import Session
from duely_cli.commands.wait_options import Outcomes
from duely_cli.failure import Exit, Failure

group = Group()

Job = Annotated[str, Argument(metavar="JOB", help="Its name or id.")]

_BY_HEALTH = {"ok": "active", "slowed": "slowed", "down": "down"}
_COLUMNS: list[Column] = [
    "id",
    "name",
    ("state", lambda job: "paused" if job["paused"] else _BY_HEALTH[job["health"]["state"]]),
    "idempotent",
    ("calls", lambda job: job["http"]["url"] if job["http"] else f"handler {job['handler']}"),
]


@dataclass
class Fields:
    handler: Annotated[str | None, Option(help="A Python handler, instead of --http-url.")] = None
    idempotent: Annotated[bool | None, Option(help="Whether calling twice for one run is harmless.")] = None
    on_doubt: Annotated[
        OnDoubt | None, Option(help="What ends a doubt that nothing settles. `fail` is for work that moves no money.")
    ] = None
    timeout: Annotated[str | None, duration("For each call.")] = None
    expires_after: Annotated[str | None, duration("No attempt starts later than this past the due time.")] = None
    max_attempts: Annotated[int | None, Option(help="Bounds the attempts, and the checks after each.")] = None
    initial_delay: Annotated[str | None, duration("Before the second attempt. It doubles each time.")] = None
    max_delay: Annotated[str | None, duration("The longest wait between attempts.")] = None
    concurrency: Annotated[int | None, Option(help="The most calls in flight.")] = None
    calls_per_second: Annotated[float | None, Option(help="The most calls that start in a second.")] = None
    records_per_call: Annotated[int | None, Option(help="Above 1, a batch's records are sent as lists.")] = None
    breaker: Annotated[bool | None, Option(help="Whether to slow or stop its calls when the endpoint fails.")] = None
    payload_schema: Annotated[
        str | None, Option(metavar=JSON, help="A JSON Schema that each payload must meet. null removes it.")
    ] = None
    signing_secret: SigningSecret = None
    paused: Annotated[bool | None, Option(help="Whether its runs are held.")] = None
    owner: Owner = None

    def given(self) -> dict[str, Any]:
        fields = given(**vars(self)) | json_field("payload-schema", self.payload_schema)
        fields |= given(signing_secret=line_of("signing-secret", self.signing_secret)) | clearable(owner=self.owner)
        retry = {name: fields.pop(name) for name in ("max_attempts", "initial_delay", "max_delay") if name in fields}
        return fields | given(retry=retry or None)


@group.command("create")
def create(
    cli: Session,
    call: Call,
    fields: Fields,
    outcomes: Outcomes,
    rules: Rules,
    name: Annotated[str, Argument(metavar="NAME")],
    data: Data = None,
    key: Key = None,
) -> None:
    """Make a job, from --http-url or --handler."""
    body = request(data, JobOptions, call.given() | fields.given() | outcomes.given() | rules.given())
    if not body.keys() & {"http", "handler"}:
        raise Failure("give --http-url, the endpoint to call, or --handler", Exit.USAGE)
    with cli.once(key) as key:
        job = cli.client.jobs.create(name, idempotency_key=key, **body)
    cli.show(job)
    if job["http"] and not body.get("signing_secret"):
        remark("Keep the signing secret: it verifies Duely's calls, and is shown only now.")


@group.command("list")
def list_jobs(cli: Session, owner: WithOwner = None, limit: Limit = 50) -> None:
    """List jobs, newest first."""

    def with_warnings() -> Iterator[Item]:
        for job in cli.client.jobs.list(owner=owner):
            cli.warn({**one, "detail": f"{job['name']}: {one['detail']}"} for one in job["warnings"])
            yield job

    empty = "None matches." if owner else "No jobs yet. Try: duely jobs create hello --handler echo"
    cli.table(with_warnings(), _COLUMNS, empty, limit)


@group.command("show")
def show(cli: Session, job: Job) -> None:
    """Show a job's settings and health."""
    cli.show(cli.client.jobs.get(job))


@group.command("edit")
def edit(
    cli: Session,
    call: Call,
    fields: Fields,
    outcomes: Outcomes,
    rules: Rules,
    job: Job,
    name: Annotated[str | None, Option(help="A new name.")] = None,
    if_match: IfMatch = None,
    data: Data = None,
) -> None:
    """Change what is given, and keep the rest."""
    options = call.given() | fields.given() | outcomes.given() | rules.given() | given(name=name)
    require_change(options, data)
    current = cli.client.jobs.get(job)
    changes = request(data, JobChanges, options, current)
    cli.show(cli.client.jobs.update(current["id"], if_match=etag_for(options, current, if_match), **changes))


@group.command("preview")
def preview(cli: Session, job: Job, payload: Payload = None) -> None:
    """Show the request that a run with this payload would send, with its secrets hidden. Nothing is called."""
    call = cli.client.jobs.preview(job, **json_field("payload", payload))
    if cli.json:
        cli.show(call)
        return
    lines = [f"{call['method']} {call['url']}", *(f"{name}: {value}" for name, value in call["headers"].items())]
    print(*map(plain, lines if call["body"] is None else [*lines, "", call["body"]]), sep="\n", flush=True)


@group.command("pause")
def pause(cli: Session, job: Job) -> None:
    """Hold its runs, without spending attempts."""
    paused = cli.client.jobs.pause(job)
    cli.report(paused, f"Paused {paused['name']}. Its runs wait until it is resumed.")


@group.command("resume")
def resume(
    cli: Session,
    job: Job,
    retry_now: Annotated[bool, Option("--retry-now", help="Bring forward the runs that wait for a retry.")] = False,
) -> None:
    """Let its runs go again. A job that is down is probed at once."""
    resumed = cli.client.jobs.resume(job, retry_now=retry_now)
    down = " It is down, so its runs wait until a probe succeeds." if resumed["health"]["state"] == "down" else ""
    cli.report(resumed, f"Resumed {resumed['name']}.{down}")


@group.command("rotate-secret")
def rotate_secret(cli: Session, job: Job) -> None:
    """Make a new signing secret. Calls are signed with the old one too, for a day."""
    rotated = cli.client.jobs.rotate_secret(job)
    cli.advice = "The secret has changed, and the old one signs for only a day. Rotate it again to see a new one."
    cli.show(rotated)


@group.command("delete")
def delete(
    cli: Session,
    job: Job,
    cascade: Annotated[bool, Option("--cascade", help="Delete its schedules and subscriptions too.")] = False,
    yes: Yes = False,
) -> None:
    """Delete a job that no schedule or subscription names. Its waiting runs are cancelled."""
    found = cli.client.jobs.get(job)
    also = " with all its schedules and subscriptions" if cascade else ""
    cli.confirm(yes, f"Delete the job {found['name']}{also}, and cancel its waiting and later runs?")
    cli.client.jobs.delete(found["id"], cascade=cascade)
    cli.report({"id": found["id"], "deleted": True}, f"Deleted {found['name']}.")
