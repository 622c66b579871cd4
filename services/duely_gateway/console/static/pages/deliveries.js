// The delivery log, and the subscriptions that fill it.

import { all } from "../api.js";
import { h } from "../dom.js";
import { button, field, select } from "../forms.js";
import { may } from "../roles.js";
import { filters, pagedTable } from "../table.js";
import { badge, clipped, code, empty, heading, link, notice, time } from "../widgets.js";
import { counted, label } from "../words.js";
import { destination, subscriptionTable } from "./subscriptions.js";

const STATES = ["pending", "retrying", "held", "delivered", "failed", "cancelled"];
const SUBSCRIPTIONS = "/deliveries?view=subscriptions";

export async function show(page) {
  const subscriptions = await all("/v1/subscriptions");
  const isLog = page.query.view !== "subscriptions";
  const view = (target, text, isShown) => h("a", { href: `#${target}`, "aria-current": isShown && "true" }, text);
  return [
    heading("Deliveries", { note: "Each event on its way to a webhook, a mailbox or a listener.", actions: button("Refresh", page.reload) }),
    h("div", { class: "delivery-views" }, view("/deliveries", "Log", isLog), view(SUBSCRIPTIONS, "Subscriptions", !isLog)),
    isLog ? await log(page, subscriptions) : subscriptions.length ? subscriptionTable(page, subscriptions) : noSubscriptions(),
  ];
}

async function log(page, subscriptions) {
  const { state, subscription_id } = page.query;
  const byId = new Map(subscriptions.map((one) => [one.id, one]));
  const columns = {
    Event: (delivery) => link(`/deliveries/${delivery.id}`, delivery.type),
    State: (delivery) => badge(delivery.state),
    Destination: (delivery) => clipped(destination(byId.get(delivery.subscription_id))),
    Attempts: (delivery) => delivery.attempt,
    "Last reply": (delivery) => clipped(delivery.error ?? delivery.status),
    Created: (delivery) => time(delivery.created_at),
  };
  const isFiltered = state || subscription_id;
  let none = subscriptions.length ? empty("No deliveries yet", "They appear when a run, a schedule, a batch or a job has an event that you subscribe to.") : noSubscriptions();
  if (isFiltered) none = empty("No delivery matches", "Try another state or subscription.", link("/deliveries", "Clear the filters"));
  const list = await pagedTable("/v1/deliveries", { state, subscription_id }, columns, none);

  const ids = [...new Set([...byId.keys(), subscription_id].filter(Boolean))];
  const disabled = subscriptions.filter((one) => !one.enabled).length;
  return [
    disabled > 0 && notice("warn", `${counted(disabled, "subscription is", "subscriptions are")} disabled, so events are being held. `,
      link(SUBSCRIPTIONS, may("admin") ? "See why, and enable" : "See why"), "."),
    (isFiltered || list !== none) && filters(page,
      field("State", select("state", [["", "All states"], ...STATES.map((name) => [name, label(name)])])),
      field("Subscription", select("subscription_id", [["", "All subscriptions"], ...ids.map((id) => [id, destination(byId.get(id))])]))),
    list,
  ];
}

const noSubscriptions = () => empty("No subscriptions yet",
  ["To be told when a run fails or needs review, a schedule is overdue, a job is down or a batch ends, send this to ", code("POST /v1/subscriptions"), ", with a URL of your own."],
  h("pre", null, '{"events": ["run.failed", "run.needs_review", "schedule.overdue", "job.down", "batch.*"], "webhook": {"url": "https://shop.example/events"}}'));
