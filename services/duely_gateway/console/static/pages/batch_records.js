// A batch's records, as the table that they came from.

import { get, withQuery } from "../api.js";
import { button, tell } from "../dialogs.js";
import { h } from "../dom.js";
import { filters, textFilter } from "../filters.js";
import { list } from "../list.js";
import { badge, clipped, empty, facts, fold, json, link } from "../widgets.js";
import { count, counted } from "../words.js";
import { columnsOf, fieldsOf, reasonOf, saveList, textOf } from "./batch_downloads.js";
import { STANDINGS, standings } from "./batch_progress.js";
import { reason } from "./run_table.js";

/** @typedef {Schema<"Batch">} Batch */
/** @typedef {Schema<"Record">} Row */
/** @typedef {import("./batch_progress.js").Standing} Standing */

// The server searches for half a second for each request.
const REQUESTS_FOR_A_PAGE = 10;

/** @param {Row} record */
const placeOf = ({ row, index }) => (row ? `Row ${row}` : `Record ${index}`);

/** @param {Row} record */
const stateOf = ({ counted_as }) => badge(counted_as, ...STANDINGS[counted_as]);

/** @param {Row} record */
const runOf = ({ run_id }) => run_id && link(`/runs/${run_id}`, "Open run");

/** @param {Page} page @param {{ value: Batch }} loaded */
export async function recordList(page, loaded) {
  /** @param {Record<string, string>} query @returns {any} */
  const filterOf = ({ state, q, index }) => ({ id: page.id, counted_as: Object.hasOwn(STANDINGS, state) ? state : undefined, q, index });
  /** @type {{ mark: string, found: { items: Row[], next_cursor?: string | null } } | undefined} */
  let last;

  /** Asks the server only when the batch has moved on. @param {Record<string, string>} query @param {{ limit: number, cursor?: string }} place */
  async function read(query, place) {
    const { state, counts, revision, waiting_for } = loaded.value;
    const mark = JSON.stringify([query, place, state, counts, revision, waiting_for]);
    if (last?.mark === mark) return last.found;
    let found = await get("/v1/batches/{id}/records", { ...filterOf(query), ...place });
    for (let asked = 1; !found.items.length && found.next_cursor && asked < REQUESTS_FOR_A_PAGE; asked++)
      found = await get("/v1/batches/{id}/records", { ...filterOf(query), ...place, cursor: found.next_cursor });
    last = { mark, found };
    return found;
  }

  /** @param {Record<string, string>} query */
  async function total(query) {
    const { counted_as, q, index } = filterOf(query);
    if (q || index) throw new Error("A search is not counted.");
    return { count: counted_as ? standings(loaded.value)[/** @type {Standing} */ (counted_as)] : loaded.value.counts.total };
  }
  const records = await list(page, { noun: "record", every: 1, key: ({ index }) => index, read, total });

  /** @param {ItemOf<"/v1/jobs"> | null} job */
  return (job) => {
    const batch = loaded.value;
    const { items } = records;
    const hasOutcomes = batch.started || batch.counts.failed > 0;
    const names = columnsOf(batch, items);
    const { amount, currency } = job?.files ?? {};
    const shown = names.filter((name, at) => at < (hasOutcomes ? 5 : 10) || name === amount || name === currency);
    // The space keeps a file's column apart from ours of the same name, and in its place if the name is a number.
    const own = shown.map((name) => [
      ` ${name}`,
      (/** @type {Row} */ record) => {
        const text = textOf(fieldsOf(record).get(name));
        return name === amount ? text : clipped(text);
      },
    ]);
    const columns = {
      [items[0]?.row ? "Row" : "No."]: (/** @type {Row} */ record) =>
        h(
          "button",
          { type: "button", class: "quiet", "aria-label": placeOf(record), onclick: () => void show(batch, record) },
          record.row ?? record.index,
        ),
      State: hasOutcomes && stateOf,
      ...Object.fromEntries(own),
      Reason: items.some(reasonOf) && ((/** @type {Row} */ record) => reason(reasonOf(record))),
      _Run: items.some(runOf) && runOf,
    };
    const everything = link(page.path, "Show all records");
    return h(
      "section",
      { class: "stack batch-records", "aria-label": "Records" },
      hasOutcomes && tally(page, batch),
      h(
        "div",
        { class: "row" },
        filters(textFilter(page, "q", "Find in this file", { placeholder: "Any value" })),
        page.query.index && everything,
      ),
      records.view({
        columns,
        numeric: [` ${amount}`],
        tools: button("Download this list", () => saveList(batch, filterOf(page.query))),
        empty: records.filtered
          ? empty("No record matches", "The search looks at the file's values, and not at the reasons.", everything)
          : empty("Reading the records…"),
      }),
      shown.length < names.length && h("small", null, `A row's number opens its ${counted(names.length - shown.length, "other column")}.`),
    );
  };
}

/** @param {Page} page @param {Batch} batch */
function tally(page, batch) {
  const { state = "", q } = page.query;
  /** @param {string} name @param {number} n @param {string} text @param {string} tone */
  const one = (name, n, text, tone) =>
    h(
      "a",
      { key: name, href: `#${withQuery(page.path, { state: name, q })}`, class: n ? tone : "none", "aria-current": name === state },
      h("strong", null, count(n)),
      " ",
      h("span", null, text),
    );
  const parts = Object.entries(standings(batch)).filter(([name, n]) => n || [state, "succeeded", "failed"].includes(name));
  return h(
    "div",
    { class: "tally" },
    one("", batch.counts.total, "All", "plain"),
    parts.map(([name, n]) => one(name, n, ...STANDINGS[/** @type {Standing} */ (name)])),
  );
}

/** @param {Batch} batch @param {Row} record */
function show(batch, record) {
  const fields = fieldsOf(record);
  return tell(placeOf(record), [
    h("div", { class: "row" }, stateOf(record), runOf(record)),
    reasonOf(record) && h("p", null, reasonOf(record)),
    h(
      "div",
      { class: "batch-fields" },
      facts(Object.fromEntries(columnsOf(batch, [record]).map((name) => [` ${name}`, textOf(fields.get(name)) || "–"]))),
    ),
    record.response !== null && fold("The whole response", json(record.response)),
  ]);
}
