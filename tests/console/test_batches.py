import csv
import io
import json
import re
import threading

import pytest
from playwright.sync_api import expect

from tests.console.tab import MARKUP, press, stopped
from tests.support.waiting import wait_for

DROP = """(zone, files) => {
  const dataTransfer = new DataTransfer();
  for (const [name, text] of files) dataTransfer.items.add(new File([text], name, { lastModified: 1 }));
  for (const type of ["dragover", "drop"]) {
    if (zone.dispatchEvent(new DragEvent(type, { dataTransfer, bubbles: true, cancelable: true }))) throw Error(type);
  }
}"""
MONEY = {"amount": "amount", "currency": "ccy"}


def drop(tab, *files):
    tab.main.get_by_text("Drop a file here").evaluate(DROP, [list(file) for file in files])


def choose(tab, button, name, content):
    with tab.page.expect_file_chooser() as picker:
        press(tab.main, button)
    picker.value.set_files({"name": name, "mimeType": "text/csv", "buffer": content})


def saved(tab, place, button):
    with tab.page.expect_download() as download:
        press(place, button)
    return download.value.path().read_text(encoding="utf-8-sig")


def state(tab):
    return tab.main.locator(".heading .badge")


def rows(tab):
    return tab.main.get_by_role("table", name="records").locator("tbody tr")


def test_a_payout_file_is_mended_looked_over_paid_and_its_failures_run_again(tab, duely, api, shop):
    closed = {"Renée Roux", "Ada King", f"=1+1{MARKUP}"}

    def pay(shop, call):
        if call.json["payload"]["name"] in closed:
            return call.reply(200, {"success": False, "reason": f"Account closed {MARKUP}"})
        return call.reply(200, shop.charge(call))

    shop.script = [pay]
    job = shop.job(api, name="payout", files=MONEY)
    api.create("/v1/jobs", name="another", handler="noop")
    text = io.StringIO()
    people = [["Renée Roux", "1200.10"], ["Ada King", "90071992547409.93"], [f"=1+1{MARKUP}", "4.50"]]
    csv.writer(text).writerows([["name", "amount", "ccy"], *([*one, "EUR"] for one in people), ["Total", "", ""]])
    content = text.getvalue().encode("cp1252")
    tab.open("/batches")
    tab.inspect("batches-empty")
    choose(tab, "Choose a file", "march.csv", content)
    press(tab.dialog, "Upload and check")
    expect(tab.dialog.get_by_role("alert")).to_have_text("Choose one.")
    tab.dialog.get_by_label("Job").select_option(label="payout")
    tab.dialog.get_by_text("Options").press("Enter")
    tab.inspect("upload")
    press(tab.dialog, "Upload and check")

    # Each remedy keeps the one before it.
    expect(state(tab)).to_have_text("Refused")
    tab.inspect("batch-refused")
    press(tab.main, "Read it as Windows text")
    press(tab.main, "Leave out the last row")
    expect(tab.main).to_contain_text("3 records for 90,071,992,548,614.53 EUR")
    expect(rows(tab)).to_contain_text([re.compile(r"^2Renée Roux1200\.10EUR$"), "3Ada King", "4=1+1"])
    expect(tab.main).to_contain_text("Rows to leave out at the end: 1.")
    tab.shows_markup_as_text()
    expect(state(tab)).to_have_text("Awaiting approval")
    tab.inspect("batch-held")
    listed = saved(tab, tab.main, "Download this list")
    assert [row["name"] for row in csv.DictReader(io.StringIO(listed))][::2] == ["Renée Roux", f"'=1+1{MARKUP}"]
    again = api.post("/v1/batches?job=another&name=list.csv", content=listed).json()
    assert "may have been paid" in api.until(f"/v1/batches/{again['id']}", "failed", "done")["error"]
    press(tab.main, "Approve")
    expect(tab.dialog).to_contain_text("3 records for 90,071,992,548,614.53 EUR")
    tab.inspect("approve")
    assert not shop.calls
    press(tab.dialog, "Run 3 records")
    expect(state(tab)).to_have_text("All failed")

    # A colleague redrives the same revision while this dialog is open.
    closed.remove("Renée Roux")
    id = api.items("/v1/batches", job=job["id"])[0]["id"]
    press(tab.main, "Run the failed records again…")
    expect(tab.dialog).to_contain_text("3 that failed")
    api.post(f"/v1/batches/{id}/redrive", headers={"Idempotency-Key": f"redrive-{id}-1"}).raise_for_status()
    wait_for(lambda: api.read(f"/v1/batches/{id}")["revision"] == 2)
    press(tab.dialog, "Run 3 records")
    expect(tab.dialog).to_have_count(0)
    expect(state(tab)).to_have_text("Done, with failures")
    assert (len(shop.calls), len(shop.ledger)) == (6, 1)
    expect(rows(tab).first).to_contain_text("Succeeded")
    tab.inspect("batch-done")

    tab.main.get_by_role("link", name="2 Failed").press("Enter")
    expect(rows(tab)).to_have_count(2)
    tab.main.get_by_label("Find in this file").fill("king")
    tab.page.keyboard.press("Enter")
    expect(rows(tab)).to_contain_text(["Account closed <img"])
    expect(rows(tab)).to_have_count(1)
    press(tab.main, "Row 3")
    tab.inspect("record")
    tab.dialog.get_by_role("link", name="Open run").press("Enter")
    tab.main.get_by_role("link", name="Record 2 of its file").press("Enter")
    expect(rows(tab)).to_contain_text(["Ada King"])

    press(tab.main, "Download summary")
    tab.dialog.get_by_label("Those that did not succeed (2)").check()
    tab.dialog.get_by_label("Format").select_option("jsonl")
    tab.inspect("summary")
    assert [json.loads(line)["request"]["amount"] for line in saved(tab, tab.dialog, "Download").splitlines()] == [
        amount for _, amount in people[1:]
    ]
    closed.clear()
    api.call("POST", "/v1/jobs/payout/pause")
    press(tab.main, "Run the failed records again…")
    press(tab.dialog, "Run 2 records")
    expect(tab.dialog).to_have_count(0)
    with stopped(duely):
        expect(tab.page.get_by_text("This page is out of date")).to_be_visible()
    api.call("POST", "/v1/jobs/payout/resume")
    expect(state(tab)).to_have_text("Done")
    expect(tab.page.get_by_text("This page is out of date")).to_have_count(0)
    assert (len(shop.calls), len(shop.ledger)) == (8, 3)

    # After a reload the browser no longer has the file, so the remedy asks for it.
    tab.open("/batches", reload=True)
    tab.inspect("batches-full")
    tab.main.get_by_role("link", name="march.csv").last.press("Enter")
    choose(tab, "Read it as Windows text…", "march.csv", content.replace(b"Total,,", b"Bo Li,7,EUR"))
    press(tab.dialog, "Upload and check")
    expect(tab.main.locator(".warnings")).to_contain_text("This file is a repeat")
    press(tab.main, "Approve")
    tab.dialog.get_by_label("I have read the warnings").check()
    tab.inspect("approve-repeat")
    press(tab.dialog, "Run the new records")
    expect(tab.main).to_contain_text("4 records: 1 succeeded, 3 left out")
    expect(state(tab)).to_have_text("Done")
    expect(tab.main.get_by_role("button", name="Run the failed")).to_have_count(0)
    assert len(shop.ledger) == 4


@pytest.mark.long
def test_a_clerk_discards_one_file_and_stops_another_and_the_rest_is_sent_only_on_purpose(tab, api, shop):
    release = threading.Event()
    shop.script = [lambda shop, call: release.wait(60) and call.reply(200, shop.charge(call))]
    job = shop.job(api, concurrency=1, timeout=60, files=MONEY | {"decimal": ","})
    tab.sign_in(api.create("/v1/keys", role="operate")["api_key"])
    tab.open("/batches")
    drop(tab, ("a.json", "[1]"), ("b.json", "[2]"))
    expect(tab.main.get_by_role("alert")).to_contain_text("That is 2 files")
    content = '[{"amount": 19.990, "ccy": "EUR"}]'

    def lose_the_reply(route):
        headers = {"Idempotency-Key": route.request.headers["idempotency-key"]}
        assert api.post(route.request.url, content=content, headers=headers).status_code == 202
        route.abort()

    tab.page.route("**/v1/batches?job=*name=*", lose_the_reply, times=1)
    drop(tab, ("a.json", content))
    press(tab.dialog, "Upload and check")
    expect(tab.dialog.get_by_role("alert")).to_contain_text("it will not run twice")
    press(tab.dialog, "Go back")
    expect(tab.dialog).to_have_count(0)
    drop(tab, ("a.json", content))
    press(tab.dialog, "Upload and check")
    expect(rows(tab)).to_contain_text(["19.990"])
    assert len(api.items("/v1/batches")) == 1
    api.call("POST", f"/v1/jobs/{job['id']}/pause")
    press(tab.main, "Discard file")
    press(tab.dialog, "Keep it")
    expect(tab.main).to_contain_text("Its job is paused")
    api.call("POST", f"/v1/jobs/{job['id']}/resume")
    press(tab.main, "Discard file")
    press(tab.dialog, "Discard file")
    expect(state(tab)).to_have_text("Discarded")
    expect(tab.main.locator(".heading").get_by_role("button")).to_have_count(0)

    tab.open("/batches")
    wrong = "wrong.csv", "ref;amount;ccy\n" + "".join(f"r{n};1.000,50;EUR\n" for n in range(3))
    drop(tab, wrong)
    press(tab.dialog, "Upload and check")
    press(tab.main, "Run this file")
    api.call("POST", f"/v1/batches/{api.items('/v1/batches')[0]['id']}/cancel")
    press(tab.dialog, "Run 3 records")
    expect(tab.dialog).to_contain_text("Someone has approved or discarded this file")
    tab.open("/batches")
    drop(tab, wrong)
    press(tab.dialog, "Upload and check")
    press(tab.main, "Run this file")
    assert not shop.calls
    press(tab.dialog, "Run 3 records")
    wait_for(lambda: tab.page.evaluate("0") or shop.calls)
    press(tab.main, "Stop batch")
    expect(tab.dialog.get_by_role("button")).to_have_text(["Keep sending", "Stop sending"])
    press(tab.dialog, "Stop sending")
    expect(tab.main).to_contain_text("3 records: 2 never sent, 1 pending")
    release.set()
    expect(state(tab)).to_have_text("Stopped")
    expect(tab.main).to_contain_text("3 records: 1 succeeded, 2 never sent")
    expect(tab.main.locator(".primary")).to_have_text(["Download summary"])
    tab.main.get_by_role("link", name="2 Never sent").press("Enter")
    expect(rows(tab)).to_have_text([re.compile("Never sent")] * 2)
    tab.inspect("batch-stopped")

    press(tab.main, "Send the rest after all…")
    expect(tab.dialog).to_contain_text("2 records for 2,001.00 EUR")
    press(tab.dialog, "Run 2 records")
    expect(tab.dialog.get_by_role("alert")).to_have_text("Tick this to go on.")
    tab.inspect("send-the-rest")
    assert len(shop.ledger) == 1
    tab.page.keyboard.press("Space")
    press(tab.dialog, "Run 2 records")
    expect(state(tab)).to_have_text("Done")
    assert sorted(call.json["payload"]["ref"] for call in shop.calls) == ["r0", "r1", "r2"]
