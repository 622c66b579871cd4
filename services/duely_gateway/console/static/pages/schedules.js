// The list of schedules.

import { all, get } from "../api.js";
import { h } from "../dom.js";
import { filters, jobFilter, selectFilter, textFilter } from "../filters.js";
import { list } from "../list.js";
import { newScheduleButton } from "../roles.js";
import { clipped, empty, heading, link } from "../widgets.js";
import { label, localZone } from "../words.js";
import { inBrief } from "./payload_parts.js";
import { noJobYet } from "./schedule_editor.js";
import { nameOf, outcomeBadge, stateBadges, WENT_WRONG } from "./schedule_standing.js";
import { unknownIfDown } from "./schedule_timeline.js";
import { dayAndClock, fullDate, wallAt, zoneWords } from "./wall_clock.js";

/** @typedef {Schema<"Schedule"> & { declined: boolean }} Row */

const STATES = { "": "All states", active: "Active", paused: "Paused", done: "Ended", deleted: "Deleted" };
const LAST = {
  "": "Any outcome",
  [WENT_WRONG.join()]: "Went wrong",
  retrying: "Will be tried again",
  failed: "Failed",
  needs_review: "Needs review",
  reversed: "Reversed",
  waiting: "Waiting",
  done: "Done",
};

/** Only the runner knows a decline from another failure, and one request asks it for the whole page. @param {Schema<"Schedule">[]} schedules */
async function declinedAmong(schedules) {
  const state = /** @type {("retrying" | "failed")[]} */ (["retrying", "failed"]);
  const runs = schedules.flatMap(({ id, last_run }) =>
    last_run && state.some((one) => one === last_run.state) ? [{ id, due: last_run.due_at }] : [],
  );
  if (!runs.length) return new Set();
  const [from] = runs.map(({ due }) => due).sort((one, other) => Date.parse(one) - Date.parse(other));
  const found = await get("/v1/runs", { schedule_id: runs.map(({ id }) => id), state, from, limit: 200 }).catch(unknownIfDown);
  return new Set(found?.items.filter((run) => run.declined).map((run) => run.id));
}

/** @param {Record<string, string>} query @returns {{}} */
const asFilter = (query) => ({ ...query, last_state: query.last_state?.split(",") });

/** @param {Record<string, string>} query @param {{ limit: number, cursor?: string }} place */
async function read(query, place) {
  const found = await get("/v1/schedules", { ...asFilter(query), ...place });
  const declined = await declinedAmong(found.items);
  return { ...found, items: found.items.map((one) => ({ ...one, declined: declined.has(one.last_run?.id) })) };
}

/** @param {Page} page */
export async function open(page) {
  const [jobs, schedules] = await Promise.all([
    page.load(() => all("/v1/jobs").catch(unknownIfDown), { every: 10 }),
    list(page, { noun: "schedule", every: 10, read, total: (query) => get("/v1/schedules/totals", asFilter(query)), countEvery: 60 }),
  ]);
  /** @param {Row} one */
  const jobOf = (one) => jobs.value && (jobs.value.find(({ id }) => id === one.job_id) ?? null);
  /** @param {View} text */
  const under = (text) => text && h("small", { class: "under" }, text);

  /** @type {import("../table.js").Columns<Row>} */
  const columns = {
    Schedule: (one) => [h("a", { href: `#/schedules/${one.id}`, class: "schedule-name" }, nameOf(one)), under(one.description)],
    State: (one) => h("div", { class: "badges" }, stateBadges(one, jobOf(one))),
    "Last order": ({ last_run: run, declined, timezone }) =>
      run
        ? [link(`/runs/${run.id}`, outcomeBadge({ ...run, declined })), under(fullDate(wallAt(run.due_at, timezone)))]
        : h("span", { class: "muted" }, "None yet"),
    "Next order": ({ next_at, state, timezone }) =>
      next_at && state !== "deleted"
        ? [h("time", { datetime: next_at }, dayAndClock(wallAt(next_at, timezone))), timezone !== localZone && under(zoneWords(timezone))]
        : h("span", { class: "muted" }, "None"),
    Job: (one) => [
      jobOf(one) === null ? clipped(one.job) : link(`/jobs/${one.job_id}`, clipped(jobOf(one)?.name ?? one.job)),
      under(clipped(inBrief(one.payload))),
    ],
  };

  return () => {
    const create = newScheduleButton(jobs.value?.some(({ id }) => id === page.query.job) ? `?job=${page.query.job}` : "");
    if (!schedules.filtered && !schedules.items.length) {
      const deleted = h("p", null, link("/schedules?state=deleted", "See deleted schedules"));
      return [
        heading("Schedules"),
        jobs.value?.length === 0
          ? noJobYet()
          : empty("No schedules yet", "A schedule runs a job once, or again and again.", [create, deleted]),
      ];
    }
    return [
      heading("Schedules", { actions: create }),
      filters(
        textFilter(page, "q", "Reference or label"),
        jobFilter(page, jobs.value ?? []),
        selectFilter(page, "state", "State", Object.entries(STATES)),
        selectFilter(page, "last_state", "Last order", Object.entries(LAST)),
        selectFilter(page, "overdue", "Overdue", [
          ["", "Either"],
          ["true", "Overdue"],
          ["false", "Not overdue"],
        ]),
        // A link may bring these.
        ["label", "external_id", "owner"].map((name) => name in page.query && textFilter(page, name, label(name))),
      ),
      schedules.view({ columns, empty: empty("No schedule matches", "Try fewer filters.", link("/schedules", "Clear the filters")) }),
    ];
  };
}
