"""One screening of a batch: its keys first, and then whether it repeats another batch."""

from dataclasses import dataclass, field
from uuid import UUID

from duely_batch.batches.store import StoredBatch
from duely_batch.formats.effort import Effort
from duely_batch.screening import marks, overlap
from duely_batch.screening.keys import Keys
from duely_batch.screening.overlap import Match, Other, Overlap
from duely_platform.db.database import Database

_HOW_TO_GO_ON = (
    "Nothing of it has run. Send it again with repeats=skip to run only the other records, or with repeats=allow "
    "to run them all. The job's files.repeats sets that for every file, as for a feed of prices or stock."
)


@dataclass
class Screened:
    duplicate_of: UUID | None = None
    refusal: str | None = None
    warnings: dict[str, str] = field(default_factory=dict)
    needs_second_approver: bool = False  # its job has gained that rule since the file came


async def screen(db: Database, batch: StoredBatch, effort: Effort) -> Screened:
    """Raises Halted if it is called off."""
    if batch.stop:
        return Screened()
    if not batch.started and batch.duplicates > batch.settled:
        # What was left out while it waited may have failed, or been cancelled, since.
        for first_index in await overlap.sql.chunks_with_repeats(db, id=batch.id):
            async with marks.leased(db, batch) as (tx, locked):
                await marks.take_back(tx, locked, first_index)
    await Keys(db, batch).screen(effort)
    if refusal := await _refuse_extension(db, batch):
        return Screened(batch.extends, refusal)
    others = await overlap.others_of(db, id=batch.id)
    return await _against(db, batch, others, effort) if others else Screened()


async def _against(db: Database, batch: StoredBatch, others: list[Other], effort: Effort) -> Screened:
    comparison, size = Overlap(db, batch, effort), batch.total - batch.settled
    matches = await comparison.matches(others)
    shared = [(one, matches[one.id]) for one in others if one.id in matches and matches[one.id].standing]
    repeated = [
        (one, match)
        for one, match in shared
        if not one.went_elsewhere and (2 * match.ours >= size or 2 * match.theirs >= one.records)
    ]
    lesser = next((pair for pair in shared if pair not in repeated), None)
    warnings = {"repeated_records": _sharing(size, *lesser)} if lesser else {}
    if not repeated:
        return Screened(warnings=warnings)
    surplus = await comparison.surplus([one for one, _ in repeated])
    if not surplus.count:
        return Screened(warnings=warnings)
    latest, repeat = repeated[0][0].id, f"This file is a repeat. {_sharing(size, *repeated[0])}"
    if batch.repeats != "refuse":
        for first_index in sorted(surplus.chunks):
            async with marks.leased(db, batch) as (tx, locked):
                await marks.leave_out(tx, locked, first_index, surplus)
        return Screened(latest, warnings=warnings)
    if batch.state == "received" and batch.file_rules().hold != "never":
        advice = "An approval runs only the other records, unless its repeats is allow."
        return Screened(latest, warnings={"duplicate_file": f"{repeat} {advice}"} | warnings)
    return Screened(latest, f"{repeat} {_HOW_TO_GO_ON}")


async def _refuse_extension(db: Database, batch: StoredBatch) -> str | None:
    """A dropped file that goes on from one that has run, where a comparison of records cannot say what is new."""
    if batch.extends is None or batch.state != "received" or batch.repeats == "allow":
        return None
    if batch.extends_a_line:  # a key may have been cut short too
        cause = "ended in mid-line, so its last record may have run with a value that was cut short"
    elif not batch.file_rules().unique_by and not await overlap.sql.is_kept(db, id=batch.extends):
        cause = "is no longer kept"
    else:
        return None
    return (
        f"This file is a repeat. It begins with the file of batch {batch.extends}, which {cause}. "
        "Nothing of it has run. Put the records that are still to run in a file of their own."
    )


def _sharing(size: int, other: Other, match: Match) -> str:
    named = f" ({other.name})" if other.name else ""
    if other.finished_at:
        when = f"ran on {other.finished_at:%Y-%m-%d at %H:%M} UTC"
    else:
        when = f"came on {other.created_at:%Y-%m-%d at %H:%M} UTC and is {other.state}"
    where = ", when the job had another URL or handler" if other.went_elsewhere else ""
    return f"Of its {size} records, {match.ours} are also in batch {other.id}{named}, which {when}{where}."
