"""Lists with payloads, the CSV export, and the filter by the time that a run ended."""

import asyncio
import csv
import io
import json
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from functools import partial

import asyncpg
import httpx
import pytest

from duely_platform.formula_guard import restore
from tests.support.runs import at_rest, in_review_cheaply, start
from tests.support.shop import answer
from tests.support.waiting import wait_for

LARGE = """'"' || repeat('x', 250000) || '"'"""


def rows_of(reply, delimiter=","):
    assert reply.headers["content-type"] == "text/csv; charset=utf-8"
    assert reply.text.startswith("\ufeff")
    return list(csv.DictReader(io.StringIO(reply.text[1:], newline=""), delimiter=delimiter))


def test_an_export_has_what_the_api_shows_and_only_the_partners_own(duely, api):
    api.create("/v1/jobs", name="echo", handler="echo")
    payload = '{"total": 19.990,\r\n "name": "Zoë"}'
    made = api.post(
        "/v1/runs", content=f'{{"job": "echo", "payload": {payload}}}', headers={"Content-Type": "application/json"}
    )
    run = at_rest(api, f"/v1/runs/{made.json()['id']}")
    batch = api.call("POST", "/v1/batches", [{"n": 1}], job="echo")["id"]
    api.until(f"/v1/batches/{batch}", "done")

    record, one_off = rows_of(api.get("/v1/runs?format=csv"))
    assert (record["batch_id"], record["index"]) == (batch, str(api.read(f"/v1/runs/{record['id']}")["index"]))
    assert (one_off.pop("payload"), json.loads(one_off.pop("result"))) == (payload, run["result"])
    assert one_off.pop("labels") == ""
    assert one_off == {name: "" if run[name] is None else str(run[name]) for name in one_off}
    assert rows_of(api.get("/v1/runs", params={"format": "csv", "batch_id": batch})) == [record]
    assert rows_of(duely.partner().get("/v1/runs?format=csv")) == []


@pytest.mark.parametrize("delimiter", [",", ";"])
def test_no_cell_of_an_export_runs_as_a_formula(duely, api, delimiter):
    job = api.create("/v1/jobs", name="=job", handler="echo")
    in_review_cheaply(duely, job, 1, external_id="'@ref'", error="E'no\\n+1'", payload="""'"=1;-A1"'""")
    (row,) = rows_of(api.get("/v1/runs", params={"format": "csv", "delimiter": delimiter}), delimiter)
    cells = [row[name] for name in ("job", "external_id", "error", "payload")]
    assert cells == ["'=job", "'@ref", "no\n'+1", "'\"=1;'-A1\""]
    assert list(map(restore, cells)) == ["=job", "@ref", "no\n+1", '"=1;-A1"']


def test_a_page_with_payloads_is_bounded_in_bytes_and_paging_misses_nothing(duely, api):
    job = api.create("/v1/jobs", name="echo", handler="echo")
    ids = in_review_cheaply(duely, job, 20, payload=LARGE, result=LARGE)
    page = api.read("/v1/runs", include="payload")
    assert [len(run["payload"]) for run in page["items"]] == [250_000] * 9
    assert sorted(run["id"] for run in api.items("/v1/runs", include="payload")) == sorted(ids)
    assert len(api.read("/v1/runs", include="payload", limit=3)["items"]) == 3
    assert api.read("/v1/runs", include="payload", state="done") == {"items": [], "next_cursor": None}
    assert "payload" not in api.read("/v1/runs", limit=1)["items"][0]


def test_an_export_streams_with_no_transaction_open_and_one_that_breaks_off_is_an_error(duely, api):
    # Far more than the sockets on the way can hold.
    in_review_cheaply(duely, api.create("/v1/jobs", name="echo", handler="echo"), 400, payload=LARGE)
    cancel = """
        SELECT count(pg_cancel_backend(pid)) FROM pg_stat_activity
        WHERE datname = current_database() AND wait_event_type = 'Lock' AND query LIKE '%AS owner%'"""

    async def fail_the_next_page(blocks):
        connection = await asyncpg.connect(duely.database_url)
        try:
            # A transaction that had read the table would hold this up.
            await connection.execute("BEGIN; SET lock_timeout = '10s'; LOCK runner.runs")
            cancelling = asyncio.to_thread(wait_for, partial(duely.query, cancel))
            return await asyncio.gather(asyncio.to_thread(list, blocks), cancelling, return_exceptions=True)
        finally:
            await connection.close()

    with api.stream("GET", "/v1/runs?format=csv") as reply:
        blocks = reply.iter_bytes()
        assert next(blocks).startswith('\ufeff"id"'.encode())
        with ThreadPoolExecutor(1) as thread:
            ending, cancelled = thread.submit(asyncio.run, fail_the_next_page(blocks)).result()
    assert (type(ending), cancelled) == (httpx.RemoteProtocolError, 1)


@pytest.mark.parametrize("query", ["format=csv&limit=5", "format=csv&cursor=x", "delimiter=;", "include=steps"])
def test_a_parameter_that_would_be_ignored_is_refused(api, query):
    reply = api.get(f"/v1/runs?{query}")
    assert (reply.status_code, reply.json()["detail"].split(":")[0]) == (422, query.split("&")[-1].split("=")[0])


def test_the_time_that_a_run_ended_filters_lists_counts_exports_and_changes(api, shop):
    shop.script = [answer(400)]
    shop.job(api)
    first, second, third = (at_rest(api, start(api)) for _ in range(3))
    api.call("POST", "/v1/jobs/checkout/pause")
    start(api)
    only = {"finished_from": second["finished_at"], "finished_until": second["finished_at"]}

    def ids(**where):
        return [run["id"] for run in api.items("/v1/runs", **where)]

    assert ids(finished_from=second["finished_at"]) == [third["id"], second["id"]]
    assert ids(finished_until=second["finished_at"], include="payload") == [second["id"], first["id"]]
    assert [row["id"] for row in rows_of(api.get("/v1/runs", params={"format": "csv", **only}))] == [second["id"]]
    stats = api.read("/v1/runs/stats", **only)
    assert sum(stats["counts"].values()) == 1
    assert (datetime.now(UTC) - datetime.fromisoformat(stats["complete_since"])) // timedelta(hours=1) == 30 * 24
    assert api.call("POST", "/v1/runs/cancel", **only) == {"count": 0}
    assert api.call("POST", "/v1/runs/retry", only) == {"count": 1}
    assert ids(state="retrying") == [second["id"]]
