"""One run's life at random, with no I/O: a shop that deduplicates nothing, and honest checks and people."""

from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import partial
from uuid import uuid4

from msgspec.structs import replace

from duely_hosting.step_state import Entry, Step
from duely_platform.http.problems import Problem
from duely_runner.jobs.store import StoredJob, rules_of
from duely_runner.policy import settle
from duely_runner.policy.run import Outcome, Run
from duely_runner.policy.states import MOVES

START = datetime(2027, 1, 1, tzinfo=UTC)
SECOND = timedelta(seconds=1)
TIMEOUT = 30 * SECOND
STEPS = ("reserve", "pay")
LOST = Outcome("ambiguous", over=False)
# Each outcome of an HTTP attempt, with whether the shop charged.
REPLIES = [
    (Outcome("success"), True),
    (Outcome("permanent", sent=True), False),
    (Outcome("transient"), False),
    (Outcome("transient", sent=True), False),
    *(
        (outcome, charged)
        for outcome in (Outcome("ambiguous", sent=True, over=False), LOST)
        for charged in (True, False)
    ),
]


def blank(kind, **fields):
    return kind(**dict.fromkeys(kind.__struct_fields__) | fields)


class World:
    def __init__(self, rng, with_steps):
        self.rng, self.with_steps, self.log = rng, with_steps, []
        counters = dict.fromkeys(["lease_token", "attempt", "attempt_base", "checks", "held_reports"], 0)
        self.run = blank(Run, id=uuid4(), state="scheduled", due_at=START, ready_at=START, try_number=1, **counters)
        delays = {"initial_delay": SECOND, "max_delay": 5 * SECOND, "max_attempts": rng.randint(1, 4)}
        idempotent = not with_steps and rng.random() < 0.3
        self.job = blank(StoredJob, idempotent=idempotent, expires_after=rng.choice([None, None, TIMEOUT]), **delays)
        self.place, self.checked = "first", rng.random() < 0.6
        self.point_job()
        self.now = self.quiet_at = START
        self.charges, self.finished_steps = Counter(), set()
        self.charged_at = self.called_at = None
        self.repeatable = True  # whether every charge so far was made under `idempotent`

    @property
    def open_step(self):
        return next((step.name for step in self.run.steps.open), None)

    def point_job(self):
        if self.with_steps:
            self.job = replace(self.job, handler=self.place)
        else:
            self.job = replace(self.job, url=self.place, reconcile_url=f"{self.place}/check" if self.checked else None)

    def move(self, after):
        assert after.state == self.run.state or after.state in MOVES[self.run.state]
        self.run = after

    def live(self):
        for _ in range(60):
            self.meddle()
            if self.run.ready_at:
                self.now = max(self.now, self.run.ready_at)
                self.work()
            elif self.rng.random() < 0.15:
                return
            else:
                self.now += self.rng.choice([SECOND, TIMEOUT])
                self.decide(self.rng.choice(["resolve", "resolve", "reconcile", "retry"]))
        assert not self.run.ready_at or self.run.attempt_base, "it never came to rest"

    def judge(self):
        run, wanted = self.run, STEPS if self.with_steps else ["order"]
        if run.state == "done" and not (self.job.deleted_at or run.cancelling):
            assert all(self.charges[name] for name in wanted), "done without its effect"
        elif run.state in ("failed", "skipped", "cancelled"):
            assert not self.charges, f"{run.state} after an effect"

    def meddle(self):
        """What can happen at any time, also during a call."""
        what = self.rng.choice(
            ["check", "place", "idempotent", "max_attempts", "delete", "cancel", "retry", *[None] * 20]
        )
        if what in ("cancel", "retry"):
            return self.decide(what)
        if what == "delete":
            self.job = replace(self.job, deleted_at=self.now)
        elif what == "idempotent" and not self.with_steps:
            self.job = replace(self.job, idempotent=not self.job.idempotent)
        elif what == "max_attempts":
            self.job = replace(self.job, max_attempts=self.rng.randint(1, 4))
        elif what == "check":
            self.checked = not self.checked
        elif what == "place":
            self.place += "-next"
        else:
            return None
        self.point_job()
        return self.log.append(what if what == "delete" else f"edit {what}")

    def decide(self, action):
        run, open_step = self.run, self.open_step
        applied = bool(self.charges[open_step] if open_step else self.charges)
        if action == "resolve":
            if self.with_steps and not open_step:
                applied = len(self.charges) == len(STEPS)
            again = not applied and self.rng.random() < 0.5 and (not self.charges or self.called_at == self.place)
            name = "resolve applied" if applied else "resolve not_applied"
            decide = partial(settle.resolve, applied=applied, result="null", again=again, attempt=run.attempt)
        elif action == "cancel":
            decide, name = lambda case: settle.cancel(case.run, "cancelled", case.now), action
        else:
            decide, name = getattr(settle, action), action
        with suppress(Problem):
            self.move(decide(settle.Case(run, rules_of(self.job), self.job.deleted_at is not None, None, self.now)))
            self.log.append(name)
            if action == "resolve":
                assert applied or self.now >= self.quiet_at, "resolved while the call could still take effect"
                if open_step and applied:
                    self.finished_steps.add(open_step)

    def work(self):
        rules = rules_of(self.job)
        if instead := settle.instead_of_starting(self.run, rules, self.job.deleted_at is not None, self.now):
            return self.move(instead)
        self.move(settle.start(self.run, rules.pack(), self.now, TIMEOUT, TIMEOUT))
        if self.run.state == "reconciling":
            assert self.now >= self.quiet_at, "checked while the call could still take effect"
            outcome, after = self.check(), settle.after_check
        else:
            assert not (self.run.cancelling or self.job.deleted_at or rules.is_expired(START, self.now))
            assert self.run.attempt - self.run.attempt_base <= 4
            assert self.now >= self.quiet_at or rules.idempotent or not self.run.may_have_effect
            self.called_at = self.place
            outcome, after = self.take_steps() if self.with_steps else self.call(), settle.after_attempt
            self.quiet_at = self.quiet_at if outcome.over else self.now + TIMEOUT
            self.log.append("lost lease" if outcome is LOST else outcome.kind)
        self.meddle()
        return self.move(after(self.run, rules, outcome, self.now))

    def charge(self, name):
        self.repeatable &= self.job.idempotent
        self.charges[name] += 1
        assert self.charges[name] == 1 or self.repeatable, f"{name} was charged twice"
        assert self.charged_at in (None, self.place), "two different handlers or shops had an effect"
        self.charged_at = self.place

    def call(self):
        outcome, charged = self.rng.choice(REPLIES)
        if charged:
            self.charge("order")
        return outcome

    def take_steps(self):
        assert not self.open_step, "an attempt began while a step was in doubt"
        for name in [name for name in STEPS if name not in self.finished_steps]:
            ending = self.rng.choice(["ok", "ok", "ok", "transient", "permanent", "in doubt", "in doubt", "not begun"])
            if ending == "not begun":
                return LOST
            self.run = self.run.with_steps(
                self.run.steps.after(Entry("begun", Step(name, True, has_check=self.checked)))
            )
            if ending == "ok" or (ending == "in doubt" and self.rng.random() < 0.5):
                self.charge(name)
            self.log.append(f"step {name if ending == 'ok' else ending}")
            if ending == "in doubt":
                return LOST
            self.close_step(ending == "ok")
            if ending != "ok":
                return Outcome(ending)
        return Outcome("success")

    def close_step(self, applied):
        if applied:
            self.finished_steps.add(self.open_step)
        steps = self.run.steps
        self.run = self.run.with_steps(steps.after(Entry("finished" if applied else "abandoned", *steps.open)))

    def check(self):
        """It knows only of what its own shop or handler did."""
        self.log.append("check")
        if self.with_steps and not self.open_step:
            return Outcome("success" if len(self.finished_steps) == len(STEPS) else "applied")
        if self.rng.random() < 0.4:
            return Outcome("unknown")
        applied = self.charged_at == self.place and bool(self.charges[self.open_step or "order"])
        if self.with_steps:
            self.close_step(applied)
            if len(self.finished_steps) == len(STEPS):
                return Outcome("success")
        return Outcome("applied" if applied else "not_applied")
