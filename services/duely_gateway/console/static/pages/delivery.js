// One delivery, with its event.

import { get, path, post } from "../api.js";
import { h } from "../dom.js";
import { button, confirm } from "../forms.js";
import { may } from "../roles.js";
import { card, code, facts, heading, json, link, notice, time, toast } from "../widgets.js";
import { destination, switchButton } from "./subscriptions.js";

const SUBJECTS = { run: "runs", schedule: "schedules", batch: "batches", job: "jobs" };

function about({ type, subject, event: { data } }) {
  const [kind] = type.split(".");
  if (kind === "subscription") return "A test of the subscription";
  // A dropped file that was refused never became a batch, so there is nothing to link to.
  if (kind === "batch" && !data.batch_id) return `The file ${data.name}, which was refused`;
  return [
    link(`/${SUBJECTS[kind]}/${subject}`, `The ${kind} ${subject.slice(0, 8)}`),
    kind === "run" && data.batch_id && [", a record of ", link(`/batches/${data.batch_id}`, "this batch")],
  ];
}

export async function show(page) {
  const target = path`/v1/deliveries/${page.id}`;
  const delivery = await get(target);
  const subscription = await get(path`/v1/subscriptions/${delivery.subscription_id}`).catch((error) => {
    if (error.status !== 404) throw error;
  });
  if (!delivery.finished_at) {
    page.every(2, async () => JSON.stringify(await get(target)) === JSON.stringify(delivery) || page.reload());
  }

  async function retry() {
    await post(`${target}/retry`);
    toast(subscription.enabled ? "It is being sent." : "It will be sent when its subscription is enabled.");
    page.reload();
  }
  const again = () => void confirm("Send it again?",
    h("p", null, "The receiver has already taken this event. It gets it once more, with the same event id."), { action: "Send", submit: retry });
  const action = delivery.state === "delivered" ? button("Send again", again) : button("Retry now", retry, "primary");
  return [
    heading(delivery.type, { back: ["/deliveries", "Deliveries"], state: delivery.state, actions: may("operate") && subscription && delivery.state !== "held" && action }),
    delivery.error && notice(delivery.state === "failed" ? "bad" : "warn",
      h("p", null, "The last attempt: ", h("strong", null, delivery.error)),
      delivery.state === "failed" && subscription && h("p", null, "No further attempt follows. Mend the receiver, and retry.")),
    !subscription && notice("plain", "Its subscription has been deleted, so it cannot be sent again."),
    subscription?.withheld_reason && notice("warn", `Its subscription is withheld: ${subscription.withheld_reason}.`),
    subscription?.enabled === false && notice("warn",
      h("p", null, `Its subscription is disabled: ${subscription.disabled_reason}. Nothing is sent until it is enabled.`),
      may("admin") && switchButton(page, subscription)),
    h("div", { class: "columns" },
      card("Delivery", facts({
        Destination: destination(subscription),
        About: about(delivery),
        Attempts: delivery.attempt,
        "Last status": delivery.status,
        Created: time(delivery.created_at),
        "Next attempt": time(delivery.next_attempt_at),
        Ended: time(delivery.finished_at),
        "Event id": code(delivery.event_id),
      }), h("p", null, link(`/deliveries?subscription_id=${delivery.subscription_id}`, "All deliveries of this subscription"))),
      card("Event", json(delivery.event))),
  ];
}
