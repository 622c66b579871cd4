// How one occurrence of a schedule is marked, and how it is skipped or given back.

import { path, put, remove } from "../api.js";
import { h } from "../dom.js";
import { secondsIn } from "../durations.js";
import { button, confirm } from "../forms.js";
import { notice, toast } from "../widgets.js";
import { clock, dayName, wallAt, zoneWords } from "./wall_clock.js";

// Each kind of mark has a name and a sign, so that marks differ by more than colour.
export const MARKS = {
  plain: ["●", "Runs"],
  rolled: ["↷", "Rolled"],
  moved: ["✎", "Moved or changed"],
  skipped: ["✕", "Skipped"],
};
// A day, less the most by which clocks change.
const SHORTEST_ROLL = 22 * 3600;

// Adds the wall-clock times `due` and `nominal`, and the `kind` of mark.
export function marked(one, { timezone, jitter = "0" }) {
  const late = (new Date(one.due_at) - new Date(one.nominal_at)) / 1000;
  const rolled = late < 0 || late >= Math.max(SHORTEST_ROLL, secondsIn(jitter));
  // The API does not say whether an override set the time or the payload.
  const kind = one.skip ? "skipped" : one.overridden ? "moved" : rolled ? "rolled" : "plain";
  const shifted = rolled || (kind === "moved" && late > 0);
  return { ...one, kind, shifted, due: wallAt(one.due_at, timezone), nominal: wallAt(one.nominal_at, timezone) };
}

export const mark = (kind, text = MARKS[kind][1]) =>
  h("span", { class: `mark ${kind}` }, h("span", { "aria-hidden": "true" }, MARKS[kind][0]), h("span", { class: "text" }, text));

const when = (wall) => `${dayName(wall)}, ${clock(wall)}`;

export function occurrenceLine(one, action) {
  const origin = one.kind === "rolled" ? `from ${dayName(one.nominal)}` : one.shifted && `the rule gives ${when(one.nominal)}`;
  return h("li", null,
    h("div", null,
      h("time", { datetime: one.due_at, title: one.due_at }, one.skip ? h("s", null, when(one.due)) : when(one.due)),
      one.kind !== "plain" && h("small", { class: "detail" }, mark(one.kind), origin && ` ${origin}`)),
    action);
}

// `orders` is whether this key may give the schedule's job an order.
export function occurrenceButtons(schedule, one, then, orders) {
  const target = path`/v1/schedules/${schedule.id}/overrides/${one.nominal_at}`;
  // Two occurrences may have rolled onto one time.
  const origin = one.shifted ? ` (the one of ${dayName(one.nominal)})` : "";
  const run = `The run on ${when(one.due)}, ${zoneWords(schedule.timezone)}${origin}`;
  function asking(action, content, submit, done) {
    const element = button(action, async () => {
      if (!(await confirm(`${action} this occurrence?`, content(), { action, submit }))) return;
      toast(done);
      await then();
    });
    element.ariaLabel = `${action} ${when(one.due)}${origin}`;
    // The keyboard stays here when Skip becomes Unskip.
    element.name = one.nominal_at + (action === "Restore" ? " restore" : "");
    return element;
  }
  const skipping = () => [
    h("p", null, `${run} will not happen. `, orders && !one.overridden && "You can undo this until then."),
    one.overridden && notice("warn", "The time or payload that was set for it alone will be lost. Once the rule's own time has passed, this cannot be undone."),
  ];
  const restoring = () => h("p", null, one.skip
    ? `${run} will happen after all.`
    : "It goes back to the schedule's own time and payload. If that time has passed, it runs now.");
  return h("div", { class: "row" },
    orders && one.overridden && asking(one.skip ? "Unskip" : "Restore", restoring, () => remove(target), "The occurrence is back with its rule."),
    !one.skip && asking("Skip", skipping, () => put(target, { skip: true }), "The occurrence is skipped."));
}
