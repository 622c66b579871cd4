"""The options that set a schedule's timing, and the columns that show the timing."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any
from zoneinfo import ZoneInfo, available_timezones

from typer import Option

from duely.results import Roll
from duely_cli.commands.options import duration, given, time
from duely_cli.commands.output import Column, Item
from duely_cli.failure import Exit, Failure

_RULES = ("cron", "every", "rrule", "at")
_ONE_RULE = "give exactly one of --cron, --every, --rrule and --at"


@dataclass
class Timing:
    cron: Annotated[str | None, Option(help="Such as '0 9 L * *'.")] = None
    every: Annotated[str | None, Option(metavar="DURATION", help="Such as PT90M, P1D or P1M.")] = None
    rrule: Annotated[str | None, Option(help="Such as 'FREQ=MONTHLY;BYDAY=2TU'.")] = None
    at: Annotated[str | None, time("Once.")] = None
    timezone: Annotated[str | None, Option(help="Such as Europe/London. Times with no offset are in it.")] = None
    start_at: Annotated[str | None, time("Inclusive, such as 2030-01-31T09:00.")] = None
    end_at: Annotated[str | None, time("Inclusive.")] = None
    holidays: Annotated[str | None, Option(help="Whose weekends and holidays are closed: US, GB-ENG, ECB.")] = None
    roll: Annotated[
        Roll | None,
        Option(metavar="WAY", help="From a closed day: following, preceding, modified_following or skip."),
    ] = None
    bank: Annotated[bool | None, Option("--bank/--no-bank", help="Also close the days when only banks are shut.")] = (
        None
    )
    jitter: Annotated[str | None, duration("Each schedule is late by its own fixed part of this.")] = None
    max_runs: Annotated[int | None, Option(help="End after this many runs.")] = None

    def given(self) -> dict[str, Any]:
        fields = given(**vars(self))
        rule = {name: fields.pop(name) for name in _RULES if name in fields}
        if len(rule) > 1:
            raise Failure(_ONE_RULE, Exit.USAGE)
        calendar = {name: fields.pop(name) for name in ("holidays", "roll", "bank") if name in fields}
        return fields | given(recurrence=rule or None, calendar=calendar or None)


def require_rule(body: Item) -> None:
    if "recurrence" not in body:
        raise Failure(_ONE_RULE, Exit.USAGE)


def occurrence_columns(timezone: str) -> list[Column]:
    # The API takes a zone's name in any case.
    names = {name.lower(): name for name in available_timezones()}
    zone = ZoneInfo(names.get(timezone.strip().lower(), "UTC"))

    def wall_clock(one: Item) -> str:
        return f"{datetime.fromisoformat(one['due_at']).astimezone(zone):%a %d %b %Y %H:%M:%S %Z}"

    return [("due", wall_clock), "nominal_at", ("note", _note)]


def upcoming_columns(timezone: str) -> list[Column]:
    return [*occurrence_columns(timezone), "cycle", "payload"]


def _note(one: Item) -> str | None:
    if one.get("skip"):
        return "skipped"
    if one.get("paused"):
        return "paused"
    if one.get("overridden"):
        return "overridden"
    return "shifted" if one["due_at"] != one["nominal_at"] else None
