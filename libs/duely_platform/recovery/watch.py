"""The loops that keep a process's findings fresh, count its changes, and catch up after a finding."""

import asyncio
import logging

from msgspec import structs
from prometheus_client import Gauge

from duely_platform.audit import entries
from duely_platform.db.gate import only_while
from duely_platform.recovery import findings
from duely_platform.recovery.findings import sql
from duely_platform.recovery.hold import Recovery

log = logging.getLogger(__name__)

OPEN = Gauge("duely_recovery_findings", "Signs of a restore that hold all calls until a resume.", ["owner"])
_LOOK_SECONDS = 1.0
_LOOK_WHILE_HELD_SECONDS = 0.25
_REST_SECONDS = 0.25
_STOP_SECONDS = 2


async def look(recovery: Recovery) -> float:
    await recovery.refresh()
    return _LOOK_WHILE_HELD_SECONDS if recovery.held else _LOOK_SECONDS


async def count_changes(recovery: Recovery) -> float:
    """A request's change may send no message, so the relay's counting would miss it."""
    await recovery.db.signal(entries.SIGNAL).wait()
    await recovery.until(lambda: recovery.is_linked)  # A count that rose before could hide the proof of a loss.
    await recovery.when(lambda: recovery.is_linked, lambda: count_now(recovery))()
    await asyncio.sleep(_REST_SECONDS)
    return 0


async def count_now(recovery: Recovery) -> float:
    changed = recovery.db.signal(entries.SIGNAL)
    if changed.is_set() and recovery.is_linked:
        changed.clear()
        try:
            recovery.note_count(await sql.raise_count(recovery.db))
        except BaseException:
            changed.set()
            raise
    return 0


async def count_at_stop(recovery: Recovery) -> None:
    async with asyncio.timeout(_STOP_SECONDS):
        await count_now(recovery)


async def announce(recovery: Recovery) -> float:
    await recovery.until(lambda: not all(finding.announced for finding in recovery.findings))
    for finding in recovery.findings:
        if not finding.announced:
            if recovery.announce:
                await recovery.announce(finding)
            await sql.note_announced(recovery.db, id=finding.id)
    await recovery.refresh()
    return 0


async def catch_up(recovery: Recovery) -> float:
    """One replica at a time. Findings that wait together are dealt with as one, from the earliest `since`."""

    def is_due() -> bool:
        return recovery.asked and not recovery.caught_up and all(finding.announced for finding in recovery.findings)

    await recovery.until(is_due)
    question = recovery.question  # Before any wait: while a later one is open, the steps would find no stream.
    async with recovery.db.patient_connection() as session:
        if not await sql.lock_catching_up(session):
            return _LOOK_SECONDS
        if waiting := [finding for finding in await findings.read_all(session) if not finding.caught_up]:
            whole = structs.replace(waiting[-1], since=min(finding.since for finding in waiting))
            ids = [finding.id for finding in waiting]
            # If the data may have gone back again meanwhile, the steps begin afresh.
            with only_while(lambda: question == recovery.question):
                if recovery.is_linked:
                    recovery.note_count(await sql.leap(recovery.db))
                if not all(finding.recalled for finding in waiting):
                    await sql.clear_to_do(recovery.db, ids=ids)
                    for step in recovery.catch_up_steps:
                        await step(whole)
                    await sql.note_recalled(recovery.db, ids=ids)
                    await recovery.refresh()
                for step in recovery.after_recall:
                    await step(whole)
                await sql.note_caught_up(recovery.db, ids=ids)
            log.info("%s has caught up, and waits for `duely recovery resume`", recovery.service)
    await recovery.refresh()
    return 0
