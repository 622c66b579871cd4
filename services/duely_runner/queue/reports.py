"""Keeps a partner's reports in a run's history, and has `settle` act on each."""

from datetime import datetime
from uuid import UUID

from msgspec.structs import asdict

from duely_platform.db.database import Transaction
from duely_platform.db.sql import load_sql
from duely_runner.calls.steps import store_verdict
from duely_runner.policy import settle
from duely_runner.policy.run import Case, Report, Rules, Run

sql = load_sql(__file__, "reports")

_latest = sql.rows("latest", Report)


async def take(tx: Transaction, case: Case, report: Report, key_id: UUID | None) -> Run:
    """What the locked run becomes."""
    run, said = case.run, asdict(report)
    # A reversal that was disputed still counts once a person has found the run done.
    reverses = (report.outcome, report.try_number, run.state) == ("reversed", run.try_number, "done")
    if not reverses and await sql.is_repeat(tx, run_id=run.id, **said):
        return run
    await sql.add(tx, run_id=run.id, attempt=run.attempt, now=case.now, key_id=key_id, **said)
    return await _apply_latest(tx, run, 1, case.rules, case.now)


async def apply_held(tx: Transaction, run: Run, rules: Rules, now: datetime) -> Run:
    """`run` is what its call's own outcome has made it."""
    return await _apply_latest(tx, run.but(held_reports=0), run.held_reports, rules, now)


async def _apply_latest(tx: Transaction, run: Run, count: int, rules: Rules, now: datetime) -> Run:
    for report in await _latest(tx, run_id=run.id, count=count):
        before, run = run, settle.after_report(run, rules, report, now)
        await store_verdict(tx, before, run, report.outcome == "applied", report.result)
    return run
