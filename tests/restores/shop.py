"""A shop that deduplicates nothing, and keeps its ledger by order, so that one order under two run ids shows."""

import time
from collections import Counter
from datetime import datetime
from threading import Lock

from tests.support.shop import deadline_of

# The shop never answers the first call for an order whose name ends in one of these.
PAID_UNANSWERED, UNPAID_UNANSWERED = "paid, unanswered", "left unanswered"


def order_of(run):
    """For a call, or a run as the API shows it. A daily schedule has one order in a test, whatever its time."""
    name = run["payload"]["order"]
    return f"{name} at {epoch(run['nominal_at']):.0f}" if run["payload"].get("each_second") else name


def epoch(text):
    return datetime.fromisoformat(text).timestamp()


class OrderShop:
    def __init__(self, receiver):
        self.receiver = receiver
        self.url, self.check_url = receiver.url("/take", self._take), receiver.url("/check", self._check)
        self.events_url = receiver.url("/events")
        # How often each order has been charged, and how often a handler has reserved its goods.
        self.ledger = {"charge": Counter(), "reserve": Counter()}
        self.called = set()
        self._applied, self._lock = set(), Lock()

    @property
    def charges(self):
        return self.ledger["charge"]

    @property
    def events(self):
        return [call.json for call in self.calls_to("/events")]

    def calls_to(self, path):
        """A caller that is killed, or gives up, after its headers leaves a request with no body. That is no call."""
        return [call for call in self.receiver.calls_to(path) if call.json]

    def deadlines(self, of_runs=None):
        calls = self.calls_to("/take")
        return [deadline_of(call) for call in calls if of_runs is None or call.json["run_id"] in of_runs]

    def _take(self, call):
        if not call.json:
            return
        order, step = order_of(call.json), call.json.get("step", "charge")
        # As doc/jobs.md asks of a partner: a late call has no effect, and a check waits for a call.
        with self._lock:
            is_late, is_first = time.time() > deadline_of(call), step == "charge" and order not in self.called
            if not is_late and not (is_first and order.endswith(UNPAID_UNANSWERED)):
                self.ledger[step][order] += 1
                self._applied.add((call.json["run_id"], step))
            if step == "charge":
                self.called.add(order)
        if is_first and order.endswith((PAID_UNANSWERED, UNPAID_UNANSWERED)):
            call.hang()
        else:
            call.reply(408 if is_late else 200, {})

    def _check(self, call):
        if not call.json:
            return
        with self._lock:
            is_applied = (call.json["run_id"], call.json.get("step", "charge")) in self._applied
        call.reply(200, {"outcome": "applied", "result": {}} if is_applied else {"outcome": "not_applied"})
