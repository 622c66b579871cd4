"""Runs, review and search."""

import re
from collections import Counter

import pytest
from playwright.sync_api import expect

from tests.cli.steps_in_doubt import step_states, with_an_undo_in_doubt, with_two_steps_in_doubt
from tests.console.tab import MARKUP, press, stopped
from tests.support.runs import at_rest, in_review_cheaply, start
from tests.support.shop import answer
from tests.support.waiting import wait_for

ORDER = """'{"customer": "Customer ' || n || '", "amount": 19.990, "currency": "EUR"}'"""
LATER = "now() + interval '1 hour'"


def test_an_outage_is_settled_by_cause_and_nobody_is_charged_twice(tab, duely, api, shop):
    rows, title = (
        tab.main.get_by_role("table", name="runs").locator("tbody tr"),
        tab.main.get_by_role("heading", level=1),
    )
    tab.open("/review")
    expect(tab.main).to_contain_text("Nothing needs review")
    tab.inspect("review-empty")
    job = shop.job(api, check=True)

    def in_doubt(count, error, name, **more):
        return in_review_cheaply(duely, job, count, error=error, external_id=f"'{name}-' || n", payload=ORDER, **more)

    unpaid = in_doubt(60, "'HTTP 502: request ' || n", "rent")
    (early,) = in_doubt(1, "'HTTP 502'", "early", deadline=LATER)
    paid = in_doubt(3, "'no reply came within 30 s'", "gym")
    unknown = in_doubt(2, "'HTTP 500'", "club")
    (restored,) = in_doubt(1, "'a restore may have forgotten a call'", "lost", attempt="0", started_at="NULL")
    shop.ledger += [*paid, unknown[0]]
    tab.open("/review")
    causes = tab.main.get_by_role("table", name="Causes").locator("tbody tr")
    expect(causes.first).to_have_text(re.compile(r"HTTP 502checkout611,219\.390 EUR"))
    expect(tab.main).to_contain_text("67 runs · 1,339.330 EUR")
    tab.inspect("review-full")

    # All that match, over two pages. One may still take effect, and a colleague gets to another first.
    causes.get_by_role("link", name="HTTP 502").click()
    expect(causes).to_have_count(1)
    tab.main.get_by_label("Select this page").check()
    press(tab.main, "Select all 61 runs that match")
    press(tab.main, "Resolve…")
    tab.dialog.get_by_label("No, and try them again").check()
    expect(tab.dialog).to_contain_text(re.compile(r"60 runs for 1,199\.400 EUR.*1 other run will be left unchanged"))
    press(tab.dialog, "Resolve 60 runs")
    expect(tab.dialog).to_contain_text("Tick this to go on")
    tab.inspect("review-resolve-many")
    overtaken = unpaid.pop()
    duely.query(f"UPDATE runner.live_runs SET attempt = 2 WHERE id = '{overtaken}'")
    (latecomer,) = in_doubt(1, "'HTTP 502'", "late")
    tab.dialog.get_by_label("I have checked").check()
    # Paused, so that the verdicts are carried out only after the restart below.
    api.call("POST", "/v1/jobs/checkout/pause")
    press(tab.dialog, "Resolve 60 runs")
    expect(tab.dialog).to_contain_text(re.compile("Resolved 59 runs.*Look at attempt 2 first"))
    tab.inspect("review-refusals")
    press(tab.dialog, "Close")
    expect(rows).to_have_count(3)

    tab.main.get_by_label("Select late-1").check()
    with stopped(duely):
        press(tab.main, "Remove the filter Cause: HTTP 502")
        expect(tab.page.get_by_text("This page is out of date")).to_be_visible()
        expect(tab.main.get_by_role("group", name="Selection")).to_have_count(0)
    assert not shop.calls
    api.call("POST", "/v1/jobs/checkout/resume")
    press(causes.filter(has_text="No reply"), "Resolve all…")
    tab.dialog.get_by_label("Yes, they took effect").check()
    press(tab.dialog, "Resolve 3 runs")
    expect(rows).to_have_count(6)
    for name in ("club-1", "club-2"):
        tab.main.get_by_label(f"Select {name}").check()
    press(tab.main, "Check…")
    press(tab.dialog, "Check 2 runs")
    expect(rows).to_have_count(4)

    # One by one, by keyboard. A verdict leads to the next run.
    keys = tab.page.keyboard
    rows.get_by_role("link", name="late-1").press("Enter")
    expect(title).to_have_text("late-1")
    tab.inspect("run-in-review")
    press(tab.main, "Resolve")
    expect(tab.dialog.get_by_label("Yes, it took effect")).to_be_focused()
    keys.press("Enter")
    expect(tab.dialog).to_contain_text("Choose one")
    keys.press("Space")
    expect(tab.dialog.get_by_label("Result")).to_be_visible()
    for text in ('{"paid": 19.990}', MARKUP):
        keys.press("Tab")
        keys.insert_text(text)
    tab.inspect("run-resolve")
    tab.dialog.get_by_label("Note").press("Enter")
    expect(title).to_have_text("lost-1")
    assert re.search(r'"result":{"paid": ?19\.990}', api.get(f"/v1/runs/{latecomer}").text)
    expect(tab.main).to_contain_text("no record of a call")
    press(tab.main, "Resolve")
    tab.dialog.get_by_label("No, and try it again").check()
    press(tab.dialog, "Confirm")
    expect(title).to_have_text("early-1")
    press(tab.main, "Resolve")
    expect(tab.dialog.get_by_role("radio")).to_have_count(1)
    press(tab.dialog, "Go back")
    tab.main.get_by_role("link", name="Next in review").click()
    expect(title).to_have_text("rent-60")
    press(tab.main, "Resolve")
    tab.dialog.get_by_label("No, and try it again").check()
    duely.query(f"UPDATE runner.live_runs SET attempt = 3 WHERE id = '{overtaken}'")
    press(tab.dialog, "Confirm")
    expect(tab.dialog.get_by_role("alert")).to_contain_text("Look at attempt 3 first")

    wait_for(lambda: api.read("/v1/runs/stats")["counts"]["done"] == 66)
    assert Counter(shop.ledger) == Counter([*unpaid, *paid, *unknown, restored])
    assert {run["id"] for run in api.items("/v1/runs", state="needs_review")} == {early, overtaken}
    tab.open(f"/runs/{latecomer}")
    tab.shows_markup_as_text()


@pytest.mark.long
def test_runs_are_found_retried_and_cancelled_together(tab, duely, api, shop):
    rows = tab.main.locator("tbody tr")
    tab.open("/runs")
    tab.inspect("runs-empty")
    usual, shop.script = shop.script, [answer(400, MARKUP.encode())]
    job = shop.job(api)
    order = {"customer": "Ada Lovelace", "amount": "12.50", "currency": "GBP"}
    schedule = api.create("/v1/schedules", job="checkout", recurrence={"at": "2090-01-01"}, external_id="sub-ada-1")
    failed = [api.create("/v1/runs", job="checkout", payload=order, external_id=f"ada-{n}")["id"] for n in range(3)]
    batch = api.post("/v1/batches?job=checkout&name=may.csv", content="ref,name,amount\n7,Ada King,5\n").json()
    api.until(f"/v1/batches/{batch['id']}", "done")
    for id in failed:
        api.until(f"/v1/runs/{id}", "failed")
    (old,) = in_review_cheaply(duely, job, 1, due_at="'2020-03-04T23:30Z'", external_id="'old'")
    shop.script = usual

    box = tab.page.get_by_label("Search everything")
    box.fill(" ADA ")
    box.press("Enter")
    expect(tab.main.get_by_role("table", name="Schedules")).to_contain_text(schedule["external_id"])
    expect(tab.main.get_by_role("table", name="Runs").locator("tbody tr")).to_have_count(3)
    expect(tab.main.get_by_role("table", name="Rows in files")).to_contain_text(re.compile("may.csv.*2.*Ada King"))
    tab.inspect("search-full")
    tab.main.get_by_role("link", name="Open its run").click()
    expect(tab.main).to_contain_text("It can be run again from its batch")
    expect(tab.main.get_by_role("button")).to_have_count(0)
    box.fill("nobody")
    box.press("Enter")
    expect(tab.main).to_contain_text("Nothing was found")
    tab.inspect("search-empty")

    tab.open("/runs")
    tab.shows_markup_as_text()
    tab.main.get_by_label("Select ada-0").check()
    tab.inspect("runs-full")
    tab.main.get_by_label("Due until").fill("2020-03-04")
    expect(rows).to_have_count(1)
    rows.get_by_role("link", name="old").click()
    expect(tab.main).to_contain_text(old)
    tab.page.go_back()
    with tab.page.expect_download() as download:
        press(tab.main, "Download CSV")
    assert [line[1:37] for line in download.value.path().read_text().splitlines()[1:]] == [old]
    tab.main.get_by_label("Due until").fill("")
    expect(rows).to_have_count(5)

    api.call("POST", "/v1/jobs/checkout/pause")
    tab.main.get_by_label("State").select_option("failed")
    expect(rows).to_have_count(4)
    tab.main.get_by_label("Select this page").check()
    press(tab.main, "Retry…")
    expect(tab.dialog).to_contain_text(re.compile(r"3 runs for 37\.50 GBP.*1 other run.*checkout is paused"))
    tab.inspect("runs-retry-many")
    press(tab.dialog, "Retry 3 runs")
    expect(rows).to_have_count(1)
    tab.main.get_by_label("State").select_option(label="Any in progress")
    for name in ("ada-0", "ada-1"):
        tab.main.get_by_label(f"Select {name}").check()
    press(tab.main, "Cancel…")
    press(tab.dialog, "Cancel 2 runs")
    expect(rows).to_have_count(1)
    rows.get_by_role("link", name="ada-2").click()
    expect(tab.main).to_contain_text("Its job is paused")
    api.call("POST", "/v1/jobs/checkout/resume")
    expect(tab.main).to_contain_text("Attempt 2")
    wait_for(lambda: shop.ledger)
    assert shop.ledger == failed[2:]

    assert api.delete("/v1/jobs/checkout?cascade=true").is_success
    tab.open(f"/runs/{old}")
    expect(tab.main).to_contain_text("Its job has been deleted")
    press(tab.main, "Resolve")
    expect(tab.dialog.get_by_role("radio")).to_have_count(2)


@pytest.mark.long
def test_a_run_is_followed_from_a_decline_through_a_wait_to_a_reversal(tab, api, shop):
    shop.script = [answer(402), answer(402), answer(202)]
    shop.job(api, wait={}, declines={"retry_after": ["P3D", "P3D"]})
    api.until(path := start(api, payload={"card": "old", "amount": 5}), "retrying")
    actions, titles = tab.main.get_by_role("button"), tab.main.locator("li strong")
    tab.open(path.removeprefix("/v1"))
    expect(titles).to_have_text(["Due", "Attempt 1", "Next try"])
    press(tab.main, "Try again now")
    tab.dialog.get_by_text("Change the payload").click()
    tab.dialog.get_by_label("Payload").fill('{"card": "new", "amount": 5}')
    tab.inspect("run-try-again")

    # The reply is lost and the new card is declined too. A second press must not spend another try.
    tab.lose_the_next_reply("**/retry")
    press(tab.dialog, "Try again")
    expect(tab.dialog.get_by_role("alert")).to_contain_text("did not answer")
    wait_for(lambda: len(shop.calls) == 2)
    api.until(path, "retrying")
    press(tab.dialog, "Try again")
    expect(tab.dialog.get_by_role("alert")).to_contain_text("nothing more was done")
    press(tab.dialog, "Go back")
    expect(tab.main).to_contain_text("Try 2 was declined")
    expect(tab.page.locator("dialog, [aria-busy=true]")).to_have_count(0)
    press(tab.main, "Try again now")
    press(tab.dialog, "Try again")

    api.until(path, "waiting")
    api.call("POST", f"{path}/heartbeat", {"progress": MARKUP})
    tab.shows_markup_as_text()
    assert [call.json["payload"]["card"] for call in shop.calls] == ["old", "new", "new"]
    expect(actions).to_have_text(["Resolve", "Cancel the run"])
    tries = ["Attempt 1 (try 1)", "Retried", "Attempt 2 (try 2)", "Retried", "Attempt 3 (try 3)"]
    expect(titles).to_have_text(["Due", *tries, "The wait times out"])
    expect(tab.main).to_contain_text(shop.calls[2].headers["Idempotency-Key"])
    tab.inspect("run-waiting")
    press(tab.main, "Resolve")
    tab.dialog.get_by_role("radio").check()
    press(tab.dialog, "Confirm")

    api.until(path, "done")
    api.call("POST", f"{path}/report", {"outcome": "reversed", "try": 3, "reason": "Mandate cancelled"})
    tab.open("/runs?state=reversed")
    tab.main.get_by_role("link", name=path[9:17]).click()
    expect(tab.main.get_by_role("listitem").last).to_contain_text(re.compile(r"Report \(try 3\)ReversedMandate"))
    expect(actions).to_have_count(0)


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


def test_the_overview_says_how_to_begin_and_then_leads_to_the_runs_that_it_counts(tab, api, shop):
    expect(tab.main.get_by_role("link", name="New job")).to_be_visible()
    shop.script = [answer(402, MARKUP.encode())]
    shop.job(api)
    api.create("/v1/jobs", name="fine", handler="noop")
    for job in ("checkout", "fine", "fine"):
        at_rest(api, start(api, job))
    tab.open("/")
    expect(tab.main.get_by_role("link", name=re.compile(r"^Runs 3 2 done"))).to_be_visible()
    tab.main.get_by_role("link", name=re.compile(r":\d\d: .*1 failed")).click()
    tab.main.get_by_label("State").select_option("failed")
    expect(tab.main.locator("tbody tr")).to_have_text([re.compile("Failed.*checkout")])
    tab.shows_markup_as_text()
