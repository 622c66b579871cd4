"""`duely partners`."""

from dataclasses import dataclass
from typing import Annotated, Any
from uuid import UUID

from typer import Argument, Option

from duely.inputs import PartnerChanges, PartnerOptions
from duely_cli.commands.group import Group
from duely_cli.commands.keys import COLUMNS as KEY_COLUMNS
from duely_cli.commands.keys import ExpiresAt, KeyName, KeyRole
from duely_cli.commands.options import Data, Id, Key, Limit, Yes, given, request, require_change
from duely_cli.commands.output import Column, remark
from duely_cli.commands.session import Session

group = Group()

_SHOWN_ONCE = "Keep the key: it is shown only now. The partner sets it as DUELY_KEY."
_COLUMNS: list[Column] = [
    "id",
    "name",
    ("state", lambda partner: "closed" if partner["closed_at"] else "suspended" if partner["suspended"] else "active"),
    "requests_per_second",
    "handlers",
]


@dataclass
class Fields:
    handlers: Annotated[
        list[str] | None, Option("--handler", help="A handler that it may use, or '*' for all. Repeat it for each.")
    ] = None
    email_recipients: Annotated[
        list[str] | None,
        Option("--email-recipient", help="An address or @domain that it may mail. Repeat it for each."),
    ] = None
    requests_per_second: Annotated[int | None, Option(help="For all its keys together.")] = None

    def given(self) -> dict[str, Any]:
        return given(**vars(self))


@group.command("create")
def create(
    cli: Session, fields: Fields, name: Annotated[str, Argument(metavar="NAME")], data: Data = None, key: Key = None
) -> None:
    """Make a partner and its first key."""
    body = request(data, PartnerOptions, fields.given())
    with cli.once(key) as key:
        partner = cli.admin.partners.create(name, idempotency_key=key, **body)
    cli.show(partner)
    remark(_SHOWN_ONCE)


@group.command("list")
def list_partners(cli: Session, limit: Limit = 50) -> None:
    """List partners, newest first."""
    cli.table(cli.admin.partners.list(), _COLUMNS, "No partners yet. Try: duely partners create NAME", limit)


@group.command("show")
def show(cli: Session, id: Id) -> None:
    """Show a partner."""
    cli.show(cli.admin.partners.get(id))


@group.command("edit")
def edit(
    cli: Session,
    fields: Fields,
    id: Id,
    name: Annotated[str | None, Option(help="A new name.")] = None,
    data: Data = None,
) -> None:
    """Change what is given, and keep the rest. A list that is given replaces the old one."""
    changes = request(data, PartnerChanges, fields.given() | given(name=name))
    require_change(changes)
    cli.show(cli.admin.partners.update(id, **changes))


@group.command("suspend")
def suspend(cli: Session, id: Id) -> None:
    """Refuse its keys, pause its schedules, and hold its runs and deliveries."""
    partner = cli.admin.partners.update(id, suspended=True)
    cli.report(
        partner,
        f"Suspended {partner['name']}. Its keys are refused, its schedules skip their times, and its runs wait.",
    )


@group.command("resume")
def resume(cli: Session, id: Id) -> None:
    """End a suspension."""
    partner = cli.admin.partners.update(id, suspended=False)
    cli.report(partner, f"Resumed {partner['name']}.")


@group.command("close")
def close(cli: Session, id: Id, yes: Yes = False) -> None:
    """End a partner for good. Nothing more is called, and retention then removes its data."""
    name = cli.admin.partners.get(id)["name"]
    what = "Its keys, schedules, waiting runs, batches and subscriptions end, and its data goes with retention."
    cli.confirm(yes, f"{what} This cannot be undone. Close {name}?")
    cli.admin.partners.close(id)
    cli.report({"id": str(id), "closed": True}, f"Closed {name}.")


@group.command("keys")
def keys(cli: Session, id: Id, limit: Limit = 50) -> None:
    """List its keys, revoked and expired ones too."""
    cli.table(cli.admin.partners.keys(id), KEY_COLUMNS, f"No keys. Try: {cli.line('partners', 'add-key', id)}", limit)


@group.command("add-key")
def add_key(
    cli: Session, id: Id, name: KeyName = None, role: KeyRole = "admin", expires_at: ExpiresAt = None, key: Key = None
) -> None:
    """Give it another key. Its other keys go on working."""
    with cli.once(key) as key:
        created = cli.admin.partners.add_key(id, name, role=role, expires_at=expires_at, idempotency_key=key)
    cli.show(created)
    remark(_SHOWN_ONCE)


@group.command("revoke-key")
def revoke_key(
    cli: Session,
    id: Id,
    key_id: Annotated[UUID, Argument(metavar="KEY_ID", help="As `keys` lists it.")],
    yes: Yes = False,
) -> None:
    """Refuse one of its keys from now on."""
    cli.confirm(yes, f"Revoke this key of {cli.admin.partners.get(id)['name']}, for good?")
    cli.admin.partners.revoke_key(id, key_id)
    cli.report({"id": str(key_id), "revoked": True}, f"Revoked {key_id}.")
