"""`duely deliveries`."""

from typing import Annotated, Literal

from typer import Option

from duely.results import DeliveryState
from duely_cli.commands.group import Group
from duely_cli.commands.options import Id, Limit, Yes, given, one_of
from duely_cli.commands.session import Session

group = Group()

_COLUMNS = ["id", "type", "subject", "state", "attempt", "status", "created_at", "error"]


@group.command("list")
def list_deliveries(
    cli: Session,
    subscription: Annotated[
        list[str] | None, Option(metavar="SUBSCRIPTION", help="A subscription's name or id, or several.")
    ] = None,
    state: Annotated[list[str] | None, one_of("--state", DeliveryState)] = None,
    limit: Limit = 50,
) -> None:
    """List the events that were sent or wait to be, newest first."""
    where = given(subscription_id=subscription, state=state)
    empty = "None matches. Try fewer filters." if where else "No deliveries yet. See: duely subscriptions list"
    cli.table(cli.client.deliveries.list(**where), _COLUMNS, empty, limit)


@group.command("show")
def show(cli: Session, id: Id) -> None:
    """Show a delivery, with its event."""
    cli.show(cli.client.deliveries.get(id))


@group.command("retry")
def retry(cli: Session, id: Id, yes: Yes = False) -> None:
    """Send it now. For one that was delivered, it asks first."""
    if cli.client.deliveries.get(id)["state"] == "delivered":
        cli.confirm(yes, "It has been delivered. Send it again?")
    retried = cli.client.deliveries.retry(id)
    cli.report(retried, f"It is {retried['state']}. To see how it went: {cli.line('deliveries', 'show', id)}")


@group.command("retry-failed")
def retry_failed(
    cli: Session,
    subscription: Annotated[
        list[str] | None, Option(metavar="SUBSCRIPTION", help="A subscription's name or id, or several.")
    ] = None,
    retrying: Annotated[bool, Option("--retrying", help="Also those that wait for their next attempt.")] = False,
) -> None:
    """Send the failed deliveries now, up to 10,000 of them."""
    state: list[Literal["failed", "retrying"]] = ["failed", "retrying"] if retrying else ["failed"]
    retried = cli.client.deliveries.retry_many(subscription_id=subscription or None, state=state)
    rest = " Others match too: run this again." if retried["more"] else ""
    cli.report(retried, f"Deliveries to be sent again: {retried['count']:,}.{rest}")
