"""One run as the API shows it, with its attempts, checks, decisions, reports and steps."""

from datetime import UTC, datetime
from uuid import UUID

from duely_platform.db.database import Transaction
from duely_platform.http.paging import PAGE_BYTES, CursorTime, PageRequest, cursor_after
from duely_platform.http.problems import not_found
from duely_runner.policy.run import unpack_rules
from duely_runner.runs import store, waits
from duely_runner.runs.models import Call, Decision, Report, RunDetails, Step, StepInDoubt
from duely_runner.runs.store import HistoryEntry, StoredStep, Target

# What an entry of the history counts as, beside its error and its note.
_ENTRY_BYTES = 1000
_START = (0, datetime(1000, 1, 1, tzinfo=UTC), "")


async def read(tx: Transaction, partner_id: UUID, id_: UUID, cursor: str | None = None) -> RunDetails:
    run = await store.find(tx, partner_id=partner_id, id=id_)
    if run is None:
        raise not_found("run", id_)
    skip, after_at, after_digest = PageRequest(0, cursor).position(tuple[int, CursorTime, str], _START)
    entries = await store.history(tx, id=id_, skip=skip, entry_bytes=_ENTRY_BYTES, page_bytes=PAGE_BYTES)
    steps = await store.steps(tx, id=id_, after_at=after_at, after_digest=after_digest, page_bytes=PAGE_BYTES)
    has_next = any(rows[-1].has_next for rows in (entries, steps) if rows)
    if steps:
        after_at, after_digest = steps[-1].started_at, steps[-1].digest
    history: list[HistoryEntry] = [*entries]
    if run.lease_until and run.rules and run.claimed_at and not has_next:
        kind, version = "attempt" if run.state == "started" else "check", unpack_rules(run.rules).version
        history.append(HistoryEntry(kind, run.attempt, run.claimed_at, job_version=version, try_number=run.try_number))
    versions = list({entry.job_version for entry in history if entry.job_version})
    targets = {one.version: one for one in await store.targets(tx, job_id=run.job_id, versions=versions)}
    attempts, checks = (
        [_call(entry, targets.get(entry.job_version or 0)) for entry in history if entry.kind == kind]
        for kind in ("attempt", "check")
    )
    return RunDetails.of(
        run,
        payload=run.payload,
        waiting_for=(await waits.of_runs(tx, [run])).get(id_),
        attempts=attempts,
        checks=checks,
        decisions=[_decision(entry) for entry in history if entry.kind not in ("attempt", "check", "report")],
        reports=[_report(entry) for entry in history if entry.kind == "report"],
        steps=[_step(step) for step in steps],
        steps_in_doubt=[StepInDoubt(name=one.name, undo=run.steps.is_undoing) for one in run.steps_in_doubt],
        next_cursor=cursor_after(skip + len(entries), after_at, after_digest) if has_next else None,
    )


def _call(entry: HistoryEntry, target: Target | None) -> Call:
    return Call(
        attempt=entry.attempt,
        try_number=entry.try_number or 1,
        url=target and (target.url if entry.kind == "attempt" else target.reconcile_url),
        handler=target and target.handler,
        started_at=entry.started_at,
        finished_at=entry.finished_at,
        outcome=entry.outcome,
        status=entry.status,
        error=entry.error,
    )


def _decision(entry: HistoryEntry) -> Decision:
    return Decision(
        action=entry.kind,
        at=entry.finished_at,
        outcome=entry.outcome,
        key_id=entry.key_id,
        key_name=entry.key_name,
        by=entry.decided_by,
        note=entry.note,
    )


def _report(entry: HistoryEntry) -> Report:
    return Report(
        at=entry.started_at,
        try_number=entry.try_number,
        step=entry.step,
        outcome=entry.outcome,
        final=entry.final,
        result=entry.result,
        reason=entry.error,
        key_id=entry.key_id,
        key_name=entry.key_name,
    )


def _step(step: StoredStep) -> Step:
    return Step(
        name=step.name,
        once=step.once,
        state="started" if step.finished_at is None else "undone" if step.undone else "done",
        attempt=step.attempt,
        started_at=step.started_at,
        finished_at=step.finished_at,
        result=step.result,
    )
