"""The commands. Each imports what it needs when it runs, so that a service carries only its own code."""

import resource
import sys
from collections.abc import Coroutine
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer
import uvloop

from duely_chassis.logs import configure_logs
from duely_chassis.settings import LogSettings, SettingsError
from duely_cli.conda import EmbedError
from duely_cli.failure import Failure

app = typer.Typer(
    help="Duely runs standing orders and bulk files once, and finds out before it tries again.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

Host = Annotated[str, typer.Option(help="The address to listen on.")]
Port = Annotated[int, typer.Option(min=1, max=65535, help="The port to listen on.")]


class ServiceName(StrEnum):
    gateway = "gateway"
    scheduler = "scheduler"
    runner = "runner"
    notifier = "notifier"
    batch = "batch"


@app.command()
def up(
    data: Annotated[Path, typer.Option(help="Where Postgres, files and secrets are kept.")] = Path("duely-data"),
    host: Host = "127.0.0.1",
    port: Port = 8080,
) -> None:
    """Run all services in one process, on embedded Postgres."""
    from duely_cli.up import up

    _run(up(data, host, port))


@app.command()
def demo() -> None:
    """Show a standing order, a reconciled checkout, notifications and a file, on a throwaway Duely."""
    from duely_cli.demo.throwaway import demo

    _run(demo())


@app.command()
def serve(name: ServiceName, host: Host = "127.0.0.1", port: Port = 8080) -> None:
    """Run one service."""
    from duely_cli.serve import serve

    _run(serve(name.value, host, port))


@app.command()
def tick() -> None:
    """Have the scheduler dispatch all that is due."""
    from duely_cli.tick import tick

    _run(tick())


def _run(command: Coroutine[Any, Any, None]) -> None:
    try:
        configure_logs(LogSettings.load().log_level)
        # Each call in flight is a socket, and the usual soft limit of 1,024 is below a runner's slots and pools.
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, 10_000)), hard))
        uvloop.run(command)
    except (Failure, SettingsError, EmbedError) as error:
        print(f"duely: {error}", file=sys.stderr)
        raise typer.Exit(2 if isinstance(error, SettingsError) else 1) from None
    finally:
        command.close()
