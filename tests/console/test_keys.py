from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.console.tab import MARKUP, press, store_secret


@pytest.mark.long
def test_a_key_is_made_followed_in_the_audit_log_and_revoked(tab, api):
    tab.open("/audit")
    tab.inspect("audit-empty")
    api.create("/v1/jobs", name="pay", handler="noop")
    schedule = api.create("/v1/schedules", job="pay", recurrence={"at": "2090-01-01"}, payload={"price": 10, "to": "A"})
    tab.open("/keys")
    expect(tab.main.get_by_role("button", name="Revoke")).to_have_count(0)
    press(tab.main, "New key")
    tab.page.keyboard.type(MARKUP)
    tab.dialog.get_by_label("Operate").check()
    tab.dialog.get_by_label("Last day").fill("2020-07-01")
    press(tab.dialog, "Create key")
    expect(tab.dialog.get_by_role("alert")).to_have_text("This is in the past.")
    tab.inspect("key-new")
    tab.dialog.get_by_label("Last day").fill("2036-07-01")
    press(tab.dialog, "Create key")
    expect(tab.dialog).to_contain_text("shown only this once")
    tab.inspect("key-made")
    as_clerk = {"Authorization": f"Bearer {store_secret(tab, 'Key')}"}
    me = api.get("/v1/me", headers=as_clerk).json()
    assert (me["role"], me["key_expires_at"]) == ("operate", "2036-07-01T22:59:59Z")
    api.patch(f"/v1/schedules/{schedule['id']}", json={"payload": {"price": 12, "to": "A"}}, headers=as_clerk)
    tab.shows_markup_as_text()
    tab.inspect("keys")

    tab.main.get_by_role("link", name="Changes").first.press("Enter")
    expect(tab.main.locator("tbody tr")).to_contain_text(["payload.price: 10 → 12"])
    tab.shows_markup_as_text()
    press(tab.main, "Details")
    expect(tab.dialog.locator("tbody td")).to_have_text(["payload.price", "10", "12"])
    tab.inspect("audit-details")
    press(tab.dialog, "Close")
    with tab.page.expect_download() as saved:
        press(tab.main, "Download CSV")
    _, line = Path(saved.value.path()).read_text().splitlines()
    assert "schedule.edit" in line
    tab.main.get_by_label("Key", exact=True).select_option("")
    expect(tab.main).to_contain_text("Created job pay")
    tab.inspect("audit")

    tab.page.get_by_role("navigation").get_by_role("link", name="Keys").press("Enter")
    press(tab.main, f"Revoke {MARKUP}")
    press(tab.dialog, "Revoke key")
    expect(tab.main).to_contain_text("Revoked and expired keys (1)")
    assert api.get("/v1/me", headers=as_clerk).status_code == 401
