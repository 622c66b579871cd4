"""A runner of one run, with a clock of its own and no database. `settle` decides each move, as in the real one."""

import asyncio
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import Any
from uuid import uuid4

from msgspec.structs import fields, replace

from duely._trial_tables import ReportTable, StepTable
from duely.errors import ApiError
from duely.registry import Handler
from duely_hosting.invoke import Ending, invoke
from duely_hosting.journal import Interrupted, Journal
from duely_hosting.step_state import Entry, StepState
from duely_hosting.steps import Steps
from duely_platform.http.problems import Problem, invalid
from duely_runner.calls.python_job import outcome_of
from duely_runner.jobs.models import NewJob
from duely_runner.policy import settle
from duely_runner.policy.run import Case, Declines, Outcome, Report, Rules, Run, Wait
from duely_runner.policy.states import ENDED

# The writes at which the worker is still to die, each as what is written and the name of its step.
Crashes = set[tuple[str, str]]
CRASH_POINTS = {"begun": "before", "finished": "after", "undone": "after the undo of"}


class TrialRunner:
    def __init__(self, handler: Handler, settings: dict[str, Any], facts: dict[str, Any]) -> None:
        job = NewJob.model_validate({"name": "trial", "handler": handler.name, **settings})
        self._handler, self._rules, self._timeout = handler, _rules_of(job, handler), job.timeout
        self._began_at: datetime = facts["due_at"].astimezone(UTC)
        self._reports = ReportTable()
        self.facts = facts
        self.now: datetime = self._began_at
        self.run = _new_run(facts["job"], self.now)
        self.steps = StepTable()
        self.events = ["run.scheduled"]

    async def work(self, until: datetime | None, crashes: Crashes) -> None:
        """With no `until`, time passes only for the next attempt or check, and never for a report or a next try."""
        while at := self.run.ready_at or self.run.wake_at:
            if at > (until or self.run.ready_at or self.now):
                break
            self.now = max(self.now, at)
            if self.run.wake_at:
                self.decide(lambda case: settle.wake(case, self._began_at))
            elif instead := settle.instead_of_starting(self.run, self._rules, False, self.now):
                self._save(instead)
            else:
                await self._call(self._started(self.run, self._timeout), self._timeout, crashes, {})
        self.now = until or self.now

    async def call_by_hand(self, checking: bool, timeout: timedelta, crashes: Crashes) -> Ending:
        """Whatever the run's state, even where the runner would make no such call."""
        run = self.run
        if run.steps.is_undoing and not checking:
            raise RuntimeError("the run is being undone: call check() or run()")
        started = self._started(run.to("reconciling" if checking else "retrying", self.now), timeout)
        return await self._call(
            started.with_steps(run.steps), timeout, crashes, {"deadline": datetime.now(UTC) + timeout}
        )

    def decide(self, decision: Callable[[Case], Run]) -> None:
        try:
            self._save(decision(Case(self.run, self._rules, False, None, self.now)))
        except Problem as problem:
            raise ApiError(problem.status_code, problem.detail) from None

    def resolve(self, applied: bool, result: str, again: bool, step: str | None) -> None:
        def resolved(case: Case) -> Run:
            after = settle.resolve(case, applied, result, again, case.run.attempt, step)
            self.steps.write_verdict(case.run.steps, after.steps, applied, result)
            return self._after_latest_reports(after.but(held_reports=0), after.held_reports)

        self.decide(resolved)

    def heartbeat(self) -> None:
        if self.run.state not in ENDED:
            self.run = replace(self.run, heartbeat_at=self.now)
        self.decide(settle.after_heartbeat)

    def after_report(self, named_try: int | None, step: str | None, **said: Any) -> Run:
        run, try_number = self.run, settle.try_of_report(self.run, named_try)
        in_question = settle.step_in_question(run, try_number)
        if step is not None and step != in_question and step not in self.steps:
            raise invalid("step", "the run has begun no step of that name")
        about: dict[str, Any] = {"try_number": try_number, "step": step or in_question, "names_step": step is not None}
        report = Report(**said | about, another_try_applied=False)
        reverses = (report.outcome, try_number, run.state) == ("reversed", run.try_number, "done")
        if not reverses and self._reports.is_repeat(report):
            return run
        self._reports.add(report)
        return self._after_latest_reports(run, 1)

    def _after_latest_reports(self, run: Run, how_many: int) -> Run:
        for report in self._reports.latest(how_many):
            before, run = run, settle.after_report(run, self._rules, report, self.now)
            self.steps.write_verdict(before.steps, run.steps, report.outcome == "applied", report.result)
        return run

    def _started(self, run: Run, timeout: timedelta) -> Run:
        return settle.start(run, self._rules.pack(), self.now, timeout, lease=timeout)

    async def _call(self, run: Run, timeout: timedelta, crashes: Crashes, facts: dict[str, Any]) -> Ending:
        died_of: list[str] = []

        async def store(entry: Entry, state: StepState) -> None:
            if self.run.lease_token != run.lease_token or not self.run.lease_until:
                raise Interrupted("this attempt has lost its lease")
            point = (entry.what, entry.step.name)
            # An intent is stored before the worker dies, and an end is not.
            if point not in crashes or entry.what == "begun":
                self.steps.write(entry)
                self.run = self.run.with_steps(state)
            if point in crashes:
                crashes.remove(point)
                died_of.append(f"crashed {CRASH_POINTS[entry.what]} step {entry.step.name}")
                steps.stop(died_of[0])

        self._save(run)
        checking = run.state == "reconciling"
        results = self.steps.results(with_undone=run.steps.is_undoing)
        steps = Steps(Journal(run.steps, store), results, checking, self._rules.idempotent)
        facts = {"attempt": run.attempt, "try_number": run.try_number, "deadline": run.deadline, **facts, **self.facts}
        ending = await invoke(self._handler, facts, steps, asyncio.get_running_loop().time() + timeout.total_seconds())
        outcome = outcome_of(ending)
        if died_of:
            outcome = Outcome("unknown" if checking else "ambiguous", error=died_of[0], over=False)
        after = (settle.after_check if checking else settle.after_attempt)(self.run, self._rules, outcome, self.now)
        self._save(self._after_latest_reports(after.but(held_reports=0), after.held_reports))
        return ending

    def _save(self, after: Run) -> None:
        before, self.run = self.run, after
        if after.is_declined and not (before.is_declined or before.disputed):
            self.events.append("run.declined")
        if after.state != before.state:
            self.events.append(f"run.{after.state}")


def _rules_of(job: NewJob, handler: Handler) -> Rules:
    return Rules(
        handler=handler.name,
        url=0,
        reconcile_url=0,
        idempotent=job.idempotent or handler.idempotent,
        has_check=handler.reconcile is not None,
        expires_after=job.expires_after,
        fails_in_doubt=job.on_doubt == "fail",
        wait=Wait(job.wait.timeout, job.wait.heartbeat) if job.wait else None,
        declines=Declines(tuple(job.declines.statuses), tuple(job.declines.retry_after)) if job.declines else None,
        **dict(job.retry),
    )


def _new_run(job: str, due_at: datetime) -> Run:
    row: dict[str, Any] = dict.fromkeys(Run.__struct_fields__)
    row |= {field.name: field.type() for field in fields(Run) if field.type in (int, bool)}
    row |= {"id": uuid4(), "job": job, "state": "scheduled", "due_at": due_at, "ready_at": due_at, "try_number": 1}
    return Run(**row)
