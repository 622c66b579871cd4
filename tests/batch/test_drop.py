import csv
import gzip
import io
import json
import os
import uuid

import pytest

from tests.support.processes import Up
from tests.support.shop import answer, charge
from tests.support.waiting import wait_for


@pytest.fixture(scope="module")
def duely(postgres, tmp_path_factory):
    quick = {"DUELY_DROP_SWEEP": "PT0.1S", "DUELY_DROP_QUIET": "PT0.3S"}
    with Up(tmp_path_factory.mktemp("drop"), postgres.new_database(), **quick) as up:
        yield up


class Folder:
    def __init__(self, duely, api, job="checkout"):
        self.input, self.output = (duely.objects / side / api.id / job for side in ("input", "output"))

    def put(self, name, content):
        path = self.input / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        return path

    def answer(self, name, holding=b""):
        path = self.output / name
        wait_for(lambda: path.exists() and holding in path.read_bytes())
        return path.read_bytes()

    def swept(self):
        """Whatever was put before this file has been looked at."""
        name = f"marker-{uuid.uuid4()}.json"
        self.put(name, b"[]")
        self.answer(name)


@pytest.fixture
def folder(duely, api, shop):
    shop.job(api, max_attempts=1)
    return Folder(duely, api)


def names(api):
    return sorted(batch["name"] for batch in api.items("/v1/batches") if not batch["name"].startswith("marker-"))


def test_the_summary_has_the_name_and_the_format_of_its_file(folder, shop):
    folder.put("1234.json", b'{"records": [{"price": 19.990}]}')
    folder.put("2027/März 100% #1.CSV", b"item;price\n007;30\n")
    folder.put("lines.jsonl.gz", gzip.compress(b"1\n2\n"))

    assert b'{"request":{"price": 19.990},"response":{"success":true' in folder.answer("1234.json")
    [row] = csv.DictReader(io.StringIO(folder.answer("2027/März 100% #1.CSV").decode("utf-8-sig")), delimiter=";")
    assert (row["item"], row["price"], row["duely_state"]) == ("007", "30", "succeeded")
    lines = gzip.decompress(folder.answer("lines.jsonl.gz")).splitlines()
    assert [json.loads(line)["request"] for line in lines] == [1, 2]
    assert len(shop.ledger) == 4


def test_only_new_content_runs_even_after_the_old_batch_is_gone(duely, api, folder, shop):
    path = folder.put("orders.json", b'["first"]')
    first = folder.answer("orders.json")
    os.utime(path)
    folder.swept()
    folder.put("orders.json", b'["second"]')
    folder.answer("orders.json", b"second")
    folder.put("orders.json", b'["first"]')
    assert folder.answer("orders.json", b"first") == first
    assert names(api) == ["orders.json"] * 2

    duely.query(f"DELETE FROM batch.batches WHERE partner_id = '{api.id}'")
    os.utime(path)
    folder.swept()
    assert folder.answer("orders.json") == first
    folder.put("orders.json", b'["second"]')
    folder.answer("orders.json", b"taken before")
    assert (names(api), len(shop.ledger)) == ([], 2)


def test_unfinished_files_and_links_are_left_alone(api, folder, shop):
    for name in ("a.json.tmp", "b.json.PART", ".c.json", ".staging/d.json", "~$e.xlsx", os.fsdecode(b"\xff.json")):
        hidden = folder.put(name, b"[1]")
    (folder.input / "link.json").symlink_to(hidden)
    with (folder.input / "slow.csv").open("wb", buffering=0) as slow:
        slow.write(b"item\n1\n")
        folder.swept()
        assert names(api) == []
        slow.write(b"2\n")
    (folder.input / "a.json.tmp").rename(folder.input / "a.json")

    folder.answer("slow.csv"), folder.answer("a.json")
    assert (names(api), len(shop.ledger)) == (["a.json", "slow.csv"], 3)


def test_a_file_that_cannot_run_is_answered_with_the_cause(duely, api, folder, shop):
    later = Folder(duely, api, "later")
    path = later.put("a.json", b"[1]")
    folder.put("broken.json", b"[1,\n2")
    folder.put("../astray.json", b"[1]")

    assert json.loads(later.answer("a.json")) == {"state": "refused", "error": "job: there is no job named 'later'"}
    notice = json.loads(folder.answer("broken.json"))
    assert (notice["state"], notice["error"]) == ("failed", api.read(f"/v1/batches/{notice['batch_id']}")["error"])
    assert b"input/PARTNER_ID/JOB/NAME" in folder.answer("../astray.json")
    assert shop.ledger == []

    shop.job(api, name="later")
    os.utime(path)
    later.answer("a.json", b"receipt")


def test_each_revision_replaces_the_summary(api, folder, shop):
    shop.script = [answer(400)]
    folder.put("a.json", b"[1]")
    folder.answer("a.json", b'"success":false')
    shop.script = [charge]
    [batch] = api.items("/v1/batches")
    api.call("POST", f"/v1/batches/{batch['id']}/redrive")

    assert folder.answer("a.json", b"receipt") == api.get(f"/v1/batches/{batch['id']}/summary").content


def test_a_file_that_is_refused_is_announced(duely, api, receiver):
    api.create("/v1/subscriptions", events=["batch.failed"], webhook={"url": receiver.url("/events")})
    Folder(duely, api, "misspelt").put("pay.csv", b"a\n1\n")
    [call] = wait_for(lambda: receiver.calls)
    assert (call.json["data"]["name"], call.json["data"]["error"]) == (
        "pay.csv",
        "job: there is no job named 'misspelt'",
    )


def test_a_table_that_stalls_in_mid_line_waits_for_its_end(api, folder, shop):
    folder.put("pay.csv", b"payee,amount\nA,10.00\nB,25")
    folder.swept(), folder.swept()
    assert names(api) == []
    folder.put("pay.csv", b"payee,amount\nA,10.00\nB,2500.00\n")
    assert b"2500.00" in folder.answer("pay.csv")
    assert (names(api), len(shop.ledger)) == (["pay.csv"], 2)


def test_a_file_that_extends_one_that_has_run_is_a_repeat_however_long_ago(duely, api, folder, shop):
    content = b"payee,amount\nA,10.00\n"
    folder.put("pay.csv", content)
    folder.answer("pay.csv")
    duely.query(f"UPDATE batch.batches SET finished_at = now() - interval '20 days' WHERE partner_id = '{api.id}'")
    folder.put("pay.csv", content := content + b"B,20.00\n")
    folder.answer("pay.csv", b"This file is a repeat")
    assert len(shop.ledger) == 1

    api.call("PATCH", "/v1/jobs/checkout", {"files": {"repeats": "skip"}})
    folder.put("pay.csv", content := content + b"C,30.00\n")
    folder.answer("pay.csv", b"30.00")
    assert len(shop.ledger) == 3
    duely.query(f"DELETE FROM batch.batches WHERE partner_id = '{api.id}'")
    folder.put("pay.csv", content + b"D,40.00\n")
    folder.answer("pay.csv", b"is no longer kept")
    assert len(shop.ledger) == 3


def test_a_table_with_no_last_line_end_runs_in_the_end_and_its_continuation_does_not(postgres, tmp_path, shop):
    with Up(tmp_path, postgres.new_database(), DUELY_DROP_SWEEP="PT0.1S", DUELY_DROP_QUIET="PT0.01S") as up:
        api = up.partner()
        shop.job(api, files={"repeats": "skip"})
        folder = Folder(up, api)
        folder.put("pay.csv", b"payee,amount\nB,25")
        folder.answer("pay.csv", b"succeeded")
        folder.put("pay.csv", b"payee,amount\nB,2500.00\n")
        folder.answer("pay.csv", b"ended in mid-line")
    assert len(shop.ledger) == 1


def test_a_suspended_partners_file_waits_and_a_closed_ones_is_never_taken(duely, api, folder, shop):
    closed, other = duely.partner(), duely.partner()
    for one in (closed, other):
        one.create("/v1/jobs", name="checkout", handler="noop")
    duely.admin.call("PATCH", f"/v1/admin/partners/{api.id}", {"suspended": True})
    duely.admin.call("DELETE", f"/v1/admin/partners/{closed.id}")
    for one in (folder, Folder(duely, closed)):
        one.put("a.json", b"[1]")
    for _ in range(2):
        Folder(duely, other).swept()
    assert duely.query(f"SELECT count(*) FROM batch.drops WHERE key ~ '{api.id}|{closed.id}'") == 0

    duely.admin.call("PATCH", f"/v1/admin/partners/{api.id}", {"suspended": False})
    assert b'"success":true' in folder.answer("a.json")
