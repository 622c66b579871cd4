"""The parts of a restore that are the same however the data goes back: the work, the recovery and the judgement."""

import csv
import time
from collections import Counter
from pathlib import Path

from tests.cli.conftest import Commands
from tests.restores import manual
from tests.restores.partner import TIMEOUT, Partner
from tests.restores.shop import epoch, order_of
from tests.support.waiting import PATIENCE, wait_for

RECOVERY = "/v1/admin/recovery"
HOUR = 3600
# Seconds between looks that ask all five services or list every run, which cost more than the work that they await.
SELDOM = 0.5


class Trial:
    """It writes files to the current folder."""

    def __init__(self, duely, shop):
        self.duely, self.shop, self.partner = duely, shop, Partner(duely, shop)
        self.api = self.partner.api
        self._cli = Commands(duely, self.api)
        # The orders that the partner has had to compare with the shop's records, and how many were exported.
        self.reviewed, self.exported = set(), 0
        self._skips = []

    def work_around(self, back_up, with_unanswered=True, with_kafka=True):
        """Takes a backup in which orders wait. Then those are called, and so are others that the backup lacks."""
        partner = self.partner
        partner.switch_jobs("pause")
        placed = partner.place_orders(with_unanswered, cycles=3)
        # The old time of the second comes round before the judgement.
        dailies = [partner.place_daily("checked", ahead) for ahead in (HOUR, 4)]
        partner.place_strict_schedule(4)
        backup, known = back_up(), set(partner.orders)
        placed += [partner.move_to_now(daily) for daily in dailies]
        placed += partner.place_orders(with_unanswered and with_kafka, cycles=1)
        partner.switch_jobs("resume")
        wait_for(lambda: self.shop.called >= set(placed))
        if with_kafka:  # What has reached the webhook has been through Kafka.
            wait_for(lambda: {event["subject"] for event in self.shop.events} >= partner.one_offs.keys(), every=0.2)
        else:  # Nothing will bring these back.
            wait_for(lambda: self.shop.charges.keys() >= partner.orders.keys() - known)
            time.sleep(max(0.0, epoch(dailies[1]["next_at"]) - time.time()))
        return backup

    def held(self):
        """What `duely recovery show` gives once Duely has caught up."""

        def caught_up():
            shown = self.duely.admin.read(RECOVERY)
            return shown["state"] == "held" and not shown["waiting_for"] and shown

        shown = wait_for(caught_up, every=SELDOM)
        printed = self._follow("Restoring", "duely recovery show").stdout
        assert "State: held" in printed
        assert all(thing["message"] in printed for thing in shown["to_do"])
        return shown

    def recover(self, quiet_from=None):
        """Does the things to do, and resumes. No call may have been claimed since `quiet_from`."""
        shown, quiet_from = self.held(), quiet_from or time.time()
        partner, to_do = self.partner, {thing["code"]: thing["subjects"] for thing in shown["to_do"]}
        if "job_changes" in to_do:
            partner.switch_jobs("resume")
        if "forgotten_schedule_changes" in to_do:
            for id_, (edit, _) in partner.moved.items():
                self.api.call("PATCH", f"/v1/schedules/{id_}", edit)
        for subject in to_do.get("lost_runs_ended", []) + to_do.get("lost_runs_unfinished", []):
            id_ = subject.split()[0]
            assert self.api.post("/v1/runs", **partner.one_offs[id_]).json()["id"] == id_
        partner.one_off("unchecked")
        assert "resume" in self.api.read(f"/v1/runs/{[*partner.one_offs][-1]}")["waiting_for"]
        assert self.api.read("/v1/me")["recovery"] == "held"
        resumed_at = time.time()
        self._follow("Restoring", "duely recovery resume", "--timeout", PATIENCE)
        assert not [deadline for deadline in self.shop.deadlines() if quiet_from < deadline - TIMEOUT < resumed_at]
        return shown

    def judge(self, *recoveries, with_kafka=True):
        """Each order is charged once, after its review if need be, or has a skip that the operator was told of."""
        partner, shop = self.partner, self.shop
        for id_, (_, old_time) in partner.moved.items():
            time.sleep(max(0.0, old_time + 0.5 - time.time()) if old_time < time.time() + HOUR / 2 else 0)
            assert epoch(self.api.read(f"/v1/schedules/{id_}")["next_at"]) > old_time + 12 * HOUR
        self._read_skips(recoveries[0])
        try:
            wait_for(lambda: self._is_settled(recoveries[-1]), every=SELDOM)
        except AssertionError as error:
            raise AssertionError(f"These never ended: {self._unfinished()}") from error
        # With no Kafka, a cycle that is recorded as missed may have run.
        assert shop.charges - Counter(() if with_kafka else self._skips) == dict.fromkeys(partner.orders, 1)
        assert shop.ledger["reserve"] == {order: 1 for order, job in partner.orders.items() if job == "steps"}
        # With no Kafka, nothing knows the id under which a moved order ran, so no check can clear it.
        could_be_checked = {order for order in self.reviewed if with_kafka or not order.endswith("daily")}
        assert {partner.orders[order] for order in could_be_checked} <= {"unchecked"}
        for id_, size in partner.files.items():
            if with_kafka or self.api.get(f"/v1/batches/{id_}").status_code != 404:
                wait_for(lambda id_=id_, size=size: self._successes(id_) == [True] * size, every=SELDOM)
        wait_for(lambda: not self._last_told_otherwise(), every=SELDOM)
        assert self.duely.admin.read(RECOVERY)["runs_in_doubt"] == 0

    def _read_skips(self, shown):
        named = " ".join(name for one in shown["to_do"] if one["code"] == "missed_cycles" for name in one["subjects"])
        # Another service's stretch can be longer, and a skip that the scheduler has not forgotten is an ordinary one.
        own = [one for one in shown["findings"] if one["service"] == "scheduler"]
        forgotten = [(epoch(one["since"]), epoch(one["until"])) for one in own]
        while self.partner.strict:
            id_, orders = self.partner.strict.popitem()
            path = f"/v1/schedules/{id_}"
            self.api.until(path, "done")
            entries = sorted(self.api.items(f"{path}/occurrences"), key=lambda entry: entry["nominal_at"])
            for order, entry in zip(orders, entries, strict=True):
                if entry["run_id"]:
                    self.partner.orders[order] = "checked"
                    continue
                self._skips.append(order)
                assert id_ in named or not any(since < epoch(entry["nominal_at"]) < until for since, until in forgotten)

    def _unfinished(self):
        runs = [(run["id"], run["state"], run["error"]) for run in self.api.items("/v1/runs") if run["state"] != "done"]
        return [*runs, *(self.partner.orders.keys() - self.shop.charges.keys())]

    def _is_settled(self, shown):
        self._settle_reviews(shown)
        return not self._unfinished()

    def _settle_reviews(self, shown):
        """As the manual says. A call that Duely remembers can be in doubt too, under another cause."""
        if not (in_review := self.api.items("/v1/runs", state="needs_review")):
            return
        Path("doubts.csv").unlink(missing_ok=True)
        self._follow("Runs in doubt", "duely runs export")
        with Path("doubts.csv").open(encoding="utf-8-sig") as file:
            exported = list(csv.DictReader(file))
        self.exported += len(exported)
        # The shop's records say nothing until no call can be on its way.
        ids = {run["id"] for run in [*in_review, *exported]}
        time.sleep(max(0.0, max([epoch(shown["until"]) + TIMEOUT, *self.shop.deadlines(ids)]) + 0.3 - time.time()))
        attempts = {run["id"]: run["attempt"] for run in [*in_review, *exported]}
        with Path("doubts.csv").open("w", newline="") as file:
            csv.writer(file).writerows([("id", "attempt", "outcome", "retry"), *map(self._verdict, attempts.items())])
        self._follow("Runs in doubt", "duely runs resolve", "--yes")

    def _verdict(self, id_and_attempt):
        self.reviewed.add(order := order_of(self.api.read(f"/v1/runs/{id_and_attempt[0]}")))
        return *id_and_attempt, *(("applied", "") if self.shop.charges[order] else ("not_applied", "yes"))

    def _successes(self, batch):
        summary = self.api.get(f"/v1/batches/{batch}/summary")
        return summary.is_success and [line["response"]["success"] for line in summary.json()["records"]]

    def _last_told_otherwise(self):
        """The runs whose event with the highest sequence is not `run.done`. A record sends none."""
        in_order = sorted(self.shop.events, key=lambda event: event["data"]["sequence"])
        last = {event["subject"]: event["type"] for event in in_order}
        runs = [run["id"] for run in self.api.items("/v1/runs") if not run["batch_id"]]
        return {id_: last.get(id_) for id_ in runs if last.get(id_) != "run.done"}

    def _follow(self, section, beginning, *more):
        return self._cli(manual.command(section, beginning).removeprefix("duely "), *more)
