// What the lists of deliveries share.

import { h } from "../dom.js";
import { badge, clipped, link, time } from "../widgets.js";
import { capital } from "../words.js";
import { destination, eventWords } from "./subscription_words.js";

/** @type {Record<string, string>} */
const PAGES = { run: "runs", schedule: "schedules", batch: "batches", job: "jobs" };

/** @param {Schema<"Delivery">} delivery @param {string | null} [name] */
export function subjectLink({ type, subject }, name) {
  const [kind] = type.split(".");
  return PAGES[kind] && link(`/${PAGES[kind]}/${subject}`, `${capital(kind)} ${name ?? subject.slice(0, 8)}`);
}

/** @param {Map<string, Schema<"Subscription">>} [subscriptions] @returns {import("../table.js").Columns<Schema<"Delivery">>} */
export const deliveryColumns = (subscriptions) => ({
  Event: (one) => link(`/deliveries/${one.id}`, eventWords(one.type)),
  // Only its event says whether a file that failed ever became a batch.
  About: (one) => one.type !== "batch.failed" && subjectLink(one),
  State: (one) => badge(one.state),
  To: subscriptions && ((one) => clipped(destination(subscriptions.get(one.subscription_id)))),
  "Last reply": (one) => [
    clipped(capital(one.error ?? (one.status ? `the receiver answered ${one.status}` : ""))),
    one.attempt > 1 && h("small", null, `${one.attempt} attempts`),
  ],
  Created: (one) => time(one.created_at),
});
