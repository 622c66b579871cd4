"""`owner`, `last_run` and `expect_done_within`, on a running Duely."""

from datetime import UTC, datetime
from operator import itemgetter

from tests.scheduler.stage import FAR_OFF
from tests.support.waiting import wait_for


def listed(api, **filters):
    return {one["id"] for one in api.read("/v1/schedules", **filters)["items"]}


def test_schedules_are_listed_by_their_owner(api, job):
    ours, theirs, _ = (
        api.create("/v1/schedules", job="checkout", owner=name, external_id=f"o{name}", **FAR_OFF)
        for name in ("a", "b", None)
    )
    assert (ours["owner"], ours["last_run"], ours["finishing"]) == ("a", None, False)
    assert listed(api, owner="a") == listed(api, owner="a", q="o") == {ours["id"]}
    assert api.patch(f"/v1/schedules/{theirs['id']}", json={"owner": "a"}).json()["owner"] == "a"
    assert listed(api, owner=["a", "c"]) == {ours["id"], theirs["id"]}
    refused = api.patch(f"/v1/schedules/{ours['id']}", json={"expect_done_within": 0})
    assert (refused.status_code, refused.json()["detail"][:18]) == (422, "expect_done_within")


def test_each_kind_of_trouble_is_told_once_and_so_is_its_end(api, receiver):
    mended = []
    urls = {
        "failing": receiver.url("/failing", lambda call: call.reply(200 if mended else 400)),
        "doubtful": receiver.url("/doubtful", lambda call: call.reply() if mended else call.reset()),
        "paused": receiver.url("/paused"),
    }
    api.create("/v1/subscriptions", events=["schedule.*"], webhook={"url": receiver.url("/events")})
    for name, url in urls.items():
        api.create("/v1/jobs", name=name, http={"url": url})
    api.post("/v1/jobs/paused/pause").raise_for_status()
    soon = {"recurrence": {"at": datetime.now(UTC).isoformat()}, "expect_done_within": 1}
    ids = {name: api.create("/v1/schedules", job=name, **soon)["id"] for name in urls}

    def told(what):
        events = {call.json["id"]: call.json for call in receiver.calls if call.path == "/events"}
        return sorted(
            (one["data"] for one in events.values() if one["type"] == f"schedule.{what}"), key=itemgetter("job")
        )

    def shown(name):
        return api.read(f"/v1/schedules/{ids[name]}")

    wait_for(lambda: len(told("overdue")) == 3)
    assert told("overdue")[2]["error"] == "its job is paused"
    assert listed(api, overdue=True) == set(ids.values())
    assert listed(api, overdue=False) == set()
    for name, state in (("failing", "failed"), ("doubtful", "needs_review"), ("paused", "scheduled")):
        wait_for(lambda name=name, state=state: listed(api, last_state=state) == {ids[name]})
        assert api.read(f"/v1/runs/{shown(name)['last_run']['id']}")["state"] == state
    wait_for(lambda: len(told("done")) == 2)
    assert [(shown(name)["state"], shown(name)["finishing"]) for name in ("failing", "paused")] == [
        ("done", False),
        ("done", True),
    ]

    mended.append(True)
    api.post("/v1/jobs/paused/resume").raise_for_status()
    for name in ("failing", "doubtful"):
        api.post(f"/v1/schedules/{ids[name]}/trigger").raise_for_status()
    wait_for(lambda: len(told("recovered")) == len(told("done")) == 3)
    assert [one["job"] for one in told("overdue")] == [one["job"] for one in told("recovered")] == sorted(urls)
    assert listed(api, overdue=False, last_state="done") == set(ids.values())
    edited = api.patch(f"/v1/schedules/{ids['paused']}", json={"owner": "a"}).json()
    assert (edited["last_run"]["state"], edited["finishing"]) == ("done", False)
    assert edited["last_success_at"] == api.read(f"/v1/runs/{edited['last_run']['id']}")["finished_at"]


def test_the_runners_word_clears_a_deadline_that_no_event_has_met(api, duely, job):
    made = api.create("/v1/schedules", job="checkout", expect_done_within="P1D", **FAR_OFF)
    path = f"/v1/schedules/{made['id']}"
    api.post(f"{path}/trigger").raise_for_status()
    done_at = wait_for(lambda: api.read(path)["last_success_at"])
    for deadline, is_told in ((f"'{done_at}'", False), ("due_at", True)):
        duely.query(
            f"INSERT INTO scheduler.deadlines SELECT schedule_id, nominal_at, due_at, {deadline}"
            f" FROM scheduler.occurrences WHERE schedule_id = '{made['id']}'"
        )
        wait_for(
            lambda: not duely.query(f"SELECT count(*) FROM scheduler.deadlines WHERE schedule_id = '{made['id']}'")
        )
        assert duely.query(f"SELECT sequence > 0 FROM scheduler.schedules WHERE id = '{made['id']}'") == is_told
