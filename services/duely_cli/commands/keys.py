"""`duely keys`."""

from typing import Annotated

from typer import Option

from duely.results import Role
from duely_cli.commands.group import Group
from duely_cli.commands.options import Id, Key, Limit, Yes, time
from duely_cli.commands.output import remark
from duely_cli.commands.session import Session
from duely_cli.failure import Exit, Failure

group = Group()

KeyRole = Annotated[Role, Option(help="What the key may do. Give the least that its holder needs.")]
KeyName = Annotated[str | None, Option(help="Who or what it is for. The audit log shows it.")]
ExpiresAt = Annotated[str | None, time("From then on it is refused: 2030-01-31T00:00Z.")]

COLUMNS = ["id", "name", "role", "last_four", "created_at", "expires_at", "revoked_at"]


@group.command("create")
def create(cli: Session, role: KeyRole, name: KeyName = None, expires_at: ExpiresAt = None, key: Key = None) -> None:
    """Make a key. Your other keys go on working."""
    with cli.once(key) as key:
        created = cli.client.keys.create(role, name=name, expires_at=expires_at, idempotency_key=key)
    cli.show(created)
    remark("Keep the key: it is shown only now. Its holder sets it as DUELY_KEY.")


@group.command("list")
def list_keys(cli: Session, limit: Limit = 50) -> None:
    """List your keys, revoked and expired ones too, newest first."""
    cli.table(cli.client.keys.list(), COLUMNS, "No keys.", limit)


@group.command("revoke")
def revoke(cli: Session, id: Id, yes: Yes = False) -> None:
    """Refuse a key from now on. An admin key can go only if another lasts at least as long."""
    found = next((key for key in cli.client.keys.list() if key["id"] == str(id)), None)
    if not found:
        raise Failure(f"there is no key {id}. See: {cli.line('keys', 'list')}", Exit.NOT_FOUND)
    name = f"the {found['role']} key {found['name'] or id}"
    own = ", which you are using now" if cli.client.me()["key_id"] == found["id"] else ""
    cli.confirm(yes, f"Revoke {name}{own}, for good?")
    cli.client.keys.revoke(id)
    cli.report({"id": found["id"], "revoked": True}, f"Revoked {name}.")
