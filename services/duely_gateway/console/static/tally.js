// Counts by state, as links.

import { h } from "./dom.js";
import { toneOf } from "./widgets.js";
import { count, label } from "./words.js";

/** @param {Record<string, number>} counts @param {(state: string) => string} targetOf @param {string} [chosen] */
export function tally(counts, targetOf, chosen) {
  const links = Object.entries(counts).map(([state, n]) => {
    const attributes = { key: state, href: `#${targetOf(state)}`, class: n ? toneOf(state) : "none", "aria-current": state === chosen };
    return h("a", attributes, h("strong", null, count(n)), " ", h("span", null, label(state)));
  });
  return h("div", { class: "tally" }, links);
}
