"""The main paths in Firefox. Playwright drives only its own build of it, so these use Selenium."""

import re

import pytest
from selenium import webdriver
from selenium.webdriver import Keys

from duely_cli.local.conda import install
from tests.support.browsers import find_firefox
from tests.support.runs import in_review_cheaply
from tests.support.waiting import wait_for

_FIND = """
const [selector, text] = arguments;
const place = [...document.querySelectorAll("dialog[open]")].at(-1) ?? document;
const found = [...place.querySelectorAll(selector)].find(
  (one) => !one.closest("[inert], [aria-busy]") && one.textContent.trim().startsWith(text));
return found?.control ?? found;
"""


class Window:
    def __init__(self, driver):
        self.driver = driver

    def find(self, selector, text):
        """Waits for the element whose text starts so. A label gives its control."""
        return wait_for(lambda: self.driver.execute_script(_FIND, selector, text))

    def press(self, text):
        self.find("a, button", text).send_keys(Keys.ENTER)

    def type(self, label, *keys):
        control = self.find("label", label)
        control.clear()
        control.send_keys(*keys)


@pytest.fixture
def firefox():
    options = webdriver.FirefoxOptions()
    options.binary_location = find_firefox()
    options.add_argument("-headless")
    geckodriver = install("geckodriver", ["geckodriver=0.36"]) / "bin/geckodriver"
    with webdriver.Firefox(options, webdriver.FirefoxService(str(geckodriver))) as driver:
        driver.set_window_size(1280, 900)
        yield Window(driver)
        # Pytest shows this if the test has failed.
        print(driver.find_element("tag name", "body").text)


@pytest.mark.long
def test_a_day_in_firefox(firefox, duely, api, shop, tmp_path):
    driver = firefox.driver
    job = shop.job(api)
    order = """'{"amount": 19.990}'"""
    paid, *unpaid = (in_review_cheaply(duely, job, 1, external_id=f"'rent-{n}'", payload=order)[0] for n in range(3))
    driver.get(f"{duely.url}/console")
    firefox.type("Partner's key", f"export DUELY_KEY={api.key}", Keys.ENTER)
    firefox.find("h2", "Runs, by when they were due")

    # A link in a new tab, and a verdict whose amount stays exact.
    driver.switch_to.new_window("tab")
    driver.get(f"{duely.url}/console#/runs/{paid}")
    assert "19.990" in firefox.find("pre", "{").text
    firefox.press("Resolve")
    firefox.find("label", "Yes, it took effect").click()
    firefox.type("Result", '{"paid": 19.990}')
    firefox.press("Confirm")
    api.until(f"/v1/runs/{paid}", "done")
    assert re.search(r'"paid": ?19\.990', api.get(f"/v1/runs/{paid}").text)

    firefox.find("h2", "Result")
    firefox.press("Review")
    firefox.find("h1", "Review")
    driver.find_element("css selector", "[aria-label='Select this page']").click()
    firefox.press("Resolve…")
    firefox.find("label", "No, and try them again").click()
    firefox.find("label", "I have checked").click()
    firefox.press("Resolve 2 runs")
    firefox.find("h2", "Nothing needs review")
    wait_for(lambda: api.read("/v1/runs/stats")["counts"]["done"] == 3)
    assert sorted(shop.ledger) == sorted(unpaid)

    firefox.press("Runs")
    firefox.find("h1", "Runs")
    firefox.find("option", "Done").click()
    wait_for(lambda: "state=done" in driver.current_url)
    firefox.press("rent-2")
    firefox.find("h1", "rent-2")
    driver.back()
    assert firefox.find("label", "State").get_property("value") == "done"

    firefox.press("Schedules")
    firefox.press("New schedule")
    firefox.type("Payload", '{"amount": 19.990}')
    firefox.find("option", "Every month, on the last working day").click()
    firefox.find("p", "At 09:00 on the")
    firefox.press("Create schedule")
    firefox.press("Change price")
    firefox.type("amount", "21.50", Keys.ENTER)
    firefox.find("p", "Edited")
    (made,) = api.items("/v1/schedules")
    assert made["recurrence"] == {"cron": "0 9 LW * *"}
    assert re.search(r'"amount": ?21\.50', api.get(f"/v1/schedules/{made['id']}/upcoming?limit=1").text)

    # A file is mended, looked over and approved.
    (file := tmp_path / "payouts.csv").write_bytes("name,amount\nRenée,5.10\n".encode("cp1252"))
    firefox.press("Batches")
    firefox.find("input[type=file]", "").send_keys(str(file))
    firefox.find("option", "checkout").click()
    firefox.press("Upload and check")
    firefox.press("Read it as Windows text")
    firefox.find("td", "Renée")
    firefox.press("Approve")
    firefox.press("Run 1 record")
    firefox.find("p", "1 record: 1 succeeded")
    assert shop.calls[-1].json["payload"] == {"name": "Renée", "amount": "5.10"}

    # A job is made, and calls the shop with the header that was typed hidden.
    firefox.press("Jobs")
    firefox.press("New job")
    firefox.type("Name", "refund")
    firefox.type("Endpoint URL", shop.url)
    firefox.find("summary", "Headers").click()
    firefox.press("Add a header")
    firefox.type("Header 1", "X-Token", Keys.TAB, "sesame", Keys.ENTER)
    firefox.find("label", "I have stored it").click()
    firefox.press("Done")
    firefox.press("Run now")
    firefox.press("Run it")
    wait_for(lambda: shop.calls[-1].headers["X-Token"] == "sesame")
