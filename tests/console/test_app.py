import re
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import Error, expect

from tests.console.looks import PHONE
from tests.console.tab import Tab, press
from tests.support.runs import at_rest, handler_job, in_review_cheaply, start


def test_the_console_is_open_to_all_and_serves_only_its_own_files(duely):
    with httpx.Client(base_url=duely.url, trust_env=False, timeout=60) as nobody:
        policy = nobody.get("/console").raise_for_status().headers["content-security-policy"]
        assert nobody.get("/console/%2e%2e/console.py").status_code == 404
    assert policy.startswith("default-src 'none'; script-src 'self';")
    assert "unsafe" not in policy


def test_one_paste_signs_in_every_tab_until_the_key_is_given_up_or_revoked(tab, duely, api):
    page = tab.page
    press(page, "Sign out")
    field = page.get_by_label("Partner's key")
    field.fill(duely.admin.key)
    field.press("Enter")
    expect(field).to_have_accessible_description(re.compile("not the admin token"))
    tab.inspect("sign-in")
    field.fill(f"  export DUELY_KEY={api.key} ")
    field.press("Enter")
    expect(tab.main).to_contain_text("Welcome to Duely")

    second = Tab(page.context.new_page(), duely.url)
    second.open("/nowhere")
    expect(second.main).to_contain_text("No such page")
    assert api.key not in str(page.context.storage_state())
    press(second.page, "Sign out")
    expect(field).to_be_visible()
    second.check()

    tab.sign_in(api.key)
    (key,) = duely.admin.items(f"/v1/admin/partners/{api.id}/keys")
    duely.admin.call("DELETE", f"/v1/admin/partners/{api.id}/keys/{key['id']}")
    page.evaluate("location.hash = '/nowhere'")
    expect(tab.main).to_contain_text("That key has been revoked")
    assert api.key not in page.evaluate("JSON.stringify(sessionStorage)")


def test_the_overview_and_the_frame_round_it_follow_the_truth(tab, duely, api):
    page = tab.page
    tab.inspect("overview-empty")
    job = handler_job(api, "echo")
    page.clock.install()
    tab.open("/", reload=True)
    expect(tab.main).to_contain_text("Give a job a schedule")
    at_rest(api, start(api))
    in_review_cheaply(duely, job, 2)
    search = page.get_by_label("Search everything")
    search.fill("half typed")
    page.route("**/v1/me", lambda route: route.fulfill(json=route.fetch().json() | {"recovery": "held"}))
    page.clock.fast_forward(15_000)
    expect(page.get_by_role("link", name="Review 2", exact=True)).to_be_visible()
    expect(page.get_by_text("on hold after a restore")).to_be_visible()
    expect(tab.main.get_by_role("link", name="Runs 3 1 done")).to_have_attribute("href", re.compile("#/runs.from="))
    expect(search).to_be_focused()
    expect(search).to_have_value("half typed")
    page.unroute("**/v1/me")
    tab.inspect("overview-full")

    page.get_by_role("group", name="Runs in each period").get_by_role("link").last.press("Home")
    page.keyboard.press("ArrowRight")
    expect(page.locator(".readout").first).to_contain_text("0 runs")
    page.get_by_label("Period", exact=True).select_option("hour")
    expect(page.get_by_role("group", name="Runs in each period").get_by_role("link")).to_have_count(60)
    page.route("**/v1/**", lambda route: route.abort())
    page.clock.fast_forward(15_000)
    expect(page.get_by_text("This page is out of date")).to_be_visible()
    page.reload()
    expect(page.get_by_role("alert")).to_contain_text("that Duely is running")
    page.unroute("**/v1/**")
    press(page, "Try again")
    expect(page.get_by_label("Period", exact=True)).to_have_value("hour")

    light, dark = "rgb(245, 246, 248)", "rgb(17, 19, 24)"
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", dark)
    page.set_viewport_size(PHONE)
    expect(page.get_by_label("Theme")).to_be_hidden()
    press(page, "Menu Runs need review")
    page.get_by_label("Theme").select_option("light")
    tab.open("/jobs/:id", reload=True)
    expect(tab.main).to_contain_text("No such page")
    expect(page.locator("body")).to_have_css("background-color", light)
    search.fill(" order 7 ")
    search.press("Enter")
    expect(page).to_have_url(re.compile(r"#/search\?q=order\+7$"))


def test_what_every_page_is_built_on(tab, api):
    """One page of the test's own, with a list and a form, in the place of the list of runs."""
    page = tab.page
    page.route("**/pages/runs.js", lambda route: route.fulfill(path=Path(__file__).with_name("trial_page.js")))
    tab.open("/runs")
    expect(tab.main).to_contain_text("120 things")

    # Numbers keep their text, and what looks like an element or a number in users' data stays text.
    expect(tab.main.locator("pre")).to_have_text('{ "a": [ 19.990, 12345678901234567890, 1E5, -0 ], "b": "\\" 1.0" }')
    tab.shows_markup_as_text()
    with pytest.raises(Error, match="TrustedHTML"):
        tab.main.evaluate("main => main.innerHTML = '<b>'")
    page.evaluate("0")
    assert "TrustedHTML" in tab.faults.pop()

    # A row keeps its tick and the focus while the rows round it change.
    row = page.get_by_label("Select thing 3", exact=True)
    row.press("Space")
    page.evaluate("shuffle()")
    expect(page.get_by_role("row").nth(1)).to_contain_text("Thing 49")
    expect(row).to_be_focused()
    expect(row).to_be_checked()
    press(page, "Select all 120 things that match")
    expect(page.get_by_role("group", name="Selection")).to_contain_text("All 120 things selected")
    tab.inspect("selection")
    page.get_by_label("Kind").select_option("odd")
    expect(page.get_by_role("group", name="Selection")).to_be_hidden()

    page.get_by_role("link", name="Next page").click()
    expect(page.get_by_role("link", name="Previous page")).to_be_visible()
    page.set_viewport_size({"width": 1280, "height": 300})
    leaving = page.get_by_role("link", name="Thing 119")
    leaving.scroll_into_view_if_needed()
    scrolled = page.evaluate("scrollY")
    leaving.click()
    expect(tab.main).to_contain_text("No such page")
    page.go_back()
    expect(leaving).to_be_visible()
    assert page.evaluate("scrollY") == scrolled > 0
    expect(page.get_by_label("Kind")).to_have_value("odd")

    page.get_by_label("Name").fill("pay")
    page.get_by_text("More", exact=True).click()
    page.get_by_label("Timeout", exact=True).fill("90")
    page.get_by_label("Unit of Timeout").select_option("minutes")
    page.get_by_text("More", exact=True).click()
    press(page, "Save")
    timeout = page.get_by_label("Timeout", exact=True)
    expect(timeout).to_be_focused()
    expect(timeout).to_have_accessible_description("This must be between 0.1 seconds and 1 hour.")
    page.get_by_role("link", name="Overview").click()
    press(tab.dialog, "Keep editing")
    expect(page).to_have_url(re.compile("kind=odd"))
    timeout.fill("1.5")
    press(page, "Save")
    expect(tab.main).to_contain_text("No such page")
    assert api.read("/v1/jobs/pay")["timeout"] == "PT1M30S"
