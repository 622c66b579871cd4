import pytest
from playwright.sync_api import expect, sync_playwright

from tests.console.tab import Tab
from tests.support.browsers import find_chromium

expect.set_options(timeout=30_000)


# For a module only: Playwright's event loop would be in the way of the async tests that follow.
@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_chromium())


@pytest.fixture
def tab(browser, duely, api):
    """The console, signed in as `api`'s partner. The test fails if the page had a fault or broke its policy."""
    with browser.new_context(timezone_id="Europe/London", locale="en-GB") as context:
        tab = Tab(context.new_page(), duely.url).sign_in(api.key)
        yield tab
        tab.check()
