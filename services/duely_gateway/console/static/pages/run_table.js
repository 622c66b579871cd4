// What the lists of runs share: where they come from, their columns, and their filters.

import { download, get, withQuery } from "../api.js";
import { button } from "../dialogs.js";
import { h } from "../dom.js";
import { inWords } from "../durations.js";
import { dayFilter, filters, jobFilter, textFilter } from "../filters.js";
import { list } from "../list.js";
import { badge, clipped, link, time } from "../widgets.js";
import { capital, moment } from "../words.js";
import { money, moneyOfJobs } from "./run_money.js";

const REQUESTS_FOR_A_PAGE = 20;

/** @typedef {Schema<"RunAndActions">} Row */
/** @typedef {Record<string, string>} Query */

/** An address has several states, or schedules, with commas between them. @param {Query} query @returns {any} */
export const asFilter = (query) => ({ ...query, state: query.state?.split(","), schedule_id: query.schedule_id?.split(",") });

/** @param {object} parameters */
export const readRuns = async (parameters) =>
  /** @type {{ items: Row[], next_cursor: string | null }} */ (await get("/v1/runs", { ...parameters, include: "actions" }));

/** `fixed` is the part of the filter that is not in the address. @param {Page} page @param {Query} [fixed] */
export async function runList(page, fixed = {}) {
  /** @type {Schema<"RunGroup">[]} */
  let groups = [];
  /** @type {Promise<unknown> | undefined} */
  let latest;
  /** @param {Query} query */
  async function total(query) {
    const asked = get("/v1/runs/totals", asFilter({ ...query, ...fixed }));
    latest = asked;
    const found = await asked;
    if (latest === asked) groups = found.groups;
    return { count: found.count, more: found.more, note: !found.more && moneyOfJobs(found.groups) };
  }
  const rows = await list(page, {
    noun: "run",
    every: 10,
    total,
    async read(query, place) {
      const asked = { ...asFilter({ ...query, ...fixed }), ...place };
      let found = await readRuns(asked);
      // One request compares only so many runs with the filter, so a page can be empty and not the last.
      for (let pages = 1; !found.items.length && found.next_cursor && pages < REQUESTS_FOR_A_PAGE; pages++)
        found = await readRuns({ ...asked, cursor: found.next_cursor });
      return found;
    },
  });
  return { rows, fixed, groups: () => groups, counted: () => latest?.catch(() => {}) };
}

/** What a person knows the run by. @param {ItemOf<"/v1/runs">} run */
export const nameOf = (run) => run.external_id ?? (run.batch_id ? `Record ${run.index}` : `Run ${run.id.slice(0, 8)}`);

/** The first few plain values of a payload, which usually say whom it is for. @param {unknown} payload */
export function gist(payload, { whole = false } = {}) {
  if (Array.isArray(payload)) return `A list of ${payload.length}`;
  if (typeof payload !== "object" || payload instanceof Number || !payload) return String(payload ?? "").slice(0, 200);
  const isPlain = (/** @type {unknown} */ value) => typeof value === "string" || typeof value === "number" || value instanceof Number;
  const shown = Object.entries(payload).filter(([name, value]) => isPlain(value) && (whole || !["amount", "currency"].includes(name)));
  return shown
    .slice(0, whole ? 10 : 3)
    .map(([name, value]) => `${name}: ${value}`.slice(0, 80))
    .join(" · ");
}

/** @param {Row} run @param {Query} [query] */
export const who = (run, query) => [
  link(withQuery(`/runs/${run.id}`, query), clipped(nameOf(run))),
  h("small", null, clipped(gist(run.payload))),
];

/** @param {{ job: string, job_id: string, job_state: string }} run */
export function jobOf({ job, job_id, job_state }) {
  return h(
    "span",
    { class: "run-job" },
    job_state === "deleted" ? clipped(job) : link(`/jobs/${job_id}`, clipped(job)),
    job_state !== "ok" && badge(job_state),
  );
}

/** @param {string | null | undefined} text */
export const reason = (text) => text && h("span", { class: "reason", title: text }, capital(inWords(text)));

/** @param {Row} run */
export const amountOf = (run) => run.amounts.length > 0 && h("span", { class: "run-amount" }, money(run.amounts));

/** @param {Row} run */
export const stateOf = (run) =>
  run.declined && ["retrying", "failed"].includes(run.state)
    ? badge(run.state, run.state === "failed" ? "Declined" : "Declined, will retry", run.state === "failed" ? "bad" : "warn")
    : badge(run.state);

/** @type {import("../table.js").Columns<Row>} */
export const COLUMNS = {
  For: (run) => who(run),
  Amount: amountOf,
  State: stateOf,
  Job: jobOf,
  Due: (run) => time(run.due_at),
  Reason: (run) => reason(run.error),
};

/** @param {Page} page @param {{ id: string, name: string }[]} jobs @param {View} [state] */
export function runFilters(page, jobs, state) {
  return [
    filters(
      textFilter(page, "q", "Reference or id starts with"),
      jobFilter(page, jobs),
      state,
      dayFilter(page, "from", "Due from"),
      dayFilter(page, "until", "Due until", { end: true }),
    ),
    narrowing(page),
  ];
}

/** The filters that other pages link to, which have no field here. @param {Page} page */
function narrowing(page) {
  const { cause, schedule_id, batch_id, external_id, label, from, until, finished_from, finished_until } = page.query;
  // The date fields would hide that a chart's bar has chosen a part of a day.
  const isDayEdge = (/** @type {string} */ at, /** @type {number} */ after) =>
    Number(new Date(at)) + after === new Date(Number(new Date(at)) + after).setHours(0, 0, 0, 0);
  const chips = Object.entries({
    cause: cause && `Cause: ${inWords(cause)}`,
    schedule_id: schedule_id && (schedule_id.includes(",") ? "Several schedules" : `Schedule ${schedule_id.slice(0, 8)}`),
    batch_id: batch_id && `Batch ${batch_id.slice(0, 8)}`,
    external_id: external_id && `Reference: ${external_id}`,
    label: label && `Label ${label}`,
    from: from && !isDayEdge(from, 0) && `Due from ${moment(from)}`,
    until: until && !isDayEdge(until, 1) && `Due until ${moment(until)}`,
    finished_from: finished_from && `Ended from ${moment(finished_from)}`,
    finished_until: finished_until && `Ended until ${moment(finished_until)}`,
  }).filter(([, text]) => text);
  const chip = (/** @type {[string, View]} */ [name, text]) =>
    h(
      "button",
      {
        key: name,
        type: "button",
        class: "run-chip",
        "aria-label": `Remove the filter ${text}`,
        onclick: () => page.filter({ [name]: null }),
      },
      text,
      " ✕",
    );
  return chips.length > 0 && h("div", { class: "row" }, chips.map(chip));
}

/** @param {Page} page @param {Query} [fixed] */
export const exportButton = (page, fixed) =>
  button("Download CSV", () => download("runs.csv", "/v1/runs", { ...asFilter({ ...page.query, ...fixed }), cursor: null, format: "csv" }));
