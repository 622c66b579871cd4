from msgspec import Raw
from playwright.sync_api import expect
from standardwebhooks import Webhook

from duely import Client
from tests.console.tab import MARKUP, press
from tests.support.waiting import wait_for


def store_secret(tab):
    secret = tab.dialog.get_by_label("Signing secret").input_value()
    tab.dialog.get_by_label("I have stored it").press("Space")
    press(tab.dialog, "Done")
    expect(tab.dialog).to_have_count(0)
    return secret


def test_a_new_job_signs_with_the_secret_that_was_shown_and_runs_the_payload_as_typed(tab, api, receiver):
    tab.open("/jobs/new")
    tab.page.keyboard.type(MARKUP)
    tab.main.get_by_label("Endpoint URL").fill(receiver.url("/pay"))
    tab.main.get_by_label("Timeout", exact=True).fill("1.5")
    tab.main.get_by_label("Timeout, unit").select_option(label="minutes")
    press(tab.main, "Add a header")
    tab.page.keyboard.type("X-Token")
    tab.main.get_by_label("Header value").fill("sesame")
    press(tab.main, "Create job")

    expect(tab.dialog).to_contain_text("shown only this once")
    for _ in range(3):
        tab.page.keyboard.press("Escape")
    tab.page.evaluate("location.hash = '/jobs'")
    expect(tab.page.locator("h1")).to_have_text("Jobs")
    secret = store_secret(tab)
    tab.shows_markup_as_text()
    [job] = api.items("/v1/jobs")
    assert (job["name"], job["timeout"], job["idempotent"]) == (MARKUP, "PT1M30S", False)

    tab.main.get_by_role("link", name=MARKUP).press("Enter")
    expect(tab.main).to_contain_text("90 seconds for each call")
    tab.shows_markup_as_text()
    assert tab.main.locator("a:not([href^='#'])").count() == 0
    press(tab.main, "Run now")
    tab.dialog.get_by_label("Payload").fill("{amount}")
    press(tab.dialog, "Run it")
    expect(tab.dialog.get_by_role("alert")).to_contain_text("payload: is not valid JSON")
    tab.dialog.get_by_label("Payload").fill('{"amount":19.990}')
    press(tab.dialog, "Run it")
    tab.page.wait_for_url("**/runs/*")
    [call] = wait_for(lambda: receiver.calls)
    Webhook(secret).verify(call.body, dict(call.headers))
    assert b'{"amount":19.990}' in call.body
    assert call.headers["X-Token"] == "sesame"


def test_an_edit_tells_of_a_colleagues_and_then_keeps_it_and_the_hidden_headers(tab, api, receiver):
    http = {"url": receiver.url("/old"), "headers": {"X-Token": "sesame"}}
    job = api.create("/v1/jobs", name="pay", http=http, timeout=0.25, expires_after="P1DT1S", calls_per_second=2)
    tab.open(f"/jobs/{job['id']}/edit")
    expect(tab.main.get_by_label("Timeout", exact=True)).to_have_value("0.25")
    http = {**http, "reconcile_url": receiver.url("/check"), "headers": {**http["headers"], "X-Shop": "7"}}
    api.call("PATCH", "/v1/jobs/pay", {"concurrency": 7, "timeout": 20, "http": http, "retry": {"max_attempts": 3}})
    before = api.read("/v1/jobs/pay")
    before["retry"]["max_delay"] = "PT2H"
    tab.main.get_by_label("Longest wait", exact=True).fill("2")
    tab.main.get_by_label("Endpoint URL").fill(receiver.url("/new"))
    tab.page.keyboard.press("Enter")
    expect(tab.main.get_by_role("alert")).to_contain_text("(endpoint, timeout, attempts and waits, calls at once)")
    assert api.read("/v1/jobs/pay")["etag"] == before["etag"]
    press(tab.main, "Save changes")
    expect(tab.main.get_by_role("heading", level=1)).to_have_text("pay")
    after = api.read("/v1/jobs/pay")
    assert after == before | {"http": before["http"] | {"url": receiver.url("/new")}, "etag": after["etag"]}

    press(tab.main, "Rotate secret")
    press(tab.dialog, "Rotate")
    secret = store_secret(tab)
    assert secret != job["signing_secret"]
    api.create("/v1/runs", job="pay", payload={})
    [call] = wait_for(lambda: receiver.calls_to("/new"))
    Webhook(secret).verify(call.body, dict(call.headers))
    assert (call.headers["X-Token"], call.headers["X-Shop"]) == ("sesame", "7")


def test_run_now_starts_one_run_whatever_becomes_of_its_dialog(tab, api):
    job = api.create("/v1/jobs", name="pay", handler="noop")
    tab.open(f"/jobs/{job['id']}")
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

    with tab.holding_the_next("**/v1/runs") as held:
        confirm.click()
    tab.dialog.evaluate("dialog => dialog.close()")  # as a second Escape does
    expect(tab.dialog).to_have_count(0)
    held[0].fetch()
    held[0].fulfill(status=504)
    expect(tab.dialog).to_contain_text("may have taken effect")
    press(tab.dialog, "Close")

    press(tab.main, "Run now")
    tab.dialog.get_by_label("Payload").fill("1")
    confirm.click()
    expect(tab.dialog).to_contain_text("Your earlier request did take effect")
    tab.dialog.get_by_label("Payload").fill("{}")
    with tab.page.expect_response("**/v1/jobs/*"):
        tab.page.evaluate("location.hash += '?again'")  # the page is drawn again beneath the dialog
    confirm.click()
    expect(tab.main.get_by_role("heading", level=1)).to_have_text("Run of pay")
    assert len(api.items("/v1/runs")) == 1


def test_a_job_is_paused_resumed_and_deleted_only_once_confirmed(tab, api):
    job = api.create("/v1/jobs", name="pay", handler="noop")
    tab.open(f"/jobs/{job['id']}")
    press(tab.main, "Delete job")
    expect(tab.dialog.get_by_role("button", name="Cancel")).to_be_focused()
    tab.page.keyboard.press("Enter")
    for action, paused in ("Pause", True), ("Resume", False):
        press(tab.main, action)
        press(tab.dialog, f"{action} job")
        expect(tab.main.locator(".badge")).to_have_text("Paused" if paused else "Active")
        assert api.read("/v1/jobs/pay")["paused"] is paused
    api.create("/v1/schedules", job="pay", recurrence={"at": "2090-01-01"})
    press(tab.main, "Delete job")
    press(tab.dialog, "Delete")
    expect(tab.dialog).to_contain_text("in use by 1 schedule")
    tab.dialog.get_by_label("Delete its schedules and subscriptions too").check()
    press(tab.dialog, "Delete")
    expect(tab.main).to_contain_text("No jobs yet")
    assert api.items("/v1/jobs") == []


def test_a_jobs_warnings_are_shown_when_it_is_made_and_saved(tab):
    tab.open("/jobs/new")
    tab.page.keyboard.type("pay")
    tab.main.get_by_label("Kind").select_option("handler")
    tab.main.get_by_label("Handler", exact=True).fill("noop")
    for seconds, action in ("1", "Create job"), ("2", "Save changes"):
        tab.main.get_by_label("Expires after", exact=True).fill(seconds)
        tab.main.get_by_label("Expires after, unit").select_option(label="seconds")
        press(tab.main, action)
        expect(tab.dialog).to_contain_text("some or all would be skipped")
        press(tab.dialog, "Close")
        tab.main.get_by_role("link", name="Edit").press("Enter")


def test_an_edit_keeps_a_shaped_call_whose_check_counts_as_one(tab, api, receiver):
    http = {
        "url": receiver.url("/pay") + "/{{payload.id}}",
        "method": "PUT",
        "json": {"fee": Raw("19.990"), "sum": "{{payload.sum}}"},
        "oauth2": {"token_url": receiver.url("/token"), "client_id": "shop", "client_secret": "sesame"},
        "outcomes": [{"where": {"ok": False}, "outcome": "permanent"}],
        "check": {"url": receiver.url("/check"), "outcomes": [{"status": 200, "outcome": "applied"}]},
    }
    with Client(tab.url, api.key) as client:
        before = client.jobs.get(client.jobs.create("pay", http=http, on_doubt="fail", owner="shop")["id"])
        tab.open(f"/jobs/{before['id']}/edit")
        expect(tab.main.get_by_label("Check URL")).to_have_count(0)
        tab.main.get_by_label("Endpoint URL").fill(http["url"] + "?v=2")
        press(tab.main, "Save changes")
        expect(tab.main).to_contain_text("Duely asks the check")
        after = client.jobs.get("pay")
    assert after == before | {"http": before["http"] | {"url": http["url"] + "?v=2"}, "etag": after["etag"]}
    assert str(after["http"]["json"]["fee"]) == "19.990"
