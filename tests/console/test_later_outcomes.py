"""Runs that wait, are declined or are reversed."""

import re

from playwright.sync_api import expect

from tests.cli.steps_in_doubt import step_states, with_an_undo_in_doubt, with_two_steps_in_doubt
from tests.console.tab import MARKUP, press
from tests.support.runs import start
from tests.support.shop import answer
from tests.support.waiting import wait_for


def test_a_run_is_followed_from_a_decline_through_a_wait_to_a_reversal(tab, api, shop):
    shop.script = [answer(402), answer(202)]
    shop.job(api, wait={}, declines={"retry_after": ["P3D"]})
    api.until(path := start(api), "retrying")
    page, actions, titles = path.removeprefix("/v1"), tab.main.get_by_role("button"), tab.main.locator("li strong")
    tab.open(page)
    expect(titles).to_have_text(["Due", "Attempt 1", "Next try"])
    press(tab.main, "Try again now")
    press(tab.dialog, "Try again")

    api.until(path, "waiting")
    api.call("POST", f"{path}/heartbeat", {"progress": MARKUP})
    tab.open(page)
    tab.shows_markup_as_text()
    expect(actions).to_have_text(["Resolve", "Cancel the run"])
    expect(titles).to_have_text(["Due", "Attempt 1 (try 1)", "Retried", "Attempt 2 (try 2)", "The wait times out"])
    expect(tab.main).to_contain_text(shop.calls[1].headers["Idempotency-Key"])
    press(tab.main, "Resolve")
    expect(tab.dialog.get_by_role("radio")).to_have_count(1)
    tab.dialog.get_by_role("radio").check()
    press(tab.dialog, "Confirm")

    api.until(path, "done")
    api.call("POST", f"{path}/report", {"outcome": "reversed", "try": 2, "reason": "Mandate cancelled"})
    tab.open("/")
    expect(tab.main.get_by_role("link", name=re.compile(r"^Runs 1 0 done, 1 reversed"))).to_be_visible()
    expect(tab.main.locator(".chart rect.bad")).to_have_count(1)
    tab.open("/runs?state=reversed")
    expect(tab.main.get_by_label("State")).to_have_value("reversed")
    tab.main.get_by_role("link", name=path[9:17]).click()
    expect(tab.main.get_by_role("listitem").last).to_contain_text(re.compile(r"Report \(try 2\)ReversedMandate"))
    expect(actions).to_have_count(0)


def test_edits_keep_the_fields_that_they_do_not_touch(tab, api, shop):
    job = shop.job(api, wait={"heartbeat": "PT2M"}, declines={"retry_after": ["P3D", "P5D"]})
    tab.open(f"/jobs/{job['id']}/edit")
    tab.main.get_by_label("Calls at once").fill("7")
    press(tab.main, "Save changes")
    expect(tab.main).to_contain_text("7 calls at once")
    expect(tab.main).to_contain_text("up to 7 days for a report, and up to 2 minutes for each heartbeat")
    expect(tab.main).to_contain_text("HTTP 402 is a decline. A new try follows after 3 days, then 5 days")

    schedule = api.create("/v1/schedules", job="checkout", recurrence={"at": "2090-01-01"}, pause_after_failures=3)
    tab.open(f"/schedules/{schedule['id']}/edit")
    tab.main.get_by_label("External id").fill("rent")
    press(tab.main, "Save changes")
    expect(tab.main.get_by_role("heading", level=1)).to_have_text("rent")
    expect(tab.main).to_contain_text("After 3 failed runs in a row")


def test_a_verdict_names_its_step_or_undo(tab, duely, api):
    id = with_two_steps_in_doubt(duely, api)
    tab.open(f"/runs/{id}")
    press(tab.main, "Resolve")
    tab.dialog.get_by_label("The verdict is on").select_option("credit")
    tab.dialog.get_by_label("Yes, it took effect").check()
    press(tab.dialog, "Confirm")
    expect(tab.dialog).to_have_count(0)
    assert step_states(api, id) == {"debit": "started", "credit": "done"}

    tab.open(f"/runs/{with_an_undo_in_doubt(duely, api)}")
    expect(tab.main.get_by_role("button")).to_have_text(["Resolve"])
    press(tab.main, "Resolve")
    tab.dialog.get_by_label("Yes, it has been undone").check()
    press(tab.dialog, "Confirm")
    expect(tab.main.get_by_role("listitem").filter(has_text="Step reserve")).to_contain_text("Undone")


def test_a_batch_shows_a_reversed_record_and_offers_no_redrive_of_it(tab, api, shop):
    shop.job(api)
    batch = "/v1/batches/" + api.call("POST", "/v1/batches", [1, 2], job="checkout")["id"]
    api.until(batch, "done")
    api.call("POST", f"/v1/runs/{shop.ledger[0]}/report", {"outcome": "reversed", "reason": "Mandate cancelled"})
    wait_for(lambda: api.read(batch)["revision"] == 2)
    tab.open(batch.removeprefix("/v1"))
    expect(tab.main).to_contain_text("Of the failed records: 1 reversed.")
    expect(tab.main.locator(".batch-records tbody tr")).to_have_text([re.compile("Reversed.*Mandate cancelled")])
    expect(tab.main.get_by_role("button", name="Redrive")).to_have_count(0)
