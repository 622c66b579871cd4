// The log of deliveries, and retrying many of them.

import { all, get, post } from "../api.js";
import { button, confirm } from "../dialogs.js";
import { h } from "../dom.js";
import { filters, selectFilter } from "../filters.js";
import { list } from "../list.js";
import { may } from "../roles.js";
import { empty, heading, link, notice, toast } from "../widgets.js";
import { counted, label } from "../words.js";
import { deliveryColumns } from "./delivery_table.js";
import { destination } from "./subscription_words.js";
import { noSubscriptions } from "./subscriptions.js";

const STATES = ["pending", "retrying", "held", "delivered", "failed", "cancelled"];
const RETRIABLE = ["failed", "retrying"];

/** @param {Page} page */
export async function open(page) {
  const [subscriptions, deliveries] = await Promise.all([
    page.load(() => all("/v1/subscriptions"), { every: 30 }),
    list(page, {
      noun: "delivery",
      plural: "deliveries",
      every: 5,
      read: ({ state, subscription_id }, place) => get("/v1/deliveries", { state, subscription_id, ...place }),
    }),
  ]);

  /** @param {import("../list.js").Chosen<Schema<"Delivery">>} chosen */
  async function retry({ all, items, query, text, clear }) {
    const state = all && query.state ? [query.state] : RETRIABLE;
    /** @type {any} */
    const which = all
      ? { state, subscription_id: query.subscription_id ? [query.subscription_id] : null }
      : { state, id: items.map(({ id }) => id) };
    async function submit() {
      const { count, more } = await post("/v1/deliveries/retry", {}, which);
      const rest = more ? " Others match too: retry again for those." : "";
      toast(
        count
          ? `${counted(count, "delivery", "deliveries")} will be sent again.${rest}`
          : "None was retried: they have been tried since you looked.",
      );
    }
    const what = "Each is sent now, with the same event id, unless its subscription is disabled. Nothing that was delivered is sent again.";
    const title = all ? `Retry every ${state.join(" or ")} delivery that matches?` : `Retry ${text}?`;
    if (await confirm(title, h("p", null, what), { action: "Retry now", submit })) clear();
    await page.refresh();
  }

  return () => {
    const byId = new Map(subscriptions.value.map((one) => [one.id, one]));
    const disabled = subscriptions.value.filter((one) => !one.enabled);
    const canChoose = (/** @type {Schema<"Delivery">} */ one) => RETRIABLE.includes(one.state) && byId.has(one.subscription_id);
    const none = deliveries.filtered
      ? empty("No delivery matches", "Try another state or subscription.", link("/deliveries", "Show all deliveries"))
      : byId.size
        ? empty("No deliveries yet", "They appear when an event happens that you subscribe to.")
        : noSubscriptions();
    return [
      heading("Deliveries", { note: "Each event on its way to a subscription, the newest first." }),
      disabled.length > 0 &&
        notice(
          "warn",
          `${counted(disabled.length, "subscription is", "subscriptions are")} disabled, so events are being held. `,
          link(disabled.length > 1 ? "/subscriptions" : `/subscriptions/${disabled[0].id}`, "See why"),
          ".",
        ),
      (deliveries.filtered || deliveries.items.length > 0) &&
        filters(
          selectFilter(page, "state", "State", [["", "All states"], ...STATES.map((state) => [state, label(state)])]),
          selectFilter(page, "subscription_id", "Subscription", [
            ["", "All subscriptions"],
            ...subscriptions.value.map((one) => [one.id, destination(one)]),
          ]),
        ),
      deliveries.view({
        columns: deliveryColumns(byId),
        empty: none,
        canChoose,
        nameOf: (one) => `${one.type} of ${one.subject.slice(0, 8)}`,
        actions: may("operate") && deliveries.items.some(canChoose) && ((chosen) => button("Retry…", () => retry(chosen), "primary")),
      }),
    ];
  };
}
