// The frame round every page: the menu, the count of runs in review, and the theme.

import { get, session } from "./api.js";
import { fill, h } from "./dom.js";
import { field, select } from "./forms.js";
import { notice } from "./widgets.js";
import { count, label } from "./words.js";

const SECTIONS = ["overview", "review", "runs", "schedules", "jobs", "batches", "deliveries"];
const THEME = "duely.theme";

document.documentElement.dataset.theme = localStorage.getItem(THEME) ?? "system";

export function shell(me) {
  const inReview = h("span", { class: "badge warn", hidden: true });
  const links = SECTIONS.map((name) =>
    h("a", { href: name === "overview" ? "#/" : `#/${name}` }, label(name), name === "review" && inReview));
  const main = h("main", { tabindex: -1 });
  const staleness = h("div", { role: "status" });
  const menu = h("nav", { "aria-label": "Sections" },
    h("div", { class: "brand" }, h("img", { src: "/console/icon.svg", alt: "" }), "Duely"),
    links,
    h("div", { class: "account" },
      h("strong", { class: "clipped", title: me.name }, me.name),
      h("small", { class: "clipped", title: me.key_name }, me.key_name ? `Key: ${me.key_name}` : "A key with no name"),
      h("small", null, `Role: ${me.role}`),
      themeField(),
      h("button", { type: "button", onclick: () => session.end() }, "Sign out")));
  const skip = h("button", { type: "button", class: "skip", onclick: () => main.focus() }, "Skip to the page");

  const stale = (error) => fill(staleness, error && notice("warn", `This page is out of date. ${error.message}`));
  return {
    elements: h("div", { class: "shell" }, skip, menu, h("div", { class: "content" }, staleness, main)),
    main,
    stale,
    visit(path) {
      stale(null);
      for (const one of links) one.ariaCurrent = one.hash === `#/${path.split("/")[1]}` ? "page" : null;
      get("/v1/runs/stats", { state: "needs_review" }).then(
        ({ counts }) => (fill(inReview, count(counts.needs_review)).hidden = !counts.needs_review),
        () => (fill(inReview, "?").hidden = false));
    },
  };
}

function themeField() {
  const { dataset } = document.documentElement;
  const choice = select("theme", ["system", "light", "dark"].map((name) => [name, label(name)]), dataset.theme);
  choice.addEventListener("change", () => localStorage.setItem(THEME, (dataset.theme = choice.value)));
  return field("Theme", choice);
}
