// The frame round every page: the menu, the search box, and what holds for the whole partner.

import { get, withQuery } from "./api.js";
import { h, redraw } from "./dom.js";
import { field, select } from "./fields.js";
import { here } from "./history.js";
import { Page } from "./page.js";
import { may, me } from "./roles.js";
import { MENU, route } from "./routes.js";
import { session } from "./session.js";
import { theme } from "./theme.js";
import { notice } from "./widgets.js";
import { count, label } from "./words.js";

const POLL_SECONDS = 10;

export async function openShell() {
  const frame = new Page("", "", {});
  /** Null if it cannot be read. @type {number | null} */
  let inReview = 0;
  let menuOpen = false;
  await frame.load(async () => Object.assign(me, await get("/v1/me")), { every: POLL_SECONDS });
  // No page waits for this count.
  frame.load(async () => (inReview = await countInReview()), { every: POLL_SECONDS }).then(redraw);

  /** @param {string} path @param {string} name */
  function entry(path, name) {
    const { role } = route(path);
    const current = path === `/${here().path.split("/")[1]}`;
    const badge = path === "/review" &&
      inReview !== 0 && [" ", h("span", { class: "badge warn" }, inReview === null ? "?" : count(inReview))];
    return (
      (!role || may(role)) &&
      h("a", { href: `#${path}`, "aria-current": current && "page", onclick: () => (menuOpen = false) }, name, badge)
    );
  }

  function menu() {
    const groups = Object.entries(MENU).map(([title, pages]) => {
      const links = Object.entries(pages).map(([path, name]) => entry(path, name));
      return links.some(Boolean) && [h("p", { class: "group" }, title), links];
    });
    return h(
      "nav",
      { "aria-label": "Sections", class: menuOpen && "open" },
      h("div", { class: "brand" }, h("img", { src: "/console/icon.svg", alt: "" }), "Duely"),
      h(
        "button",
        { type: "button", class: "menu-button", "aria-expanded": String(menuOpen), onclick: () => (menuOpen = !menuOpen) },
        "Menu",
        Boolean(inReview) && h("span", { class: "dot", role: "img", "aria-label": "Runs need review" }),
      ),
      h("div", { class: "menu" }, groups, account()),
    );
  }

  return {
    refresh: frame.refresh,
    close: () => frame.leaving.abort(),
    visit() {
      menuOpen = false;
      frame.refresh();
    },
    /** @param {View} main @param {Page} [page] */
    view: (main, page) =>
      h(
        "div",
        { class: "shell" },
        h("button", { type: "button", class: "skip", onclick: () => document.querySelector("main")?.focus() }, "Skip to the page"),
        menu(),
        h(
          "div",
          { class: "content" },
          searchBox(),
          h(
            "div",
            { role: "status", class: "stack banners" },
            recoveryBanner(),
            page?.error instanceof Error && notice("warn", `This page is out of date. ${page.error.message}`),
          ),
          main,
        ),
      ),
  };
}

const countInReview = () =>
  get("/v1/runs/stats", { state: ["needs_review"] }).then(
    ({ counts }) => counts.needs_review,
    () => null,
  );

function searchBox() {
  const { path, query } = here();
  /** @param {SubmitEvent & { currentTarget: HTMLFormElement }} event */
  function onsubmit(event) {
    event.preventDefault();
    location.hash = withQuery("/search", { q: String(new FormData(event.currentTarget).get("q")).trim() });
  }
  const box = {
    type: "search",
    name: "q",
    "aria-label": "Search everything",
    placeholder: "Search by reference, label or id",
    autocomplete: "off",
  };
  return h(
    "form",
    { class: "search", role: "search", "aria-label": "Everything", onsubmit },
    h("input", { ...box, value: path === "/search" ? query.q : "" }),
  );
}

function recoveryBanner() {
  return (
    me.recovery === "held" &&
    notice(
      "warn",
      h("strong", null, "Duely is on hold after a restore from a backup. "),
      "New work is accepted, but no calls go out until the operator resumes. What you see here may be behind what really happened.",
    )
  );
}

function account() {
  const themes = ["system", "light", "dark"].map((name) => [name, label(name)]);
  return h(
    "div",
    { class: "account" },
    h(
      "div",
      null,
      h("strong", { class: "clipped", title: me.name }, me.name),
      h("small", { class: "clipped", title: me.key_name }, me.key_name ? `Key: ${me.key_name}` : "A key with no name"),
      h("small", null, `Role: ${me.role}`),
    ),
    h(
      "div",
      { class: "row" },
      field("Theme", select({ id: "theme", value: theme.chosen, onchange: ({ target }) => theme.choose(target.value) }, themes)),
      h("button", { type: "button", onclick: () => session.end() }, "Sign out"),
    ),
  );
}
