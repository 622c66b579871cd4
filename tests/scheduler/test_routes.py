from datetime import UTC, datetime, timedelta

import pytest

from tests.support.waiting import wait_for

YEARLY = {"cron": "0 9 1 1 *"}


def test_a_schedule_reads_back_as_it_was_made(api, job):
    body = """{"job": "checkout", "payload": {"price": 19.990}, "external_id": "order-17",
        "recurrence": {"every": "P1M"}, "timezone": "europe/london", "start_at": "2090-07-31T08:00:00Z"}"""
    reply = api.post("/v1/schedules", content=body)
    assert reply.status_code == 201, reply.text
    made = reply.json()
    assert made.pop("warnings") == []
    assert made == {
        "labels": {},
        "deleted_at": None,
        "id": made["id"],
        "job": "checkout",
        "job_id": job["id"],
        "payload": {"price": 19.99},
        "external_id": "order-17",
        "recurrence": {"every": "P1M"},
        "timezone": "Europe/London",
        "start_at": "2090-07-31T09:00:00",
        **dict.fromkeys(["calendar", "end_at", "max_runs", "paused_until", "remind_before", "effective_at"]),
        "description": "At 09:00 on the 31st of each month, Europe/London time. "
        "In a shorter month, it runs on the last day.",
        "changes": [],
        "pauses": [],
        "runs_before": 0,
        "pause_after_failures": None,
        "expect_done_within": None,
        "owner": None,
        "overdue_since": None,
        "last_run": None,
        "last_success_at": None,
        "finishing": False,
        "next_nominal_at": "2090-07-31T08:00:00Z",
        "etag": reply.headers["ETag"],
        "on_missed": "recent",
        "missed_after": "PT5M",
        "overlap": "allow",
        "jitter": "PT0S",
        "runs": 0,
        "state": "active",
        "next_at": "2090-07-31T08:00:00Z",
        "last_at": None,
        "error": None,
        "created_at": made["created_at"],
    }
    again = api.get(f"/v1/schedules/{made['id']}")
    assert [again.json()] == api.items("/v1/schedules") == [made]
    assert '{"price": 19.990}' in again.text


@pytest.mark.parametrize("fields", [{}, {"start_at": "1990-01-01"}])
def test_times_before_now_are_not_due(api, job, fields):
    before = datetime.now(UTC)
    made = api.create("/v1/schedules", job=job["id"], recurrence={"every": 3600}, **fields)
    assert before < datetime.fromisoformat(made["next_at"]) <= datetime.now(UTC) + timedelta(hours=1)


def test_a_past_one_off_runs_now(api, job):
    made = api.create("/v1/schedules", job="checkout", recurrence={"at": "2020-01-01"}, payload={"basket": 17})
    [run] = wait_for(lambda: api.items("/v1/runs", schedule_id=made["id"], state="done"))
    assert (run["result"], run["nominal_at"], run["due_at"]) == (
        {"basket": 17},
        "2020-01-01T00:00:00Z",
        made["next_at"],
    )
    assert api.read(f"/v1/schedules/{made['id']}")["state"] == "done"


def test_lists_filter_and_page(api, job):
    other = api.create("/v1/jobs", name="refund", handler="noop")
    first = api.create("/v1/schedules", job="checkout", recurrence=YEARLY, external_id="a")["id"]
    second = api.create("/v1/schedules", job="refund", recurrence={"at": "2020-01-01"})["id"]
    api.until(f"/v1/schedules/{second}", "done")

    def ids(**filters):
        return [item["id"] for item in api.items("/v1/schedules", **filters)]

    assert ids(job="checkout") == ids(state="active") == ids(external_id="a") == [first]
    assert ids(job=other["id"]) == ids(state="done") == [second]
    page = api.read("/v1/schedules", limit=1)
    rest = api.read("/v1/schedules", limit=1, cursor=page["next_cursor"])
    assert ([item["id"] for item in page["items"] + rest["items"]], rest["next_cursor"]) == ([second, first], None)


def test_an_external_id_is_taken_until_its_schedule_is_deleted(api, job):
    body = {"job": "checkout", "recurrence": YEARLY, "external_id": "order-17"}
    path = f"/v1/schedules/{api.create('/v1/schedules', **body)['id']}"
    assert api.call("POST", "/v1/schedules", body, expect=409)["detail"].startswith("external_id: ")
    api.call("DELETE", path, expect=204)
    api.call("GET", path, expect=404)
    api.create("/v1/schedules", **body)


def test_each_partner_has_its_own_external_ids(duely):
    for api in (duely.partner(), duely.partner()):
        api.create("/v1/jobs", name="checkout", handler="noop")
        api.create("/v1/schedules", job="checkout", recurrence=YEARLY, external_id="order-17")


def test_schedules_are_found_by_the_name_that_their_job_has_now(api, job):
    made = api.create("/v1/schedules", job="checkout", recurrence=YEARLY)["id"]
    api.call("PATCH", "/v1/jobs/checkout", {"name": "renamed"})
    api.create("/v1/jobs", name="checkout", handler="noop")
    assert [one["id"] for one in api.items("/v1/schedules", job="renamed")] == [made]
    assert api.items("/v1/schedules", job="checkout") == []


@pytest.mark.parametrize(
    ("fields", "field", "cause"),
    [
        ({"timezone": "Europe/Lundon"}, "timezone", "Europe/London"),
        ({"recurrence": {"cron": "61 9 * * *"}}, "recurrence.cron", "61"),
        ({"recurrence": {"cron": "0 9 30 2 *"}}, "recurrence.cron", "never"),
        ({"recurrence": {"every": 0}}, "recurrence.every", "at least one"),
        ({"recurrence": {"at": "soon"}}, "recurrence.at", "ISO 8601"),
        ({"recurrence": {"at": "2090-01-01"}, "start_at": "2091-01-01"}, "recurrence.at", "before start_at"),
        ({"recurrence": {}}, "recurrence", "exactly one"),
        ({"recurrence": {**YEARLY, "every": "P1D"}}, "recurrence", "exactly one"),
        ({"start_at": "2090-02-30"}, "start_at", "does not exist"),
        ({"job": "chekout"}, "job", "no job named 'chekout'"),
        ({"colour": "red"}, "colour", "unknown field"),
    ],
)
def test_an_error_names_the_field_and_the_cause(api, job, fields, field, cause):
    detail = api.call("POST", "/v1/schedules", {"job": "checkout", "recurrence": YEARLY, **fields}, 422)["detail"]
    assert detail.startswith(f"{field}: ")
    assert cause in detail
    assert api.items("/v1/schedules") == []


def test_malformed_json_is_refused_with_its_place(api):
    reply = api.post("/v1/schedules", content='{"job": "checkout",}')
    assert reply.status_code == 422
    assert reply.json()["detail"].startswith("body: is not valid JSON")
    assert "byte 19" in reply.json()["detail"]
