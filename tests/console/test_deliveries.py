from collections import Counter

import pytest
from playwright.sync_api import expect
from standardwebhooks import Webhook

from tests.console.tab import MARKUP, press, stopped, store_secret
from tests.support.waiting import wait_for


def follow(place, name):
    place.get_by_role("link", name=name, exact=True).first.press("Enter")


@pytest.mark.long
def test_a_subscription_is_made_tested_mended_and_deleted(tab, duely, api, receiver):
    menu, state = tab.page.get_by_role("navigation"), tab.main.locator(".heading .badge")
    url = receiver.url("/events", lambda call: call.reply(503, MARKUP.encode(), {"Retry-After": 3600}))
    api.create("/v1/jobs", name="pay", handler="noop")
    tab.open("/deliveries")
    tab.inspect("deliveries-empty")
    follow(tab.main, "New subscription")
    tab.main.get_by_label("Name (optional)").fill("on-call")
    tab.main.get_by_label("Webhook URL").fill("shop.example")
    tab.main.get_by_label("Job", exact=True).select_option(label="pay")
    tab.main.get_by_label("A run is done").check()
    press(tab.main, "Add a header")
    tab.type("X-Token", "sesame\n")
    expect(tab.main.get_by_label("Webhook URL")).to_have_attribute("aria-invalid", "true")
    tab.inspect("subscription-editor")
    tab.main.get_by_label("Webhook URL").fill(url)
    press(tab.main, "Create subscription")
    secret = store_secret(tab, "Signing secret")
    press(tab.main, "Send a test")
    expect(tab.dialog).to_contain_text("The receiver answered 503")
    expect(tab.dialog.locator("pre").first).to_have_text(MARKUP)
    tab.inspect("subscription-test")
    press(tab.dialog, "Close")
    assert (
        Webhook(secret).verify(receiver.calls[0].body, dict(receiver.calls[0].headers))["type"] == "subscription.test"
    )

    runs = [api.create("/v1/runs", job="pay", external_id=f"rent-{n}")["id"] for n in range(4)]
    wait_for(lambda: len(api.items("/v1/deliveries", state="retrying")) == 4)
    duely.query(f"""
        UPDATE notifier.deliveries SET state = 'failed', next_attempt_at = NULL, finished_at = now()
        WHERE subject = ANY(ARRAY{runs[1:]}::uuid[])""")
    tab.page.reload()
    expect(state).to_have_text("Failing")
    tab.inspect("subscription")
    follow(tab.main, "Edit")
    tab.main.get_by_label("Webhook URL").fill(receiver.url("/mended"))
    press(tab.main, "Save changes")
    expect(state).to_have_text("Enabled")
    follow(menu, "Subscriptions")
    expect(tab.main.get_by_role("heading", level=1)).to_have_text("Subscriptions")
    tab.inspect("subscriptions")
    follow(tab.main, "Deliveries")
    tab.main.get_by_label("State").select_option("retrying")
    expect(tab.main.locator("tbody tr")).to_have_count(1)
    follow(tab.main, "A run is done")
    expect(tab.main.get_by_role("link", name="Run rent-0")).to_have_attribute("href", f"#/runs/{runs[0]}")
    tab.shows_markup_as_text()
    tab.inspect("delivery")
    press(tab.main, "Retry now")
    expect(state).to_have_text("Delivered")
    tab.page.go_back()
    expect(tab.main).to_contain_text("No delivery matches")
    tab.main.get_by_label("State").select_option("")
    expect(tab.main.locator("tbody tr")).to_have_count(4)
    tab.main.get_by_label("Select this page").check()
    tab.inspect("deliveries")
    press(tab.main, "Retry…")
    expect(tab.dialog).to_contain_text("Retry 3 deliveries?")
    with stopped(duely):
        press(tab.dialog, "Retry now")
        expect(tab.dialog.get_by_role("alert")).to_contain_text("did not answer")
    press(tab.dialog, "Retry now")
    expect(tab.main.locator("tbody .badge")).to_have_text(["Delivered"] * 4)
    wait_for(lambda: len(api.items("/v1/deliveries", state="delivered")) == 4)
    sent = Counter((call.json["subject"], call.headers["X-Token"]) for call in receiver.calls_to("/mended"))
    assert sent == {(run, "sesame"): 1 for run in runs}

    # What it holds while disabled goes out, but not to a place that nobody here has seen.
    path = "/subscriptions/" + api.read("/v1/subscriptions/on-call")["id"]
    tab.open(path)
    press(tab.main, "Disable")
    press(tab.dialog, "Disable")
    expect(state).to_have_text("Disabled")
    held = api.create("/v1/runs", job="pay")["id"]
    expect(tab.main.locator("[aria-busy=true]")).to_have_count(0)
    press(tab.main, "Enable")
    api.call("PATCH", f"/v1{path}", {"webhook": {"url": receiver.url("/moved")}})
    press(tab.dialog, "Enable")
    expect(tab.dialog.get_by_role("alert")).to_contain_text("so nothing was saved")
    press(tab.dialog, "Go back")
    expect(tab.main).to_contain_text("/moved")
    expect(tab.main.locator("[aria-busy=true]")).to_have_count(0)
    press(tab.main, "Enable")
    press(tab.dialog, "Enable")
    assert [call.json["subject"] for call in wait_for(lambda: receiver.calls_to("/moved"))] == [held]
    press(tab.main, "Delete subscription")
    press(tab.dialog, "Delete subscription")
    expect(tab.main).to_contain_text("No subscriptions yet")
    tab.inspect("subscriptions-empty")

    delivery = api.items("/v1/deliveries")[0]
    refused = {**delivery, "type": "batch.failed", "event": {"data": {"name": MARKUP, "error": "no such job"}}}
    tab.page.route(f"**/v1/deliveries/{delivery['id']}", lambda route: route.fulfill(json=refused))
    tab.open(f"/deliveries/{delivery['id']}")
    expect(tab.main).to_contain_text(f"The file {MARKUP}, which was refused")
    expect(tab.main.locator("a[href^='#/batches/'], button")).to_have_count(0)
