"""Labels on runs, and the filters `label`, `q` and repeated values."""

import json

import pytest

from tests.runner.test_finding import rows_of
from tests.support.runs import at_rest, in_review_cheaply
from tests.support.waiting import wait_for


def paused_job(api, name="pay"):
    job = api.create("/v1/jobs", name=name, handler="noop")
    api.call("POST", f"/v1/jobs/{name}/pause")
    return job


def found(api, **where):
    """The ids, once the list, the stats and the export have agreed on them."""
    ids = [run["id"] for run in api.items("/v1/runs", **where)]
    assert sum(api.read("/v1/runs/stats", **where)["counts"].values()) == len(ids)
    export = api.get("/v1/runs", params={"format": "csv", **where})
    assert export.is_success, (where, export.text)
    assert [row["id"] for row in rows_of(export)] == ids
    return ids


def test_a_one_offs_labels_and_reference_reach_the_call_the_api_and_the_export(api, shop):
    api.create("/v1/jobs", name="pay", http={"url": shop.url})
    labels = {"customer": "Zoë", "plan": ""}
    run = api.create("/v1/runs", job="pay", external_id=" ref-1 ", labels=labels)
    at_rest(api, f"/v1/runs/{run['id']}")
    plain = at_rest(api, f"/v1/runs/{api.create('/v1/runs', job='pay')['id']}")
    assert (run["labels"], run["external_id"], plain["labels"]) == (labels, "ref-1", {})
    assert [(call.json["labels"], call.json["external_id"]) for call in shop.calls] == [(labels, "ref-1"), ({}, None)]
    without, labelled = rows_of(api.get("/v1/runs?format=csv"))
    assert (list(labelled)[-1], json.loads(labelled["labels"]), without["labels"]) == ("labels", labels, "")


def test_q_finds_by_the_start_and_label_by_the_whole(duely, api):
    paused_job(api)
    paused_job(api, "other")
    given = [
        {"external_id": "Straße-1", "labels": {"shop": "Örebro", "city": "örebro"}},
        {"external_id": "x%_\\y", "labels": {"shop": "örebro", "at": "z:30"}},
        {"external_id": "xaby", "job": "other"},
    ]
    first, second, third = (api.create("/v1/runs", **{"job": "pay", **one})["id"] for one in given)
    for where, wanted in [
        ({"q": " STRASSE-"}, [first]),
        ({"q": "ÖRE"}, [second, first]),
        ({"q": "rebro"}, []),
        ({"q": "shop"}, []),
        ({"q": "x%"}, [second]),
        ({"q": "x%_\\"}, [second]),
        ({"q": "x_"}, []),
        ({"q": third[:11].upper()}, [third]),
        ({"q": first, "label": "shop:Örebro"}, [first]),
        ({"q": " "}, [third, second, first]),
        ({"q": "x", "job": "other"}, [third]),
        ({"label": "shop:örebro"}, [second]),
        ({"label": "shop:öre"}, []),
        ({"label": ["shop:örebro", "at:z:30"]}, [second]),
        ({"label": ["shop:örebro", "shop:Örebro"]}, []),
        ({"label": "city:örebro", "q": "x"}, []),
        ({"job": ["pay", "other"], "external_id": ["xaby", "Straße-1"]}, [third, first]),
    ]:
        assert found(api, **where) == wanted, where
    stranger = duely.partner()
    assert found(stranger, q=first) == found(stranger, q="x") == []

    assert api.call("POST", "/v1/runs/cancel", {"label": "at:z:30", "job": ["pay", "other"]}) == {"count": 1}
    assert api.call("POST", "/v1/runs/cancel", q="xa") == {"count": 1}
    assert found(api, state="cancelled") == [third, second]
    assert found(api, state=["cancelled", "scheduled"]) == [third, second, first]


@pytest.mark.parametrize("where", [{"q": " "}, {"state": []}, {"job": "pay", "label": []}, {"label": "no colon"}])
def test_a_filter_that_says_nothing_cancels_nothing(api, where):
    paused_job(api)
    run = api.create("/v1/runs", job="pay")
    api.call("POST", "/v1/runs/cancel", where, expect=422)
    assert api.read(f"/v1/runs/{run['id']}")["state"] == "scheduled"


def test_pages_of_a_search_are_whole_and_in_order_over_busy_and_quiet_days(duely, api):
    job = paused_job(api)
    # Three days with few runs, around one with so many that it is read in order. Many are due at one instant.
    due = "timestamptz '2030-01-02Z' + interval '8 h' * CASE WHEN n <= 2400 THEN n % 3 ELSE n % 4 * 3 - 3 END"
    in_review_cheaply(duely, job, 2600, due_at=due, external_id="CASE WHEN n % 10 = 0 THEN 'x' ELSE 'a' END || n")
    duely.query(f"""
        INSERT INTO runner.run_terms (partner_id, run_id, due_at, term)
        SELECT partner_id, id, due_at, (external_id || suffix)::bytea FROM runner.runs, unnest(ARRAY['', '+']) AS suffix
        WHERE job_id = '{job["id"]}'""")
    runs = api.items("/v1/runs")
    for where in [{"q": "a"}, {"q": "x", "job": "pay"}, {"q": "a", "until": "2030-01-02T08:00:00Z"}]:
        wanted = [
            run["id"]
            for run in runs
            if where["q"] in (run["id"][0], run["external_id"][0]) and run["due_at"] <= where.get("until", "3")
        ]
        assert [run["id"] for run in api.items("/v1/runs", **where)] == wanted, where


def test_an_event_carries_the_labels(api, receiver):
    api.create("/v1/subscriptions", events=["run.done"], webhook={"url": receiver.url("/events")})
    api.create("/v1/jobs", name="pay", handler="noop")
    api.create("/v1/runs", job="pay", labels={"customer": "4711"})
    [call] = wait_for(lambda: receiver.calls)
    assert call.json["data"]["labels"] == {"customer": "4711"}


def test_a_filter_and_a_term_that_seldom_meet_lose_no_run_between_their_steps(duely, api):
    due = "timestamptz '2030-01-02Z' - n * interval '1 s'"
    # Each side has more than its first steps. The job's runs match around where those end.
    matching = (1, *range(493, 499), *range(1492, 1502), 1700)
    job = paused_job(api)
    in_review_cheaply(
        duely, job, 1700, due_at=due, external_id=f"CASE WHEN n IN {matching} THEN 'order-' ELSE 'x' END || n"
    )
    in_review_cheaply(
        duely, paused_job(api, "busy"), 1700, due_at=due + " - interval '1 ms'", external_id="'order-busy'"
    )
    duely.query(f"""
        INSERT INTO runner.run_terms (partner_id, run_id, due_at, term)
        SELECT partner_id, id, due_at, external_id::bytea FROM runner.runs WHERE partner_id = '{api.id}'""")
    assert [run["external_id"] for run in api.items("/v1/runs", q="order", job="pay")] == [
        f"order-{n}" for n in matching
    ]
