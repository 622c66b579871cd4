"""`duely audit`."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any
from uuid import UUID

from typer import Option

from duely.resources.account import Audit
from duely_cli.commands.csv_export import Csv
from duely_cli.commands.group import Group
from duely_cli.commands.options import Limit, given, time
from duely_cli.commands.output import Column
from duely_cli.commands.session import Session

group = Group()

Operator = Annotated[bool, Option("--operator", help="The operator's own log, with DUELY_ADMIN_TOKEN.")]

_COLUMNS: list[Column] = [
    "at",
    "action",
    "subject",
    ("key", lambda entry: entry["key_name"] or entry["key_id"] or "the operator"),
    "before",
    "after",
]


@dataclass
class Filter:
    subject: Annotated[list[UUID] | None, Option(metavar="ID", help="What was changed. Repeat it for several.")] = None
    key_id: Annotated[list[UUID] | None, Option(metavar="ID", help="The key that changed it, or several.")] = None
    since: Annotated[str | None, Option("--from", metavar="TIME", help="From this: 2030-01-31T00:00Z.")] = None
    until: Annotated[str | None, time("Up to this.")] = None

    def given(self) -> dict[str, Any]:
        return given(**vars(self))


@group.command("list")
def list_entries(cli: Session, where: Filter, operator: Operator = False, limit: Limit = 50) -> None:
    """List the changes made through the API, newest first. --json shows long values whole."""
    empty = "None matches. Try fewer filters." if where.given() else "Nothing has been changed yet."
    cli.table(_log(cli, operator).list(**where.given()), _COLUMNS, empty, limit)


@group.command("export")
def export(cli: Session, where: Filter, csv: Csv, operator: Operator = False) -> None:
    """Write every entry that matches as CSV."""
    csv.write(cli, "audit", "the audit log", partial(_log(cli, operator).export, **where.given()))


def _log(cli: Session, operator: bool) -> Audit:
    return cli.admin.operator_audit if operator else cli.client.audit
