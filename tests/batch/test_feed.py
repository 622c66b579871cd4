"""Cancel, `max_failed` and redrive, judged by what the partner's server is asked to do."""

import threading
from collections import Counter

import pytest

from tests.batch.uploads import OK, summary, upload
from tests.support.waiting import wait_for


@pytest.fixture
def every_message_twice(duely):
    duely.query(
        "CREATE FUNCTION batch.twice() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN"
        " EXECUTE format('INSERT INTO %I.outbox (topic, messages, unpacked_bytes) VALUES ($1, $2, $3)',"
        " TG_TABLE_SCHEMA) USING NEW.topic, NEW.messages, NEW.unpacked_bytes; RETURN NULL; END $$"
    )
    for schema in ("batch", "runner"):
        duely.query(
            f"CREATE TRIGGER twice AFTER INSERT ON {schema}.outbox FOR EACH ROW"
            " WHEN (pg_trigger_depth() = 0) EXECUTE FUNCTION batch.twice()"
        )
    yield
    duely.query("DROP FUNCTION batch.twice CASCADE")


def payloads(receiver):
    return [call.json["payload"] for call in receiver.calls]


def test_a_redrive_runs_only_the_failed_once_though_every_message_comes_twice(api, receiver, every_message_twice):
    seen = Counter()

    def answer(call):
        records = call.json["payload"]
        seen.update(records)
        if "doubt" in records:
            call.reply(500)
        else:
            call.reply(200, [{"success": record.islower() or seen[record] > 1} for record in records])

    api.create("/v1/jobs", name="shop", http={"url": receiver.url("/shop", answer)}, records_per_call=4)
    path = upload(api, [*"aBcDefgH", "doubt"], "shop")
    assert api.until(path, "done")["counts"]["failed"] == 3

    first, again = (api.post(f"{path}/redrive", headers={"Idempotency-Key": "monday"}) for _ in range(2))
    assert (first.json()["state"], again.json()) == ("processing", first.json())
    assert [record["response"]["success"] for record in summary(api, path)] == [True] * 8 + [None]
    assert sorted(payloads(receiver)[3:]) == [["B", "D"], ["H"]]
    assert len({call.json["run_id"] for call in receiver.calls}) == 5
    assert api.read(path)["revision"] == 2
    assert api.call("POST", f"{path}/redrive")["state"] == "done"


def test_a_cancel_waits_for_what_is_in_flight_and_a_redrive_runs_the_rest(api, receiver):
    release = threading.Event()
    url = receiver.url("/shop", lambda call: (release.wait(30), call.reply()))
    api.create("/v1/jobs", name="shop", http={"url": url}, concurrency=1)
    path = upload(api, list("abcde"), "shop")
    wait_for(lambda: receiver.calls)

    assert api.call("POST", f"{path}/cancel")["stopping"]
    wait_for(lambda: api.read(path)["counts"]["pending"] == 1)
    [flying] = api.items(f"{path}/records", state="pending")
    assert ([flying["request"]], flying["response"]) == (payloads(receiver), None)
    api.call("POST", f"{path}/redrive", expect=409)
    release.set()
    batch = api.until(path, "cancelled")
    assert (batch["counts"]["succeeded"], batch["counts"]["failed"], batch["stopping"]) == (1, 4, False)
    assert [record["request"] for record in api.read(f"{path}/summary")["records"]] == list("abcde")
    assert api.call("POST", f"{path}/cancel") == batch

    api.call("POST", f"{path}/redrive")
    assert summary(api, path) == [{"request": record, "response": OK} for record in "abcde"]
    assert sorted(payloads(receiver)) == list("abcde")
    api.call("POST", f"{path}/cancel", expect=409)


def test_failures_fail_a_batch_only_past_max_failed(api):
    api.create("/v1/jobs", name="echo", handler="echo")
    sent = [{"success": False}] * 2
    api.until(upload(api, sent, "echo", max_failed=2), "done")

    path = upload(api, sent, "echo", max_failed=1)
    assert "max_failed" in api.until(path, "failed")["error"]
    assert len(api.read(f"{path}/summary")["records"]) == 2
