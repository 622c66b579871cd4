"""Files whose payments settle later and come back, judged by a bank that deduplicates nothing."""

import pytest

from tests.batch.uploads import upload
from tests.support.processes import Up
from tests.support.waiting import wait_for

FILE = b"ref,account,amount\nP1,A-1,10.10\nP2,B-2,0.20\nP3,C-3,5\n"


@pytest.fixture(scope="module")
def duely(postgres, tmp_path_factory):
    quick = {"DUELY_DROP_SWEEP": "PT0.1S", "DUELY_DROP_QUIET": "PT0.1S"}
    with Up(tmp_path_factory.mktemp("returns"), postgres.new_database(), **quick) as up:
        yield up


class Bank:
    """Accepts each call, and reports on it when the test says so."""

    def __init__(self, api, receiver):
        self.api, self.receiver = api, receiver
        http = {"url": receiver.url("/pay", lambda call: call.reply(202))}
        files = {"unique_by": ["ref"], "amount": "amount"}
        api.create("/v1/jobs", name="pay", http=http, wait={}, declines={}, files=files)

    def accounts(self):
        return sorted(call.json["payload"]["account"] for call in self.receiver.calls)

    def report(self, account, outcome, **more):
        wait_for(lambda: account in self.accounts())
        run = next(call.json["run_id"] for call in self.receiver.calls if call.json["payload"]["account"] == account)
        self.api.call("POST", f"/v1/runs/{run}/report", json={"outcome": outcome, **more})
        return run


@pytest.fixture
def bank(api, receiver):
    return Bank(api, receiver)


def revision(api, path, number):
    return wait_for(lambda: (batch := api.read(path))["revision"] == number and batch)


def test_a_returned_payout_reaches_the_output_and_is_paid_again_only_when_asked(duely, api, bank):
    dropped, output = (duely.objects / side / api.id / "pay" / "march.csv" for side in ("input", "output"))
    dropped.parent.mkdir(parents=True)
    dropped.write_bytes(FILE)
    path = f"/v1/batches/{wait_for(lambda: api.items('/v1/batches'))[0]['id']}"
    wait_for(lambda: (api.read(path)["waiting_for"] or "").startswith("3 records are waiting"))
    for account in ("A-1", "B-2", "C-3"):
        bank.report(account, "applied")
    assert revision(api, path, 1)["counts"]["succeeded"] == 3

    bank.report("B-2", "reversed", reason="account closed")
    batch = revision(api, path, 2)
    assert (batch["state"], batch["counts"]["reversed"], batch["totals"][0]["failed"]) == ("done", 1, "0.20")
    [record] = api.items(f"{path}/records", state="failed")
    assert "account closed" in record["response"]["message"]
    wait_for(lambda: output.exists() and b'"reversed"' in output.read_bytes())

    assert api.call("POST", f"{path}/redrive")["state"] == "done"
    corrected = api.get(f"{path}/summary", params={"format": "csv", "state": "failed"}).content.replace(b"B-2", b"D-4")
    assert api.until(upload(api, corrected, "pay", format="csv"), "done")["counts"]["duplicates"] == 1
    twice = [upload(api, corrected.replace(b'"reversed"', b'"again"'), "pay", format="csv") for _ in range(2)]
    bank.report("D-4", "applied")
    assert sorted(api.until(one, "done")["counts"]["succeeded"] for one in twice) == [0, 1]
    assert bank.accounts() == ["A-1", "B-2", "C-3", "D-4"]


def test_a_cancel_waits_for_reports_and_a_decline_that_is_taken_back_is_not_redriven(api, bank):
    path = upload(api, FILE, "pay", format="csv")
    wait_for(lambda: (api.read(path)["waiting_for"] or "").startswith("3 records are waiting"))
    bank.report("A-1", "declined")
    wait_for(lambda: api.read(path)["counts"]["failed"] == 1)
    assert api.call("POST", f"{path}/cancel")["counts"]["pending"] == 2
    bank.report("B-2", "applied")
    bank.report("C-3", "declined")
    assert api.until(path, "cancelled")["counts"]["succeeded"] == 1

    run = bank.report("A-1", "applied")
    assert revision(api, path, 2)["counts"]["needs_review"] == 1
    assert api.call("POST", f"{path}/redrive")["counts"]["pending"] == 1
    api.call("POST", f"/v1/runs/{run}/resolve", json={"outcome": "applied"})
    wait_for(lambda: api.read(path)["counts"]["succeeded"] == 2 and len(bank.accounts()) == 4)
    assert bank.accounts() == ["A-1", "B-2", "C-3", "C-3"]
