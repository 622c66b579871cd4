// A batch's records in one state. The list follows the batch only until the reader has begun to use it.

import { path } from "../api.js";
import { fill, h } from "../dom.js";
import { button } from "../forms.js";
import { pagedTable } from "../table.js";
import { badge, empty, json } from "../widgets.js";
import { count } from "../words.js";

const TITLES = {
  total: "All records",
  succeeded: "Records that succeeded",
  failed: "Failed records",
  needs_review: "Records in review",
  pending: "Pending records",
};

const folded = (line, value) => h("details", { class: "batch-record" }, h("summary", null, line), json(value));

const COLUMNS = {
  "No.": (record) => count(record.index),
  Row: ({ row }) => row && count(row),
  State: (record) => badge(record.state === "failed" && record.response?.duely_reversed ? "reversed" : record.state),
  Record: ({ request }) => folded(inBrief(request), request),
  Response: ({ response }) => response && folded(cut(reason(response), 300), response),
};

const cut = (text, most) => (text.length > most ? `${text.slice(0, most)}…` : text);

const inBrief = (value) => cut(JSON.stringify(value, null, 1).replace(/\n */g, " "), 120);

// A job's own response need not have a message.
const reason = (response) => (typeof response.message === "string" && response.message) || JSON.stringify(response);

export function recordList(page) {
  const title = h("h2", { tabindex: -1 });
  const list = h("div");
  const refresh = button("Show the latest", () => load().then(() => title.focus({ preventScroll: true })));
  const element = h("section", { class: "stack batch-records" }, h("div", { class: "row" }, title, refresh), list);
  let latest, loaded, state, inUse;
  for (const name of ["pointerdown", "focusin"]) list.addEventListener(name, () => (inUse = true));

  const wanted = () =>
    Object.hasOwn(TITLES, page.query.state) ? page.query.state : ["failed", "needs_review"].find((one) => latest.counts[one]) ?? "total";

  async function load() {
    const [batch, chosen] = [latest, wanted()];
    const none = empty("None", "Choose one of the counts above to see other records.");
    const wasInUse = inUse;
    const table = await pagedTable(path`/v1/batches/${batch.id}/records`, { state: chosen === "total" ? null : chosen }, COLUMNS, none);
    if (inUse && !wasInUse) return;
    [loaded, state, inUse] = [batch, chosen, false];
    fill(title, TITLES[state]);
    fill(list, table);
    refresh.hidden = true;
  }

  async function update(batch) {
    latest = batch;
    element.hidden = !batch.counts.total;
    if (element.hidden) return;
    const hasMovedOn = loaded?.state !== batch.state || loaded.revision !== batch.revision || state !== wanted();
    if (hasMovedOn && !inUse) await load();
    refresh.hidden = JSON.stringify(loaded) === JSON.stringify(batch);
  }
  return {
    element,
    update,
    get state() {
      return state;
    },
  };
}
