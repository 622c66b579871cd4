import re

from playwright.sync_api import expect

from tests.console.tab import MARKUP
from tests.support.runs import at_rest, handler_job, hurried, resolve, start
from tests.support.shop import addresses, answer, charge, charge_then


def in_review(api, shop, *script, payload=None):
    shop.script = list(script)
    shop.job(api, name=MARKUP)
    path = start(api, MARKUP, payload)
    assert at_rest(api, path)["state"] == "needs_review"
    return path


def test_a_run_is_resolved_from_the_inbox_by_keyboard_alone(tab, api, shop):
    path = in_review(api, shop, charge_then(answer(500, MARKUP.encode())), payload={"note": MARKUP})
    keys = tab.page.keyboard

    def tab_to(target):
        expect(target).to_be_visible()
        for _ in range(30):
            if target.evaluate("one => one === document.activeElement"):
                return
            keys.press("Tab")
        raise AssertionError(f"Tab never reached {target}")

    tab.open("/review")
    expect(tab.page.get_by_role("link", name="Review")).to_have_text("Review1")
    tab.shows_markup_as_text()
    tab_to(tab.main.get_by_role("link", name=path[9:17]))
    keys.press("Enter")
    expect(tab.main.get_by_role("listitem").last).to_contain_text(f"HTTP 500: {MARKUP}")
    tab.shows_markup_as_text()
    tab_to(tab.main.get_by_role("button", name="Resolve"))
    keys.press("Enter")
    expect(tab.dialog.get_by_label("Yes, it took effect")).to_be_focused()
    keys.press("Enter")  # with no verdict chosen
    assert api.read(path)["state"] == "needs_review"
    keys.press("Space")
    tab_to(tab.dialog.get_by_label("Result"))
    keys.type('{"paid": 19.990}')
    keys.press("Tab")
    keys.insert_text(MARKUP)
    keys.press("Enter")

    expect(tab.main.get_by_role("listitem").last).to_contain_text(re.compile("Resolved.*planted>bold"))
    expect(tab.main).to_contain_text('"paid": 19.990')
    expect(tab.page.get_by_role("navigation").get_by_role("link", name="Review")).to_have_text(
        "Review", use_inner_text=True
    )
    assert re.search(r'"state":"done","attempt":1,[^{]*"result":{"paid": 19\.990}', api.get(path).text)
    assert len(shop.ledger) == 1


def test_a_verdict_on_an_earlier_attempt_does_not_repeat_a_later_one(tab, duely, api, shop):
    path = in_review(api, shop, answer(500), charge_then(answer(500)), charge)
    tab.open(path.removeprefix("/v1"))
    tab.main.get_by_role("button", name="Resolve").click()
    tab.dialog.get_by_label("No, and try it again").check()
    hurried(duely, api, path)
    resolve(api, path, "not_applied", retry=True)
    assert at_rest(api, path)["attempt"] == 2

    tab.dialog.get_by_role("button", name="Confirm").click()
    expect(tab.dialog.get_by_role("alert")).to_contain_text("the run's latest is 2")
    assert api.read(path)["state"] == "needs_review"
    assert len(shop.ledger) == 1


def test_the_timeline_has_attempts_steps_and_checks_in_order(tab, duely, shop):
    api = duely.partner(handlers=["once-checked"])
    shop.script, shop.checks = [charge_then(answer(500))], [answer(500)]
    handler_job(api, "once-checked", max_attempts=2, timeout=30)
    path = start(api, payload=addresses(shop))
    hurried(duely, api, path)
    tab.open("/runs?external_id=private")
    tab.page.get_by_role("button", name="Sign out").click()
    tab.page.wait_for_url(f"{duely.url}/console")
    tab.sign_in(api.key).open(path.removeprefix("/v1"))
    titles = ["Due", "Attempt 1", "Step charge", "Check of attempt 1", "Check of attempt 1"]
    expect(tab.main.locator("li strong")).to_have_text(titles)


def test_the_overview_says_how_to_begin_and_then_leads_to_the_runs_that_it_counts(tab, api, shop):
    expect(tab.main.get_by_role("link", name="New job")).to_be_visible()
    shop.script = [answer(402, MARKUP.encode())]
    shop.job(api)
    api.create("/v1/jobs", name="fine", handler="noop")
    for job in ("checkout", "fine", "fine"):
        at_rest(api, start(api, job))
    tab.open("/")
    tab.shows_markup_as_text()
    expect(tab.main.get_by_role("link", name=re.compile(r"^Runs 3 2 done"))).to_be_visible()
    tab.main.get_by_role("link", name=re.compile(r":\d\d: .*1 failed")).click()
    tab.main.get_by_label("State").select_option("failed")
    expect(tab.main.locator("tbody tr")).to_have_text([re.compile("Failed.*checkout")])
    tab.shows_markup_as_text()
