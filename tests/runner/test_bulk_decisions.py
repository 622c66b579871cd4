"""Totals, what each run allows, and one decision on several runs."""

from uuid import uuid4

import pytest

from duely_runner.runs.amounts import MoneyFields, of_payload, shown
from tests.support.runs import at_rest, in_review_cheaply, start
from tests.support.shop import answer, charge

VERDICTS = ["applied", "not_applied", "not_applied_retry"]


@pytest.mark.parametrize(
    ("payload", "has_records", "expected"),
    [
        ('{"sum": 19.990, "currency": "eur"}', False, [("EUR", "19.990")]),
        ('{"sum": "1.234,50"}', False, [(None, "1234.50")]),
        ('[{"sum": 0.1}, {"sum": 0.2}, {"sum": 1, "currency": "GBP"}]', True, [(None, "0.3"), ("GBP", "1")]),
        ('[{"sum": 1}, {"amount": 2}]', True, []),
        *((text, False, []) for text in ("null", '[{"sum": 1}]', '{"sum": {}}', '{"sum": "\\ud800"}', None)),
    ],
)
def test_an_amount_is_read_exactly_or_not_at_all(payload, has_records, expected):
    sums = of_payload(payload, has_records, MoneyFields(uuid4(), "pay", "sum", None, ","))
    assert [(one.currency, one.total) for one in shown(sums)] == expected


def test_totals_group_by_cause_and_stop_at_ten_thousand(duely, api, shop):
    job = shop.job(api)
    payload = """'{"amount": 0.10, "currency": "EUR"}'"""
    in_review_cheaply(duely, job, 3, error="'HTTP 500: request ' || n", payload=payload, external_id="'rent'")
    in_review_cheaply(duely, job, 1, error="'no reply; last check: HTTP 500'")
    groups = api.read("/v1/runs/totals", state="needs_review")["groups"]
    assert [(one["cause"], one["count"], one["amounts"], one["without_amount"]) for one in groups] == [
        ("HTTP 500", 3, [{"currency": "EUR", "total": "0.30"}], 0),
        ("no reply", 1, [], 1),
    ]
    for group in groups:
        assert [run["cause"] for run in api.items("/v1/runs", cause=group["cause"], include="actions")] == [
            group["cause"]
        ] * group["count"]
    assert duely.partner().read("/v1/runs/totals") == {"count": 0, "more": False, "groups": []}
    in_review_cheaply(duely, job, 9997, state="'done'", unsettled="false", finished_at="now()")
    totals = api.read("/v1/runs/totals")
    assert (totals["count"], totals["more"]) == (10_000, True)


def test_named_runs_are_decided_as_they_were_seen_and_as_their_actions_say(duely, api, shop):
    shop.script = [answer(400), answer(400), charge]
    job = shop.job(api)
    failed = at_rest(api, start(api))["id"]
    closed, doubt = in_review_cheaply(duely, job, 2)
    (early,) = in_review_cheaply(duely, job, 1, deadline="now() + interval '1 hour'")
    (disputed,) = in_review_cheaply(duely, job, 1, disputed="true")
    api.call("POST", f"/v1/runs/{closed}/resolve", {"outcome": "not_applied"})
    offered = {run["id"]: (run["actions"], run["bulk_actions"]) for run in api.items("/v1/runs", include="actions")}
    assert offered == {
        failed: (["retry"], ["retry"]),
        closed: (["retry"], []),
        doubt: (VERDICTS, VERDICTS),
        early: (["applied"], ["applied"]),
        disputed: (VERDICTS, []),
    }

    items = [{"id": id_, "attempt": 1} for id_ in (failed, closed, doubt, str(uuid4()))]
    request = {"action": "retry", "items": items, "note": "Mended"}
    assert [one["status"] for one in api.call("POST", "/v1/runs/decide", request)["items"]] == [200, 409, 409, 404]
    assert api.until(f"/v1/runs/{failed}", "failed")["decisions"][0]["note"] == "Mended"
    assert "latest is 2" in api.call("POST", "/v1/runs/decide", request)["items"][0]["error"]
    assert (len(shop.calls), shop.ledger) == (2, [])
    api.call("POST", "/v1/runs/decide", {**request, "items": items[:1] * 2}, 422)

    assert api.delete("/v1/jobs/checkout").is_success
    after = api.read(f"/v1/runs/{failed}/actions")
    assert (after["job_state"], after["actions"]) == ("deleted", [])
    assert duely.partner().get(f"/v1/runs/{failed}/actions").status_code == 404
