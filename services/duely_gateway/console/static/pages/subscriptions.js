// Where events go, and switching that on and off.

import { patch, path } from "../api.js";
import { h } from "../dom.js";
import { button, confirm } from "../forms.js";
import { may } from "../roles.js";
import { table } from "../table.js";
import { badge, clipped, link, time, warningList } from "../widgets.js";

// A deleted subscription is undefined. Its deliveries stay in the log.
export function destination(subscription) {
  if (!subscription) return "A deleted subscription";
  const where = subscription.webhook?.url ?? subscription.email?.to.join(", ") ?? `The listener ${subscription.listener}`;
  return subscription.name ? `${subscription.name}: ${where}` : where;
}

export function subscriptionTable(page, subscriptions) {
  return table({
    Destination: (one) => h("span", { class: "destination" }, destination(one)),
    Events: (one) => [
      clipped(one.events.join(", ")),
      one.job_id && link(`/jobs/${one.job_id}`, clipped(`of ${one.job}`)),
      one.schedule_id && link(`/schedules/${one.schedule_id}`, "of one schedule"),
      warningList(one.warnings),
    ],
    State: (one) => [badge(one.enabled ? "enabled" : "disabled"), h("div", null, h("small", null, trouble(one)))],
    Log: (one) => link(`/deliveries?subscription_id=${one.id}`, "Deliveries"),
    ...(may("admin") && { Action: (one) => switchButton(page, one) }),
  }, subscriptions);
}

function trouble({ enabled, disabled_at, disabled_reason, withheld_reason, failing_since }) {
  if (enabled && withheld_reason) return `Withheld: ${withheld_reason}`;
  if (!enabled) return ["Since ", time(disabled_at), disabled_reason && `: ${disabled_reason}`];
  return failing_since && ["Every attempt has failed since ", time(failing_since)];
}

export function switchButton(page, subscription) {
  const [action, what] = subscription.enabled
    ? ["Disable", "Its events are still stored, and are held until you enable it."]
    : ["Enable", "Its held deliveries are sent now. Those that had already failed stay in the log, to be retried one by one."];
  const submit = () => patch(path`/v1/subscriptions/${subscription.id}`, { enabled: !subscription.enabled }, subscription.etag);
  async function ask() {
    const content = [h("p", null, h("strong", null, destination(subscription))), h("p", null, what)];
    if (await confirm(`${action} this subscription?`, content, { action, submit })) page.reload();
  }
  // The name keeps the keyboard in this row when the page is drawn again.
  return Object.assign(button(action, ask), { name: subscription.id });
}
