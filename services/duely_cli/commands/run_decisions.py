"""What a person decides about runs: `duely runs resolve`, `retry`, `reconcile` and `cancel`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Literal
from uuid import UUID

from typer import Argument, Option

from duely.results import Changed, RunDetails
from duely_cli.commands.group import Group
from duely_cli.commands.options import (
    JSON,
    Yes,
    given,
    json_field,
)
from duely_cli.commands.output import counted
from duely_cli.commands.run_filter import Filter
from duely_cli.commands.run_settling import resolve_from
from duely_cli.commands.run_waiting import AT_REST, in_doubt
from duely_cli.commands.session import Session
from duely_cli.failure import Exit, Failure

group = Group()

OneRun = Annotated[UUID | None, Argument(metavar="[ID]", help="One run. Without it, all that match the filters.")]


@dataclass
class Remark:
    note: Annotated[str | None, Option(help="Why. It is kept in the run's history.")] = None
    by: Annotated[str | None, Option(help="Who decided.")] = None


@group.command("resolve")
def resolve(
    cli: Session,
    why: Remark,
    id: Annotated[UUID | None, Argument(metavar="[ID]", help="One run. Without it, give --from.")] = None,
    outcome: Annotated[
        Literal["applied", "not_applied"] | None, Option(help="Whether the call had its effect.")
    ] = None,
    result: Annotated[str | None, Option(metavar=JSON, help="With applied: the result to record.")] = None,
    retry: Annotated[bool, Option("--retry", help="With not_applied: try again, instead of failing.")] = False,
    attempt: Annotated[
        int | None, Option(help="The one that you looked into. Refused if there is a later one.")
    ] = None,
    step: Annotated[str | None, Option(help="The handler's step that you looked into.")] = None,
    file: Annotated[
        Path | None, Option("--from", metavar="FILE", help="An export, with a column `outcome` filled in.")
    ] = None,
    encoding: Annotated[str, Option(help="Of that file.")] = "utf-8",
    yes: Yes = False,
) -> None:
    """Say whether a run in doubt had its effect, or do so for each row of a file."""
    if file:
        if step:
            raise Failure("--step goes only with a run's id", Exit.USAGE)
        if retry or given(id=id, outcome=outcome, result=result, attempt=attempt):
            raise Failure("with --from, the id, attempt, outcome, retry and result are the file's columns", Exit.USAGE)
        resolve_from(cli, file, encoding, why.note, why.by, yes)
        return
    if not (id and outcome):
        raise Failure("give a run's id and --outcome, or --from FILE", Exit.USAGE)
    if retry and yes and attempt is None:
        raise Failure(
            "--retry --yes needs --attempt, or a repeat could retry a call that nobody looked into", Exit.USAGE
        )
    fields = given(**vars(why), step=step) | json_field("result", result)
    run = cli.client.runs.get(id)
    shown = run["attempt"] if attempt is None else attempt
    verdict = "had its effect" if outcome == "applied" else "had no effect"
    risk = ", and call again (which does it twice if you are wrong)" if retry else ""
    what = in_doubt(run, shown, step)
    cli.confirm(yes, f"Record that {what} of {run['job']}, due at {run['due_at']}, {verdict}{risk}?")
    # Only an attempt that a person saw is named, so that the API can refuse a script's repeat.
    _moved(cli, cli.client.runs.resolve(id, outcome, retry=retry, attempt=attempt if yes else shown, **fields))


@group.command("retry")
def retry(
    cli: Session,
    where: Filter,
    why: Remark,
    id: OneRun = None,
    payload: Annotated[
        str | None, Option(metavar=JSON, help="With an id: replaces its payload, and makes a new try.")
    ] = None,
    yes: Yes = False,
) -> None:
    """Give failed runs a fresh allowance of attempts. By its id, a retry or a next try is brought forward."""
    if payload is not None and not id:
        raise Failure("--payload goes only with a run's id", Exit.USAGE)
    runs = cli.client.runs
    fields = json_field("payload", payload)
    if fields == {"payload": None}:
        raise Failure("--payload: null would keep the old payload; leave it out if you mean that", Exit.USAGE)
    one = partial(runs.retry, **fields)
    _decide(cli, id, where, why, yes, "Retry every failed run that no person has closed,", one, runs.retry_matching)


@group.command("reconcile")
def reconcile(cli: Session, where: Filter, why: Remark, id: OneRun = None, yes: Yes = False) -> None:
    """Ask the check again about runs that need review. By its id, a waiting run's check is asked now."""
    runs = cli.client.runs
    _decide(cli, id, where, why, yes, "Ask again about every run in review", runs.reconcile, runs.reconcile_matching)


@group.command("cancel")
def cancel(cli: Session, where: Filter, why: Remark, id: OneRun = None, yes: Yes = False) -> None:
    """End runs. One in flight or waiting for a report still gets its outcome, and one in doubt goes to review."""
    runs = cli.client.runs
    _decide(cli, id, where, why, yes, "Cancel every unfinished run", runs.cancel, runs.cancel_matching)


@group.command("decide")
def decide(
    cli: Session,
    why: Remark,
    action: Annotated[Literal["retry", "reconcile", "cancel"], Argument(metavar="ACTION", help="What to do to each.")],
    ids: Annotated[list[UUID], Argument(metavar="ID...", help="Up to 1,000 runs.")],
    yes: Yes = False,
) -> None:
    """Retry, reconcile or cancel the runs that you name. One refusal stops no other."""
    cli.confirm(yes, f"{action.capitalize()} {counted(len(ids), 'run')}?")
    results = cli.client.runs.decide_many(action, [{"id": id} for id in ids], **given(**vars(why)))
    cli.table(iter(results), ["id", "state", "error"], "", len(ids))
    if refused := sum(one["status"] != 200 for one in results):
        raise Failure(f"{counted(refused, 'run')} could not be changed", Exit.REFUSED)


def _decide(
    cli: Session,
    id: UUID | None,
    where: Filter,
    why: Remark,
    yes: bool,
    question: str,
    one: Callable[..., RunDetails],
    matching: Callable[..., Changed],
) -> None:
    filters, remarks = where.given(cli), given(**vars(why))
    if bool(id) == bool(filters):
        raise Failure("give either a run's id, or filters such as --job", Exit.USAGE)
    if id:
        _moved(cli, one(id, **remarks))
    elif remarks:
        raise Failure("--note and --by go only with a run's id", Exit.USAGE)
    else:
        cli.confirm(yes, f"{question} with {', '.join(map(_in_words, filters.items()))}?")
        changed = matching(**filters)
        cli.report(changed, f"Changed {counted(changed['count'], 'run')}.")


def _in_words(condition: tuple[str, object]) -> str:
    name, value = condition
    values = value if isinstance(value, list) else [value]
    return f"{name} {(' and ' if name == 'label' else ' or ').join(map(str, values))}"


def _moved(cli: Session, run: RunDetails) -> None:
    more = ""
    if run["cancelling"] and run["state"] == "waiting":
        more = " It still waits for its report, and gets no further try."
    elif run["cancelling"] and run["state"] not in AT_REST:
        more = " It gets no further attempt."
    cli.report(run, f"The run's state is now {run['state']}.{more}")
