"""`duely me`."""

from duely_cli.commands.group import Group
from duely_cli.commands.session import Session

group = Group()


@group.command("me")
def me(cli: Session) -> None:
    """Show whose key DUELY_KEY is, and its role."""
    cli.show(cli.client.me())
