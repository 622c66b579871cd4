"""The audit entries of schedules, and which keys may change the orders of a job with `second_approver`."""

from tests.scheduler.stage import FAR_OFF
from tests.support.processes import Api

PATH = "/v1/schedules"
FIRST = "2090-01-01T09:00:00Z"
PAST = {"recurrence": {"cron": "0 9 1 1 *"}, "start_at": "2020-01-01"}
TWO_YEARS = {"from": "2020-01-01", "until": "2021-06-01"}


def entries(api, subject):
    return api.items("/v1/audit", subject=subject)[::-1]


def test_the_log_says_who_changed_a_price_also_in_bulk(duely, api, job):
    item = {"job": "checkout", "external_id": "a", "payload": {"price": 1}, **FAR_OFF}
    id_ = api.create(f"{PATH}/bulk", schedules=[item, item | {"external_id": "b"}])["items"][0]["id"]
    with Api(duely.url, api.create("/v1/keys", name="ann", role="operate")["api_key"]) as ann:
        for _ in range(2):
            ann.create(f"{PATH}/bulk", schedules=[item | {"payload": {"price": 2}}], on_conflict="update")
    api.call("PATCH", f"{PATH}/{id_}", {"payload": {"price": 3}, "effective_at": "2091-01-01"})

    made, edited, dated = entries(api, id_)
    assert (made["action"], made["after"]["payload"]) == ("schedule.create", {"price": 1})
    assert (edited["key_name"], edited["before"], edited["after"]) == (
        "ann",
        {"payload": {"price": 1}},
        {"payload": {"price": 2}},
    )
    assert [one["payload"] for one in dated["after"]["changes"]] == [{"price": 3}]
    listed = [
        (one["action"], one["after"].get("count"))
        for one in api.items("/v1/audit")
        if one["action"].startswith("schedule")
    ]
    assert listed == [("schedule.edit", None), ("schedule.create_many", 1), ("schedule.create_many", 2)]


def test_each_change_has_one_entry_and_a_repeat_has_none(api, job):
    made = api.create(PATH, job="checkout", **PAST)
    path, override = f"{PATH}/{made['id']}", f"/overrides/{made['next_nominal_at']}"
    for method, end, body in [
        ("PATCH", "", {"missed_after": "PT1H"}),
        ("POST", "/pause", None),
        ("POST", "/resume", None),
        ("PUT", override, {"payload": 5}),
        ("POST", "/backfill", TWO_YEARS | {"dry_run": True}),
        ("POST", "/backfill", TWO_YEARS),
    ]:
        for _ in range(2):
            api.call(method, path + end, body)
    api.call("DELETE", path + override)
    api.call("POST", f"{path}/trigger")
    api.call("DELETE", path)

    log = {one["action"].removeprefix("schedule."): one for one in entries(api, made["id"])}
    assert list(log) == [
        "create",
        "edit",
        "pause",
        "resume",
        "override",
        "backfill",
        "remove_override",
        "trigger",
        "delete",
    ]
    assert len(entries(api, made["id"])) == len(log)
    assert (log["edit"]["before"], log["edit"]["after"]) == ({"missed_after": "PT5M"}, {"missed_after": "PT1H"})
    assert (log["override"]["after"]["override"]["payload"], log["backfill"]["after"]["count"]) == (5, 2)


def test_an_operate_key_can_only_stop_the_orders_of_a_job_with_a_second_approver(duely, api, job):
    api.create("/v1/jobs", name="pay", handler="echo", files={"second_approver": True})
    new = {"job": "pay", "external_id": "a", **FAR_OFF}
    path, free = (f"{PATH}/{api.create(PATH, **one)['id']}" for one in (new, {"job": "checkout", **FAR_OFF}))
    override = f"{path}/overrides/{FIRST}"
    with Api(duely.url, api.create("/v1/keys", name="ann", role="operate")["api_key"]) as ann:
        ann.call("PUT", override, {"skip": True})
        ann.call("POST", f"{path}/pause")
        for request in [
            ("POST", PATH, new | {"external_id": "b"}),
            ("POST", f"{PATH}/bulk", {"schedules": [new | {"external_id": "b"}]}),
            ("POST", f"{PATH}/bulk", {"schedules": [new | {"payload": 9}], "on_conflict": "update"}),
            ("PATCH", path, {"payload": 9}),
            ("PATCH", path, {"recurrence": {"every": "PT1M"}}),
            ("PATCH", free, {"job": "pay"}),
            ("PATCH", path, {"job": "checkout"}),
            ("POST", f"{PATH}/bulk", {"schedules": [new | {"job": "checkout"}], "on_conflict": "update"}),
            ("PUT", override, {"payload": 9}),
            ("PUT", override, {"due_at": "2089-01-01"}),
            ("DELETE", override),
            ("POST", f"{path}/pause", {"until": "2089-01-01"}),
            ("POST", f"{path}/resume"),
            ("DELETE", f"{path}/pauses/2089-01-01"),
            ("POST", f"{path}/trigger"),
            ("POST", f"{path}/backfill", TWO_YEARS),
        ]:
            assert "needs the role admin" in ann.call(*request, expect=403)["detail"], request
        ann.call("POST", f"{free}/trigger")
        other = {"job": "checkout", "external_id": "c", **FAR_OFF}
        api.create("/v1/jobs", name="ship", handler="echo")
        for job_name in ("checkout", "ship"):
            ann.create(f"{PATH}/bulk", schedules=[other | {"job": job_name}], on_conflict="update")
        assert ann.call("PATCH", free, {"job": "ship"})["job"] == "ship"
        api.call("POST", f"{path}/trigger")
        ann.call("DELETE", path)
