// Runs and their lateness over time.

import { get, number, withQuery } from "../api.js";
import { h } from "../dom.js";
import { button, field, select } from "../forms.js";
import { may, newJobButton, newScheduleButton } from "../roles.js";
import { filters, table } from "../table.js";
import { card, empty, heading, link } from "../widgets.js";
import { count, counted, label, moment, span } from "../words.js";
import { chart } from "./chart.js";
import { COLUMNS, jobField } from "./run_table.js";

// Each range has a name, the seconds in a period, and the number of periods.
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

export async function show(page) {
  const { job, range = "" } = page.query;
  const [, step, periods] = RANGES[Object.hasOwn(RANGES, range) ? range : ""];
  const end = periodEnd(step);
  const within = { job, from: iso(end - step * periods), until: iso(end) };
  const [jobs, series, inReview, latest] = await Promise.all([
    jobField(page),
    get("/v1/runs/series", { ...within, step }),
    get("/v1/runs/stats", { job, state: "needs_review" }),
    get("/v1/runs", { job, limit: 5 }),
  ]);
  if (!latest.items.length && !job) return [heading("Overview"), await firstSteps()];
  const ranges = select("range", Object.entries(RANGES).map(([value, [name]]) => [value, name]));
  const bars = series.items.map((period) => ({ ...period, ...placeOf(period, step, job) }));
  return [
    heading("Overview", { actions: [filters(page, jobs, field("Period", ranges)), button("Refresh", page.reload)] }),
    tiles(series, inReview.counts.needs_review, within),
    total(series.counts)
      ? h("div", { class: "columns" }, card("Runs, by when they were due", runsChart(bars)), card("Lateness, from due to start", latenessChart(bars)))
      : empty("No run was due in this period", "Choose a longer period, or another job."),
    latest.items.length > 0 && [h("h2", null, "Latest runs"), table(COLUMNS, latest.items)],
  ];
}

async function firstSteps() {
  const { items } = await get("/v1/jobs", { limit: 1 });
  if (!may("operate")) return empty("Nothing has run yet", "Runs will be charted here.");
  return items.length
    ? empty("Nothing has run yet", ["Give a job a schedule, or ", link("/batches", "upload a file"), ". Its runs will be charted here."], newScheduleButton())
    : empty("Welcome to Duely", "Begin with a job, which says what to call. Then give it a schedule or a file.", newJobButton());
}

function tiles({ counts, lateness }, inReview, within) {
  const tile = (name, value, note, target, tone) =>
    h(target ? "a" : "div", { class: `card tile ${tone ?? ""}`, href: target && `#${target}` }, name, h("strong", null, value), h("small", null, note));
  const byState = ["done", "waiting", "reversed"].filter((state) => state === "done" || counts[state]).map((state) => `${count(counts[state])} ${state}`).join(", ");
  return h("div", { class: "tiles" },
    tile("Runs", count(total(counts)), byState, withQuery("/runs", within)),
    tile("Need review", count(inReview), "of any age", withQuery("/review", { job: within.job }), inReview ? "warn" : null),
    tile("Failed", count(counts.failed), "with no effect", withQuery("/runs", { ...within, state: "failed" }), counts.failed ? "bad" : null),
    tile("Lateness", lateness ? span(number(lateness.p99)) : "–", lateness ? `99th percentile; median ${span(number(lateness.p50))}` : "no run to measure"));
}

function runsChart(periods) {
  const bars = periods.map(({ counts, when, ...place }) => {
    const seen = Object.entries(counts).filter(([, n]) => n).map(([state, n]) => `${count(n)} ${label(state).toLowerCase()}`);
    const parts = Object.entries(GROUPS).map(([tone, [, ...states]]) => [tone, total(states.map((state) => counts[state]))]);
    return { ...place, parts, text: `${when}: ${seen.join(", ") || counted(0, "run")}` };
  });
  const legend = Object.fromEntries(Object.entries(GROUPS).map(([tone, [name]]) => [tone, name]));
  return chart("Runs in each period", bars, { format: count, least: 2, legend });
}

function latenessChart(periods) {
  const bars = periods.map(({ lateness, when, ...place }) => {
    if (!lateness) return { ...place, parts: [], text: `${when}: no run to measure` };
    const [p50, p99] = [number(lateness.p50), number(lateness.p99)];
    return { ...place, parts: [["busy", p50], ["faint", p99 - p50]], text: `${when}: median ${span(p50)}, 99th percentile ${span(p99)}` };
  });
  return chart("Lateness in each period", bars, { format: span, least: 0.1, legend: { busy: "Median", faint: "99th percentile" } });
}

function placeOf({ from }, step, job) {
  const start = new Date(from);
  const parts = step > 3600 ? { day: "numeric", month: "short" } : { hour: "2-digit", minute: "2-digit" };
  // The list's `until` is inclusive, and the next period begins on the second.
  const until = iso(start / 1000 + step - 1).replace(".000", ".999999");
  return { label: start.toLocaleString("en-GB", parts), when: moment(from).slice(0, -3), target: withQuery("/runs", { job, from, until }) };
}

// Periods begin on the round times of the browser's zone.
function periodEnd(step) {
  const offset = new Date().getTimezoneOffset() * 60;
  return (Math.floor((Date.now() / 1000 - offset) / step) + 1) * step + offset;
}

const iso = (seconds) => new Date(seconds * 1000).toISOString();

const total = (counts) => Object.values(counts).reduce((sum, n) => sum + n, 0);
