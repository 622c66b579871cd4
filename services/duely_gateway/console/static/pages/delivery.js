// One delivery: what it is about, what the receiver said, and its event.

import { get, nullIfGone, post } from "../api.js";
import { button, confirm } from "../dialogs.js";
import { h } from "../dom.js";
import { may } from "../roles.js";
import { card, code, facts, heading, json, link, notice, time, toast } from "../widgets.js";
import { capital } from "../words.js";
import { subjectLink } from "./delivery_table.js";
import { destination, eventWords, replyBody, trouble } from "./subscription_words.js";

/** @typedef {Schema<"DeliveryWithEvent">} Delivery */

/** @param {Page} page */
export async function open(page) {
  async function read() {
    const delivery = await get("/v1/deliveries/{id}", { id: page.id });
    return { delivery, subscription: await get("/v1/subscriptions/{id}", { id: delivery.subscription_id }).catch(nullIfGone) };
  }
  const loaded = await page.load(read, { every: ({ delivery }) => (delivery.finished_at ? 10 : 2) });

  async function retry() {
    await post("/v1/deliveries/{id}/retry", { id: page.id });
    toast(loaded.value.subscription?.enabled ? "It is being sent." : "It will be sent when its subscription is enabled.");
    await page.refresh();
  }
  const again = () =>
    confirm("Send it again?", h("p", null, "The receiver has already taken this event. It gets it once more, with the same event id."), {
      action: "Send",
      submit: retry,
    });

  return () => {
    const { delivery, subscription } = loaded.value;
    const { state } = delivery;
    const action =
      state === "delivered"
        ? button("Send again", again)
        : (state === "failed" || delivery.next_attempt_at) && button("Retry now", retry, "primary");
    return [
      heading(eventWords(delivery.type), { back: ["/deliveries", "Deliveries"], state, actions: may("operate") && subscription && action }),
      !subscription && notice("plain", "Its subscription has been deleted, so it cannot be sent again."),
      state === "held" &&
        subscription &&
        notice("warn", link(`/subscriptions/${subscription.id}`, "Its subscription"), " holds it. ", trouble(subscription)),
      state === "failed" && subscription && notice("bad", "No further attempt follows. Mend the receiver, and then retry."),
      h(
        "div",
        { class: "columns" },
        h(
          "div",
          { class: "stack" },
          card(
            "Delivery",
            facts({
              About: about(delivery),
              To: subscription ? link(`/subscriptions/${subscription.id}`, destination(subscription)) : destination(subscription),
              Attempts: delivery.attempt,
              Created: time(delivery.created_at),
              "Next attempt": time(delivery.next_attempt_at),
              Ended: time(delivery.finished_at),
              "Event id": code(delivery.event_id),
            }),
          ),
          card("The receiver's latest reply", h("p", null, reply(delivery)), replyBody(delivery.reply)),
        ),
        card("Event", json(delivery.event)),
      ),
    ];
  };
}

/** @param {Delivery} delivery */
function reply({ error, status, state }) {
  if (error) return capital(error);
  return state === "delivered" ? `The receiver took it${status ? `, and answered ${status}` : ""}.` : "There has been none yet.";
}

/** @param {Delivery} delivery */
function about(delivery) {
  const [kind] = delivery.type.split(".");
  const data = /** @type {Record<string, string | undefined>} */ (delivery.event.data);
  // A dropped file that was refused never became a batch, so there is nothing to link to.
  if (kind === "batch" && !data.batch_id) return `The file ${data.name}, which was refused`;
  return [
    subjectLink(delivery, kind === "job" ? data.job : kind === "batch" ? data.name : data.external_id),
    kind === "run" && data.batch_id && [", a record of ", link(`/batches/${data.batch_id}`, "this batch")],
  ];
}
