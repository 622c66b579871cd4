"""`?dry_run=true` on the routes that make and edit jobs, schedules and subscriptions."""

import pytest

from duely import Client

TRY = {"dry_run": "true"}
DAILY = {"cron": "0 9 * * *"}


def everything(api):
    return [api.items(f"/v1/{kind}") for kind in ("jobs", "schedules", "subscriptions", "audit")]


@pytest.mark.parametrize(
    ("path", "new", "edit"),
    [
        ("/v1/jobs", {"name": "other", "handler": "echo", "concurrency": 2}, {"concurrency": 3}),
        ("/v1/schedules", {"job": "rent", "recurrence": DAILY, "max_runs": 2}, {"max_runs": 3}),
        (
            "/v1/subscriptions",
            {"events": ["*"], "webhook": {"url": "http://127.0.0.1:9/events"}, "enabled": False},
            {"events": ["run.*"]},
        ),
    ],
)
def test_it_answers_with_the_difference_and_changes_nothing(api, path, new, edit):
    api.create("/v1/jobs", name="rent", handler="echo")
    (field,) = edit
    earlier = everything(api)
    tried = api.post(path, json=new, params=TRY, headers={"Idempotency-Key": "k"}).json()
    assert (tried["dry_run"]["before"], tried["dry_run"]["after"][field], tried["etag"]) == ({}, new[field], "")
    assert "whsec_" not in str(tried)
    assert everything(api) == earlier

    own = f"{path}/{api.post(path, json=new, headers={'Idempotency-Key': 'k'}).json()['id']}"
    assert api.post(path, json=new, params=TRY, headers={"Idempotency-Key": "k"}).status_code in (201, 409)
    earlier = everything(api)
    assert api.patch(own, json=edit, params=TRY).json()["dry_run"] == {"before": {field: new[field]}, "after": edit}
    assert api.patch(own, json={field: new[field]}, params=TRY).json()["dry_run"] == {"before": {}, "after": {}}
    assert everything(api) == earlier
    api.patch(own, json=edit)
    assert api.read(own)[field] == edit[field]


def test_a_job_can_be_assumed_only_in_a_dry_run(api):
    api.create("/v1/jobs", name="strict", handler="echo", payload_schema={"type": "object"})
    for job in ("coming", "strict"):
        new = {"job": job, "recurrence": DAILY, "payload": 7}
        assert api.post("/v1/schedules", json=new, params=TRY).status_code == 422
        assert api.post("/v1/schedules", json=new, params={"assume_job": "true"}).status_code == 422
        assert api.post("/v1/schedules", json=new, params=TRY | {"assume_job": "true"}).json()["job"] == job
    assert api.items("/v1/schedules") == []


def test_the_client_tries_each_kind(duely, api):
    with Client(duely.url, api.key) as client:
        client.jobs.create("rent", handler="echo")
        earlier = everything(api)
        assert client.jobs.dry_run({"timeout": 60}, "rent")["dry_run"]["after"] == {"timeout": "PT1M"}
        assert client.schedules.dry_run({"job": "new", "recurrence": DAILY}, assume_job=True)["job"] == "new"
        hook = {"events": ["*"], "webhook": {"url": "http://127.0.0.1:9/"}}
        assert client.subscriptions.dry_run(hook)["dry_run"]["after"]["events"] == ["*"]
    assert everything(api) == earlier
