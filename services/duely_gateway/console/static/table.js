// Tables. On a narrow screen each row becomes a card, so that nothing is off the edge.

import { h } from "./dom.js";

/**
 * Maps each header to a function from an item to its cell. Columns that are `numeric` are set to the right.
 * A header that starts with "_" is read out but not shown, as for a column of buttons.
 * @template T @typedef {Record<string, ((item: T) => View) | false | null | undefined>} Columns
 */

/**
 * `lead` is a first column that has a control for its header.
 * @template T @param {Columns<T>} columns @param {T[]} items
 * @param {{ key?: (item: T) => string | number, numeric?: string[], name?: string, lead?: { head: View, cell: (item: T) => View } }} [options]
 */
export function table(columns, items, { key = (item) => /** @type {any} */ (item).id, numeric = [], name, lead } = {}) {
  const shown = Object.entries(columns).flatMap(([title, cell]) =>
    cell ? [{ title, cell, class: numeric.includes(title) && "numeric" }] : [],
  );
  const heads = shown.map(({ title, class: kind }) =>
    h("th", { scope: "col", class: kind }, title[0] === "_" ? h("span", { class: "unseen" }, title.slice(1)) : title),
  );
  const row = (/** @type {T} */ item) =>
    h(
      "tr",
      { key: key(item) },
      lead && h("td", { class: "lead" }, lead.cell(item)),
      shown.map(({ title, cell, class: kind }) => {
        const content = cell(item);
        return h(
          "td",
          { class: content || content === 0 ? kind : "blank", "data-title": title[0] !== "_" && title },
          h("div", null, content),
        );
      }),
    );
  // It takes the focus so that the keyboard can scroll a table that is wider than the page.
  return h(
    "div",
    { class: "table", tabindex: 0 },
    h(
      "table",
      { "aria-label": name },
      h("thead", null, h("tr", null, lead && h("th", { scope: "col", class: "lead" }, lead.head), heads)),
      h("tbody", null, items.map(row)),
    ),
  );
}
