"""Creates or updates many schedules, all or none. Its error names every bad item."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any
from uuid import UUID

from pydantic import ValidationError

from duely_contracts.files import FileRules
from duely_contracts.identity import Identity
from duely_contracts.job_directory import JobDirectory, KnownJob, no_such_job
from duely_contracts.payload_schema import check_payload_blocking
from duely_platform.audit.changes import Change, change
from duely_platform.db.database import Database, Transaction
from duely_platform.http.problems import Problem, from_faults, invalid
from duely_platform.http.warnings import Caution
from duely_scheduler.cycles import changing
from duely_scheduler.cycles import store as cycles
from duely_scheduler.cycles.downtime import Downtime
from duely_scheduler.cycles.locked_schedule import LockedSchedule
from duely_scheduler.cycles.times import naming_the_field
from duely_scheduler.schedules import approval, auditing, creation, edits, payload_checks, showing, store, warnings
from duely_scheduler.schedules.models import LeftOut, NewSchedule, NewSchedules, Schedule, Schedules

MOST_NAMED = 100
# Well inside the time after which Postgres ends an idle transaction.
_STRETCH_SECONDS = 2
# A small request can update large schedules, each of which is loaded and then shown.
MOST_STORED = 16 * 1024 * 1024
MOST_SHOWN = 32 * 1024 * 1024


@dataclass
class Bulk:
    request: NewSchedules
    partner_id: UUID
    changes: list[Change] = field(default_factory=list)  # for the audit log
    _before: dict[UUID, dict[str, Any]] = field(default_factory=dict)
    _items: dict[int, tuple[NewSchedule, KnownJob]] = field(default_factory=dict)
    _problems: dict[int, Problem] = field(default_factory=dict)
    _done: dict[int, tuple[LockedSchedule, list[Caution]]] = field(default_factory=dict)
    _skipped: list[LeftOut] = field(default_factory=list)
    # By job, why this key may not take a schedule from it. None for a key that may take one from any.
    _refusals: dict[UUID, str | None] | None = None

    async def find_jobs(self, jobs: JobDirectory, partner: Identity) -> None:
        """Before the transaction, since it asks the runner."""
        if self.request.on_conflict != "update" and self.request.effective_at is not None:
            raise invalid("effective_at", 'goes only with "on_conflict": "update"')
        known: dict[str, KnownJob | None] = {}
        for index, new in enumerate(self.request.schedules):
            if isinstance(new, ValidationError):
                self._problems[index] = from_faults(new.errors(), 3, f"schedules[{index}]")
                continue
            if new.job not in known:
                found = await jobs.look_up(self.partner_id, new.job)
                with self._item(index):
                    approval.check(partner, found)
                # Its `files` may be megabytes, and say nothing more of a schedule.
                known[new.job] = found and replace(found, files=FileRules())
            if job := known[new.job]:
                self._items[index] = new, job
            else:
                self._problems[index] = no_such_job(new.job, f"schedules[{index}].job")

    async def check_earlier_jobs(self, db: Database, jobs: JobDirectory, partner: Identity) -> None:
        """An update that names another job also changes the orders of the one that the schedule has."""
        if self.request.on_conflict != "update" or partner.role == "admin":
            return
        self._refusals = {}
        names = [new.external_id for new, _ in self._items.values() if new.external_id]
        for id_ in await store.sql.jobs_of(db, partner_id=self.partner_id, external_ids=names):
            self._refusals[id_] = approval.refusal(partner, await jobs.look_up(self.partner_id, str(id_)))

    async def apply(self, tx: Transaction, now: datetime | None = None) -> Schedules:
        known = await store.known(
            tx, self.partner_id, [new.external_id for new, _ in self._items.values() if new.external_id]
        )
        to_edit = [id_ for id_ in known.values() if id_] if self.request.on_conflict == "update" else []
        if to_edit and await store.sql.stored_bytes(tx, ids=to_edit) > MOST_STORED:
            raise invalid("schedules", "those to update hold more than 16 MiB; update fewer at a time")
        rows = await cycles.lock(tx, partner_id=self.partner_id, ids=to_edit) if to_edit else []
        now = now or await cycles.now(tx)
        existing, downtimes = await changing.load(tx, rows, now)
        by_external_id = {one.row.external_id: one for one in existing}
        earlier_jobs = {row.id: row.job_id for row in rows}
        working = self._work_out(known, by_external_id, downtimes, now)
        while await asyncio.to_thread(next, working, False):
            await cycles.now(tx)
        for index, (one, _) in self._done.items():
            if earlier_jobs.get(one.row.id, one.row.job_id) != one.row.job_id:
                with self._item(index):
                    await payload_checks.check_all(tx, one, self._items[index][1])
        self._refuse_if_any_is_bad()

        edited = [one for one, _ in self._done.values() if by_external_id.get(one.row.external_id) is one]
        for one in edited:
            await store.save_change(tx, one.row)
        await cycles.save(tx, edited)
        made = {index: one for index, (one, _) in self._done.items() if one.row.external_id not in by_external_id}
        stored = await cycles.insert(tx, list(made.values()))
        for index, one in made.items():
            if one.row.id not in stored:  # another request has just made it
                del self._done[index]
                with self._item(index):
                    self._leave_out(index, one.row.external_id or "", exists=True)
        self._refuse_if_any_is_bad()
        tx.wake(cycles.SIGNAL)
        return await asyncio.to_thread(self._reply)

    def _reply(self) -> Schedules:
        items, size = [], 0
        for index, done in self._done.items():
            items.append(showing.saved(*done))
            self._note_change(self._items[index][0], items[-1])
            if (size := size + showing.size_of(items[-1])) > MOST_SHOWN:
                raise invalid("schedules", "with their changes, they would show more than 32 MiB; send fewer at a time")
        return Schedules(items=items, skipped=sorted(self._skipped, key=lambda one: one.index))

    def _note_change(self, new: NewSchedule, saved: Schedule) -> None:
        if before := self._before.get(saved.id):
            made = change("schedule.edit", saved.id, before, auditing.settings(saved))
        else:
            made = change("schedule.create", saved.id, after=auditing.settings(saved, new.model_fields_set))
        self.changes += [made] if made else []

    def _work_out(
        self,
        known: dict[str, UUID | None],
        existing: dict[str | None, LockedSchedule],
        downtimes: list[Downtime],
        now: datetime,
    ) -> Iterator[bool]:
        """It pauses now and then, since a thousand rules with a large COUNT take half a minute."""
        seen, began = set(), time.monotonic()
        for index, (new, job) in self._items.items():
            if time.monotonic() - began > _STRETCH_SECONDS:
                yield True
                began = time.monotonic()
            name = new.external_id
            with self._item(index):
                if name and name in seen:
                    self._leave_out(index, name, exists=True)
                elif name in existing:
                    self._done[index] = existing[name], self._edit(existing[name], new, job, downtimes)
                elif name and name in known and (known[name] or self.request.on_conflict != "error"):
                    self._leave_out(index, name, exists=known[name] is not None)
                else:
                    check_payload_blocking(job.payload_schema, bytes(new.payload))
                    self._done[index] = creation.draft(new, self.partner_id, job, now)
            if name and (name not in known or known[name] or self.request.on_conflict == "error"):
                seen.add(name)

    def _edit(
        self, schedule: LockedSchedule, new: NewSchedule, job: KnownJob, downtimes: list[Downtime]
    ) -> list[Caution]:
        if self._refusals is not None and schedule.row.job_id != job.id:
            if schedule.row.job_id not in self._refusals:
                raise Problem(409, "job: the schedule has just been given another job; try again")
            if refusal := self._refusals[schedule.row.job_id]:
                raise Problem(403, refusal)
        given = {name: getattr(new, name) for name in new.model_fields_set}
        if "payload" in given:
            check_payload_blocking(job.payload_schema, bytes(new.payload))
        changing.catch_up(schedule, downtimes)
        self._before[schedule.row.id] = auditing.settings(showing.saved(schedule, []))
        found = edits.edit(schedule, given | {"effective_at": self.request.effective_at}, job)
        warnings.refuse_unless_accepted(found, self.request.accept)
        changing.finish(schedule)
        return found

    def _leave_out(self, index: int, external_id: str, exists: bool) -> None:
        if exists and self.request.on_conflict != "skip":
            raise store.taken(external_id)
        self._skipped.append(LeftOut(index=index, external_id=external_id, reason="exists" if exists else "deleted"))

    @contextmanager
    def _item(self, index: int) -> Iterator[None]:
        try:
            with naming_the_field():
                yield
        except Problem as problem:
            field, colon, _ = problem.detail.partition(": ")
            joint = "." if colon and " " not in field else ": "
            # A new one, since the traceback of the old would hold this request in a cycle.
            detail = f"schedules[{index}]{joint}{problem.detail}"
            self._problems[index] = Problem(problem.status_code, detail, warnings=problem.warnings)

    def _refuse_if_any_is_bad(self) -> None:
        if problems := [problem for _, problem in sorted(self._problems.items())]:
            named, more = problems[:MOST_NAMED], len(problems) - MOST_NAMED
            detail = "; ".join(one.detail[:600] for one in named) + (f"; and {more:,} more" if more > 0 else "")
            status = max(one.status_code for one in problems)
            raise Problem(status, detail, warnings=[warning for one in named for warning in one.warnings])
