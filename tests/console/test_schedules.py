"""A clerk's work on standing orders, through the screen alone."""

import json
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from tests.console.tab import MARKUP, press, stopped
from tests.support.waiting import wait_for

LAST_WORKING_DAY = "Every month, on the last working day"


@pytest.fixture
def paid(api, receiver):
    """The bodies that the shop behind the job `rent` has had. It declines the card "expired"."""
    bodies = []

    def pay(call):
        bodies.append(json.loads(call.body, parse_float=str))
        call.reply(402 if (bodies[-1]["payload"] or {}).get("card") == "expired" else 200)

    api.create("/v1/jobs", name="rent", http={"url": receiver.url("/pay", pay)}, declines={"retry_after": ["P3D"]})
    return bodies


def agree(tab, action):
    press(tab.dialog, action)
    # The button that opened the dialog takes no press until the page has been read again.
    expect(tab.page.locator("dialog, [aria-busy=true]")).to_have_count(0)


def field(place, name):
    return place.get_by_label(name, exact=True)


def test_a_standing_order_is_made_once_and_reopens_as_it_was_made(tab, api, paid):
    main, preview = tab.main, tab.main.get_by_role("region", name="Preview")
    tab.open("/schedules")
    tab.inspect("schedules-empty")
    main.get_by_role("link", name="New schedule").click()
    field(main, "Reference").fill(MARKUP)
    field(main, "Payload").fill('{"amount": 19.990}')
    press(main, "Add a label")
    field(main, "Label 1").fill("customer")
    field(main, "Value 1").fill("c-17")
    field(main, "Repeat").select_option(LAST_WORKING_DAY)
    field(main, "Start").fill("2040-03-01")
    field(main, "Pause after failures").fill("3")
    field(main, "Overdue after").fill("2")
    field(main, "Unit of Overdue after").select_option("hours")
    expect(preview.get_by_role("listitem").first).to_have_text("Fri 30 Mar 2040, 09:00")
    field(main, "Holidays").fill("Narnia")
    expect(field(main, "Holidays")).to_have_attribute("aria-invalid", "true")
    # 31 March 2040 is a Saturday, and the day before is Good Friday.
    field(main, "Holidays").fill("GB-ENG")
    expect(preview.get_by_role("listitem").first).to_contain_text("Thu 29 Mar 2040, 09:00")
    tab.inspect("schedule-new")
    tab.lose_the_next_reply("**/v1/schedules")
    press(main, "Create schedule")
    expect(main.get_by_role("alert")).to_contain_text("did not answer")
    press(main, "Create schedule")
    expect(main.get_by_role("list", name="Next orders")).to_contain_text("Fri 31 Aug 2040")
    tab.shows_markup_as_text()
    (made,) = api.items("/v1/schedules")
    path = f"/v1/schedules/{made['id']}"
    assert (made["next_at"], made["on_missed"]) == ("2040-03-29T08:00:00Z", "recent")
    assert (made["labels"], made["pause_after_failures"]) == ({"customer": "c-17"}, 3)
    assert made["expect_done_within"] == "PT2H"

    # Only what was changed is sent, and not over a colleague's edit.
    main.get_by_role("link", name="Edit").click()
    expect(field(main, "Repeat")).to_have_value("last_working")
    with tab.holding_the_next("**/preview") as held:
        field(main, "Time of day").fill("07:00")
    field(main, "Time of day").fill("15:30")
    expect(preview).to_contain_text("At 15:30")
    with tab.page.expect_request_finished():
        held[0].continue_()
    # A round trip that starts later, by when the page has dealt with the late reply.
    tab.page.evaluate("fetch('/healthz').then((reply) => reply.text())")
    assert "At 15:30" in preview.inner_text()
    api.call("PATCH", path, {"overlap": "skip"})
    press(main, "Save changes")
    expect(main.get_by_role("alert")).to_contain_text("changed since you opened it (overlap)")
    with tab.page.expect_request(lambda request: request.method == "PATCH") as sent:
        press(main, "Save changes")
    assert sent.value.post_data_json == {"recurrence": {"cron": "30 15 L * *"}}

    # A second order in a month must be accepted, and for exactly this edit.
    main.get_by_role("link", name="Edit").click()
    field(main, "Repeat").select_option("Every month, on a date")
    expect(field(main, "Day of the month")).to_have_value("L")
    field(main, "New timing and payload from").fill("2040-05-10")
    field(main, "Day of the month").select_option("The 2nd")
    main.get_by_label("I accept a period with no order").check()
    field(main, "Day of the month").select_option("The 3rd")
    expect(preview).to_contain_text("on the 3rd")
    press(main, "Save changes")
    expect(main.get_by_role("alert")).to_contain_text("tick its box")
    assert api.read(path)["changes"] == []
    main.get_by_label("I accept a period with no order").check()
    tab.inspect("schedule-edit")
    press(main, "Save changes")
    expect(main).to_contain_text("From 10 May 2040, a new timing takes over")
    coming = api.read(f"{path}/upcoming", limit=3)["items"]
    assert [one["cycle"] for one in coming] == ["2040-03-31", "2040-04-30", "2040-06-03"]

    tab.lose_the_next_reply("**/trigger")
    for last in ("Go back", "Run now"):
        press(main, "Run now")
        if last == "Go back":
            press(tab.dialog, "Run now")
            expect(tab.dialog.get_by_role("alert")).to_contain_text("did not answer")
        agree(tab, last)
    expect(main.get_by_role("region", name="Last order")).to_contain_text("Done")
    assert len(api.items(f"{path}/occurrences")) == 1
    assert [(one["payload"], one["labels"]) for one in paid] == [({"amount": "19.990"}, {"customer": "c-17"})]


def test_every_kind_of_rule_reopens_with_its_day_and_time_and_a_quick_press_sees_its_warning(tab, api, paid):
    main = tab.main
    made = api.create("/v1/schedules", job="rent", recurrence={"every": "P1M"}, start_at="2040-01-31T08:15")
    tab.open(f"/schedules/{made['id']}/edit")
    expect(field(main, "Time of day")).to_have_value("08:15")
    field(main, "Repeat").select_option("Every month, on a date")
    expect(main.get_by_role("listitem").nth(2)).to_contain_text("31 Mar 2040, 08:15")
    rules = [{"cron": f"5 7 {days}"} for days in ("* * *", "* * MON-FRI", "* * TUE", "28 * *", "LW * *", "* * FRIL")]
    rules += [{"cron": "5 7 31 * *"}, {"every": "P2W"}, {"every": "PT1H30M"}, {"rrule": "FREQ=YEARLY"}]
    rules += [{"rrule": "FREQ=MONTHLY;BYMONTHDAY=30;BYHOUR=7;BYMINUTE=5;BYSECOND=0;RSCALE=GREGORIAN;SKIP=BACKWARD"}]
    read_and_written = """async (rules) => {
        const { presetOf, ruleOf } = await import("/console/pages/rule_presets.js");
        return rules.map((rule) => [presetOf(rule).repeat, ruleOf({ holidays: "", ...presetOf(rule) })]);
    }"""
    names = "daily workweek weekly monthly last_working nth cron interval every rrule monthly"
    assert tab.page.evaluate(read_and_written, rules) == [[*pair] for pair in zip(names.split(), rules, strict=True)]

    main.get_by_role("link", name="Cancel").click()
    agree(tab, "Discard changes")
    tab.open("/schedules/new")
    expect(main.get_by_role("region", name="Preview")).to_contain_text("At 09:00")
    field(main, "Number of orders").fill("12")
    field(main, "Start").evaluate("""(start) => {
        start.value = "2020-01-01";
        start.dispatchEvent(new Event("input", { bubbles: true }));
        start.form.requestSubmit();
    }""")
    expect(main.get_by_role("alert")).to_contain_text("give their number as “Paid elsewhere”")
    assert len(api.items("/v1/schedules")) == 1
    main.get_by_text("More settings").click()
    field(main, "Paid elsewhere").fill("5")
    expect(main.get_by_role("region", name="Preview")).not_to_contain_text("Paid elsewhere")
    press(main, "Create schedule")
    expect(main).to_contain_text("5 of 12")


@pytest.mark.long
def test_orders_are_skipped_paused_repriced_and_moved_and_the_timeline_says_by_whom(tab, duely, api, paid):
    order = {"recurrence": {"cron": "0 9 5 * *"}, "start_at": "2040-01-01", "payload": {"flat": "2b", "amount": 950}}
    id = api.create("/v1/schedules", job="rent", external_id="flat-2b", **order)["id"]
    main, orders = tab.main, tab.main.get_by_role("list", name="Next orders").get_by_role("listitem")
    tab.sign_in(duely.with_role(api, "operate", name="Ann").key).open(f"/schedules/{id}")

    main.get_by_role("button", name="Skip Thu 5 Jan 2040").press("Enter")
    tab.page.keyboard.press("Tab")
    tab.page.keyboard.press("Enter")
    expect(main.get_by_role("button", name="Unskip Thu 5 Jan 2040")).to_be_focused()

    for first, last, skips in (("2040-02-01", "2040-03-05", "2 orders"), ("2040-06-01", "2040-06-30", "1 order")):
        press(main, "Pause")
        field(tab.dialog, "First day").fill(first)
        field(tab.dialog, "Last day").fill(last)
        expect(tab.dialog).to_contain_text(f"This skips {skips}")
        if skips == "2 orders":
            tab.inspect("schedule-pause")
        agree(tab, "Book the pause")
    press(main, "Call off the pause from 1 Jun 2040")
    agree(tab, "Call off the pause")
    press(main, "Next month")
    expect(main.get_by_role("button", name="Sun 5 Feb 2040: Paused 09:00")).to_be_visible()
    press(main, "Back to the next orders")

    for since, name, value in (("2040-05-01", "amount", "975.50"), ("2040-07-01", "flat", "3a")):
        press(main, "Change price")
        field(tab.dialog, name).fill(value)
        field(tab.dialog, "From").fill(since)
        expect(tab.dialog.get_by_role("listitem").last).to_contain_text("amount: 950 → 975.50")
        if name == "amount":
            tab.inspect("schedule-price")
        agree(tab, f"Change from 1 {datetime.fromisoformat(since):%b} 2040")
    expect(orders.nth(6)).to_contain_text("flat: 2b → 3a, amount: 950 → 975.50")
    press(main, "Call off the change from 1 Jul 2040")
    agree(tab, "Call off the change")
    assert len(api.read(f"/v1/schedules/{id}")["changes"]) == 1

    # The editor starts from today's payload, which must not bring the old price back in July.
    main.get_by_role("link", name="Edit").click()
    field(main, "Payload").fill('{"flat": "3a", "amount": 950}')
    field(main, "New timing and payload from").fill("2040-07-01")
    press(main, "Save changes")
    expect(main.get_by_role("alert")).to_contain_text("would undo the change of payload that is booked from 1 May 2040")
    main.get_by_role("link", name="Cancel").click()
    agree(tab, "Discard changes")

    main.get_by_role("button", name="Move Thu 5 Apr 2040").click()
    field(tab.dialog, "New date").fill("2040-03-02")
    tab.dialog.get_by_text("Change its payload too").click()
    field(tab.dialog, "amount").fill("475.00")
    press(tab.dialog, "Move to Fri 2 Mar 2040")
    expect(tab.dialog.get_by_role("alert")).to_contain_text("paused then")
    tab.inspect("schedule-move")
    field(tab.dialog, "New date").fill("2040-04-12")
    agree(tab, "Move to Thu 12 Apr 2040")

    # A page that was first asked for while Duely was away opens afterwards, and all that was booked is kept.
    with stopped(duely):
        main.get_by_role("link", name="Schedules").click()
        expect(main).to_contain_text("This page could not be shown")
    tab.page.evaluate("window.notReloaded = true")
    press(main, "Try again")
    main.get_by_role("link", name="flat-2b").click()
    assert tab.page.evaluate("window.notReloaded")
    coming = api.read(f"/v1/schedules/{id}/upcoming", limit=3)["items"]
    assert [one["due_at"][:10] for one in coming] == ["2040-04-12", "2040-05-05", "2040-06-05"]

    def bring_forward(name):
        def is_taken():
            soon = datetime.now(UTC) + timedelta(seconds=2)
            field(tab.dialog, "New date").fill(f"{soon:%Y-%m-%d}")
            field(tab.dialog, "Time of day").fill(f"{soon:%H:%M:%S}")
            tab.page.keyboard.press("Enter")
            expect(tab.page.locator("dialog[open]:not(:has([aria-invalid]))")).to_have_count(0)
            return tab.dialog.count() == 0

        main.get_by_role("button", name=f"Move {name}").click()
        # On a slow machine that time may have passed before the press.
        wait_for(is_taken)

    bring_forward("Thu 12 Apr 2040")
    bring_forward("Sat 5 May 2040")
    wait_for(lambda: len(paid) == 2)
    assert {one["local_date"]: one["payload"] for one in paid} == {
        "2040-04-05": {"flat": "2b", "amount": "475.00"},
        "2040-05-05": {"flat": "2b", "amount": "975.50"},
    }
    main.get_by_role("button", name="Unskip Thu 5 Jan 2040").click()
    agree(tab, "Unskip")
    assert api.read(f"/v1/schedules/{id}")["next_at"] == "2040-01-05T09:00:00Z"
    lines = main.get_by_role("list", name="Timeline").get_by_role("listitem")
    expect(lines.filter(has_text="Order of Sat 5 May 2040 Done")).to_contain_text("amount: 975.50")
    for words in (
        "Skipped the order of Thu 5 Jan 2040",
        "Booked a pause from 1 Feb 2040 to the end of 5 Mar 2040",
        "From 1 May 2040: flat: 2b, amount: 975.50",
        "Moved the order of Thu 5 Apr 2040 to Thu 12 Apr 2040, 09:00amount: 950 → 475.00",
    ):
        expect(lines.filter(has_text=words)).to_contain_text("by Ann")
    tab.inspect("schedule-full")

    tab.sign_in(duely.with_role(api, "read").key).open(f"/schedules/{id}")
    offered = main.get_by_role("button").filter(has_not_text="09:00").all_inner_texts()
    assert {*offered} <= {"←", "→", "Show more", "Show earlier"}


@pytest.mark.long
def test_a_backfill_is_listed_first_and_a_declined_order_shows_on_its_page_and_in_the_list(tab, api, paid):
    main = tab.main
    yearly = {"recurrence": {"cron": "0 9 1 6 *"}, "start_at": "2020-01-01", "payload": {"card": "expired"}}
    id = api.create("/v1/schedules", job="rent", external_id="garage", **yearly)["id"]
    tab.open(f"/schedules/{id}")
    press(main, "Backfill")
    field(tab.dialog, "First day").fill("2021-01-01")
    field(tab.dialog, "Last day").fill("2022-06-01")
    press(tab.dialog, "List the orders")
    expect(tab.dialog).to_contain_text("2 orders here are from before this schedule was made")
    tab.inspect("schedule-backfill")
    assert api.items(f"/v1/schedules/{id}/occurrences") == []
    agree(tab, "Run 2 orders now")
    expect(main.get_by_role("region", name="Last order")).to_contain_text("Declined, will try again")
    wait_for(lambda: len(paid) == 2)
    assert sorted(one["local_date"] for one in paid) == ["2021-06-01", "2022-06-01"]

    api.call("POST", "/v1/jobs/rent/pause")
    late = {"recurrence": {"at": "2020-01-01"}, "external_id": "deposit", "expect_done_within": "PT1S"}
    ended = api.create("/v1/schedules", job="rent", **late)["id"]
    wait_for(lambda: api.read(f"/v1/schedules/{ended}")["overdue_since"])
    tab.open("/schedules")
    expect(main.get_by_role("row").nth(1)).to_contain_text("Ended, runs still wait Job paused Overdue")
    expect(main.get_by_role("row").nth(2)).to_contain_text("Declined, will try again")
    expect(main.locator(".badge.good")).to_have_count(0)
    tab.inspect("schedules-full")
    field(main, "Last order").select_option("Went wrong")
    expect(main.get_by_role("row")).to_have_count(2)
    main.get_by_role("link", name="garage").click()
    expect(main).to_contain_text("The job rent is paused")
    tab.inspect("schedule-declined")
    tab.page.go_back()
    expect(main.get_by_role("row")).to_have_count(2)

    tab.open(f"/schedules/{ended}")
    expect(main).to_contain_text("has ended, but runs of its own still wait")
    press(main, "Delete")
    agree(tab, "Delete the schedule")
    expect(main).to_contain_text("This schedule was deleted")
    expect(main.get_by_role("list", name="Timeline")).to_contain_text("Cancelled")
    tab.inspect("schedule-deleted")

    api.call("PATCH", "/v1/jobs/rent", {"declines": {"retry_after": []}})
    api.call("POST", "/v1/jobs/rent/resume")
    strict = {"recurrence": {"every": "PT1S"}, "payload": {"card": "expired"}, "pause_after_failures": 1}
    tab.open(f"/schedules/{api.create('/v1/schedules', job='rent', **strict)['id']}")
    expect(main).to_contain_text("Duely paused this schedule: an order failed")
    expect(main.get_by_role("region", name="Last order").locator(".badge")).to_have_text("Declined")
    tab.inspect("schedule-paused")
    entries = main.get_by_role("list", name="Timeline").get_by_role("listitem")
    expect(entries.filter(has_text="by Duely")).to_contain_text("PausedAn order failed or was reversed.")

    api.create("/v1/schedules/bulk", schedules=[{"job": "rent", "recurrence": {"at": "2090-01-01"}}] * 50)
    tab.open("/schedules")
    expect(main).to_contain_text("52 schedules")


def test_an_order_that_a_pause_skipped_is_run_from_the_timeline(tab, api, paid):
    main = tab.main
    id = api.create("/v1/schedules", job="rent", recurrence={"every": "PT1S"})["id"]
    tab.open(f"/schedules/{id}")
    # In a month's last hour, fewer than that are left to list.
    if (datetime.now(UTC) + timedelta(hours=1)).month == datetime.now(UTC).month:
        expect(main).to_contain_text("The next 3,100 orders are listed")
    press(main, "Pause")
    agree(tab, "Pause now")
    skip = wait_for(lambda: [one for one in api.items(f"/v1/schedules/{id}/occurrences") if one["reason"]])[-1]
    press(main, "Resume")
    agree(tab, "Resume")
    press(main, "Pause")
    agree(tab, "Pause now")
    assert skip["nominal_at"] not in [one["nominal_at"] for one in paid]

    line = main.get_by_role("listitem").filter(has=tab.page.locator(f"time[datetime='{skip['due_at']}']"))
    expect(main.get_by_role("button", name="Resume")).to_be_visible()
    if main.get_by_role("button", name="Show earlier").count():
        press(main, "Show earlier")
    line.get_by_role("button", name="Backfill").click()
    agree(tab, "Run 1 order now")
    wait_for(lambda: skip["nominal_at"] in [one["nominal_at"] for one in paid])
    api.call("DELETE", f"/v1/schedules/{id}")
