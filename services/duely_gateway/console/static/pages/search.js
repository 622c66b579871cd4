// What happened to an order: its schedules, its runs, and its rows in files.

import { get, nullIfGone, withQuery } from "../api.js";
import { button } from "../dialogs.js";
import { h, redraw } from "../dom.js";
import { table } from "../table.js";
import { badge, clipped, empty, heading, link, problem, time } from "../widgets.js";
import { count, counted } from "../words.js";
import { COLUMNS, gist, readRuns } from "./run_table.js";
import { stateBadges } from "./schedule_standing.js";

const MOST = 20;
const FILES_AT_A_TIME = 10;
// The server reads a file for half a second for each request.
const REQUESTS_FOR_A_FILE = 6;

/** @typedef {ItemOf<"/v1/batches">} Batch */
/** @typedef {{ batch: Batch, record: ItemOf<"/v1/batches/{id}/records"> }} Hit */

/** @param {Page} page */
export async function open(page) {
  /** @type {FileSearch | undefined} */
  let files;
  const found = await page.load(async () => {
    const q = page.query.q?.trim() ?? "";
    files?.stop();
    const own = new FileSearch(q, page.signal);
    files = own;
    if (q) own.readMore();
    return { q, files: own, ...(q ? await schedulesAndRuns(q) : { schedules: [], runs: [], more: {} }) };
  });

  return () => {
    const { q, files, schedules, runs, more } = found.value;
    if (!q)
      return [
        heading("Search"),
        empty("Find an order", "Type a reference, a label's value, an id, or any value from a file's row into the box above."),
      ];
    const isEmpty = !(schedules.length || runs.length || files.hits.length || files.named.length || files.busy);
    return [
      heading("Search", { note: `Schedules, runs and files that have “${q}”.` }),
      isEmpty && empty("Nothing was found", "A schedule is found by any part of its reference or labels, and a run only by their start."),
      schedules.length > 0 &&
        part(
          "Schedules",
          table(SCHEDULES, schedules, { name: "Schedules" }),
          more.schedules && link(withQuery("/schedules", { q }), "Show all schedules that match"),
        ),
      runs.length > 0 &&
        part("Runs", table(COLUMNS, runs, { name: "Runs", numeric: ["Amount"] }), more.runs && link(more.runs, "Show more runs")),
      files.named.length > 0 && part("Files", table(BATCHES, files.named, { name: "Files" })),
      files.hits.length > 0 &&
        part(
          "Rows in files",
          table(recordColumns(q), files.hits, { name: "Rows in files", key: ({ batch, record }) => `${batch.id} ${record.index}` }),
        ),
      files.view(),
    ];
  };
}

/** @param {string} title @param {View} content @param {View} [more] */
const part = (title, content, more) =>
  h("section", { key: title, class: "stack" }, h("h2", null, title), content, more && h("p", null, more));

/** @param {string} q @returns {Promise<{ schedules: ItemOf<"/v1/schedules">[], runs: import("./run_table.js").Row[], more: { schedules?: boolean, runs?: string | false } }>} */
async function schedulesAndRuns(q) {
  const [schedules, own] = await Promise.all([get("/v1/schedules", { q, limit: MOST }), readRuns({ q, limit: MOST })]);
  // `q` finds a schedule by any part of its reference, but a run only by the start.
  const schedule_id = schedules.items.map(({ id }) => id);
  const theirs = schedule_id.length ? await readRuns({ schedule_id, limit: MOST }) : { items: [], next_cursor: null };
  const runs = [...new Map([...own.items, ...theirs.items].map((run) => [run.id, run])).values()];
  runs.sort((one, other) => Date.parse(other.due_at) - Date.parse(one.due_at));
  const rest = own.next_cursor
    ? withQuery("/runs", { q })
    : Boolean(theirs.next_cursor) && withQuery("/runs", { schedule_id: schedule_id.join() });
  return { schedules: schedules.items, runs, more: { schedules: Boolean(schedules.next_cursor), runs: rest } };
}

/** Files have no index, so they are read through, the newest first, while the other results are already shown. */
class FileSearch {
  /** @param {string} q @param {AbortSignal} signal */
  constructor(q, signal) {
    this.q = q;
    this.signal = signal;
    this.stopped = false;
    this.busy = false;
    this.read = 0;
    /** @type {string | null | undefined} */
    this.cursor = undefined;
    /** @type {unknown} */
    this.error = null;
    /** @type {Hit[]} */
    this.hits = [];
    /** Files whose name or id has the text. @type {Batch[]} */
    this.named = [];
    /** Files that may have more rows with it. @type {Batch[]} */
    this.unfinished = [];
  }

  stop() {
    this.stopped = true;
  }

  readMore = async () => {
    [this.busy, this.error] = [true, null];
    try {
      const { items, next_cursor } = await get("/v1/batches", { limit: FILES_AT_A_TIME, cursor: this.cursor ?? undefined });
      const text = this.q.toLowerCase();
      const found = [];
      for (const batch of items) found.push({ batch, ...(await this.rowsOf(batch)) });
      this.hits.push(...found.flatMap(({ batch, records }) => records.map((record) => ({ batch, record }))));
      this.unfinished.push(...found.filter(({ hasMore }) => hasMore).map(({ batch }) => batch));
      this.named.push(...items.filter(({ id, name }) => id.startsWith(text) || name?.toLowerCase().includes(text)));
      [this.cursor, this.read] = [next_cursor, this.read + items.length];
    } catch (error) {
      this.error = error;
    }
    this.busy = false;
    redraw();
  };

  /** @param {Batch} batch */
  async rowsOf({ id }) {
    /** @type {Hit["record"][]} */
    const records = [];
    /** @type {string | undefined} */
    let cursor;
    for (let asked = 0; asked < REQUESTS_FOR_A_FILE && records.length < MOST && !this.stopped && !this.signal.aborted; asked++) {
      const page = await get("/v1/batches/{id}/records", { id, q: this.q, limit: MOST, cursor }).catch(nullIfGone);
      records.push(...(page?.items ?? []));
      cursor = page?.next_cursor ?? undefined;
      if (!cursor) break;
    }
    return { records, hasMore: Boolean(cursor) };
  }

  view() {
    const searched = this.cursor
      ? `The newest ${count(this.read)} files were searched.`
      : this.read > 0 && `${counted(this.read, "file was", "files were")} searched.`;
    return h(
      "div",
      { key: "files", class: "stack" },
      this.unfinished.map((batch) =>
        h("p", null, "There may be more rows in ", link(withQuery(`/batches/${batch.id}`, { q: this.q }), nameOfFile(batch)), "."),
      ),
      Boolean(this.error) && problem(this.error, this.readMore),
      h(
        "div",
        { class: "row" },
        h("p", { class: "muted", role: "status" }, this.busy ? "Searching the files…" : searched),
        this.cursor && !this.error && button("Search older files", this.readMore),
      ),
    );
  }
}

/** @param {Batch} batch */
const nameOfFile = ({ id, name }) => name ?? `Batch ${id.slice(0, 8)}`;

/** @type {import("../table.js").Columns<ItemOf<"/v1/schedules">>} */
const SCHEDULES = {
  Schedule: ({ id, external_id }) => link(`/schedules/${id}`, clipped(external_id ?? `Schedule ${id.slice(0, 8)}`)),
  State: (one) => stateBadges(one, undefined),
  Rule: ({ description }) => description,
  "Last order": ({ last_run }) => last_run && link(`/runs/${last_run.id}`, badge(last_run.state)),
  Next: ({ next_at }) => time(next_at),
};

/** @type {import("../table.js").Columns<Batch>} */
const BATCHES = {
  File: (batch) => link(`/batches/${batch.id}`, clipped(nameOfFile(batch))),
  Job: ({ job }) => clipped(job),
  Uploaded: ({ created_at }) => time(created_at),
};

/** @param {string} q @returns {import("../table.js").Columns<Hit>} */
const recordColumns = (q) => ({
  File: ({ batch }) => [
    link(withQuery(`/batches/${batch.id}`, { q }), clipped(nameOfFile(batch))),
    h("small", null, time(batch.created_at)),
  ],
  Row: ({ record }) => record.row ?? `Record ${record.index}`,
  Values: ({ record }) => h("span", { class: "reason" }, gist(record.request, { whole: true })),
  State: ({ record }) => badge(record.state),
  Run: ({ record }) => record.run_id && link(`/runs/${record.run_id}`, "Open its run"),
});
