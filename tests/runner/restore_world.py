"""A payment whose record is put back, at random, to what it was at any earlier moment. The provider forgets nothing."""

from contextlib import suppress

from msgspec.structs import replace

from duely import Applied, NotApplied, Permanent, Transient, Unknown
from duely_platform.http.problems import Problem
from duely_runner.policy import settle
from duely_runner.policy.settle import Recalled
from duely_runner.policy.states import ENDED, MOVES
from tests.runner.payment_world import DAY, PaymentWorld
from tests.runner.world import SECOND, TIMEOUT


class RestoreWorld(PaymentWorld):
    def __init__(self, rng, with_steps):
        super().__init__(rng, with_steps)
        self.run = self.run.but(sequence=1)
        self.rules = replace(self.rules, handler="pay" if with_steps else None)
        self.backups, self.events, self.declined_at = [(self.run, {}, set())], [], {}
        self.quiet_at, self.restores = self.now, 0

    async def live_through_restores(self):
        await self.live()
        for _ in range(self.rng.choice([1, 1, 2])):
            self.restore()
            await self.live()

    def restore(self):
        self.run, results, seen = self.rng.choice(self.backups)
        self.results, self.seen, self.held = dict(results), set(seen), []
        self.run = self.run.but(held_reports=0)
        self.now += SECOND
        self.restores += 1
        self.quiet_at, self.may_not_charge = self.now + TIMEOUT, False
        self.log.append(f"restored as {self.run.state}")
        # The last events may not have left the outbox.
        self.events = self.events[: self.rng.choice([0, len(self.events), self.rng.randint(0, len(self.events))])]
        if self.events and (known := settle.recall(self.run, self.events[-1], self.rules, self.with_steps, False)):
            self.run = known
            self.log.append("recalled")
        self.run = self.run.but(sequence=1000 * self.restores)
        if self.run.state not in ENDED:
            self.move(settle.doubt(self.run, self.rules, self.with_steps, self.now, self.quiet_at, self.now))

    def move(self, after):
        before = self.run
        assert after.state == before.state or after.state in MOVES[before.state]
        places = [after.ready_at, after.wake_at, after.lease_until, after.finished_at, after.state == "needs_review"]
        assert sum(map(bool, places)) == 1, "it is in no queue, or in two"
        if after.state != before.state:
            after = after.but(sequence=after.sequence + 1)
            declined = after.try_number if after.is_declined else self.events and self.events[-1].declined_try
            until = after.wait_ends_at if after.state == "waiting" else after.wake_at
            said = (after.sequence, after.state, after.attempt, after.try_number, declined or None, until, self.now)
            self.events.append(Recalled(*said, None, None))
            if after.state in ("failed", "cancelled"):
                assert not self.effects["charge"] and "pending" not in self.tries.values(), f"{after.state}, but paid"
            assert after.state != "done" or self.effects["charge"], "done without its effect"
        self.run = after
        self.backups.append((after, dict(self.results), set(self.seen)))

    def meanwhile(self):
        self.backups.append((self.run, dict(self.results), set(self.seen)))
        super().meanwhile()

    def report(self, number, fate):
        with suppress(Problem):
            settle.try_of_report(self.run, number)
            super().report(number, fate)

    def resolve(self):
        steps = self.run.steps
        # Nobody could say of the whole run that it was applied or that it was not.
        if not (self.with_steps and not steps.open and not steps.is_undoing and +self.effects):
            super().resolve()

    def charge(self):
        number = self.run.try_number
        if self.tries.get(number) == "declined":
            self.log.append("spent key")
            return self.raising("declined", number)
        assert not self.effects["charge"] and "pending" not in self.tries.values(), "a second charge"
        assert self.now >= self.quiet_at, "called while a forgotten call could be at work"
        assert self.restores or number == 1 or self.now >= self.declined_at[number - 1] + DAY, "a try came early"
        fate = self.tries[number] = self.rng.choice(["applied", "declined", "declined", "pending"])
        if fate != "pending":
            self.decide(number, fate)
        self.meanwhile()
        return self.raising(fate, number)

    def decide(self, number, fate):
        self.declined_at[number] = self.now
        super().decide(number, fate)

    def check(self):
        assert self.now >= self.quiet_at, "checked while a forgotten call could be at work"
        if self.rng.random() < 0.2:
            return Unknown()
        if not self.tries:
            return NotApplied()
        return self.raising(self.tries[max(self.tries)], max(self.tries)) or Applied()

    def undo(self, name):
        if self.rng.random() < 0.2:
            raise self.rng.choice([Transient, Permanent])
        assert self.effects[name], f"{name} was undone twice"
        assert not self.effects["charge"], f"{name} was undone, though the order is paid"
        self.effects[name] -= 1
