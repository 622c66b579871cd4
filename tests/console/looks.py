"""How a page looks: its accessibility in both themes, its fit on a phone, and its screenshots."""

import os
from functools import cache
from pathlib import Path

from tests.support.node import node_modules

PHONE = {"width": 375, "height": 740}

# The second theme changes only colours.
_AXE = """async ([coloursOnly, withMenu]) => {
  const runOnly = coloursOnly
    ? {type: "rule", values: ["color-contrast", "link-in-text-block"]}
    : {type: "tag", values: ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "best-practice"]};
  // Rows are made alike, and checking fifty of them takes seconds. Every page has the overview's menu.
  const context = {include: [[...document.querySelectorAll("dialog")].at(-1) ?? document.documentElement],
                   exclude: ["tbody tr:nth-child(n+9)", ...(withMenu ? [] : ["nav .menu"])]};
  const {violations} = await axe.run(context, {runOnly, resultTypes: ["violations"], preload: false});
  return violations.map(({id, nodes: [first]}) => `${id}: ${first.html.slice(0, 200)} ${first.failureSummary}`);
}"""
_OFF_THE_EDGE = """() => {
  const width = document.documentElement.clientWidth;
  const cutOff = (element) => !element.closest("pre, thead, .unseen, .clipped *")
    && element.checkVisibility() && element.getBoundingClientRect().right > width + 1;
  const scrolls = (element) => element.scrollWidth > element.clientWidth + 1;
  return [...[...document.querySelectorAll("body *")].filter(cutOff),
          ...[...document.querySelectorAll("html, dialog, .table")].filter(scrolls)]
    .slice(0, 3).map((element) => `off the edge: ${element.outerHTML.slice(0, 200)}`);
}"""
_TIDY = """() => {
  const scrolled = scrollY;
  for (const toast of document.querySelectorAll(".toast")) toast.remove();
  scrollTo(0, 0);
  return scrolled;
}"""


@cache
def _axe_source():
    return (node_modules(Path(__file__).parent / "package.json") / "axe-core/axe.min.js").read_text()


def faults_in_looks(page, name):
    """With the setting SHOTS, it also saves screenshots in that folder."""

    def shoot(kind):
        if folder := os.environ.get("SHOTS"):
            scrolled = page.evaluate(_TIDY)
            page.screenshot(path=Path(folder, f"{name}-{kind}.png"), full_page=not page.locator("dialog").count())
            page.evaluate("top => scrollTo(0, top)", scrolled)

    def set_theme(theme):
        page.evaluate("theme => document.documentElement.dataset.theme = theme", theme)

    if not page.evaluate("'axe' in window"):
        page.evaluate(f"() => {{ {_axe_source()} }}")
    wide, theme = page.viewport_size, page.evaluate("document.documentElement.dataset.theme")
    faults = []
    for each, kind in (("light", "wide"), ("dark", "dark")):
        set_theme(each)
        found = page.evaluate(_AXE, [each == "dark", name.startswith("overview")])
        faults += [f"{each}: {fault}" for fault in found]
        shoot(kind)
    set_theme(theme)
    page.set_viewport_size(PHONE)
    faults += page.evaluate(_OFF_THE_EDGE)
    shoot("narrow")
    page.set_viewport_size(wide)
    return faults
