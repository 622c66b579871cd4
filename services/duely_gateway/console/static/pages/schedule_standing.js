// How a schedule stands: its state, how its last order went, and whether its job can run. For its page and the list.

import { badge } from "../widgets.js";

/** @typedef {Schema<"Schedule">} Schedule */
/** Null once it has been deleted, and undefined while the runner does not answer. @typedef {ItemOf<"/v1/jobs"> | null | undefined} ItsJob */
/** `orders` is whether this key may give the job an order. @typedef {{ schedule: Schedule, job: ItsJob, orders: boolean }} Shown */
/** @typedef {{ state: string, declined?: boolean }} Went */

export const WENT_WRONG = ["retrying", "needs_review", "failed", "reversed"];
export const UNFINISHED = ["scheduled", "started", "waiting", "retrying", "reconciling"];

/** A schedule's fields, as the console names them. @type {Record<string, string>} */
export const FIELD_WORDS = {
  job_id: "job",
  external_id: "reference",
  labels: "labels",
  payload: "payload",
  recurrence: "rule",
  timezone: "time zone",
  start_at: "start",
  end_at: "end",
  calendar: "closed days",
  jitter: "spread",
  max_runs: "number of orders",
  on_missed: "after a downtime",
  missed_after: "missed after",
  overlap: "overlap",
  remind_before: "reminder",
  pause_after_failures: "pause after failures",
  expect_done_within: "overdue after",
  owner: "owner",
  changes: "changes that wait",
  state: "state",
  pauses: "booked pauses",
};

/** @param {Schedule} schedule */
export const nameOf = ({ external_id, job }) => external_id ?? job;

/** @param {Went} run */
export function outcome({ state, declined }) {
  if (declined && state === "retrying") return { text: "Declined, will try again", tone: "warn" };
  if (declined && state === "failed") return { text: "Declined", tone: "bad" };
  return state === "retrying" ? { text: "Retrying", tone: "warn" } : {};
}

/** @param {Went} run */
export const outcomeBadge = (run) => badge(run.state, outcome(run).text, outcome(run).tone);

/** @param {Schedule} schedule @param {ItsJob} job */
function jobTrouble({ state, finishing }, job) {
  if (state === "deleted" || (state === "done" && !finishing)) return null;
  return job === null
    ? badge("down", "Job deleted")
    : job?.paused
      ? badge("paused", "Job paused")
      : job?.health.state === "down"
        ? badge("down", "Job down")
        : null;
}

/** "Active" is green only while all is well. @param {Schedule} schedule @param {ItsJob} job */
export function stateBadges(schedule, job) {
  const { state, finishing, overdue_since, last_run, error } = schedule;
  const trouble = [jobTrouble(schedule, job), state !== "deleted" && overdue_since && badge("overdue")].filter(Boolean);
  const isWell = !trouble.length && !WENT_WRONG.includes(last_run?.state ?? "");
  const own = {
    active: badge(state, "Active", isWell ? "good" : "plain"),
    paused: error ? badge(state, "Paused by Duely", "bad") : badge(state),
    done: finishing ? badge(state, "Ended, runs still wait", "warn") : badge(state, "Ended", "plain"),
    deleted: badge(state),
  };
  return [own[state], trouble.map((one) => [" ", one])];
}

/** Why an order that is started now would wait. @param {ItsJob} job */
export function jobHold(job) {
  if (job?.paused) return `The job ${job.name} is paused, so orders wait until it is resumed.`;
  return job?.health.state === "down" && `The job ${job.name} is down, so orders wait until its endpoint answers again.`;
}
