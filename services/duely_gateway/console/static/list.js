// A list that comes from the API a page at a time, with its total and a selection. Its place is in the address.

import { withQuery } from "./api.js";
import { same } from "./changes.js";
import { h, redraw } from "./dom.js";
import { table } from "./table.js";
import { linkButton } from "./widgets.js";
import { count } from "./words.js";

const PAGE_ROWS = 50;

/** The cursor of the page before each page that has been seen. @type {Map<string, string>} */
const previous = new Map();

/** `more` means that counting stopped there. `note` follows the count, as for a sum. @typedef {{ count: number, more?: boolean, note?: View }} Total */
/**
 * With `all`, the action is for everything that matches `query`. Otherwise it is for `items`, as they were when they were ticked.
 * @template T @typedef {{ all: boolean, items: T[], query: Record<string, string>, count: number, more: boolean, text: string, clear: () => void }} Chosen
 */

/**
 * `read` and `total` are given the filters in the address. The rows do not wait for the total.
 * @template T @param {Page} page
 * @param {{ noun: string, plural?: string, every?: number, countEvery?: number, key?: (item: T) => string | number,
 *   read: (query: any, place: { limit: number, cursor?: string }) => Promise<{ items: T[], next_cursor?: string | null }>,
 *   total?: (query: any) => Promise<Total> }} source
 */
export async function list(
  page,
  { noun, plural = `${noun}s`, every, countEvery = every, key = (item) => /** @type {any} */ (item).id, read, total },
) {
  /** @type {Map<string | number, T>} */
  const ticked = new Map();
  let all = false;
  /** @type {{ query: object, found: Total } | undefined} */
  let counted;
  let filteredBy = filtersOf(page);

  function clear() {
    ticked.clear();
    all = false;
  }

  async function readRows() {
    const [query, cursor] = [filtersOf(page), page.query.cursor];
    const found = await read(query, { limit: PAGE_ROWS, cursor });
    if (found.next_cursor) previous.set(found.next_cursor, cursor ?? "");
    return { items: found.items, next: found.next_cursor, query, cursor };
  }

  if (total) {
    // A list without its total is still of use.
    const readTotal = async (query = filtersOf(page)) => {
      const found = await total(query).catch(() => undefined);
      if (same(query, filtersOf(page))) counted = found && { query, found };
    };
    page.load(readTotal, { every: countEvery }).then(redraw);
  }
  const rows = await page.load(readRows, { every });

  /** @returns {Total | undefined} */
  function knownTotal() {
    const { items, next, cursor, query } = rows.value;
    const found = same(counted?.query, query) ? counted?.found : undefined;
    return next || cursor ? found : { note: found?.note, count: items.length };
  }

  /** @param {Total} found */
  const words = ({ count: n, more }) => `${count(n)}${more ? "+" : ""} ${n === 1 && !more ? noun : plural}`;

  /** @param {(item: T) => boolean} canChoose @param {(item: T) => string} nameOf */
  function boxes(canChoose, nameOf) {
    const offered = rows.value.items.filter(canChoose);
    const isTicked = (/** @type {T} */ item) => all || ticked.has(key(item));
    /** @param {T[]} items @param {boolean} on */
    function tick(items, on) {
      if (all) for (const item of offered) ticked.set(key(item), item);
      all = false;
      for (const item of items) on ? ticked.set(key(item), item) : ticked.delete(key(item));
    }
    /** @param {string} name @param {T[]} items */
    function box(name, items) {
      const checked = items.length > 0 && items.every(isTicked);
      const state = { checked, indeterminate: !checked && items.some(isTicked), disabled: !items.length };
      return h("input", { type: "checkbox", "aria-label": name, ...state, onchange: ({ target }) => tick(items, target.checked) });
    }
    return {
      head: box("Select this page", offered),
      cell: (/** @type {T} */ item) => canChoose(item) && box(`Select ${nameOf(item)}`, [item]),
    };
  }

  /** @param {(chosen: Chosen<T>) => View} actions @param {boolean} offerAll */
  function selection(actions, offerAll) {
    const { items, next, cursor, query } = rows.value;
    const known = knownTotal();
    const size = all ? (known ?? { count: items.length, more: true }) : { count: ticked.size };
    const chosen = {
      all,
      items: all ? [] : [...ticked.values()],
      query,
      count: size.count,
      more: Boolean(size.more),
      text: words(size),
      clear,
    };
    const widen = h(
      "button",
      { type: "button", class: "quiet", onclick: () => (all = true) },
      `Select all ${known ? `${words(known)} ` : ""}that match`,
    );
    return h(
      "div",
      { class: "selection row", role: "group", "aria-label": "Selection" },
      h("strong", { role: "status" }, `${all ? "All " : ""}${chosen.text} selected`),
      offerAll && !all && (next || cursor) && widen,
      h("button", { type: "button", class: "quiet", onclick: clear }, "Clear"),
      h("div", { class: "row actions" }, actions(chosen)),
    );
  }

  function pager() {
    const { next, cursor, query } = rows.value;
    const before = cursor && previous.get(cursor);
    const to = (/** @type {string | undefined} */ cursor) => withQuery(page.path, { ...query, cursor });
    return (
      (next || cursor) &&
      h(
        "div",
        { class: "row more" },
        cursor && before !== "" && linkButton(to(""), "First page"),
        cursor && before !== undefined && linkButton(to(before), "Previous page"),
        next && linkButton(to(next), "Next page"),
      )
    );
  }

  return {
    clear,
    get items() {
      return rows.value.items;
    },
    /** Whether the address has any filter, for the words of an empty list. */
    get filtered() {
      return Object.keys(rows.value.query).length > 0;
    },
    /**
     * With `actions`, rows can be selected, and it gives the buttons for them. `tools` stand beside the total.
     * @param {{ columns: import("./table.js").Columns<T>, empty: View, numeric?: string[], tools?: View, offerAll?: boolean,
     *   actions?: ((chosen: Chosen<T>) => View) | false, canChoose?: (item: T) => boolean, nameOf?: (item: T) => string }} parts
     */
    view({ columns, empty, numeric, tools, actions, offerAll = true, canChoose = () => true, nameOf = (item) => `${noun} ${key(item)}` }) {
      const { items, next, cursor, query } = rows.value;
      // A selection must never outlive the filter under which it was made, nor hold a row that cannot be seen.
      // The rows are still those of the last filter while the new ones load, or if they fail to.
      if (!same(query, filteredBy) || !same(query, filtersOf(page)) || !items.length) clear();
      filteredBy = query;
      const seen = new Set(items.filter(canChoose).map(key));
      for (const one of ticked.keys()) if (!seen.has(one)) ticked.delete(one);
      if (!items.length && !next && !cursor) return empty;
      const known = knownTotal();
      return h(
        "div",
        { class: "list" },
        actions && (all || ticked.size > 0)
          ? selection(actions, offerAll)
          : h(
              "div",
              { class: "total row" },
              h("p", null, h("strong", null, words(known ?? { count: items.length, more: true })), known?.note && [" · ", known.note]),
              h("div", { class: "row actions" }, tools),
            ),
        table(columns, items, { key, numeric, name: plural, lead: actions ? boxes(canChoose, nameOf) : undefined }),
        pager(),
      );
    },
  };
}

/** @param {Page} page */
function filtersOf({ query: { cursor: _, ...filters } }) {
  return filters;
}
