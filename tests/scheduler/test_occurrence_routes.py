"""A schedule's upcoming occurrences, overrides and history, through a running Duely."""

from tests.scheduler.stage import FAR_OFF
from tests.support.runs import at_rest
from tests.support.waiting import wait_for


def test_upcoming_pages_through_overrides_and_stops_at_max_runs(api, job):
    path = "/v1/schedules/" + api.create("/v1/schedules", job=job["name"], max_runs=3, **FAR_OFF)["id"]
    api.call("PUT", f"{path}/overrides/2090-01-01T09:00:00Z", {"skip": True})
    api.call("PUT", f"{path}/overrides/2090-01-03T09:00:00Z", {"due_at": "2090-01-02T08:00"})
    first = api.read(f"{path}/upcoming", limit=2)
    second = api.read(f"{path}/upcoming", limit=2, cursor=first["next_cursor"])
    due = [item["due_at"] for item in first["items"] + second["items"]]
    assert due == ["2090-01-02T08:00:00Z", "2090-01-02T09:00:00Z", "2090-01-04T09:00:00Z"]
    assert api.read(f"{path}/upcoming", skipped=True)["items"][0]["skip"]
    api.call("DELETE", f"{path}/overrides/2090-01-01T09:00:00Z", expect=204)
    assert api.read(path)["next_at"] == "2090-01-01T09:00:00Z"
    api.call("PUT", f"{path}/overrides/2090-01-01T10:00:00Z", {"skip": True}, expect=404)


def test_paused_dates_are_listed_on_request_and_one_pause_is_called_off_alone(api, job):
    path = "/v1/schedules/" + api.create("/v1/schedules", job=job["name"], max_runs=3, **FAR_OFF)["id"]
    for first, back in ((2, 4), (3, 5), (6, 7), (20, 25)):
        api.call("POST", f"{path}/pause", {"from": f"2090-01-{first:02}", "until": f"2090-01-{back:02}"})

    def days(**query):
        page = api.read(f"{path}/upcoming", limit=2, **query)
        rest = days(**query | {"cursor": page["next_cursor"]}) if page["next_cursor"] else []
        return [(int(one["cycle"][8:]), one["paused"]) for one in page["items"]] + rest

    assert days() == [(1, False), (5, False), (7, False)]
    assert days(paused=True) == [(1, False), (2, True), (3, True), (4, True), (5, False), (6, True), (7, False)]
    api.call("DELETE", f"{path}/pauses/2090-01-02", expect=204)
    api.call("DELETE", f"{path}/pauses/2090-01-02", expect=404)
    assert days(paused=True) == [(1, False), (2, False), (3, True), (4, True), (5, False)]

    moved = api.call("PUT", f"{path}/overrides/2090-01-02T09:00:00Z", {"due_at": "2090-01-03T08:00"})
    assert (moved["moved"], moved["own_payload"], moved["paused"]) == (True, False, True)
    api.call("POST", f"{path}/pause")
    assert days() == []
    assert [one["paused"] for one in api.read(f"{path}/upcoming", paused=True, limit=30)["items"]] == [True] * 30


def test_history_has_each_run_and_skip_and_outlives_the_schedule(duely, api, job):
    path = "/v1/schedules/" + api.create("/v1/schedules", job=job["name"], payload=1, recurrence={"every": 1})["id"]
    wait_for(lambda: api.items(f"{path}/occurrences"))
    assert api.call("POST", f"{path}/pause")["state"] == "paused"
    fired = api.items(f"{path}/occurrences")[-1]
    api.call("PUT", f"{path}/overrides/{fired['nominal_at']}", {"skip": True}, expect=409)
    wait_for(lambda: api.call("PATCH", path, {"payload": 2}) and api.items(f"{path}/occurrences")[0]["reason"])
    extra = api.call("POST", f"{path}/trigger", expect=201)
    wait_for(lambda: api.get(f"/v1/runs/{extra['run_id']}").is_success)
    assert [at_rest(api, f"/v1/runs/{one['run_id']}")["result"] for one in (fired, extra)] == [1, 2]
    api.call("DELETE", path)
    history = api.items(f"{path}/occurrences")
    assert {(one["origin"], one["reason"]) for one in history} == {("rule", None), (None, "paused"), ("trigger", None)}
    duely.partner().call("GET", f"{path}/occurrences", expect=404)
