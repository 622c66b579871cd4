// A job's settings in words.

import { lasting } from "../durations.js";
import { counted } from "../words.js";

/** @typedef {Schema<"Job">} Job */

/** @type {Record<Schema<"OutcomeRule">["outcome"], string>} */
export const OUTCOMES = {
  success: "It took effect",
  declined: "It was declined",
  pending: "The outcome comes later",
  transient: "Nothing happened; try again",
  permanent: "Nothing happened; give up",
  ambiguous: "It is in doubt",
};
/** @type {Record<Schema<"CheckRule">["outcome"], string>} */
export const VERDICTS = {
  applied: "It took effect",
  not_applied: "It did not take effect",
  declined: "It was declined",
  pending: "It is still being decided",
  unknown: "It is not known",
};
export const HOLDS = { never: "Only if its upload asks", on_warning: "If it has a warning", always: "Always" };
export const REPEATS = { refuse: "Is refused", skip: "Has its repeats skipped", allow: "Is run again" };

/** @param {Job} job */
export const stateOf = (job) => (job.paused ? "paused" : job.health.state === "ok" ? "active" : job.health.state);

/** @param {Job} job */
export const checkUrl = (job) => job.http?.check?.url ?? job.http?.reconcile_url;

/** What follows a call that may or may not have had its effect: [in brief, in full]. @param {Job} job */
export function whenInDoubt(job) {
  if (checkUrl(job)) return ["Asks its check", "Duely asks the check whether the call took effect."];
  if (job.handler && job.idempotent) return ["Calls again", "Duely calls again, unless the handler has a check or is in a once step."];
  if (job.idempotent) return ["Calls again", "Duely calls again, because the job is marked as safe to call twice."];
  const fails = job.on_doubt === "fail";
  if (job.handler && fails) return ["As its handler says", "The run fails, unless the handler has a check or is idempotent."];
  if (fails) return ["Fails", "The run fails with no review, although the call may have taken effect."];
  if (job.handler) return ["As its handler says", "The run waits for review, unless the handler has a check or is idempotent."];
  return ["Waits for review", "The run waits for a person's review. A check would settle it without one."];
}

/** @param {Job} job */
export function retries({ retry }) {
  if (retry.max_attempts === 1) return "One, with no retry";
  return `Up to ${counted(retry.max_attempts, "attempt")}, with waits that double from ${lasting(retry.initial_delay)} to ${lasting(retry.max_delay)}`;
}

/** @param {NonNullable<Job["wait"]>} wait */
export function waits({ timeout, heartbeat }) {
  return `Waits up to ${lasting(timeout)} for a report${heartbeat ? `, and up to ${lasting(heartbeat)} for each heartbeat` : ""}`;
}

/** @param {NonNullable<Job["declines"]>} declines */
export function declines({ statuses, retry_after }) {
  const what = statuses.length ? `HTTP ${statuses.join(" or ")} is a decline.` : "No HTTP status is a decline.";
  return `${what} ${retry_after.length ? `A new try follows after ${retry_after.map(lasting).join(", then ")}` : "No new try follows"}.`;
}

/** @param {Job} job */
export function pace(job) {
  const rate = Number(job.calls_per_second);
  return `${counted(job.concurrency, "call")} at once${rate ? `, ${rate} a second` : ""}`;
}
