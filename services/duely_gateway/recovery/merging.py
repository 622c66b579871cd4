"""Makes one picture of the five services' reports. Pure functions."""

from collections.abc import Collection
from uuid import UUID

from msgspec.structs import asdict

from duely_gateway.recovery.models import Recovery, RecoveryFinding, ThingToDo
from duely_platform.recovery.findings import Finding, Report, ToDo


def merged(reports: Collection[Report], runs_in_doubt: int | None, waiting_for: list[str]) -> Recovery:
    found = _latest_recovery(reports)
    still_open = [finding for finding in found if finding.resumed_at is None]
    with_loss = {finding.id for finding in found if not finding.nothing_lost}
    return Recovery(
        state="held" if still_open else "normal",
        services=sorted({finding.service for finding in still_open}),
        since=min((finding.since for finding in still_open), default=None),
        until=max((finding.until for finding in still_open), default=None),
        runs_in_doubt=runs_in_doubt,
        waiting_for=[*(report.waiting_for for report in reports if report.waiting_for), *waiting_for],
        findings=[RecoveryFinding(**asdict(finding)) for finding in found],
        to_do=_each_once([one for report in reports for one in report.to_do if one.finding_id in with_loss]),
    )


def open_ids(reports: Collection[Report]) -> list[UUID]:
    return list({one.id: None for report in reports for one in report.findings if one.resumed_at is None})


def _latest_recovery(reports: Collection[Report]) -> list[Finding]:
    """The findings that were still open when the last one was made."""
    by_id: dict[UUID, Finding] = {}
    for finding in (one for report in reports for one in report.findings):
        # The runner has a copy of each, and a finding holds for as long as either is open.
        if finding.id not in by_id or finding.resumed_at is None:
            by_id[finding.id] = finding
    found = sorted(by_id.values(), key=lambda finding: (finding.until, finding.id))
    return [one for one in found if one.resumed_at is None or one.resumed_at >= found[-1].until]


def _each_once(things: list[ToDo]) -> list[ThingToDo]:
    """Two findings of one restore can each come to the same thing."""
    alike = {(one.service, one.code, one.message, one.count, *one.subjects): one for one in things}
    return [ThingToDo(**asdict(one)) for one in alike.values()]
