from playwright.sync_api import expect

from tests.console.tab import press
from tests.support.shop import bring_down, charge
from tests.support.waiting import wait_for


def test_a_job_that_is_down_and_the_work_that_waits_for_it_say_so(tab, api, shop):
    batch, run = bring_down(api, shop)
    for path in (f"/batches/{batch}", f"/runs/{run}"):
        tab.open(path)
        expect(tab.main).to_contain_text("Its job is down")
    tab.page.goto(f"{tab.url}/console#/jobs")
    expect(tab.main.get_by_role("heading", level=1)).to_have_text("Jobs")
    expect(tab.main.locator(".badge")).to_have_text("Down")
    tab.inspect("jobs-full")
    tab.main.get_by_role("link", name="checkout").press("Enter")
    expect(tab.main).to_contain_text("401")
    tab.inspect("job-down")
    press(tab.main, "Try it now")
    expect(tab.dialog).to_contain_text("first makes one call")
    expect(tab.dialog).to_contain_text("1 batch in progress")
    shop.script = [charge]
    press(tab.dialog, "Try it now")
    wait_for(lambda: shop.ledger)
    api.call("POST", f"/v1/batches/{batch}/cancel")
