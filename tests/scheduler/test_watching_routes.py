"""`owner`, `last_run` and `expect_done_within`, on a running Duely."""

from tests.scheduler.stage import FAR_OFF

NOW = {"at": "2020-01-01T00:00:00"}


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
