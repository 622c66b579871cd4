from urllib.parse import parse_qs

import pytest
from msgspec import Raw
from playwright.sync_api import expect
from standardwebhooks import Webhook

from duely import Client
from tests.console.tab import MARKUP, press, store_secret
from tests.support.runs import in_review_cheaply
from tests.support.waiting import wait_for


def fill(tab, fields):
    for label, text in fields.items():
        tab.main.get_by_label(label, exact=True).fill(text)


def unfold(tab, *titles):
    for title in titles:
        tab.main.locator("summary").get_by_text(title, exact=True).press("Enter")


@pytest.mark.long
def test_a_job_for_another_api_is_made_previewed_run_once_and_edited(tab, api, receiver):
    token = receiver.url("/token", lambda call: call.reply(200, {"access_token": "t0ken", "token_type": "Bearer"}))
    url = receiver.url("/pay", lambda call: call.reply(200, {"paid": False}))
    tab.open("/jobs")
    tab.inspect("jobs-empty")
    tab.main.get_by_role("link", name="New job").press("Enter")
    expect(tab.main.get_by_label("Name", exact=True)).to_be_focused()
    tab.page.keyboard.type(MARKUP)
    tab.inspect("job-editor-empty")
    unfold(tab, "Headers and OAuth2", "Method, body and rules for replies", "Timeout and retries", "Files")
    unfold(tab, "Declines, and outcomes that come later", "Payload schema")
    press(tab.main, "Add a header")
    tab.type("X-Token", "sesame")
    tab.main.get_by_label("Body", exact=True).select_option("form")
    press(tab.main, "Add a form field")
    tab.type("sum", "{{payload.amount}}")
    press(tab.main, "Add a rule")
    tab.type("200", '{"paid": false}')
    tab.main.get_by_label("Meaning of rule 1").select_option("declined")
    for box in ("Fetch an OAuth2 token", "A search in the API", "A payment can be declined", "can come later"):
        tab.main.get_by_label(box).check()
    press(tab.main, "Add a check rule")
    tab.page.keyboard.type("404")
    tab.main.get_by_label("Meaning of check rule 1").select_option("not_applied")
    press(tab.main, "Add a try")
    fill(tab, {"Endpoint URL": url, "Check URL": receiver.url("/find?ref={{run_id}}"), "Token URL": token})
    fill(tab, {"Client id": "duely", "Client secret": "hush-hush", "Amount field": "amount", "Timeout": "9000"})
    fill(tab, {"JSON Schema": '{"required": ["amount"]}', "Expires after": "1"})
    expect(tab.main.locator("[type=password]")).to_have_count(2)
    unfold(tab, "Timeout and retries")
    press(tab.main, "Create job")
    expect(tab.main.get_by_label("Timeout", exact=True)).to_be_focused()
    expect(tab.main.get_by_role("alert")).to_have_text("This must be between 0.1 seconds and 1 hour.")
    tab.inspect("job-editor-full")
    fill(tab, {"Timeout": "1.5"})
    tab.main.get_by_label("Unit of Timeout").select_option(label="minutes")
    press(tab.main, "Create job")

    expect(tab.dialog).to_contain_text("shown only this once")
    for _ in range(3):
        tab.page.keyboard.press("Escape")
    secret = store_secret(tab, "Signing secret")
    expect(tab.dialog).to_contain_text("has been created, but check this")
    press(tab.dialog, "Close")
    for said in (
        "90 seconds for each call",
        "up to 7 days for a report",
        "A new try follows after 3 days",
        "Duely asks the check",
    ):
        expect(tab.main).to_contain_text(said)
    tab.shows_markup_as_text()
    press(tab.main, "Preview a call")
    press(tab.dialog, "Show the request")
    expect(tab.dialog.get_by_role("alert")).to_contain_text("amount")
    tab.dialog.get_by_label("Payload").fill('{"amount": 19.990}')
    press(tab.dialog, "Show the request")
    expect(tab.dialog.locator("pre")).to_have_text("sum=19.990")
    tab.inspect("job-preview")
    press(tab.dialog, "Close")
    assert receiver.calls == []

    # A reply that is lost, and a second press, still make one run.
    sent = []
    tab.page.on("request", lambda request: request.method == "POST" and sent.append(request))
    press(tab.main, "Run now")
    confirm = tab.dialog.get_by_role("button", name="Run it")
    confirm.hover()
    tab.page.mouse.down(click_count=2)  # the second half of a double click
    tab.page.mouse.up(click_count=2)
    tab.page.locator("dialog h2").click()
    tab.page.keyboard.down("Enter")
    confirm.focus()
    tab.page.keyboard.down("Enter")  # still held
    tab.page.keyboard.up("Enter")
    tab.page.evaluate("fetch('/healthz').then((reply) => reply.text())")
    assert sent == []
    tab.dialog.get_by_label("Payload").fill("{amount}")
    press(tab.dialog, "Run it")
    expect(tab.dialog.get_by_role("alert")).to_contain_text("not valid JSON")
    tab.dialog.get_by_label("Payload").fill('{"amount":19.990}')
    with tab.holding_the_next("**/v1/runs") as held:
        press(tab.dialog, "Run it")
    tab.dialog.evaluate("dialog => dialog.close()")  # as a second Escape does
    expect(tab.dialog).to_have_count(0)
    held[0].fetch()
    held[0].fulfill(status=504)
    expect(tab.dialog).to_contain_text("may have taken effect")
    press(tab.dialog, "Close")
    expect(tab.main.locator("[aria-busy=true]")).to_have_count(0)
    press(tab.main, "Run now")
    tab.dialog.get_by_label("Payload").fill('{"amount":2}')
    press(tab.dialog, "Run it")
    expect(tab.dialog).to_contain_text("Your earlier request did take effect")
    tab.dialog.get_by_label("Payload").fill('{"amount":19.990}')
    press(tab.dialog, "Run it")
    tab.page.wait_for_url("**/runs/*")
    [run] = api.items("/v1/runs")
    wait_for(lambda: api.read(f"/v1/runs/{run['id']}")["declined"])
    [call] = receiver.calls_to("/pay")
    Webhook(secret).verify(call.body, dict(call.headers), json_parse=False)
    assert parse_qs(call.body.decode()) == {"sum": ["19.990"]}
    assert (call.headers["X-Token"], call.headers["Authorization"]) == ("sesame", "Bearer t0ken")

    # An edit keeps what is hidden, and what a colleague has changed meanwhile.
    tab.page.evaluate("id => location.hash = `/jobs/${id}/edit`", run["job_id"])
    fill(tab, {"Endpoint URL": receiver.url("/new")})
    with Client(tab.url, api.key) as client:
        http = client.jobs.get(run["job_id"])["http"]
        http |= {"form": None, "json": {"fee": Raw("19.990")}, "headers": http["headers"] | {"X-Shop": "7"}}
        before = client.jobs.update(run["job_id"], http=http, concurrency=7, owner="shop")
        tab.page.keyboard.press("Enter")
        expect(tab.main.get_by_role("alert")).to_contain_text("(endpoint, owner, calls at once)")
        press(tab.main, "Save changes")
        press(tab.dialog, "Close")  # its expiry is still too short
        expect(tab.main).to_contain_text("7 calls at once")
        after = client.jobs.get(run["job_id"])
    changed = {"http": before["http"] | {"url": receiver.url("/new")}, "etag": after["etag"], "warnings": []}
    assert after == before | changed
    expect(tab.main.locator(".tally")).to_contain_text("1")
    tab.inspect("job-full")
    press(tab.main, "Rotate secret")
    press(tab.dialog, "Rotate")
    rotated = store_secret(tab, "Signing secret")
    api.create("/v1/runs", job=run["job_id"], payload={"amount": 1})
    [call] = wait_for(lambda: receiver.calls_to("/new"))
    assert rotated != secret
    Webhook(rotated).verify(call.body, dict(call.headers))
    assert (call.headers["X-Token"], call.headers["X-Shop"], b"19.990" in call.body) == ("sesame", "7", True)


def test_a_resume_starts_what_it_says_and_a_delete_names_its_uses(tab, duely, api, shop):
    job = shop.job(api)
    tab.open(f"/jobs/{job['id']}")
    for asked_forward in (False, True):
        press(tab.main, "Pause")
        press(tab.dialog, "Pause job")
        expect(tab.main.locator(".badge")).to_have_text("Paused")
        fresh = api.create("/v1/runs", job="checkout", payload={"amount": 12.5, "currency": "EUR"})["id"]
        if not asked_forward:
            later = {"state": "'retrying'", "unsettled": "false", "ready_at": "now() + interval '1 hour'"}
            [retry] = in_review_cheaply(duely, job, 1, **later)
        expect(tab.main.locator("[aria-busy=true]")).to_have_count(0)
        press(tab.main, "Resume")
        expect(tab.dialog).to_contain_text("1 run (12.5 EUR) waits for a first attempt")
        expect(tab.dialog).to_contain_text("1 run waits for a retry")
        if asked_forward:
            assert retry not in shop.ledger
            tab.dialog.get_by_label("Bring the retries forward").check()
            tab.inspect("job-resume")
        press(tab.dialog, "Resume job")
        api.until(f"/v1/runs/{fresh}", "done")
        expect(tab.main.locator("[aria-busy=true]")).to_have_count(0)
    api.until(f"/v1/runs/{retry}", "done")
    assert len(set(shop.ledger)) == len(shop.ledger) == 3

    api.create("/v1/schedules", job="checkout", recurrence={"at": "2090-01-01"}, external_id="rent")
    api.create("/v1/subscriptions", name="ops", job="checkout", events=["job.up"], webhook={"url": shop.url})
    press(tab.main, "Delete job")
    expect(tab.dialog.get_by_role("button", name="Keep it")).to_be_focused()
    expect(tab.dialog.get_by_role("link")).to_have_text(["Schedule rent", "Subscription ops"])
    press(tab.dialog, "Delete job")
    expect(tab.dialog.get_by_role("alert")).to_have_text("Tick this to go on.")
    tab.inspect("job-delete")
    tab.dialog.get_by_label("Delete 1 schedule and 1 subscription too").check()
    press(tab.dialog, "Delete job")
    expect(tab.main).to_contain_text("No jobs yet")
    assert api.items("/v1/jobs") == api.items("/v1/schedules") == api.items("/v1/subscriptions") == []
