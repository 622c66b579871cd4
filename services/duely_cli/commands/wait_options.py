"""The flags for a job's `wait` and `declines`."""

from dataclasses import dataclass
from typing import Annotated, Any

from typer import Option

from duely_cli.commands.options import duration, given
from duely_cli.failure import Exit, Failure


@dataclass
class Outcomes:
    wait_for_report: Annotated[bool | None, Option(help="Whether a 202 makes the run wait for a report.")] = None
    wait_timeout: Annotated[str | None, duration("How long a run waits for its report.")] = None
    heartbeat: Annotated[str | None, duration("This much silence ends the wait too. '' removes it.")] = None
    declines: Annotated[bool | None, Option(help="Whether some statuses mean declined, with no effect.")] = None
    decline_statuses: Annotated[
        str | None, Option(metavar="STATUS,…", help="The statuses that mean declined. The default is 402.")
    ] = None
    decline_retry_after: Annotated[
        str | None, Option(metavar="DURATION,…", help="The delay before each new try, as in P3D,P5D. '' means none.")
    ] = None

    def given(self) -> dict[str, Any]:
        wait = given(timeout=self.wait_timeout)
        if self.heartbeat is not None:
            wait["heartbeat"] = self.heartbeat or None
        declines = given(statuses=_statuses(self.decline_statuses), retry_after=_items(self.decline_retry_after))
        return _field("wait", "wait-for-report", self.wait_for_report, wait) | _field(
            "declines", "declines", self.declines, declines
        )


def _field(name: str, flag: str, wanted: bool | None, parts: dict[str, Any]) -> dict[str, Any]:
    """A flag for one part turns the whole field on."""
    if wanted is False:
        if parts:
            raise Failure(f"--no-{flag} removes `{name}`, so it cannot go with a flag that sets its parts", Exit.USAGE)
        return {name: None}
    return {name: parts} if wanted or parts else {}


def _items(text: str | None) -> list[str] | None:
    return None if text is None else text.replace(",", " ").split()


def _statuses(text: str | None) -> list[int] | None:
    try:
        return None if (items := _items(text)) is None else [int(item) for item in items]
    except ValueError:
        raise Failure("--decline-statuses: must be HTTP statuses, as in 402,409", Exit.USAGE) from None
