"""Runs that wait, are declined or are reversed."""

import re

from playwright.sync_api import expect

from tests.console.tab import press
from tests.support.waiting import wait_for


def test_edits_keep_the_fields_that_they_do_not_touch(tab, api, shop):
    job = shop.job(api, wait={"heartbeat": "PT2M"}, declines={"retry_after": ["P3D", "P5D"]})
    tab.open(f"/jobs/{job['id']}/edit")
    tab.main.get_by_text("Speed", exact=True).press("Enter")
    tab.main.get_by_label("Calls at once").fill("7")
    press(tab.main, "Save changes")
    expect(tab.main).to_contain_text("7 calls at once")
    expect(tab.main).to_contain_text("up to 7 days for a report, and up to 2 minutes for each heartbeat")
    expect(tab.main).to_contain_text("HTTP 402 is a decline. A new try follows after 3 days, then 5 days")

    schedule = api.create("/v1/schedules", job="checkout", recurrence={"at": "2090-01-01"}, pause_after_failures=3)
    tab.open(f"/schedules/{schedule['id']}/edit")
    tab.main.get_by_label("Reference").fill("rent")
    press(tab.main, "Save changes")
    expect(tab.main.get_by_role("heading", level=1)).to_have_text("rent")
    expect(tab.main).to_contain_text("After 3 failed orders in a row")


def test_a_batch_shows_a_reversed_record_and_offers_no_redrive_of_it(tab, api, shop):
    shop.job(api)
    batch = "/v1/batches/" + api.call("POST", "/v1/batches", [1, 2], job="checkout")["id"]
    api.until(batch, "done")
    api.call("POST", f"/v1/runs/{shop.ledger[0]}/report", {"outcome": "reversed", "reason": "Mandate cancelled"})
    wait_for(lambda: api.read(batch)["revision"] == 2)
    tab.open(batch.removeprefix("/v1"))
    expect(tab.main).to_contain_text("2 records: 1 succeeded, 1 reversed")
    tab.main.get_by_role("link", name="1 Reversed").press("Enter")
    expect(tab.main.locator(".batch-records tbody tr")).to_have_text([re.compile("Reversed.*Mandate cancelled")])
    expect(tab.main.get_by_role("button", name="Run the failed")).to_have_count(0)
