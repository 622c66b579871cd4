// What needs a person, and runs and their lateness over time.

import { all, get, withQuery } from "../api.js";
import { h } from "../dom.js";
import { filters, jobFilter, selectFilter } from "../filters.js";
import { may, newJobButton, newScheduleButton } from "../roles.js";
import { table } from "../table.js";
import { badge, card, clipped, empty, heading, link, time } from "../widgets.js";
import { count, counted, label, moment, span } from "../words.js";
import { chart } from "./chart.js";

/** @typedef {Reply<"get", "/v1/runs/series">} Series */

/** Each range has a name, the seconds in a period, and the number of periods. @type {Record<string, [string, number, number]>} */
const RANGES = {
  hour: ["Last hour", 60, 60],
  "": ["Last 24 hours", 1800, 48],
  week: ["Last 7 days", 3 * 3600, 56],
  month: ["Last 30 days", 12 * 3600, 60],
};
const GROUPS = {
  good: ["Done", "done"],
  plain: ["Cancelled or skipped", "cancelled", "skipped"],
  busy: ["Under way", "scheduled", "started", "waiting", "retrying", "reconciling"],
  warn: ["Needs review", "needs_review"],
  bad: ["Failed or reversed", "failed", "reversed"],
};
/** @type {import("../table.js").Columns<ItemOf<"/v1/runs">>} */
const COLUMNS = {
  Run: (run) => link(`/runs/${run.id}`, clipped(run.external_id ?? run.id.slice(0, 8))),
  State: (run) => badge(run.state),
  Job: (run) => clipped(run.job),
  Due: (run) => time(run.due_at),
};

/** @param {Page} page */
export async function open(page) {
  // A week or a month of runs is costly to count.
  const loaded = await page.load(() => read(page.query), { every: ({ step }) => (step > 3600 ? 120 : 15) });
  const legend = Object.fromEntries(Object.entries(GROUPS).map(([tone, [name]]) => [tone, name]));
  const runsChart = chart("Runs in each period", { format: count, least: 2, legend });
  const latenessChart = chart("Lateness in each period", {
    format: span,
    least: 0.1,
    legend: { busy: "Median", faint: "99th percentile" },
  });
  const ranges = Object.entries(RANGES).map(([value, [name]]) => [value, name]);

  return () => {
    const { jobs, series, inReview, latest, within, step } = loaded.value;
    if (!latest.length && !within.job) return [heading("Overview"), firstSteps(jobs.length > 0)];
    const periods = series.items.map((period) => ({ ...period, ...placeOf(period.from, step, within.job) }));
    return [
      heading("Overview", { actions: filters(jobFilter(page, jobs), selectFilter(page, "range", "Period", ranges)) }),
      tiles(series, inReview, within),
      total(series.counts)
        ? h(
            "div",
            { class: "columns" },
            card("Runs, by when they were due", runsChart(periods.map(runsBar))),
            card("Lateness, from due to start", latenessChart(periods.map(latenessBar))),
          )
        : empty("No run was due in this period", "Choose a longer period, or another job."),
      latest.length > 0 && [h("h2", null, "Latest runs"), table(COLUMNS, latest)],
    ];
  };
}

/** @param {Record<string, string>} query */
async function read({ job, range = "" }) {
  const [, step, periods] = RANGES[Object.keys(RANGES).includes(range) ? range : ""];
  const end = periodEnd(step);
  const within = { job, from: iso(end - step * periods), until: iso(end) };
  const [jobs, series, { counts }, { items: latest }] = await Promise.all([
    all("/v1/jobs"),
    get("/v1/runs/series", { ...within, step }),
    get("/v1/runs/stats", { job, state: "needs_review" }),
    get("/v1/runs", { job, limit: 5 }),
  ]);
  return { jobs, series, inReview: counts.needs_review, latest, within, step };
}

/** @param {boolean} hasJob */
function firstSteps(hasJob) {
  if (!may(hasJob ? "operate" : "admin")) return empty("Nothing has run yet", "Runs will be charted here.");
  return hasJob
    ? empty(
        "Nothing has run yet",
        ["Give a job a schedule, or ", link("/batches", "upload a file"), ". Its runs will be charted here."],
        newScheduleButton(),
      )
    : empty("Welcome to Duely", "Begin with a job, which says what to call. Then give it a schedule or a file.", newJobButton());
}

/** @param {Series} series @param {number} inReview @param {{ job?: string }} within */
function tiles({ counts, lateness }, inReview, within) {
  /** @param {string} name @param {string} value @param {string} note @param {string} [target] */
  const tile = (name, value, note, target, tone = "") =>
    h(
      target ? "a" : "div",
      { class: `card tile ${tone}`, href: target && `#${target}` },
      name,
      h("strong", null, value),
      h("small", null, note),
    );
  const byState = Object.entries(counts).filter(([state, n]) => state === "done" || (n && ["waiting", "reversed"].includes(state)));
  return h(
    "div",
    { class: "tiles" },
    tile("Runs", count(total(counts)), byState.map(([state, n]) => `${count(n)} ${state}`).join(", "), withQuery("/runs", within)),
    tile("Need review", count(inReview), "of any age", withQuery("/review", { job: within.job }), inReview ? "warn" : ""),
    tile("Failed", count(counts.failed), "with no effect", withQuery("/runs", { ...within, state: "failed" }), counts.failed ? "bad" : ""),
    tile("Lateness", lateness ? span(lateness.p99) : "–", lateness ? `99th percentile; median ${span(lateness.p50)}` : "no run to measure"),
  );
}

/** @typedef {Series["items"][number] & ReturnType<typeof placeOf>} Period */

/** @param {Period} period @returns {import("./chart.js").Bar} */
function runsBar({ counts, when, ...place }) {
  const states = Object.entries(counts).filter(([, n]) => n);
  const seen = states.map(([state, n]) => `${count(n)} ${label(state).toLowerCase()}`);
  const within = (/** @type {string[]} */ group) => total(Object.fromEntries(states.filter(([state]) => group.includes(state))));
  return {
    ...place,
    parts: Object.entries(GROUPS).map(([tone, group]) => [tone, within(group)]),
    text: `${when}: ${seen.join(", ") || counted(0, "run")}`,
  };
}

/** @param {Period} period @returns {import("./chart.js").Bar} */
function latenessBar({ lateness, when, ...place }) {
  if (!lateness) return { ...place, parts: [], text: `${when}: no run to measure` };
  const { p50, p99 } = lateness;
  return {
    ...place,
    parts: [
      ["busy", Number(p50)],
      ["faint", p99 - p50],
    ],
    text: `${when}: median ${span(p50)}, 99th percentile ${span(p99)}`,
  };
}

/** @param {string} from @param {number} step @param {string} [job] */
function placeOf(from, step, job) {
  const when = moment(from).slice(0, -3);
  // The list's `until` is inclusive, and the next period begins on the second.
  const until = iso(Date.parse(from) / 1000 + step - 1).replace(".000", ".999999");
  return { label: step > 3600 ? when.split(" ", 2).join(" ") : when.slice(-5), when, target: withQuery("/runs", { job, from, until }) };
}

/** Periods begin on the round times of the browser's zone. @param {number} step */
function periodEnd(step) {
  const offset = new Date().getTimezoneOffset() * 60;
  return (Math.floor((Date.now() / 1000 - offset) / step) + 1) * step + offset;
}

/** @param {number} seconds */
const iso = (seconds) => new Date(seconds * 1000).toISOString();

/** @param {Record<string, number>} counts */
const total = (counts) => Object.values(counts).reduce((sum, n) => sum + n, 0);
