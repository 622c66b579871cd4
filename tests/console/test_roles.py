from playwright.sync_api import expect

from tests.console.tab import MARKUP, press
from tests.support.runs import handler_job, in_review_cheaply

CHANGES = [
    *("New job", "Edit", "Rotate secret", "Delete job", "Pause", "Run now", "New schedule", "Delete", "Skip"),
    *("Upload a file", "Choose a file", "Approve", "Discard file", "Resolve", "Ask the check again", "Disable"),
]


def become(tab, key):
    tab.page.evaluate("sessionStorage.clear()")
    tab.page.goto("about:blank")
    tab.sign_in(key)


def offered(tab, pages):
    found = set()
    for page in pages:
        tab.page.evaluate("document.querySelector('h1').remove()")
        tab.page.goto(f"{tab.url}/console#{page}")
        expect(tab.main.get_by_role("heading", level=1)).to_be_visible()
        expect(tab.main).not_to_contain_text("could not be shown")
        found |= set(tab.main.locator("a, button").all_text_contents())
    return found & set(CHANGES)


def test_each_role_is_offered_only_what_it_may_do(tab, duely, api, receiver):
    job = api.create("/v1/jobs", name="checkout", http={"url": receiver.url("/a"), "reconcile_url": receiver.url("/b")})
    schedule = api.create("/v1/schedules", job="checkout", recurrence={"every": "P1D"}, start_at="2040-01-01T09:00")
    api.create("/v1/subscriptions", events=["job.down"], webhook={"url": receiver.url("/a")})
    batch = api.post("/v1/batches?job=checkout&name=a.csv&hold=true", content="ref\na\n").json()
    api.until(f"/v1/batches/{batch['id']}", "held")
    in_review_cheaply(duely, job, 1)
    (run,) = api.items("/v1/runs", state="needs_review")
    pages = ["/jobs", f"/jobs/{job['id']}", "/schedules", f"/schedules/{schedule['id']}", "/batches"]
    pages += [f"/batches/{batch['id']}", f"/runs/{run['id']}", "/deliveries?view=subscriptions"]

    assert offered(tab, pages) == set(CHANGES)
    for role, expected in {
        "operate": set(CHANGES) - {"New job", "Rotate secret", "Delete job", "Approve", "Disable"},
        "approve": {"Approve", "Discard file", "Resolve"},
        "read": set(),
    }.items():
        become(tab, api.create("/v1/keys", role=role, name="Desk 4")["api_key"])
        expect(tab.page.get_by_role("navigation")).to_contain_text(f"Key: Desk 4Role: {role}")
        assert offered(tab, pages) == expected, role
    tab.open(f"/schedules/{schedule['id']}/edit")
    expect(tab.main).to_contain_text("needs the role operate")

    press(tab.page, "Sign out")
    tab.page.wait_for_url("**/console")
    tab.page.get_by_label("Partner's key").fill(api.create("/v1/keys", role="report")["api_key"])
    tab.page.keyboard.press("Enter")
    expect(tab.page.get_by_role("alert")).to_contain_text("A report key cannot use the console")


def test_labels_and_a_second_approver_are_shown_and_outlast_an_edit(tab, duely, api):
    job = handler_job(api, "echo", files={"second_approver": True})
    labels = {"note": MARKUP}
    schedule = api.create("/v1/schedules", job="checkout", recurrence={"cron": "0 9 1 * *"}, labels=labels)
    tab.open(f"/schedules/{schedule['id']}/edit")
    tab.main.get_by_label("Reference").fill("order-1")
    press(tab.main, "Save changes")
    expect(tab.main.get_by_role("heading", level=1)).to_have_text("order-1")
    tab.shows_markup_as_text()

    tab.open(f"/jobs/{job['id']}/edit")
    tab.main.get_by_label("Calls at once").fill("7")
    press(tab.main, "Save changes")
    expect(tab.main).to_contain_text("7 calls at once")
    expect(tab.main).to_contain_text("Second approver")

    batch = api.post("/v1/batches?job=checkout&name=a.csv&label=month:May", content="ref\na\n").json()
    tab.open(f"/batches/{batch['id']}")
    expect(tab.main).to_contain_text("with another key, since yours uploaded it")
    expect(tab.main).to_contain_text("month:May")
    expect(tab.main.get_by_role("button", name="Approve")).to_have_count(0)
    in_review_cheaply(duely, job, 1)
    (run,) = api.items("/v1/runs", state="needs_review")
    become(tab, api.create("/v1/keys", role="operate")["api_key"])
    assert offered(tab, [f"/runs/{run['id']}"]) == {"Ask the check again"}
    assert offered(tab, [f"/jobs/{job['id']}", f"/schedules/{schedule['id']}"]) == {
        "Pause",
        "Upload a file",
        "Skip",
        "Delete",
    }
    become(tab, api.create("/v1/keys", role="approve", name="Treasury")["api_key"])
    tab.open(f"/batches/{batch['id']}")
    press(tab.main, "Approve")
    press(tab.dialog, "Run 1 record")
    expect(tab.main).to_contain_text("with the key Treasury")
