"""The console's schedule pages, judged through the API."""

import json
from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect

from tests.console.tab import MARKUP, press
from tests.support.waiting import wait_for

# 31 March 2040 is a Saturday, and the day before is Good Friday.
MONTH_END = {
    "recurrence": {"cron": "0 9 L * *"},
    "timezone": "Europe/London",
    "start_at": "2040-03-01T00:00:00",
    "calendar": {"holidays": "GB-ENG", "roll": "preceding"},
}
WORDS = "At 09:00 on the last day of each month, Europe/London time. On a day closed in GB-ENG, it runs on the working"


@pytest.fixture
def job(api, receiver):
    return api.create("/v1/jobs", name=MARKUP, http={"url": receiver.url("/pay")})


def agree(tab, action):
    tab.dialog.get_by_role("button", name=action).click()
    expect(tab.dialog).to_have_count(0)


def test_a_schedule_is_previewed_and_created_once_though_a_reply_is_lost(tab, api, job):
    tab.open(f"/schedules/new?job={job['id']}")
    tab.main.get_by_label("Repeat").select_option("Every month, on a date")
    tab.main.get_by_label("Day of the month").select_option("The last day")
    tab.main.get_by_label("Start", exact=True).fill("2040-03-01T00:00")
    tab.main.get_by_label("Holidays").fill("GB-ENG")
    tab.main.get_by_label("On a closed day").select_option("preceding")
    tab.main.get_by_label("Payload").fill('{"amount": 19.990}')
    preview = tab.main.get_by_role("region", name="Preview")
    expect(preview).to_contain_text(WORDS)
    expect(preview.get_by_role("listitem").first).to_have_text("Thu 29 Mar 2040, 09:00↷Rolled from Sat 31 Mar 2040")

    tab.lose_the_next_reply("**/v1/schedules")
    tab.main.get_by_role("button", name="Create schedule").click()
    expect(tab.main.get_by_role("alert")).to_contain_text("did not answer")
    tab.main.get_by_role("button", name="Create schedule").click()
    expect(tab.main.get_by_role("heading", name="Coming up")).to_be_visible()

    (made,) = api.items("/v1/schedules")
    assert (made["job_id"], made["next_at"]) == (job["id"], "2040-03-29T08:00:00Z")
    assert made["on_missed"] == "recent"
    assert "19.990" in api.get(f"/v1/schedules/{made['id']}").text


def test_an_occurrence_is_skipped_and_given_back_by_keyboard(tab, api, job):
    path = f"/schedules/{api.create('/v1/schedules', job=job['id'], **MONTH_END)['id']}"
    tab.open(path)
    expect(tab.main.get_by_role("button", name="Thu 29 Mar 2040: Rolled 09:00")).to_be_visible()
    tab.main.get_by_role("button", name="Next month").press("Enter")
    tab.main.get_by_role("button", name="Skip Mon 30 Apr 2040").press("Enter")
    expect(tab.dialog).to_contain_text("The run on Mon 30 Apr 2040, 09:00, London time will not happen")
    tab.page.keyboard.press("Tab")
    tab.page.keyboard.press("Enter")

    def skipped():
        coming = api.read(f"/v1{path}/upcoming", skipped=True, limit=5)["items"]
        return [one["nominal_at"] for one in coming if one["skip"]]

    expect(tab.main.get_by_role("button", name="Mon 30 Apr 2040: Skipped 09:00")).to_be_visible()
    assert skipped() == ["2040-04-30T08:00:00Z"]
    expect(tab.main.get_by_role("button", name="Unskip")).to_be_focused()
    tab.page.keyboard.press("Enter")
    agree(tab, "Unskip")
    assert skipped() == []


def test_a_schedule_is_paused_resumed_run_once_and_deleted_and_its_text_stays_text(tab, api, job):
    made = api.create("/v1/schedules", job=job["id"], external_id=MARKUP, payload={"note": MARKUP}, **MONTH_END)
    path = f"/v1/schedules/{made['id']}"
    api.call("PATCH", path, {"overlap": "skip", "missed_after": "PT100M"})
    tab.open(f"/schedules?job={job['id']}")
    tab.shows_markup_as_text()
    tab.main.get_by_role("link", name=WORDS).click()
    expect(tab.main.get_by_role("heading", level=1)).to_have_text(MARKUP)
    expect(tab.main.locator("pre")).to_contain_text("<b class=planted>bold")
    tab.shows_markup_as_text()

    expect(tab.main).to_contain_text("if it was over 100 minutes")

    tab.main.get_by_role("button", name="Pause").click()
    tab.dialog.get_by_label("Until").fill("2040-06-01T12:00")
    agree(tab, "Pause")
    assert api.until(path, "paused")["paused_until"] == "2040-06-01T11:00:00Z"
    tab.main.get_by_role("button", name="Resume").click()
    agree(tab, "Resume")
    assert api.read(path)["state"] == "active"

    tab.lose_the_next_reply("**/trigger")
    expect(tab.main.get_by_role("button", name="Pause")).to_be_visible()
    tab.main.get_by_role("button", name="Run now").click()
    expect(tab.dialog).to_contain_text("It is skipped if a run is unfinished")
    tab.dialog.get_by_role("button", name="Run now").click()
    expect(tab.dialog.get_by_role("alert")).to_contain_text("did not answer")
    agree(tab, "Cancel")
    tab.main.get_by_role("button", name="Run now").click()
    agree(tab, "Run now")
    (ran,) = api.items(f"{path}/occurrences")
    expect(tab.main.get_by_role("link", name="Run started by hand")).to_have_attribute(
        "href", f"#/runs/{ran['run_id']}"
    )

    tab.main.get_by_role("button", name="Delete").click()
    agree(tab, "Delete")
    expect(tab.main).to_contain_text("No schedules yet")
    assert api.items("/v1/schedules") == []


def test_an_edit_sends_only_what_changed_and_a_late_preview_is_dropped(tab, api, job):
    made = api.create("/v1/schedules", job=job["id"], payload={"note": MARKUP}, end_at="2041-01-01", **MONTH_END)
    tab.open(f"/schedules/{made['id']}/edit")
    tab.shows_markup_as_text()
    preview, rule = tab.main.get_by_role("region", name="Preview"), tab.main.get_by_label("Cron rule", exact=True)
    expect(preview).to_contain_text(WORDS)

    with tab.holding_the_next("**/preview") as held:
        rule.fill("0 7 1 * *")
    rule.fill("0 8 2 * *")
    expect(preview).to_contain_text("At 08:00 on the 2nd")
    with tab.page.expect_request_finished():
        held[0].continue_()
    # A round trip that starts later, by when the page has dealt with the late reply.
    tab.page.evaluate("fetch('/healthz').then((reply) => reply.text())")
    assert "At 08:00 on the 2nd" in preview.inner_text()

    tab.main.get_by_label("Repeat").select_option("Once")
    tab.main.get_by_label("Date and time").fill("2020-01-01T09:00")
    expect(preview).to_contain_text("so it runs at once")

    tab.main.get_by_label("Repeat").select_option("cron")
    rule.fill("0 9 L * *")
    tab.main.get_by_label("External id").fill("rent")
    with tab.page.expect_request(lambda request: request.method == "PATCH") as sent:
        tab.page.keyboard.press("Enter")
    assert sent.value.post_data_json == {"external_id": "rent"}
    expect(tab.main.get_by_role("heading", level=1)).to_have_text("rent")
    saved = api.read(f"/v1/schedules/{made['id']}")
    assert {name for name in saved if saved[name] != made[name]} == {"external_id", "etag"}

    tab.main.get_by_role("link", name="Edit").click()
    tab.main.get_by_label("On a closed day").select_option("following")
    calendar = {**made["calendar"], "dates": ["2040-04-30"]}
    api.call("PATCH", f"/v1/schedules/{made['id']}", {"calendar": calendar})
    tab.main.get_by_role("button", name="Save changes").click()
    expect(tab.main.get_by_role("alert")).to_contain_text("changed since you opened it (closed days)")
    assert api.read(f"/v1/schedules/{made['id']}")["calendar"] == calendar
    tab.main.get_by_role("button", name="Save changes").click()
    expect(tab.main.get_by_role("heading", level=1)).to_have_text("rent")
    assert api.read(f"/v1/schedules/{made['id']}")["calendar"] == {**calendar, "roll": "following"}


def test_the_calendar_of_an_every_second_rule_says_how_far_it_reaches(tab, api, job):
    made = api.create("/v1/schedules", job=job["id"], recurrence={"every": "PT1S"}, start_at="2040-03-05")
    tab.open(f"/schedules/{made['id']}")
    expect(tab.main).to_contain_text("The next 3,100 occurrences are listed, up to 5 Mar 2040 at 00:51:39")
    expect(tab.main.get_by_title("Not listed yet")).to_have_count(26)


def test_a_second_order_in_a_month_must_be_accepted_and_the_change_is_shown_while_it_waits(tab, api, job):
    made = api.create("/v1/schedules", job=job["id"], recurrence={"cron": "0 9 1 * *"}, start_at="2043-01-01")
    path = f"/v1/schedules/{made['id']}"
    tab.open(f"/schedules/{made['id']}/edit")
    rule, save = tab.main.get_by_label("Cron rule", exact=True), tab.main.get_by_role("button", name="Save changes")
    preview, box = tab.main.get_by_role("region", name="Preview"), tab.main.get_by_label("I accept two orders")
    tab.main.get_by_label("Payload", exact=True).fill(json.dumps({"note": MARKUP}))
    tab.main.get_by_label("New timing and payload from").fill("2043-02-10T00:00")
    rule.fill("0 9 15 * *")
    box.check()
    # What was accepted for one edit does not hold for another.
    rule.fill("0 9 20 * *")
    expect(preview).to_contain_text("those of 1 February 2043 and 20 February 2043")
    save.click()
    expect(tab.main.get_by_role("alert")).to_contain_text("tick its box")
    assert api.read(path)["etag"] == made["etag"]

    box.check()
    save.click()
    expect(tab.main).to_contain_text("A new timing and payload will take over on 10 Feb 2043 at 00:00, UTC")
    tab.shows_markup_as_text()
    assert [(one["cycle"], one["payload"]) for one in api.read(f"{path}/upcoming", limit=3)["items"][1:]] == [
        ("2043-02-01", None),
        ("2043-02-20", {"note": MARKUP}),
    ]


def test_a_press_that_is_quicker_than_the_preview_saves_nothing_until_its_warning_is_shown(tab, api, job):
    tab.open(f"/schedules/new?job={job['id']}")
    expect(tab.main.get_by_role("region", name="Preview")).to_contain_text("At 09:00")
    tab.main.get_by_text("More settings").click()
    tab.main.get_by_label("Most runs").fill("12")
    tab.main.get_by_label("Paid elsewhere").fill("5")
    tab.main.get_by_label("Holidays").fill("JP")
    tab.main.get_by_label("Bank days").check()
    tab.main.get_by_label("Start", exact=True).evaluate("""(start) => {
        start.value = "2020-01-01T00:00";
        start.dispatchEvent(new Event("input", { bubbles: true }));
        start.form.requestSubmit();
    }""")
    expect(tab.main.get_by_role("alert")).to_contain_text("was due before now, so it will not run")
    assert api.items("/v1/schedules") == []

    tab.main.get_by_role("button", name="Create schedule").click()
    expect(tab.main).to_contain_text("5 of at most 12")
    (made,) = api.items("/v1/schedules")
    assert (made["runs_before"], made["calendar"]["bank"]) == (5, True)


def test_a_pause_is_booked_shown_and_called_off(tab, api, job):
    path = f"/schedules/{api.create('/v1/schedules', job=job['id'], **MONTH_END)['id']}"
    tab.open(path)
    tab.main.get_by_role("button", name="Pause").click()
    tab.dialog.get_by_label("From").fill("2040-06-01T12:00")
    agree(tab, "Pause")
    expect(tab.main).to_contain_text("A pause is booked from 1 Jun 2040 at 12:00, London time, until you resume it.")
    assert api.read(f"/v1{path}")["pauses"] == [{"from": "2040-06-01T11:00:00Z", "until": None}]
    tab.main.get_by_role("button", name="Call off pauses").click()
    agree(tab, "Call off pauses")
    assert api.read(f"/v1{path}")["pauses"] == []


def test_an_overdue_schedule_says_so_with_its_last_run_and_an_edit_keeps_it_watched(tab, api, receiver):
    api.create("/v1/jobs", name="export", http={"url": receiver.url("/export", lambda call: call.reply(400))})
    fields = {"expect_done_within": "PT1S", "owner": "shop", "external_id": "nightly"}
    id = api.create("/v1/schedules", job="export", recurrence={"at": datetime.now(UTC).isoformat()}, **fields)["id"]
    wait_for(lambda: (now := api.read(f"/v1/schedules/{id}"))["overdue_since"] and now["last_run"])
    tab.open("/schedules")
    expect(tab.main.get_by_role("row").last).to_contain_text("Failed Overdue")
    tab.open(f"/schedules/{id}/edit")
    tab.main.get_by_label("External id").fill("daily")
    press(tab.main, "Save changes")
    expect(tab.main).to_contain_text("Overdue since")
    expect(tab.main.locator("dt:text-is('Last run') + dd")).to_contain_text("Failed")
    assert api.read(f"/v1/schedules/{id}").items() >= (fields | {"external_id": "daily"}).items()
