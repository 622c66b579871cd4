// Subscriptions and events in words.

import { h } from "../dom.js";
import { badge, time } from "../widgets.js";

/** @typedef {Schema<"Subscription">} Subscription */

/** Every pattern that the API takes. @type {Record<Schema<"NewSubscription">["events"][number], string>} */
const PATTERNS = {
  "*": "Every event",
  "run.*": "Every event of a run",
  "run.failed": "A run has failed",
  "run.needs_review": "A run needs review",
  "run.declined": "A payment was declined",
  "run.reversed": "A payment was reversed",
  "run.done": "A run is done",
  "run.cancelled": "A run was cancelled",
  "run.skipped": "A run was skipped",
  "run.scheduled": "A run is scheduled",
  "run.started": "A run has started",
  "run.waiting": "A run waits for a report",
  "run.retrying": "A run will be tried again",
  "run.reconciling": "A run is being checked",
  "schedule.*": "Every event of a schedule",
  "schedule.overdue": "A schedule is overdue",
  "schedule.recovered": "A schedule has recovered",
  "schedule.upcoming": "A schedule is due soon",
  "schedule.missed": "A schedule has missed a time",
  "schedule.paused": "A schedule is paused",
  "schedule.resumed": "A schedule has resumed",
  "schedule.done": "A schedule has ended",
  "schedule.deleted": "A schedule was deleted",
  "batch.*": "Every event of a batch",
  "batch.held": "A batch waits for approval",
  "batch.failed": "A batch has failed",
  "batch.expired": "A batch was not approved in time",
  "batch.started": "A batch has started",
  "batch.done": "A batch is done",
  "batch.cancelled": "A batch was cancelled",
  "job.*": "Every event of a job",
  "job.down": "A job is down",
  "job.up": "A job is up again",
  "job.paused": "A job is paused",
  "job.resumed": "A job has resumed",
};

/** @type {Record<string, string>} */
export const EVENTS = PATTERNS;

/** @param {string} type */
export const eventWords = (type) => EVENTS[type] ?? type;

/** @param {Subscription} subscription */
export const sentTo = ({ webhook, email, listener }) =>
  webhook ? (webhook.format === "slack" ? "Slack" : webhook.url) : (email?.to.join(", ") ?? `The listener ${listener}`);

/** The deliveries of a deleted subscription stay in the log. @param {Subscription | null | undefined} subscription */
export const destination = (subscription) => (subscription ? (subscription.name ?? sentTo(subscription)) : "A deleted subscription");

/** @param {Subscription} subscription */
export function stateBadge({ enabled, withheld_reason, failing_since }) {
  if (!enabled) return badge("disabled");
  return withheld_reason ? badge("held", "Withheld") : failing_since ? badge("failing", "Failing", "warn") : badge("enabled");
}

/** @param {Subscription} subscription @returns {View} */
export function trouble({ enabled, disabled_at, disabled_reason, withheld_reason, failing_since }) {
  if (!enabled)
    return ["Disabled since ", time(disabled_at), disabled_reason && `: ${disabled_reason}`, ". Its events are held until it is enabled."];
  if (withheld_reason) return `Withheld: ${withheld_reason}.`;
  return failing_since && ["Every attempt has failed since ", time(failing_since), "."];
}

/** @param {string | null | undefined} body */
export const replyBody = (body) => body && h("pre", { tabindex: 0 }, body);
