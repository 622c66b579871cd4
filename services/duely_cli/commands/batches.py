"""`duely batches`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from duely import ApiError
from duely.results import Batch, BatchState, CountedAs, RecordState, Repeats
from duely_cli.commands import summary_file
from duely_cli.commands.accepting import Accept
from duely_cli.commands.batch_following import follow, until_held
from duely_cli.commands.file_options import Upload
from duely_cli.commands.group import Group
from duely_cli.commands.labels import WithLabels
from duely_cli.commands.options import Id, Key, Limit, Timeout, Wait, Yes, given, one_of, require_wait, search
from duely_cli.commands.output import Column, counted, remark
from duely_cli.commands.progress import progress
from duely_cli.commands.session import Session
from duely_cli.failure import Exit, Failure

group = Group()

Output = Annotated[
    Path | None,
    Option("--output", "-o", metavar="FILE", help="Where to save the summary, as .json, .jsonl, .csv or .xlsx."),
]
OnlyState = Annotated[list[str] | None, one_of("--state", RecordState)]

_COLUMNS: list[Column] = [
    "id",
    "name",
    "job",
    "state",
    ("records", lambda batch: batch["counts"]["total"]),
    ("failed", lambda batch: batch["counts"]["failed"]),
    ("to review", lambda batch: batch["counts"]["needs_review"]),
    "created_at",
]


@group.command("submit")
def submit(
    cli: Session,
    upload: Upload,
    file: Annotated[Path, Argument(metavar="FILE", exists=True, dir_okay=False, help="JSON, JSON Lines, CSV or xlsx.")],
    job: Annotated[str, Option(help="The name or id of the job to run for each record.")],
    wait: Wait = False,
    output: Output = None,
    timeout: Timeout = None,
    key: Key = None,
    yes: Yes = False,
) -> None:
    """Upload a file. With --wait, follow it and save its summary. With --hold, show it for approval."""
    require_wait(wait, output=output, timeout=None if upload.hold else timeout)
    if risk := summary_file.risk_of_sending(file):
        cli.confirm(yes, f"{file.name} {risk}. Send it all the same?")
    if wait:
        summary_file.check(output, file)
    # Looked up first, so that a mistyped name or key does not cost an upload.
    cli.client.jobs.get(job)
    with cli.once(key) as key, progress() as update:
        batch = cli.client.batches.submit(
            file,
            job,
            idempotency_key=key,
            on_progress=lambda sent, size: update(f"uploading {file.name}", sent, size),
            **upload.given(),
        )
    if not cli.json:
        print(batch["id"], flush=True)
    if upload.hold and not wait:
        until_held(cli, batch["id"], timeout)
    else:
        _accepted(cli, batch, wait, output, timeout)


@group.command("wait")
def wait_for(cli: Session, id: Id, output: Output = None, timeout: Timeout = None) -> None:
    """Follow a batch until it ends or is held, and save its summary. The exit code gives the outcome."""
    batch = cli.client.batches.get(id)
    summary_file.check(output, _namesake(batch, output))
    follow(cli, batch["id"], output, timeout, past_start=True)


@group.command("list")
def list_batches(
    cli: Session,
    job: Annotated[list[str] | None, Option(metavar="JOB", help="A job's name or id. Repeat it for several.")] = None,
    state: Annotated[list[str] | None, one_of("--state", BatchState)] = None,
    label: WithLabels = None,
    limit: Limit = 50,
) -> None:
    """List batches, newest first."""
    where = given(job=job, state=state, label=label)
    empty = "No batches yet. Try: duely batches submit FILE --job NAME --wait"
    cli.table(cli.client.batches.list(**where), _COLUMNS, "None matches. Try fewer filters." if where else empty, limit)


@group.command("show")
def show(cli: Session, id: Id) -> None:
    """Show a batch's state and counts."""
    cli.show(cli.client.batches.get(id))


@group.command("records")
def records(
    cli: Session,
    id: Id,
    state: OnlyState = None,
    index: Annotated[
        list[int] | None, Option(min=1, metavar="N", help="A record's number, as its run gives it.")
    ] = None,
    q: Annotated[str | None, search("Any part of any of a record's values.")] = None,
    counted_as: Annotated[list[str] | None, one_of("--counted-as", CountedAs)] = None,
    limit: Limit = 50,
) -> None:
    """List its records as they stand now, in the file's order."""
    empty = f"No such records. For the counts: {cli.line('batches', 'show', id)}"
    columns = ["index", "row", "state", "request", "response"]
    found = cli.client.batches.records(id, **given(state=state, index=index, q=q, counted_as=counted_as))
    cli.table(found, columns, empty, limit)


@group.command("summary")
def summary(
    cli: Session,
    id: Id,
    output: Output = None,
    format: Annotated[Literal["json", "jsonl", "csv", "xlsx"] | None, Option(help="If not by its name.")] = None,
    delimiter: Annotated[str | None, Option(help="Of a CSV. The default is the file's own.")] = None,
    state: OnlyState = None,
) -> None:
    """Save the summary: each record with its response."""
    batch = cli.client.batches.get(id)
    summary_file.check(output, _namesake(batch, output), format)
    if batch["revision"] and not batch["finished_at"]:
        if state and "failed" in state:
            wait = cli.line("batches", "wait", id)
            raise Failure(f"its failed records are being run again. Wait for that to end: {wait}", Exit.REFUSED)
        remark("This is the earlier summary. A new one follows when the batch ends.")
    with summary_file.place(output, batch["name"], format, "failures" if state == ["failed"] else "summary") as path:
        cli.client.batches.save_summary(id, path, format=format, delimiter=delimiter, **given(state=state))
    cli.report({"id": batch["id"], "summary": str(path)}, f"The summary is in {path}")


@group.command("approve")
def approve(
    cli: Session,
    id: Id,
    accept: Accept = None,
    repeats: Annotated[Repeats | None, Option(help="For records that have run before. The default is skip.")] = None,
    wait: Wait = False,
    output: Output = None,
    timeout: Timeout = None,
) -> None:
    """Let a held batch run. Approving it again changes nothing."""
    require_wait(wait, output=output, timeout=timeout)
    if wait:
        summary_file.check(output, _namesake(cli.client.batches.get(id), output))
    try:
        batch = cli.client.batches.approve(id, accept=accept or (), repeats=repeats)
    except ApiError as error:
        codes = dict.fromkeys(one["code"] for one in error.warnings if one["code"] not in (accept or ()))
        if not codes:
            raise
        cli.warn(error.warnings)
        flags = " ".join(f"--accept {code}" for code in codes)
        raise Failure(f"it is still held. To run it despite the warnings, add {flags}", Exit.REFUSED) from None
    _accepted(cli, batch, wait, output, timeout)


@group.command("redrive")
def redrive(
    cli: Session,
    id: Id,
    wait: Wait = False,
    output: Output = None,
    timeout: Timeout = None,
    key: Key = None,
    yes: Yes = False,
) -> None:
    """Run the failed records again, never those that need review or were reversed."""
    require_wait(wait, output=output, timeout=timeout)
    batch = cli.client.batches.get(id)
    if wait:
        summary_file.check(output, _namesake(batch, output))
    counts = batch["counts"]
    failed = counted(counts["failed"] - counts["duplicates"] - counts["reversed"], "failed record")
    twice = "Any that you have sent again without their duely_record column could run twice."
    cli.confirm(yes, f"{twice} Run {failed} through {batch['job']} again?")
    with cli.once(key) as key:
        batch = cli.client.batches.redrive(id, idempotency_key=key)
    _accepted(cli, batch, wait, output, timeout)


@group.command("cancel")
def cancel(cli: Session, id: Id) -> None:
    """Start no more records. A redrive runs those that were not sent, unless the batch had yet to start."""
    batch = cli.client.batches.cancel(id)
    if batch["finished_at"] and not batch["revision"]:
        cli.report(batch, "The batch is cancelled, and no record has run.")
        return
    cli.report(batch, f"No more records will start. For the summary: {cli.line('batches', 'wait', id)}")


def _accepted(cli: Session, batch: Batch, wait: bool, output: Path | None, timeout: float | None) -> None:
    # A reply that is replayed from before an upgrade has none.
    cli.warn(batch.get("warnings", ()))
    if wait:
        follow(cli, batch["id"], output, timeout)
        return
    if cli.json:
        cli.show(batch)
    remark(f"Duely has the batch, which is {batch['state']}. To follow it: {cli.line('batches', 'wait', batch['id'])}")


def _namesake(batch: Batch, output: Path | None) -> Path | None:
    """`output`, if it may be the batch's own file. After an upload, only the file's name is known."""
    return output if output and output.name == batch["name"] else None
