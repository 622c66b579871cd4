"""The commands. Each command imports what it needs when it runs, so that a service loads only its own code."""

import gc
from enum import StrEnum
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from duely_cli.flag_help import hide_flag_types

_GROUPS = {
    "jobs": "Say what to run: an HTTP endpoint or a handler.",
    "schedules": "Run a job at each time that a rule gives.",
    "runs": "Start and follow runs, and settle those that need review.",
    "batches": "Run each record of a file through a job.",
    "subscriptions": "Send events to a webhook, Slack, a mailbox or a listener.",
    "deliveries": "See which events were sent, and send one again.",
    "keys": "Make and revoke your keys, each with a role.",
    "audit": "See who changed what.",
    "partners": "For the operator: partners and their keys.",
    "dead-letters": "For the operator: messages that a service could not handle.",
    "recovery": "For the operator: what a restore forgot, and letting calls go on after it.",
}
_COMMANDS = {
    "apply": "Make jobs, schedules and subscriptions what a file says.",
    "export": "Print jobs, schedules and subscriptions as such a file.",
    "find": "Say what happened to an order: its schedules, its runs, and its rows in files.",
    "me": "Show whose key DUELY_KEY is, and its role.",
}


class _LazyGroups(TyperGroup):
    """Each of `_GROUPS` and `_COMMANDS` is an empty placeholder, enough for `--help`, until it is called."""

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        name, command, rest = super().resolve_command(ctx, args)
        if name in _GROUPS:
            command = typer.main.get_group(import_module(f"duely_cli.commands.{name.replace('-', '_')}").group.app)
            command.help, command.no_args_is_help = _GROUPS[name], True
        elif name in _COMMANDS:
            command = typer.main.get_command(import_module(f"duely_cli.commands.{name}").group.app)
        if command:
            hide_flag_types(command, ctx)
        return name, command, rest

    def format_help(self, ctx: Any, formatter: Any) -> None:
        hide_flag_types(self, ctx)
        super().format_help(ctx, formatter)


app = typer.Typer(
    cls=_LazyGroups,
    help="Duely runs standing orders and bulk files once, and finds out before it tries again.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for group, purpose in _GROUPS.items():
    app.add_typer(typer.Typer(), name=group, help=purpose, rich_help_panel="With a running Duely")
for single, purpose in _COMMANDS.items():
    app.command(single, help=purpose, rich_help_panel="With a running Duely")(lambda: None)

Host = Annotated[str, typer.Option(help="The address to listen on, or `all` for every IPv4 and IPv6 address.")]
Data = Annotated[Path, typer.Option(help="Where Postgres, files and secrets are kept.")]
Port = Annotated[int, typer.Option(min=1, max=65535, help="The port to listen on.")]


class ServiceName(StrEnum):
    gateway = "gateway"
    scheduler = "scheduler"
    runner = "runner"
    notifier = "notifier"
    batch = "batch"


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"duely {version('duely')}")
        raise typer.Exit


@app.callback()
def options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    # Loading the code makes thousands of objects, as does each pass of a loop.
    # By default each few hundred set off a collection.
    gc.set_threshold(50_000, 10, 10)


@app.command()
def up(data: Data = Path("duely-data"), host: Host = "127.0.0.1", port: Port = 8080) -> None:
    """Run all services in one process, on embedded Postgres."""
    from duely_cli.local.up import up
    from duely_cli.process import run

    run(up(data, host, port))


@app.command()
def backup(
    file: Annotated[Path, typer.Argument(help="A new file, such as duely.tar. It will hold secrets.")],
    data: Data = Path("duely-data"),
) -> None:
    """Write the data folder of `duely up` to one file, also while it runs."""
    from duely_cli.local.backup import back_up
    from duely_cli.process import run_to_its_end

    run_to_its_end(lambda: back_up(data, file))


@app.command()
def restore(
    file: Annotated[Path, typer.Argument(help="A file from `duely backup`.")],
    data: Data = Path("duely-data"),
    replace: Annotated[bool, typer.Option("--replace", help="Set aside the data that the folder holds.")] = False,
) -> None:
    """Make a data folder from a backup. `duely up` then calls nobody until `duely recovery resume`."""
    from duely_cli.local.restore import restore
    from duely_cli.process import run_to_its_end

    run_to_its_end(lambda: restore(file, data, replace))


@app.command()
def demo() -> None:
    """Show a standing order, a reconciled checkout, notifications and a file, on a throwaway Duely."""
    from duely_cli.demo.throwaway import demo
    from duely_cli.process import run

    run(demo())


@app.command()
def serve(name: ServiceName, host: Host = "127.0.0.1", port: Port = 8080) -> None:
    """Run one service."""
    from duely_cli.process import run
    from duely_cli.serve import serve

    run(serve(name.value, host, port))


@app.command()
def tick() -> None:
    """Have the scheduler dispatch all that is due."""
    from duely_cli.process import run
    from duely_cli.tick import tick

    run(tick())
