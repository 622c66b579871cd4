// How one order of a schedule is marked and listed.

import { h } from "../dom.js";
import { secondsIn } from "../durations.js";
import { secondsBetween } from "../words.js";
import { difference } from "./payload_parts.js";
import { dayAndClock, dayName, wallAt } from "./wall_clock.js";

/** `due` and `nominal` are wall-clock times. @typedef {{ kind: string, shifted: boolean, due: string, nominal: string }} Marks */
/** @typedef {Schema<"Upcoming"> & Marks} Order */

/** Each kind of mark has a sign, a name and a tone, so that marks differ by more than colour. @type {Record<string, string[]>} */
export const MARKS = {
  plain: ["●", "Runs", "busy"],
  rolled: ["↷", "Rolled", "busy"],
  moved: ["→", "Moved", "good"],
  paused: ["‖", "Paused", "warn"],
  skipped: ["✕", "Skipped", "plain"],
};
// A day, less the most by which clocks change.
const SHORTEST_ROLL = 22 * 3600;

/**
 * @template {Schema<"Times"> & Partial<Schema<"Upcoming">>} T
 * @param {T} one @param {{ timezone: string, jitter: string | number }} schedule @returns {T & Marks}
 */
export function marked(one, { timezone, jitter }) {
  const late = secondsBetween(one.nominal_at, one.due_at);
  const rolled = late < 0 || late >= Math.max(SHORTEST_ROLL, secondsIn(jitter));
  const kind = one.skip ? "skipped" : one.paused ? "paused" : one.moved ? "moved" : rolled ? "rolled" : "plain";
  return {
    ...one,
    kind,
    shifted: rolled || Boolean(one.moved),
    due: wallAt(one.due_at, timezone),
    nominal: wallAt(one.nominal_at, timezone),
  };
}

/** @param {string} kind */
export const mark = (kind, text = MARKS[kind][1]) =>
  h("span", { class: `mark ${MARKS[kind][2]}` }, h("span", { "aria-hidden": true }, MARKS[kind][0]), h("span", { class: "text" }, text));

/** It shows where its payload differs from the `usual` one. @param {Schema<"Times"> & Partial<Order> & Marks} one @param {unknown} usual @param {View} [actions] */
export function occurrenceLine(one, usual, actions) {
  const runs = !(one.skip || one.paused);
  const notes = [
    runs && one.shifted && `from ${one.moved ? dayAndClock(one.nominal) : dayName(one.nominal)}`,
    runs && "payload" in one && difference(usual, one.payload),
    runs && one.own_payload && "this order only",
  ].filter(Boolean);
  return h(
    "li",
    { key: one.nominal_at },
    h(
      "div",
      { class: "what" },
      h("time", { datetime: one.due_at }, runs ? dayAndClock(one.due) : h("s", null, dayAndClock(one.due))),
      one.kind !== "plain" && [" ", mark(one.kind)],
      notes.length > 0 && [" ", h("small", null, notes.join(" · "))],
    ),
    actions,
  );
}
