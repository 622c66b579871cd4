"""A scheduler and a notifier that are put back, with a real Kafka to catch up from."""

import time
from uuid import uuid4

import pytest

from tests.scheduler.stage import FAR_OFF
from tests.support.processes import Up
from tests.support.waiting import wait_for

# Parents come before the tables that refer to them, since they were made first.
EACH_TABLE = """DO $$ DECLARE own record; BEGIN
    FOR own IN SELECT oid::regclass AS name, 'public.backup_' || oid AS backup, (
            SELECT string_agg(quote_ident(attname), ', ') FROM pg_attribute
            WHERE attrelid = oid AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
        ) AS columns FROM pg_class
        WHERE relkind = 'r' AND relnamespace::regnamespace::text IN ('scheduler', 'notifier') ORDER BY oid
    LOOP EXECUTE format('{}', own.name, own.backup, own.columns); END LOOP;
END $$"""
BACK_UP = EACH_TABLE.format("CREATE TABLE %2$s AS SELECT %3$s FROM %1$s")
PUT_BACK = EACH_TABLE.format("DELETE FROM %1$s; INSERT INTO %1$s (%3$s) OVERRIDING SYSTEM VALUE TABLE %2$s")


def test_what_partners_did_since_the_backup_holds_and_no_order_or_event_is_doubled(
    tmp_path, database_url, kafka, shop, receiver
):
    bus = {"KAFKA_BOOTSTRAP": kafka.bootstrap, "KAFKA_TOPIC_PREFIX": f"{uuid4().hex}.", "KAFKA_PARTITIONS": "1"}
    with Up(tmp_path, database_url, **{f"DUELY_{name}": value for name, value in bus.items()}) as duely:
        api = duely.partner()
        shop.job(api)
        hook = receiver.url("/hook", lambda call: call.reply(200))
        subscription = api.create("/v1/subscriptions", webhook={"url": hook}, events=["schedule.deleted"])
        edited, deleted = (api.create("/v1/schedules", job="checkout", **FAR_OFF)["id"] for _ in range(2))
        duely.query(BACK_UP)

        api.call("PATCH", f"/v1/schedules/{edited}", {"recurrence": {"cron": "0 17 * * *"}})
        api.call("PUT", f"/v1/schedules/{edited}/overrides/2090-01-02T17:00:00Z", {"skip": True})
        upcoming = api.read(f"/v1/schedules/{edited}/upcoming")
        api.call("DELETE", f"/v1/schedules/{deleted}")
        plan = {"job": "checkout", "recurrence": {"every": "PT1S"}, "max_runs": 2}
        made = api.post("/v1/schedules", json=plan, headers={"Idempotency-Key": "plan"}).json()["id"]
        wait_for(lambda: len(shop.ledger) == 2 and receiver.calls_to("/hook"))
        duely.process.stop()
        duely.query(PUT_BACK)
        duely.process.start().ready()

        def shown():
            return duely.admin.read("/v1/admin/recovery")

        wait_for(lambda: len(shown()["to_do"]) == 2)
        assert {one["code"] for one in shown()["to_do"]} == {"last_schedule_changes", "forgotten_subscription_changes"}
        assert api.post(f"/v1/subscriptions/{subscription['id']}/test").status_code == 409
        assert len(receiver.calls_to("/hook")) == 1
        wait_for(lambda: duely.admin.post("/v1/admin/recovery/resume", json={}).is_success)

        assert api.read(f"/v1/schedules/{edited}/upcoming") == upcoming
        assert api.get(f"/v1/schedules/{deleted}").status_code == 404
        assert api.post("/v1/schedules", json=plan, headers={"Idempotency-Key": "plan"}).status_code == 409
        assert api.read(f"/v1/schedules/{made}")["state"] == "done"
        assert sorted(one["run_id"] for one in api.items(f"/v1/schedules/{made}/occurrences")) == sorted(shop.ledger)
        wait_for(lambda: len(receiver.calls_to("/hook")) == 2)
        assert len({call.json["id"] for call in receiver.calls_to("/hook")}) == 1


@pytest.mark.long
def test_what_is_done_before_the_right_kafka_and_the_gateway_are_heard_charges_nobody(
    tmp_path, database_url, kafka, shop
):
    prefix = f"{uuid4().hex}."
    bus = {"KAFKA_BOOTSTRAP": kafka.bootstrap, "KAFKA_TOPIC_PREFIX": prefix, "KAFKA_PARTITIONS": "1"}
    with Up(tmp_path, database_url, **{f"DUELY_{name}": value for name, value in bus.items()}) as duely:
        api, other = duely.partner(), duely.partner()
        shop.job(api)
        often = {"job": "quiet", "recurrence": {"every": "PT1S"}, "on_missed": "all"}
        for one in (api, other):
            one.create("/v1/jobs", name="quiet", handler="noop")
        paused, suspended = (one.create("/v1/schedules", **often)["id"] for one in (api, other))
        edited = api.create("/v1/schedules", job="checkout", **FAR_OFF)["id"]
        duely.query(BACK_UP)

        def make(key, **fields):
            reply = api.post("/v1/schedules", json={"job": "checkout", **fields}, headers={"Idempotency-Key": key})
            return reply.raise_for_status().json()["id"]

        def held():
            found = duely.admin.read("/v1/admin/recovery")
            return found["state"] == "held" and not found["waiting_for"] and found

        def start_on(topics):
            duely.process.env["DUELY_KAFKA_TOPIC_PREFIX"] = topics
            duely.process.start().ready()

        for id_ in (paused, edited):
            api.call("POST", f"/v1/schedules/{id_}/pause", {})
        duely.admin.call("PATCH", f"/v1/admin/partners/{other.id}", {"suspended": True})
        stopped_at = duely.query("SELECT now()::text")
        plan = {"recurrence": {"every": "PT1S"}, "max_runs": 2}
        unwanted, first = make("unwanted", **FAR_OFF), make("plan", **plan)
        unwanted_too = make("unwanted too", **FAR_OFF, external_id="order-1")
        named = make("named", **FAR_OFF, external_id="order-2")
        wait_for(lambda: len(shop.ledger) == 2)
        duely.process.stop()
        duely.query(PUT_BACK)

        start_on(f"wrong.{prefix}")
        assert "due_cycles" in [one["code"] for one in wait_for(held)["to_do"]]
        second = make("plan", **plan)
        api.call("DELETE", f"/v1/schedules/{make('unwanted', **FAR_OFF)}")
        api.call("DELETE", f"/v1/schedules/{make('unwanted too', **FAR_OFF, external_id='order-1')}")
        named_again = make("named", **FAR_OFF, external_id="order-2")
        api.call("PATCH", f"/v1/schedules/{edited}", {"labels": {"lacks": "the pause"}})
        duely.process.stop()

        # The gateway's news of the suspension is slow to come.
        duely.query("DELETE FROM scheduler.suspensions")
        duely.query("DELETE FROM scheduler.partners")
        duely.query("DELETE FROM scheduler.partner_copies")
        duely.query("ALTER TABLE scheduler.suspensions ADD CONSTRAINT away CHECK (false)")
        start_on(prefix)
        wait_for(lambda: api.read(f"/v1/schedules/{paused}")["state"] == "paused")
        time.sleep(2)
        duely.query("ALTER TABLE scheduler.suspensions DROP CONSTRAINT away")
        to_do = {one["code"]: [name[:36] for name in one["subjects"]] for one in wait_for(held)["to_do"]}
        duely.admin.call("POST", "/v1/admin/recovery/resume", {})

        late = f"SELECT count(*) FROM scheduler.occurrences WHERE due_at > '{stopped_at}' AND schedule_id = "
        assert [duely.query(f"{late}'{id_}'") for id_ in (paused, suspended, second)] == [0, 0, 0]
        assert (set(to_do["schedules_made_twice"]), to_do["paused_schedules"]) == ({second, named_again}, [edited])
        assert api.read(f"/v1/schedules/{named_again}")["error"].endswith(named)
        assert api.read(f"/v1/schedules/{second}")["error"].endswith(first)
        assert [api.get(f"/v1/schedules/{id_}").status_code for id_ in (unwanted, unwanted_too)] == [404, 404]
        assert len(shop.ledger) == 2
