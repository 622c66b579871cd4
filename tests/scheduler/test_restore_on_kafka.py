"""A scheduler and a notifier that are put back, with a real Kafka to catch up from."""

from uuid import uuid4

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
