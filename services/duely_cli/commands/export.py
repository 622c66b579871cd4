"""`duely export`."""

from typing import Annotated

from typer import Option

from duely_cli.applying import exporting, yaml_writing
from duely_cli.applying.server import Server
from duely_cli.commands.group import Group
from duely_cli.commands.output import print_json, remark
from duely_cli.commands.session import Session

group = Group()


@group.command("export")
def export(
    cli: Session, owner: Annotated[str | None, Option(metavar="NAME", help="Only what has this owner.")] = None
) -> None:
    """Print your jobs, schedules and subscriptions as a file for `duely apply`, with no secret."""
    content, remarks = exporting.export(Server(cli.client), owner)
    if cli.json:
        print_json(yaml_writing.escaped(content))
    else:
        print(yaml_writing.write(content), end="", flush=True)
    for line in remarks:
        remark(line)
