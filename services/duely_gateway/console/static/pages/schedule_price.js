// Changing a schedule's price, or anything else in its payload, from a date.

import { invalid, patch } from "../api.js";
import { same } from "../changes.js";
import { confirm } from "../dialogs.js";
import { h } from "../dom.js";
import { Form } from "../forms.js";
import { notice } from "../widgets.js";
import { difference, inBrief, payloadFields, payloadOf, typedPayload } from "./payload_parts.js";
import { DATE } from "./schedule_fields.js";
import { livePreview } from "./schedule_preview.js";
import { boundary, dateOf, fullDate, todayIn, wallAt } from "./wall_clock.js";

/** @typedef {Schema<"Schedule">} Schedule */

/** The payload that holds just before a change that waits. @param {Schedule} schedule @param {Schedule["changes"][number]} change */
export const payloadBefore = ({ changes, payload }, change) => (changes[changes.indexOf(change) - 1] ?? { payload }).payload;

/** @param {Schedule} schedule @param {string} title */
export function changePrice(schedule, title) {
  const { id, etag, timezone: zone } = schedule;
  /** @param {string} day @param {boolean} later */
  const waiting = (day, later) => schedule.changes.filter((one) => wallAt(one.effective_at, zone) > `${day}T00:00:00` === later);
  // A change that is booked for an earlier date must not be undone by this one.
  const payloadOn = (/** @type {string} */ day) => (waiting(day, false).at(-1) ?? schedule).payload;
  const first = schedule.next_nominal_at ? dateOf(wallAt(schedule.next_nominal_at, zone)) : todayIn(zone);
  const form = new Form({ payload: typedPayload(payloadOn(first)), effective_at: first }, { onchange });
  const { values } = form;
  const toSend = () => ({ payload: payloadOf(form), effective_at: values.effective_at });
  const preview = livePreview(form, schedule, toSend, 6);

  /** @param {string} name */
  function onchange(name) {
    if (name === "effective_at") values.payload = typedPayload(payloadOn(values.effective_at), values.payload);
    preview.update();
  }

  async function submit() {
    const fields = toSend();
    if (same(fields.payload, payloadOn(values.effective_at)))
      throw invalid("effective_at", "the orders from this date already have these values");
    await preview.review();
    await patch("/v1/schedules/{id}", { id }, fields, { etag });
  }

  function overtaken() {
    const later = waiting(values.effective_at, true).find(({ changed }) => changed.includes("payload"));
    return (
      later &&
      notice(
        "warn",
        `This holds only until ${boundary(later.effective_at, zone)}. A change that is already booked then takes over, with ${inBrief(later.payload) || "no payload"}.`,
      )
    );
  }

  preview.update();
  return confirm(
    title,
    () => [
      payloadFields(form),
      form.text("effective_at", "From", {
        ...DATE,
        min: [first, todayIn(zone)].sort()[0],
        required: true,
        hint: "Orders for earlier dates stay as they are, even if they run later.",
      }),
      overtaken(),
      h("section", { "aria-label": "Preview" }, preview.view(false)),
    ],
    { form, submit, action: () => (values.effective_at ? `Change from ${fullDate(values.effective_at)}` : "Change") },
  );
}

/** @param {Schedule} schedule @param {Schedule["changes"][number]} change */
export function callOffPrice(schedule, change) {
  const { id, etag, timezone } = schedule;
  const payload = payloadBefore(schedule, change);
  const submit = () => patch("/v1/schedules/{id}", { id }, { payload, effective_at: change.effective_at }, { etag });
  const words = `The change from ${boundary(change.effective_at, timezone)} (${difference(payload, change.payload)}) will not be made.`;
  // Each change holds a whole payload, so a later one may carry these values too.
  const later = schedule.changes.slice(schedule.changes.indexOf(change) + 1).find(({ changed }) => changed.includes("payload"));
  const stays =
    later &&
    notice(
      "warn",
      `The change from ${boundary(later.effective_at, timezone)} stays, with ${difference(payload, later.payload) || "the same values"}.`,
    );
  return confirm("Call off this change?", [h("p", null, words), stays], {
    action: "Call off the change",
    dismiss: "Keep the change",
    submit,
  });
}
