"""The batch service's schema is put back from a dump, while Kafka, the object store and the runner keep theirs."""

import pytest

from tests.batch.uploads import upload
from tests.gateway.test_restored import RECOVERY, dump, put_back
from tests.support.processes import Up
from tests.support.waiting import wait_for

pytestmark = pytest.mark.long


def test_forgotten_files_come_back_and_no_reference_is_paid_twice(tmp_path, database_url, kafka, shop):
    bus = {"DUELY_KAFKA_BOOTSTRAP": kafka.bootstrap, "DUELY_KAFKA_TOPIC_PREFIX": "restored-batch."}
    quick = {"DUELY_KAFKA_PARTITIONS": "1", "DUELY_DROP_SWEEP": "PT0.1S", "DUELY_DROP_QUIET": "PT0.1S"}
    with Up(tmp_path, database_url, **bus, **quick) as up:
        api = up.partner()
        shop.job(api, files={"unique_by": ["ref"]})
        inbox, outbox = (up.objects / side / api.id / "checkout" for side in ("input", "output"))
        inbox.mkdir(parents=True)

        def send(refs, **terms):
            return upload(api, [{"ref": ref} for ref in refs], "checkout", **terms)

        approved, cancelled = send("ab", hold=True), send("x", hold=True)
        for path in (approved, cancelled):
            api.until(path, "held")
        backup = dump(up, "batch")
        api.call("POST", f"{approved}/approve")
        api.call("POST", f"{cancelled}/cancel")
        forgotten = send("cd")
        (inbox / "e.csv").write_text("ref\ne\n")
        ends = {approved: "done", cancelled: "cancelled", forgotten: "done"}
        before = {path: api.until(path, state)["counts"] for path, state in ends.items()}
        wait_for((outbox / "e.csv").exists)

        up.process.stop()
        put_back(up, "batch", backup)
        (outbox / "e.csv").unlink()
        up.process.start().ready()
        wait_for(lambda: (found := up.admin.read(RECOVERY))["state"] == "held" and not found["waiting_for"])
        again = send("abcdef")
        (inbox / "g.csv").write_text("ref\ng\n")
        assert "restored" in api.read(again)["waiting_for"]
        assert [one for one in up.admin.read(RECOVERY)["to_do"] if one["service"] == "batch"] == []
        assert len(shop.ledger) == 5

        up.admin.call("POST", f"{RECOVERY}/resume", {})
        assert {path: api.until(path, state)["counts"] for path, state in ends.items()} == before
        assert api.until(again, "done")["counts"]["duplicates"] == 5
        wait_for(lambda: (outbox / "e.csv").exists() and (outbox / "g.csv").exists())
        assert sorted(call.json["payload"]["ref"] for call in shop.calls) == list("abcdefg")
