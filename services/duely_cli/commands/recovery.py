"""`duely recovery`."""

from collections.abc import Iterator
from datetime import datetime
from typing import Annotated

from typer import Option

from duely.results import Recovery
from duely_cli.commands.group import Group
from duely_cli.commands.output import counted, plain, print_json, remark
from duely_cli.commands.session import Session

group = Group()


@group.command("show")
def show(cli: Session) -> None:
    """Say whether calls are held after a restore, what was forgotten, and what is left to do."""
    _print(cli, cli.admin.recovery.get())


@group.command("resume")
def resume(
    cli: Session,
    nothing_lost: Annotated[
        bool,
        Option("--nothing-lost", help="The data was only moved, and the original has not run since. Doubt no run."),
    ] = False,
    timeout: Annotated[
        float | None, Option(min=0, metavar="SECONDS", help="Give up if the services have not caught up by then.")
    ] = None,
) -> None:
    """Let calls go on, once the services have caught up. Each run in doubt is first checked, or goes to review."""
    said: set[str] = set()

    def say_why(found: Recovery) -> None:
        for cause in found["waiting_for"]:
            if cause not in said:
                said.add(cause)
                remark(f"Waiting: {cause}.")

    _print(cli, cli.admin.recovery.resume(nothing_lost=nothing_lost, timeout=timeout, on_progress=say_why))


def _print(cli: Session, found: Recovery) -> None:
    if cli.json:
        print_json(found)
    else:
        print("\n".join(map(plain, _lines(cli, found))), flush=True)


def _lines(cli: Session, found: Recovery) -> Iterator[str]:
    findings = found["findings"]
    if found["since"] and found["until"]:
        yield f"State: held. Nobody is called until you run: {cli.line('recovery', 'resume')}"
        yield f"Gone back: {', '.join(found['services'])}"
        yield f"Possibly forgotten: from {_time(found['since'])} until {_time(found['until'])}"
    else:
        yield "State: normal. No restore holds calls."
        if findings:
            since, until = min(one["since"] for one in findings), max(one["until"] for one in findings)
            yield f"The latest recovery was of the stretch from {_time(since)} until {_time(until)}."
    if findings:
        in_doubt = found["runs_in_doubt"]
        yield f"Runs in doubt: {'not known' if in_doubt is None else f'{in_doubt:,}'}"
        yield from ("", "Found:", *(f"- {message}" for message in {one["message"]: None for one in findings}))
    if found["to_do"]:
        yield from ("", f"{counted(len(found['to_do']), 'thing')} to do:")
    for thing in found["to_do"]:
        yield f"- {thing['service']}: {thing['message']}" + (f" ({thing['count']:,})" if thing["count"] else "")
        yield from (f"    {subject}" for subject in thing["subjects"])
        if thing["subjects"] and (more := thing["count"] - len(thing["subjects"])) > 0:
            yield f"    and {more:,} more"
    if found["waiting_for"]:
        yield from ("", "This may not be all yet:", *(f"- {cause}" for cause in found["waiting_for"]))


def _time(text: str) -> str:
    return f"{datetime.fromisoformat(text):%Y-%m-%dT%H:%M:%SZ}"
