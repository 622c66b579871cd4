import pytest
from playwright.sync_api import expect, sync_playwright

from tests.console.tab import Tab
from tests.support.browsers import find_chromium

expect.set_options(timeout=30_000)

# Even headless, Chromium draws its own toolbar as web pages, for over a CPU-second in each context.
_UNUSED = "WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,"
_UNUSED += "PreloadTopChromeWebUI,InitialWebUI,WebUIReloadButton,SpareRendererForSitePerProcess"
# The flag replaces Playwright's own, so it repeats those that matter here.
_UNWANTED = "RenderDocument,PaintHolding,HttpsUpgrades,Translate,OptimizationHints,MediaRouter"
_LEAN = ["--disable-gpu", "--disable-software-rasterizer", f"--disable-features={_UNUSED},{_UNWANTED}"]


# For a module only: Playwright's event loop would be in the way of the async tests that follow.
@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_chromium(), args=_LEAN)


@pytest.fixture
def tab(browser, duely, api):
    """The console, signed in as `api`'s partner. The test fails if the page had a fault or broke its policy."""
    with browser.new_context(timezone_id="Europe/London", locale="en-GB") as context:
        tab = Tab(context.new_page(), duely.url).begin_with(api.key)
        yield tab
        tab.check()
