// One subscription: where it sends, how that has gone, and what can be done to it.

import { get, patch, post, remove } from "../api.js";
import { button, confirm, tell } from "../dialogs.js";
import { h } from "../dom.js";
import { may, me } from "../roles.js";
import { table } from "../table.js";
import { card, code, facts, fold, heading, json, link, linkButton, notice, time, toast, warningList } from "../widgets.js";
import { capital } from "../words.js";
import { deliveryColumns } from "./delivery_table.js";
import { rotateSecret } from "./signing_secret.js";
import { destination, eventWords, replyBody, sentTo, stateBadge, trouble } from "./subscription_words.js";

/** @typedef {Schema<"Subscription">} Subscription */

/** @param {Page} page */
export async function open(page) {
  const { id } = page;
  const [loaded, latest] = await Promise.all([
    page.load(() => get("/v1/subscriptions/{id}", { id }), { every: 5 }),
    page.load(() => get("/v1/deliveries", { subscription_id: id, limit: 10 }), { every: 5 }),
  ]);
  return () => {
    const one = loaded.value;
    const { items } = latest.value;
    const actions = may("admin") && [
      (one.enabled || !one.withheld_reason) &&
        button(one.enabled ? "Disable" : "Enable", () => toggle(page, one), one.enabled ? "" : "primary"),
      linkButton(`/subscriptions/${id}/edit`, "Edit"),
      !one.withheld_reason && me.recovery !== "held" && button("Send a test", () => test(one)),
    ];
    return [
      heading(destination(one), { back: ["/subscriptions", "Subscriptions"], state: stateBadge(one), actions }),
      trouble(one) && notice(one.enabled ? "warn" : "bad", trouble(one)),
      !one.enabled && one.withheld_reason && notice("warn", `It cannot be enabled: ${one.withheld_reason}. Give it another destination.`),
      warningList(one.warnings),
      h(
        "div",
        { class: "columns even" },
        settings(one),
        card(
          "Events",
          h(
            "ul",
            { class: "uses" },
            one.events.map((type) => h("li", null, eventWords(type), " ", h("small", null, code(type)))),
          ),
        ),
      ),
      card(
        "Latest deliveries",
        items.length
          ? table(deliveryColumns(), items, { name: "Latest deliveries" })
          : h("p", { class: "muted" }, "None of its events has happened yet."),
        items.length > 0 && h("p", null, link(`/deliveries?subscription_id=${id}`, "All its deliveries")),
      ),
      may("admin") &&
        h(
          "div",
          { class: "row" },
          one.webhook?.format === "cloudevents" &&
            button("Rotate secret", () => rotateSecret(page, () => post("/v1/subscriptions/{id}/rotate-secret", { id }))),
          button("Delete subscription", () => erase(page, one), "danger"),
        ),
    ];
  };
}

/** @param {Subscription} one */
function settings(one) {
  const headers = Object.keys(one.webhook?.headers ?? {});
  return card(
    "Where it sends",
    facts({
      To: sentTo(one),
      Headers: headers.length > 0 && `${headers.join(", ")} (values are hidden)`,
      Job: one.job_id ? link(`/jobs/${one.job_id}`, one.job) : "All jobs",
      Schedule: one.schedule_id && link(`/schedules/${one.schedule_id}`, `Only ${one.schedule_id.slice(0, 8)}`),
      "Kept by": one.owner,
      Created: [time(one.created_at), " · ", link(`/audit?subject=${one.id}`, "Who changed it")],
      Id: code(one.id),
    }),
  );
}

/** @param {Subscription} one */
async function test(one) {
  const { delivered, status, error, body, event } = await post("/v1/subscriptions/{id}/test", { id: one.id });
  await tell(delivered ? "The test was delivered" : "The test was not delivered", [
    notice(
      delivered && !error ? "good" : "bad",
      error ? capital(error) : `The receiver took it${status ? `, and answered ${status}` : ""}.`,
    ),
    replyBody(body),
    fold("The event that was sent", json(event)),
  ]);
}

/** @param {Page} page @param {Subscription} one */
async function toggle(page, one) {
  const [action, what] = one.enabled
    ? ["Disable", "Its events are still stored, and are held until you enable it."]
    : ["Enable", "Its held deliveries are sent now. Those that had already failed stay in the log until you retry them."];
  const submit = () => patch("/v1/subscriptions/{id}", { id: one.id }, /** @type {any} */ ({ enabled: !one.enabled }), { etag: one.etag });
  await confirm(`${action} this subscription?`, [h("p", null, h("strong", null, sentTo(one))), h("p", null, what)], { action, submit });
  await page.refresh();
}

/** @param {Page} page @param {Subscription} one */
function erase(page, one) {
  async function submit() {
    await remove("/v1/subscriptions/{id}", { id: one.id });
    toast("The subscription has been deleted.");
    page.go("/subscriptions");
  }
  const content = [
    h("p", null, "What it has not yet delivered is never sent. Its deliveries stay in the log."),
    notice("bad", "This cannot be undone. To stop for a while, disable it instead."),
  ];
  return confirm(`Delete ${destination(one)}?`, content, {
    action: "Delete subscription",
    kind: "danger",
    dismiss: "Keep it",
    submit,
    startOnDismiss: true,
  });
}
