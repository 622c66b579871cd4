"""`duely runs`."""

from functools import partial
from typing import Annotated

from typer import Option

from duely.results import Amount
from duely_cli.commands import run_decisions, run_reports
from duely_cli.commands.csv_export import Csv
from duely_cli.commands.group import Group
from duely_cli.commands.labels import Labels, parse_labels
from duely_cli.commands.options import (
    Id,
    Key,
    Limit,
    Payload,
    Timeout,
    Wait,
    given,
    json_field,
    require_wait,
)
from duely_cli.commands.output import print_table, remark
from duely_cli.commands.run_filter import Filter
from duely_cli.commands.run_view import show_run
from duely_cli.commands.run_waiting import follow
from duely_cli.commands.session import Session

group = Group()
group.app.add_typer(run_decisions.group.app)
group.app.add_typer(run_reports.group.app)


@group.command("create")
def create(
    cli: Session,
    job: Annotated[str, Option(help="The job's name or id.")],
    payload: Payload = None,
    external_id: Annotated[str | None, Option(help="A reference to find it by. It need not be unique.")] = None,
    labels: Labels = None,
    wait: Wait = False,
    timeout: Timeout = None,
    key: Key = None,
) -> None:
    """Run a job once, now."""
    require_wait(wait, timeout=timeout)
    fields = json_field("payload", payload) | given(external_id=external_id, labels=parse_labels(labels))
    with cli.once(key) as key:
        run = cli.client.runs.create(job, idempotency_key=key, **fields)
    if wait:
        follow(cli, run["id"], timeout)
    else:
        show_run(cli, run)


@group.command("list")
def list_runs(cli: Session, where: Filter, limit: Limit = 50) -> None:
    """List runs, the latest due first."""
    filters = where.given(cli)
    empty = "None matches. Try fewer filters." if filters else "No runs yet. Try: duely runs create --job NAME"
    columns = ["id", "job", "state", "try", "attempt", "due_at", "waiting_for", "error"]
    cli.table(cli.client.runs.list(**filters), columns, empty, limit)


@group.command("export")
def export(cli: Session, where: Filter, csv: Csv) -> None:
    """Write every run that matches as CSV, with its payload and result."""
    csv.write(cli, "runs", "the runs", partial(cli.client.runs.export, **where.given(cli)))


@group.command("show")
def show(cli: Session, id: Id) -> None:
    """Show a run, with its attempts, steps, checks, reports and decisions in order."""
    show_run(cli, cli.client.runs.get(id))


@group.command("wait")
def wait_for(cli: Session, id: Id, timeout: Timeout = None) -> None:
    """Wait until a run ends or needs review. The exit code gives the outcome."""
    follow(cli, cli.client.runs.get(id)["id"], timeout)


_MORE = "Only the latest runs were counted, and more may match. Narrow the filter to count them all."


@group.command("stats")
def stats(cli: Session, where: Filter) -> None:
    """Count the runs in each state."""
    found = cli.client.runs.stats(**where.given(cli))
    if cli.json:
        cli.show(found)
    else:
        print_table([{"state": state, "runs": count} for state, count in found["counts"].items()], ["state", "runs"])
        if found["more"]:
            remark(_MORE)
        remark(f"Runs that ended before {found['complete_since'][:19]}Z may have been removed.")


@group.command("totals")
def totals(cli: Session, where: Filter) -> None:
    """Count the runs and add up their amounts, for each job, state and cause."""
    found = cli.client.runs.totals(**where.given(cli))
    if cli.json:
        cli.show(found)
        return
    rows = [{**group, "amounts": _money(group["amounts"])} for group in found["groups"]]
    print_table(rows, ["job", "state", "cause", "count", "amounts", "without_amount"])
    if found["more"]:
        remark(_MORE)


@group.command("actions")
def actions(cli: Session, id: Id) -> None:
    """Show what this key could do to a run now."""
    cli.show(cli.client.runs.actions(id))


def _money(amounts: list[Amount]) -> str:
    return ", ".join(f"{one['total']} {one['currency'] or ''}".strip() for one in amounts)
