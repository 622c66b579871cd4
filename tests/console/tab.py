"""A browser's tab on the console, which notes what should never happen there."""

from contextlib import contextmanager

from playwright.sync_api import expect

from tests.console.looks import faults_in_looks
from tests.support.waiting import wait_for

# It has no slash, so that a job can be named with it.
MARKUP = '<img src=x onerror="alert(1)"><b class=planted>bold'

_GO = "path => { document.querySelector('main').dataset.left = ''; location.replace(`#${path}`); }"
# By way of no page, since a change of the query alone keeps the page.
_LEAVE = """() => {
  if (!document.querySelector("nav") || document.querySelector("dialog, form[data-changed]")) return false;
  document.querySelector("main").dataset.left = "";
  location.hash = `/between/${Date.now()}/pages`;
  return true;
}"""


def press(place, name):
    place.get_by_role("button", name=name, exact=True).press("Enter")


def store_secret(tab, name):
    """Reads the secret that a dialog shows once."""
    secret = tab.dialog.get_by_label(name, exact=True).input_value()
    tab.dialog.get_by_label("I have stored it").press("Space")
    press(tab.dialog, "Done")
    expect(tab.page.get_by_label("I have stored it")).to_have_count(0)
    return secret


@contextmanager
def stopped(duely):
    """Duely is away for the block, and then starts again. The page is not reloaded."""
    duely.process.stop()
    try:
        yield
    finally:
        duely.process.start().ready()


class Tab:
    def __init__(self, page, url):
        self.page, self.url, self.faults = page, url, []
        page.on("pageerror", lambda error: self.faults.append(str(error)))
        page.on("console", self._logged)
        page.on("request", lambda sent: url in sent.url or self.faults.append(f"asked for {sent.url}"))

    def _logged(self, message):
        # The browser logs each refusal of the API too. A broken policy is logged in other words.
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            self.faults.append(message.text)

    def begin_with(self, key):
        """As a tab that has signed in before."""
        self.page.add_init_script(f"if (location.host) sessionStorage['duely.key'] ??= '{key}'")
        self.open("/")
        return self

    def sign_in(self, key):
        """Whatever key this tab or another has now."""
        self.page.goto(f"{self.url}/console/icon.svg")
        self.page.evaluate("sessionStorage.setItem('duely.key', '')")
        self.page.goto(f"{self.url}/console")
        self.page.get_by_label("Partner's key").fill(key)
        self.page.keyboard.press("Enter")
        expect(self.page.get_by_role("heading", level=1)).to_have_text("Overview")
        expect(self.page.get_by_role("heading", level=1)).to_be_focused()
        return self

    def open(self, path, *, reload=False):
        """Opens this page anew, and waits until it is drawn. Loading the whole console again is costly."""
        if reload or not self.page.evaluate(_LEAVE):
            self.page.goto("about:blank")
            self.page.goto(f"{self.url}/console#{path}")
        else:
            expect(self.page.locator("main:not([data-left]) h1")).to_have_text("No such page")
            self.page.evaluate(_GO, path)
        expect(self.page.locator("main:not([data-left]) h1")).to_be_visible()

    def type(self, first, *others):
        """Into the field in focus, and then into each next one."""
        self.page.keyboard.type(first)
        for text in others:
            self.page.keyboard.press("Tab")
            self.page.keyboard.type(text)

    def inspect(self, name):
        """Checks the page, or its open dialog, for accessibility in both themes and for its fit on a phone."""
        # The button that opened a dialog is busy for as long as that is open.
        expect((self.dialog.last if self.dialog.count() else self.page).locator("[aria-busy=true]")).to_have_count(0)
        faults = faults_in_looks(self.page, name)
        assert not faults, "\n".join([name, *faults])

    def lose_the_next_reply(self, pattern):
        def lose(route):
            route.fetch()
            route.abort()

        self.page.route(pattern, lose, times=1)

    @contextmanager
    def holding_the_next(self, pattern):
        """Gives a list, which has the request's route once the block has ended."""
        held = []
        self.page.route(pattern, lambda route: held.append(route), times=1)
        yield held
        # Playwright calls a route's handler only during a call of its own.
        wait_for(lambda: self.page.evaluate("0") or held)

    @property
    def main(self):
        return self.page.get_by_role("main")

    @property
    def dialog(self):
        return self.page.get_by_role("dialog")

    def shows_markup_as_text(self):
        expect(self.main).to_contain_text("<b class=planted>bold")
        assert self.page.locator(".planted, img[src=x]").count() == 0

    def check(self):
        assert self.faults == []
