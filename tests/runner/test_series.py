import pytest

from tests.support.runs import at_rest, start

# Minutes after nine that it was due, seconds late, and its state.
RUNS = [(0, 1, "done"), (59.99, 3, "done"), (30, 2, "failed"), (120, 0.5, "done"), (180, 9, "done"), (-0.01, 9, "done")]
NINE, NOON = "2020-01-01T09:00:00Z", "2020-01-01T12:00:00Z"


def seen(tally):
    return {state: count for state, count in tally["counts"].items() if count}, tally["lateness"]


def test_each_period_counts_its_own_runs_and_their_lateness(duely, api):
    api.create("/v1/jobs", name="other", handler="noop")
    api.create("/v1/jobs", name="checkout", handler="noop")
    for minutes, late, state in RUNS:
        due = f"timestamptz '{NINE}' + interval '{minutes} min'"
        duely.query(
            f"UPDATE runner.ended_runs SET due_at = {due}, started_at = {due} + interval '{late} s', state = '{state}'"
            f" WHERE id = '{at_rest(api, start(api))['id']}'"
        )
    within = {"from": NINE, "until": NOON}
    series = api.read("/v1/runs/series", **within)
    assert seen(series) == ({"done": 3, "failed": 1}, {"p50": 1, "p99": 3})
    assert {period["from"][11:16]: seen(period) for period in series["items"]} == {
        "09:00": ({"done": 2, "failed": 1}, {"p50": 2, "p99": 3}),
        "10:00": ({}, None),
        "11:00": ({"done": 1}, {"p50": 0.5, "p99": 0.5}),
    }
    assert len(api.read("/v1/runs/series", **within, step="PT2H")["items"]) == 2
    assert seen(api.read("/v1/runs/series", **within, job="other")) == ({}, None)
    assert seen(duely.partner().read("/v1/runs/series", **within)) == ({}, None)


def test_a_run_that_still_waits_counts_as_late(api):
    api.create("/v1/jobs", name="checkout", handler="noop")
    api.call("POST", "/v1/jobs/checkout/pause")
    start(api)
    counts, lateness = seen(api.read("/v1/runs/series"))
    assert counts == {"scheduled": 1}
    assert lateness["p99"] > 0


@pytest.mark.parametrize(
    ("query", "detail"),
    [
        ({"step": "0"}, "step: must be at least a second"),
        ({"step": "60"}, "step: gives 1,440 periods"),
        ({"from": NOON, "until": NINE}, "until: must be after from"),
    ],
)
def test_a_series_that_cannot_be_drawn_names_the_field(api, query, detail):
    assert api.call("GET", "/v1/runs/series", expect=422, **query)["detail"].startswith(detail)
