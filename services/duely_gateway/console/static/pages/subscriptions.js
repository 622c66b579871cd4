// The list of subscriptions.

import { get } from "../api.js";
import { h } from "../dom.js";
import { list } from "../list.js";
import { may } from "../roles.js";
import { clipped, empty, heading, link, linkButton } from "../widgets.js";
import { destination, eventWords, sentTo, stateBadge } from "./subscription_words.js";

/** @type {import("../table.js").Columns<Schema<"Subscription">>} */
const COLUMNS = {
  To: (one) => [link(`/subscriptions/${one.id}`, clipped(destination(one))), one.name && h("small", null, clipped(sentTo(one)))],
  State: stateBadge,
  Events: ({ events }) => [
    eventWords(events[0]),
    events.length > 1 && h("small", { class: "second-line" }, `and ${events.length - 1} more`),
  ],
  Job: ({ job, schedule_id }) => clipped(schedule_id ? "One schedule" : (job ?? "All jobs")),
  _Log: (one) => link(`/deliveries?subscription_id=${one.id}`, "Deliveries"),
};

const newButton = () => may("admin") && linkButton("/subscriptions/new", "New subscription", "primary");

export const noSubscriptions = () =>
  empty(
    "No subscriptions yet",
    "Be told when a run fails or needs review, a schedule is overdue, a job is down or a file waits for approval.",
    newButton(),
  );

/** @param {Page} page */
export async function open(page) {
  const subscriptions = await list(page, { noun: "subscription", every: 10, read: (_, place) => get("/v1/subscriptions", place) });
  return () => [
    heading("Subscriptions", {
      note: "Each sends the events that you choose to a webhook, to Slack or by email.",
      actions: subscriptions.items.length > 0 && newButton(),
    }),
    subscriptions.view({ columns: COLUMNS, empty: noSubscriptions() }),
  ];
}
