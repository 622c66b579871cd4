"""Waiting for a run, and the exit code that its outcome gives."""

from collections.abc import Iterator

from duely import ApiError, StillRunning
from duely._polling import polls
from duely.results import RunDetails
from duely_cli.commands.output import as_json_line, remark
from duely_cli.commands.run_view import show_run
from duely_cli.commands.session import Session
from duely_cli.failure import Exit, Failure

AT_REST = ("done", "failed", "cancelled", "skipped", "reversed", "needs_review")


def follow(cli: Session, id: str, timeout: float | None) -> None:
    """Waits for a run that Duely is known to have accepted, and shows the run."""
    cli.resume_with("runs", "wait", id)
    remark(f"Waiting for the run {id}")
    run = _at_rest(cli, id, timeout)
    show_run(cli, run)
    if run["state"] == "needs_review":
        settle = cli.line("runs", "resolve", id, "--outcome", "applied", "--attempt", run["attempt"])
        hint = f"If you find that {in_doubt(run, run['attempt'])} had its effect: {settle}"
        raise Failure(f"the run needs review. {hint}", Exit.NEEDS_REVIEW)
    if run["state"] != "done":
        raise Failure(f"the run ended {run['state']}: {run['error'] or 'no reason is recorded'}", Exit.FAILED)


def in_doubt(run: RunDetails, attempt: int, step: str | None = None) -> str:
    """Names the attempt, the step or the undo that a verdict is about."""
    named = [one for one in run["steps_in_doubt"] if step in (None, one["name"])]
    if named and named[0]["undo"]:
        return f"the undo of step {named[0]['name']}"
    steps = " or ".join(f"the step {one['name']}" for one in named)
    return f"{steps} in attempt {attempt}" if steps else f"attempt {attempt}"


def _at_rest(cli: Session, id: str, timeout: float | None) -> RunDetails:
    said: list[str] = []
    for _ in polls(timeout):
        try:
            if (run := cli.client.runs.get(id))["state"] in AT_REST:
                return run
            before, said = said, list(_standing(cli, run))
            for line in said:
                if line not in before:
                    remark(line)
        except ApiError as error:
            # A triggered run is not found until the runner has read the scheduler's activation.
            if error.status != 404:
                raise
    raise StillRunning(f"the run has not ended after {timeout:g} s")


def _standing(cli: Session, run: RunDetails) -> Iterator[str]:
    if is_declined := run["declined"] and run["state"] == "retrying":
        yield f"Try {run['try']} was declined: {run['error'] or 'no reason is recorded'}"
    if run["waiting_for"]:
        yield run["waiting_for"]
    if is_declined or run["state"] == "waiting":
        again = cli.line("runs", "wait", run["id"])
        yield f"This can take days. Ctrl-C stops only the waiting, and this takes it up again: {again}"
    if run["progress"] is not None:
        yield f"Progress: {as_json_line(run['progress'])}"
