import pytest
from playwright.sync_api import expect

from tests.console.tab import press
from tests.support.runs import in_review_cheaply
from tests.support.waiting import wait_for

OF_ADMIN = {"New job", "Rotate secret", "Delete job", "New subscription", "Disable", "Send a test"}
OF_OPERATE = {"Edit", "Pause", "Run now", "New schedule", "Delete", "Choose a file", "Ask the check again"}
OF_APPROVE = {"Approve", "Discard file", "Resolve"}
CHANGES = OF_ADMIN | OF_OPERATE | OF_APPROVE


def offered(tab, pages):
    found = set()
    for page in pages:
        tab.page.evaluate("document.querySelector('main').dataset.left = ''")
        tab.page.goto(f"{tab.url}/console#{page}")
        expect(tab.page.locator("main:not([data-left]) h1")).to_be_visible()
        expect(tab.main).not_to_contain_text("could not be shown")
        found |= set(tab.main.locator("a, button").all_text_contents())
    return found & CHANGES


@pytest.mark.long
def test_each_role_is_offered_only_what_it_may_do(tab, duely, api, receiver):
    menu = tab.page.get_by_role("navigation")
    job = api.create("/v1/jobs", name="checkout", http={"url": receiver.url("/a"), "reconcile_url": receiver.url("/b")})
    schedule = api.create("/v1/schedules", job="checkout", recurrence={"every": "P1D"}, start_at="2040-01-01T09:00")
    subscription = api.create("/v1/subscriptions", events=["job.down"], webhook={"url": receiver.url("/a")})
    batch = api.post("/v1/batches?job=checkout&name=a.csv&hold=true", content="ref\na\n").json()
    api.until(f"/v1/batches/{batch['id']}", "held")
    (run,) = in_review_cheaply(duely, job, 1)
    own = [f"/jobs/{job['id']}", f"/schedules/{schedule['id']}", f"/runs/{run}"]
    pages = [*own, "/jobs", "/schedules", "/batches", f"/batches/{batch['id']}", "/subscriptions", "/audit"]
    pages.append(f"/subscriptions/{subscription['id']}")
    keys = {
        role: api.create("/v1/keys", role=role, name="Desk 4")["api_key"] for role in ("operate", "approve", "read")
    }

    assert offered(tab, pages) == CHANGES
    for role, expected in {
        "operate": OF_OPERATE | OF_APPROVE - {"Approve"},
        "approve": OF_APPROVE,
        "read": set(),
    }.items():
        tab.sign_in(keys[role])
        expect(menu).to_contain_text(f"Key: Desk 4Role: {role}")
        assert offered(tab, pages) == expected, role
    expect(menu.get_by_role("link", name="Keys")).to_have_count(0)
    tab.page.goto(f"{tab.url}/console#/keys")
    expect(tab.main).to_contain_text("needs the role admin")

    tab.sign_in(api.key).page.goto(f"{tab.url}/console#/jobs/{job['id']}/edit")
    tab.main.locator("summary").get_by_text("Files", exact=True).press("Enter")
    tab.main.get_by_label("Needs a second approver").check()
    press(tab.main, "Save changes")
    expect(tab.main).to_contain_text("A file needs another key than its uploader's")
    batch = api.post("/v1/batches?job=checkout&name=b.csv&label=month:May", content="ref\nb\n").json()
    api.until(f"/v1/batches/{batch['id']}", "held")
    assert offered(tab, [f"/batches/{batch['id']}"]) == {"Discard file"}
    expect(tab.main).to_contain_text("with another key, since yours uploaded it")
    expect(tab.main).to_contain_text("month:May")
    assert offered(tab.sign_in(keys["operate"]), own) == {"Pause", "Delete", "Ask the check again"}
    tab.sign_in(keys["approve"]).page.goto(f"{tab.url}/console#/batches/{batch['id']}")
    press(tab.main, "Approve")
    press(tab.dialog, "Run 1 record")
    expect(tab.main).to_contain_text("with the key Desk 4")
    assert [call.json["payload"] for call in wait_for(lambda: receiver.calls)] == [{"ref": "b"}]

    press(tab.page, "Sign out")
    tab.page.wait_for_url("**/console")
    tab.page.get_by_label("Partner's key").fill(api.create("/v1/keys", role="report")["api_key"])
    tab.page.keyboard.press("Enter")
    expect(tab.page.get_by_role("alert")).to_contain_text("A report key cannot use the console")
