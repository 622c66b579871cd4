"""Decides when a batch that has been screened may run: now, at its `start_at`, once it is approved, or never."""

from collections.abc import Collection

import msgspec
from msgspec import structs

from duely_batch.batches import second_approver
from duely_batch.batches import store as batches
from duely_batch.batches.store import StoredBatch
from duely_batch.batches.warnings import warnings_of
from duely_batch.pipeline import feed
from duely_batch.screening.screen import Screened
from duely_contracts.files import Repeats
from duely_contracts.identity import Identity
from duely_platform.db.database import Database, Transaction
from duely_platform.db.sql import load_sql
from duely_platform.durations import format_duration
from duely_platform.http.problems import Problem

sql = load_sql(__file__, "release")

_POLL_SECONDS = 1.0

_screened = sql.one_row("screened", StoredBatch)
_start_if_due = sql.row_or_none("start_if_due", StoredBatch)
_screen_again = sql.one_row("screen_again", StoredBatch)
_lock_waited = sql.row_or_none("lock_waited", StoredBatch)


async def after_screening(tx: Transaction, batch: StoredBatch, found: Screened) -> None:
    rules, is_new = batch.file_rules(), batch.state == "received"
    noted = msgspec.json.encode(batch.noted_warnings() | found.warnings).decode() if is_new else batch.warnings
    has_warnings = bool(warnings_of(structs.replace(batch, warnings=noted)))
    is_held = is_new and (rules.hold == "always" or (rules.hold == "on_warning" and has_warnings))
    if found.needs_second_approver:
        is_held = not second_approver.is_met(batch)
        rules = structs.replace(rules, hold="always", second_approver=True)
        await sql.set_rules(tx, id=batch.id, rules=msgspec.json.encode(rules).decode())
    batch = await _screened(tx, id=batch.id, warnings=noted, duplicate_of=found.duplicate_of)
    if batch.stop:
        await feed.advance(tx, batch)
    elif found.refusal:
        await feed.stop(tx, batch, "failed", found.refusal)
    elif is_held:
        await sql.hold(tx, id=batch.id, hold_for=rules.hold_for)
        await batches.announce(tx, batch.id, "batch.held")
    elif started := await _start_if_due(tx, id=batch.id):
        await batches.announce(tx, batch.id, "batch.started")
        await feed.advance(tx, started)
    else:
        await sql.schedule(tx, id=batch.id)


async def approve(
    tx: Transaction, batch: StoredBatch, by: Identity, accepted: Collection[str], repeats: Repeats | None
) -> StoredBatch:
    if batch.state != "held" or batch.stop:
        advice = "wait until its file has been read" if batch.state == "received" else "only a held batch is approved"
        raise Problem(409, f"the batch's state is {batch.state}; {advice}")
    found = warnings_of(batch)
    if open_ := [one for one in found if one.code not in accepted]:
        detail, codes = " ".join(one.detail for one in open_), ", ".join(f'"{one.code}"' for one in open_)
        raise Problem(409, f'accept: {detail} To run it all the same, send "accept": [{codes}].', warnings=found)
    await sql.approve(tx, id=batch.id, key_id=by.key_id, key_name=by.key_name, repeats=repeats)
    return await _release(tx, batch)


async def end_one_wait(db: Database) -> float:
    """The loop that starts a scheduled batch at its time, and cancels a held one that nobody has decided on.

    A suspended partner has no key that could approve or cancel, so its waits do not end.
    """
    if not await sql.any_waited(db):
        return _POLL_SECONDS
    async with db.transaction() as tx:
        if (batch := await _lock_waited(tx)) is None:
            return _POLL_SECONDS
        if batch.state == "scheduled":
            await _release(tx, batch)
        else:
            period = format_duration(batch.file_rules().hold_for)
            await feed.stop(tx, batch, "cancelled", f"nobody approved it within hold_for, which is {period}")
            await batches.announce(tx, batch.id, "batch.expired")
    return 0


async def _release(tx: Transaction, batch: StoredBatch) -> StoredBatch:
    """Other batches may have run, failed or been cancelled while it waited."""
    tx.wake(feed.INPUT_SIGNAL)
    return await _screen_again(tx, id=batch.id)
