// Skipping one order, moving it or changing its payload, and undoing those.

import { invalid, put, remove } from "../api.js";
import { same } from "../changes.js";
import { button, confirm } from "../dialogs.js";
import { h } from "../dom.js";
import { Form } from "../forms.js";
import { may } from "../roles.js";
import { fold, notice, toast } from "../widgets.js";
import { payloadFields, payloadOf, typedPayload } from "./payload_parts.js";
import { DATE, timePicker } from "./schedule_fields.js";
import { isPausedAt } from "./schedule_pauses.js";
import { clock, dateOf, dayAndClock, dayName, todayIn, wallAt, zoneWords } from "./wall_clock.js";

/** @typedef {import("./occurrences.js").Order} Order */
/** @typedef {import("./schedule_standing.js").Shown} Shown */

const OVERRIDE = "/v1/schedules/{id}/overrides/{nominal_at}";

/** Two orders may have rolled onto one time. @param {Order} one */
const named = (one) => dayAndClock(one.due) + (one.shifted ? ` (the one of ${dayName(one.nominal)})` : "");

/** @param {Page} page @param {Shown} shown @param {Order} one @param {Order[]} coming */
export function occurrenceButtons(page, shown, one, coming) {
  const { schedule, orders } = shown;
  const at = { id: schedule.id, nominal_at: one.nominal_at };
  /** @param {string} key @param {string} action @param {() => Promise<boolean>} ask @param {string} done */
  function offer(key, action, ask, done) {
    async function press() {
      if (await ask()) toast(done);
      await page.refresh();
    }
    return button(action, press, "quiet", { key, "aria-label": `${action} ${named(one)}` });
  }
  const order = `The order of ${named(one)}, ${zoneWords(schedule.timezone)},`;
  const skip = () =>
    confirm(
      "Skip this order?",
      [
        h("p", null, `${order} will not run. `, orders && !one.overridden && "You can undo this until then."),
        one.overridden &&
          notice(
            "warn",
            "The time or payload that was set for it alone will be lost. Once the rule's own time has passed, this cannot be undone.",
          ),
      ],
      { action: "Skip this order", submit: () => put(OVERRIDE, at, { skip: true }) },
    );
  const unskip = () =>
    confirm(
      "Run this order after all?",
      h("p", null, one.paused ? `${order} is in a pause, so it runs only if that is called off.` : `${order} will run.`),
      { action: "Unskip", submit: () => remove(OVERRIDE, at) },
    );
  const passed = Date.parse(one.nominal_at) < Date.now();
  const restore = () =>
    confirm(
      "Undo the change to this order?",
      h(
        "p",
        null,
        `It goes back to the schedule's own payload and time, ${dayAndClock(one.nominal)}.`,
        passed && " If that time has passed, it runs now.",
      ),
      { action: "Undo the change", submit: () => remove(OVERRIDE, at) },
    );
  const hasNoWayOut = schedule.state === "paused" && !schedule.paused_until;
  return (
    may("operate") &&
    h(
      "div",
      { class: "row" },
      orders && one.overridden && !one.skip && offer("undo", "Undo", restore, "The order is back with its rule."),
      orders && !one.skip && !hasNoWayOut && offer("move", "Move", () => move(schedule, one, coming), "The order is changed."),
      // One key, so that the keyboard stays here when Skip becomes Unskip.
      one.skip
        ? orders && offer("skip", "Unskip", unskip, "The order is back with its rule.")
        : !one.paused && offer("skip", "Skip", skip, "The order is skipped."),
    )
  );
}

/** @param {Schema<"Schedule">} schedule @param {Order} one @param {Order[]} coming */
function move(schedule, one, coming) {
  const zone = schedule.timezone;
  const form = new Form({ day: dateOf(one.due), time: clock(one.due), payload: typedPayload(one.payload) });
  const { values } = form;
  const wall = () => `${values.day}T${`${values.time}:00`.slice(0, 8)}`;
  const isMoved = () => wall() !== one.due;

  async function submit() {
    const payload = payloadOf(form);
    if (isPausedAt(schedule, wall())) throw invalid("day", "the schedule is paused then, so the order would not run");
    if (isMoved() && wall() < wallAt(Date.now(), zone)) throw invalid("time", "is already past");
    if (!isMoved() && same(payload, one.payload)) throw invalid("day", "choose another day or time, or change the payload");
    // An override replaces the one before it, so what that had set is sent again.
    const body = {
      ...(isMoved() ? { due_at: wall() } : one.moved && { due_at: one.due_at }),
      ...((one.own_payload || !same(payload, one.payload)) && { payload }),
    };
    await put(OVERRIDE, { id: schedule.id, nominal_at: one.nominal_at }, body);
  }

  const shares = () =>
    values.day !== dateOf(one.due) && coming.some((other) => dateOf(other.due) === values.day && !other.skip && !other.paused);
  return confirm(
    "Move or change this order",
    () => [
      h("p", null, `This is only for the order of ${named(one)}. The others stay as they are.`),
      h(
        "div",
        { class: "side" },
        form.text("day", "New date", { ...DATE, min: todayIn(zone), required: true, at: "due_at" }),
        form.text("time", "Time of day", { ...timePicker(values.time), required: true, hint: zoneWords(zone) }),
      ),
      shares() && notice("warn", "Another order runs on that day. Both will run."),
      fold("Change its payload too", payloadFields(form), one.own_payload),
    ],
    { form, submit, action: () => (isMoved() && values.day ? `Move to ${dayName(values.day)}` : "Save") },
  );
}
