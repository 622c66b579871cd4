"""`duely runs report` and `heartbeat`, with which a job tells of work that outlasts its call."""

from typing import Annotated

from typer import Option

from duely.results import ReportedOutcome
from duely_cli.commands.group import Group
from duely_cli.commands.options import JSON, Id, given, json_field
from duely_cli.commands.session import Session
from duely_cli.failure import Exit, Failure

group = Group()


@group.command("report")
def report(
    cli: Session,
    id: Id,
    outcome: Annotated[ReportedOutcome, Option(help="What the provider says of the try.")],
    try_number: Annotated[
        int | None, Option("--try", metavar="N", help="The call's `try`. Needed once the run has made several.")
    ] = None,
    step: Annotated[str | None, Option(help="For a handler with several steps that wait.")] = None,
    result: Annotated[str | None, Option(metavar=JSON, help="With applied: the result to record.")] = None,
    reason: Annotated[str | None, Option(help="Why it was declined or reversed.")] = None,
    final: Annotated[bool, Option("--final", help="With declined: make no further try.")] = False,
) -> None:
    """Say how a try ended, or that it was reversed. A repeat changes nothing."""
    fields = given(step=step, reason=reason) | json_field("result", result)
    run = cli.client.runs.report(id, outcome, try_number=try_number, final=final, **fields)
    cli.report(run, f"The report is recorded, and the run's state is now {run['state']}.")


@group.command("heartbeat")
def heartbeat(
    cli: Session,
    id: Id,
    progress: Annotated[str | None, Option(metavar=JSON, help="How far the work has got. The run shows it.")] = None,
) -> None:
    """Say that a run's work goes on. It exits with 6 if the work should stop."""
    fields = json_field("progress", progress)
    reply = cli.client.runs.heartbeat(id, **fields)
    cli.report(reply, "The heartbeat is recorded.")
    if reply["cancelling"]:
        stopped = cli.line("runs", "report", id, "--outcome", "declined")
        raise Failure(
            f"the run was cancelled or has failed. Stop the work, and if it had no effect, say so: {stopped}",
            Exit.FAILED,
        )
