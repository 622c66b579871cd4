"""One payment's life at random, with no I/O: an honest provider that deduplicates nothing, and reports at any time.

A handler's steps go through the real step logic, and its worker can die at any write.
"""

from collections import Counter
from contextlib import suppress
from datetime import timedelta
from uuid import uuid4

from duely import Applied, Declined, NotApplied, Pending, Permanent, Transient, Unknown
from duely.registry import Handler
from duely_hosting.invoke import invoke
from duely_hosting.journal import Interrupted, Journal
from duely_hosting.steps import Steps
from duely_platform.http.problems import Problem
from duely_runner.calls.python_job import outcome_of
from duely_runner.policy import settle
from duely_runner.policy.run import Case, Declines, Outcome, Report, Rules, Run, Wait
from duely_runner.policy.states import ENDED, MOVES
from tests.runner.world import SECOND, START, TIMEOUT, blank

DAY = timedelta(days=1)
FACTS = dict.fromkeys(["id", "partner_id", "job", "attempt", "deadline", "due_at", "payload_json"])


class PaymentWorld:
    def __init__(self, rng, with_steps):
        self.rng, self.with_steps, self.log, self.now = rng, with_steps, [], START
        counters = dict.fromkeys(["lease_token", "attempt", "attempt_base", "checks", "held_reports"], 0)
        self.run = blank(Run, id=uuid4(), state="scheduled", due_at=START, ready_at=START, try_number=1, **counters)
        self.checked = rng.random() < 0.6
        waits = {"wait": Wait(7 * DAY, rng.choice([None, DAY])), "declines": Declines((402,), (DAY, DAY))}
        self.rules = Rules("pay", 0, 0, False, self.checked and not with_steps, 3, SECOND, SECOND, None, **waits)
        # The provider's books: what became of each try, and the reports that it has made.
        self.tries, self.final, self.outbox = {}, set(), []
        self.seen, self.held = set(), []
        self.effects, self.results = Counter(), {}
        self.is_dead = self.may_not_charge = False

    async def live(self):
        for _ in range(80):
            self.meanwhile()
            run = self.run
            if run.ready_at:
                self.now = max(self.now, run.ready_at)
                await self.work()
            elif run.wake_at and self.rng.random() < 0.5:
                self.now = max(self.now, run.wake_at)
                self.move(settle.wake(self.case(), START))
                self.log.append("timeout" if run.state == "waiting" else "next try")
            elif run.state == "needs_review" and self.rng.random() < 0.3:
                self.now += TIMEOUT
                self.resolve()
            elif run.state in ENDED and not self.outbox:
                return

    def case(self):
        return Case(self.run, self.rules, False, None, self.now)

    def move(self, after):
        assert after.state == self.run.state or after.state in MOVES[self.run.state]
        assert not after.disputed, f"an honest report was disputed: {after.error}"
        places = [after.ready_at, after.wake_at, after.lease_until, after.finished_at, after.state == "needs_review"]
        assert sum(map(bool, places)) == 1, "it is in no queue, or in two"
        self.run = after
        if after.state in ("failed", "cancelled"):
            assert not +self.effects and "pending" not in self.tries.values(), f"{after.state} while an effect stands"
        elif after.state == "done":
            assert self.effects["charge"], "done without its effect"

    def meanwhile(self):
        """What can happen at any time, also during a call."""
        rng, run = self.rng, self.run
        for number in [number for number, fate in self.tries.items() if fate == "pending" and rng.random() < 0.3]:
            self.decide(number, rng.choice(["applied", "declined", "declined"]))
        while self.outbox and rng.random() < 0.4:
            at = rng.randrange(len(self.outbox))
            self.report(*(self.outbox[at] if rng.random() < 0.3 else self.outbox.pop(at)))
        if self.tries.get(run.try_number) == "pending" and rng.random() < 0.2:
            self.move(settle.after_heartbeat(self.case()))
        if rng.random() < 0.02:
            with suppress(Problem):
                self.move(settle.cancel(self.run, "cancelled", self.now))
                self.may_not_charge = True
                self.log.append("cancel")

    def decide(self, number, fate):
        self.tries[number] = fate
        self.effects["charge"] += fate == "applied"
        assert self.effects["charge"] <= 1, "charged twice"
        if fate == "declined" and self.rng.random() < 0.2:
            self.final.add(number)
        self.outbox.append((number, fate))

    def report(self, number, fate):
        run = self.run
        if (number, fate) in self.seen:
            return self.log.append("repeated report")
        self.seen.add((number, fate))
        when = "early" if run.lease_until else "old" if number < run.try_number else run.state
        self.log.append(f"{when} report")
        names_step = self.with_steps and self.rng.random() < 0.5
        step = "charge" if names_step else settle.step_in_question(run, number)
        report = Report(fate, number, step, names_step, number in self.final, None, None, False)
        if run.lease_until:
            self.held.append(report)
        return self.move(
            self.noting_steps(run, settle.after_report(run, self.rules, report, self.now), fate == "applied")
        )

    def noting_steps(self, before, after, applied):
        entries = before.steps.entries_to(after.steps, applied, None)
        self.results |= {entry.step.name: "null" for entry in entries if entry.what == "finished"}
        return after

    def resolve(self):
        """A person who knows the truth, and says nothing while the provider has not decided."""
        run, steps = self.run, self.run.steps
        if "pending" in self.tries.values():
            return
        if steps.is_undoing:
            applied = not self.effects[steps.to_undo[-1]]
        else:
            applied = bool(self.effects[steps.open[0].name if steps.open else "ship" if steps.is_used else "charge"])
        # After a decline that Duely never heard of, the person knows better than to use its key again.
        is_spent = self.tries.get(run.try_number) == "declined" and not steps.is_undoing
        again = not applied and not is_spent and (steps.is_undoing or self.rng.random() < 0.5)
        with suppress(Problem):
            self.move(self.noting_steps(run, settle.resolve(self.case(), applied, "null", again, run.attempt), applied))
            self.may_not_charge &= not again
            self.log.append("resolve undo" if steps.is_undoing else "resolve")

    async def work(self):
        if instead := settle.instead_of_starting(self.run, self.rules, False, self.now):
            return self.move(instead)
        self.move(settle.start(self.run, self.rules.pack(), self.now, TIMEOUT, TIMEOUT))
        checking, self.is_dead = self.run.state == "reconciling", False
        outcome = await self.call_handler(checking) if self.with_steps else self.call_endpoint(checking)
        self.meanwhile()
        if self.is_dead or self.rng.random() < 0.1:
            outcome = Outcome("unknown" if checking else "ambiguous", over=False)
        after = (settle.after_check if checking else settle.after_attempt)(self.run, self.rules, outcome, self.now)
        after = after.but(held_reports=0)
        while self.held:
            report = self.held.pop(0)
            heard = settle.after_report(after, self.rules, report, self.now)
            after = self.noting_steps(after, heard, report.outcome == "applied")
        self.log.append(outcome.kind)
        return self.move(after)

    def charge(self):
        number = self.run.try_number
        assert not self.may_not_charge or self.run.cancelling, "a try after a cancel"
        assert self.tries.get(number) is None, "a second request under one key"
        assert number == 1 or self.tries[number - 1] == "declined", "a new key without a decline"
        assert not self.final and number <= 3, "a try too many"
        fate = self.rng.choice(["applied", "declined", "declined", "pending", "pending", "pending", "busy"])
        if fate == "busy":
            raise Transient
        self.tries[number] = fate
        if fate != "pending":
            self.decide(number, fate)
        self.meanwhile()
        return self.raising(fate, number)

    def raising(self, fate, number):
        if fate != "applied":
            raise Pending if fate == "pending" else Declined(final=number in self.final)

    def check(self):
        fate = self.tries.get(self.run.try_number)
        if self.rng.random() < 0.3 or fate is None:
            return Unknown() if fate or self.rng.random() < 0.3 else NotApplied()
        return self.raising(fate, self.run.try_number) or Applied()

    def call_endpoint(self, checking):
        try:
            verdict = self.check() if checking else self.charge()
        except (Pending, Declined, Transient) as said:
            return Outcome(type(said).__name__.lower(), sent=True, final=getattr(said, "final", False))
        return Outcome(
            {Applied: "applied", NotApplied: "not_applied", Unknown: "unknown"}.get(type(verdict), "success")
        )

    async def call_handler(self, checking):
        async def store(entry, state):
            if self.is_dead or self.rng.random() < 0.05:
                self.is_dead = True
                raise Interrupted
            self.run = self.run.with_steps(state)
            if entry.what == "finished":
                self.results[entry.step.name] = entry.result

        async def order(run):
            for name in ("reserve", "label"):
                await run.step(name, lambda name=name: self.act(name), undo=lambda _, name=name: self.undo(name))
            await run.step("charge", self.charge, once=True, reconcile=self.check if self.checked else None)
            await run.step("ship", lambda: self.act("ship"), once=True)

        steps = Steps(Journal(self.run.steps, store), dict(self.results), checking, False, self.run.try_number > 1)
        ending = await invoke(Handler("pay", order, False, None), FACTS, steps, None)
        # The step logic takes a broken promise for the step's own error.
        assert "AssertionError" not in (ending.error or ""), ending.error
        return outcome_of(ending)

    def act(self, name):
        if self.rng.random() < 0.1:
            raise self.rng.choice([Transient, Permanent])
        assert not self.effects[name], f"{name} was done twice"
        assert name != "ship" or self.effects["charge"], "shipped unpaid"
        self.effects[name] += 1

    def undo(self, name):
        if self.rng.random() < 0.2:
            raise self.rng.choice([Transient, Permanent])
        standing = [one for one in ("reserve", "label", "charge", "ship") if self.effects[one]]
        assert standing[-1:] == [name] and "pending" not in self.tries.values(), f"{name} was undone out of turn"
        self.effects[name] -= 1
