"""`duely subscriptions`."""

from dataclasses import dataclass
from typing import Annotated, Any

from typer import Argument, Option

from duely.inputs import SubscriptionChanges
from duely.results import Subscription, WebhookFormat
from duely_cli.commands.group import Group
from duely_cli.commands.options import (
    Data,
    Headers,
    IfMatch,
    Key,
    Limit,
    Owner,
    SigningSecret,
    WithOwner,
    Yes,
    clearable,
    etag_for,
    given,
    headers_of,
    line_of,
    request,
    require_change,
)
from duely_cli.commands.output import Column, remark
from duely_cli.commands.schedule_names import schedule_id
from duely_cli.commands.session import Session
from duely_cli.failure import Exit, Failure

group = Group()

Named = Annotated[str, Argument(metavar="SUBSCRIPTION", help="Its name or id.")]


def _destination(one: Subscription) -> str:
    if one["webhook"]:
        return one["webhook"]["url"]
    return ", ".join(one["email"]["to"]) if one["email"] else f"listener {one['listener']}"


def _state(one: Subscription) -> str:
    if not one["enabled"]:
        return "disabled"
    return "withheld" if one["withheld_reason"] else "failing" if one["failing_since"] else "active"


_COLUMNS: list[Column] = [
    "id",
    "name",
    ("state", _state),
    ("events", lambda one: ",".join(one["events"])),
    ("to", _destination),
]


@dataclass
class Fields:
    name: Annotated[str | None, Option(help="Unique among yours. It stands for the id. '' removes it.")] = None
    event: Annotated[
        list[str] | None, Option(metavar="TYPE", help="Such as run.needs_review or 'batch.*'. Repeat it for each.")
    ] = None
    job: Annotated[str | None, Option(help="Only this job's events. '' removes the filter.")] = None
    schedule: Annotated[
        str | None, Option(help="Only the events of the schedule with this id or external id. '' removes the filter.")
    ] = None
    webhook_url: Annotated[
        str | None, Option(metavar="URL", help="Gets each event. Give a secret one as @FILE or @env:NAME.")
    ] = None
    header: Headers = None
    format: Annotated[WebhookFormat | None, Option(help="The webhook's body. The default is cloudevents.")] = None
    email: Annotated[list[str] | None, Option(metavar="ADDRESS", help="Instead of a webhook. One or several.")] = None
    listener: Annotated[str | None, Option(help="A Python listener, instead of a webhook.")] = None
    signing_secret: SigningSecret = None
    enabled: Annotated[
        bool | None, Option("--enabled/--disabled", help="A disabled one holds its events until it is enabled.")
    ] = None
    owner: Owner = None

    def given(self, cli: Session) -> dict[str, Any]:
        url = line_of("webhook-url", self.webhook_url)
        webhook = given(url=url, headers=headers_of(self.header), format=self.format)
        schedule = self.schedule and schedule_id(cli, self.schedule)
        return clearable(name=self.name, job=self.job, schedule_id=schedule, owner=self.owner) | given(
            events=self.event,
            webhook=webhook or None,
            email=self.email and {"to": self.email},
            listener=self.listener,
            signing_secret=line_of("signing-secret", self.signing_secret),
            enabled=self.enabled,
        )


@group.command("create")
def create(cli: Session, fields: Fields, data: Data = None, key: Key = None) -> None:
    """Send each --event to --webhook-url, --email or --listener."""
    body = request(data, SubscriptionChanges, fields.given(cli))
    if "events" not in body:
        raise Failure("give --event, such as --event run.failed --event run.needs_review", Exit.USAGE)
    if not body.keys() & {"webhook", "email", "listener"}:
        raise Failure("give --webhook-url, --email or --listener", Exit.USAGE)
    with cli.once(key) as key:
        made = cli.client.subscriptions.create(idempotency_key=key, **body)
    cli.show(made)
    if made["webhook"] and made["webhook"]["format"] != "slack" and not body.get("signing_secret"):
        remark("Keep the signing secret: it verifies Duely's webhooks, and is shown only now.")


@group.command("list")
def list_subscriptions(cli: Session, owner: WithOwner = None, limit: Limit = 50) -> None:
    """List subscriptions, newest first."""
    empty = "None matches." if owner else "No subscriptions yet. See: duely subscriptions create --help"
    cli.table(cli.client.subscriptions.list(owner=owner), _COLUMNS, empty, limit)


@group.command("show")
def show(cli: Session, subscription: Named) -> None:
    """Show a subscription, with its secrets hidden."""
    cli.show(cli.client.subscriptions.get(subscription))


@group.command("edit")
def edit(cli: Session, fields: Fields, subscription: Named, if_match: IfMatch = None, data: Data = None) -> None:
    """Change what is given, and keep the rest. --event and --email each replace their whole list."""
    options = fields.given(cli)
    require_change(options, data)
    current = cli.client.subscriptions.get(subscription)
    changes = request(data, SubscriptionChanges, options, current)
    cli.show(cli.client.subscriptions.update(current["id"], if_match=etag_for(options, current, if_match), **changes))


@group.command("test")
def test(cli: Session, subscription: Named) -> None:
    """Send a test event now, and show the receiver's reply. Exits with 6 if it was not delivered."""
    sent = cli.client.subscriptions.test(subscription)
    cli.show(sent if cli.json else {name: value for name, value in sent.items() if name != "event"})
    if not sent["delivered"]:
        raise Failure(f"the test event was not delivered: {sent['error']}", Exit.FAILED)


@group.command("rotate-secret")
def rotate_secret(cli: Session, subscription: Named) -> None:
    """Make a new signing secret. Webhooks are signed with the old one too, for a day."""
    rotated = cli.client.subscriptions.rotate_secret(subscription)
    cli.advice = "The secret has changed, and the old one signs for only a day. Rotate it again to see a new one."
    cli.show(rotated)


@group.command("delete")
def delete(cli: Session, subscription: Named, yes: Yes = False) -> None:
    """Delete a subscription. What it has not yet delivered is never sent."""
    found = cli.client.subscriptions.get(subscription)
    said = f"the subscription {found['name'] or found['id']} to {_destination(found)}"
    cli.confirm(yes, f"Delete {said}, and cancel its waiting deliveries?")
    cli.client.subscriptions.delete(found["id"])
    cli.report({"id": found["id"], "deleted": True}, f"Deleted {said}.")
