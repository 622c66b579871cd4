// An entry of the audit log about a schedule, in words.

import { same } from "../changes.js";
import { lasting } from "../durations.js";
import { capital, counted, label } from "../words.js";
import { difference, inBrief } from "./payload_parts.js";
import { presetOf, REPEATS } from "./rule_presets.js";
import { pauseCause, pauseWords } from "./schedule_pauses.js";
import { FIELD_WORDS } from "./schedule_standing.js";
import { boundary, dayAndClock, dayName, wallAt } from "./wall_clock.js";

/** @typedef {Record<string, any>} Fields */

const DURATIONS = ["jitter", "missed_after", "remind_before", "expect_done_within"];

/** A value that is too large for the log is there as its hash, so it may not be a list. @param {unknown} value @returns {Fields[]} */
const listed = (value) => (Array.isArray(value) ? value : []);

/** @param {unknown} some @param {unknown} others */
const notIn = (some, others) => listed(some).filter((one) => !listed(others).some((other) => same(one, other)));

/** A title, and the lines under it. @param {Schema<"AuditEntry">} entry @param {string} zone @returns {string[]} */
export function changeWords(entry, zone) {
  const [before, after] = /** @type {Fields[]} */ ([entry.before ?? {}, entry.after ?? {}]);
  const calledOff = notIn(before.pauses, after.pauses).map((one) => `The pause ${pauseWords(one, zone)} is called off.`);
  switch (entry.action.replace("schedule.", "")) {
    case "create":
      return ["Created", inBrief(after.payload ?? null)];
    case "edit":
      return ["Edited", ...edits(before, after, zone)];
    case "pause": {
      const [booked] = notIn(after.pauses, before.pauses);
      return [
        booked ? `Booked a pause ${pauseWords(booked, zone)}` : `Paused ${pauseWords({ until: after.paused_until }, zone)}`,
        ...calledOff,
      ];
    }
    case "auto_pause":
      return ["Paused", `${capital(pauseCause(String(after.error)))}.`];
    case "resume":
    case "call_off_pause":
      return [after.state ? "Resumed" : "Called off a pause", ...calledOff];
    case "override":
      return override(before.override ?? {}, after.override ?? {}, zone);
    case "remove_override":
      return [`Undid the ${before.override?.skip ? "skip of" : "change to"} ${order(before.override ?? {}, zone)}`];
    case "trigger":
      return ["Started an extra order"];
    case "backfill":
      return [`Backfilled ${counted(after.count, "order")}`];
    case "delete":
      return ["Deleted"];
    default:
      return [label(entry.action.replace("schedule.", ""))];
  }
}

/** @param {Fields} one @param {string} zone */
const order = ({ nominal_at }, zone) => (nominal_at ? `the order of ${dayName(wallAt(nominal_at, zone))}` : "one order");

/** @param {Fields} before @param {Fields} after @param {string} zone */
function override(before, after, zone) {
  if (after.skip) return [`Skipped ${order(after, zone)}`];
  const moved = after.due_at && after.due_at !== before.due_at;
  const title = moved ? `Moved ${order(after, zone)} to ${dayAndClock(wallAt(after.due_at, zone))}` : `Changed ${order(after, zone)}`;
  return [title, after.due_at ? difference(before.payload ?? null, after.payload) : ""];
}

/** @param {Fields} before @param {Fields} after @param {string} zone */
function edits(before, after, zone) {
  return Object.keys(after).flatMap((name) => {
    if (name === "payload") return difference(before.payload, after.payload);
    if (name === "changes") return waiting(before.changes, after.changes, zone);
    return `${capital(FIELD_WORDS[name] ?? name.replaceAll("_", " "))}: ${valueWords(name, before[name], zone)} → ${valueWords(name, after[name], zone)}`;
  });
}

/** @param {unknown} before @param {unknown} after @param {string} zone */
function waiting(before, after, zone) {
  /** @param {Fields} change */
  const what = ({ changed, payload }) =>
    changed.map((/** @type {string} */ part) => (part === "timing" ? "a new timing" : inBrief(payload) || "no payload")).join(" and ");
  const gone = listed(before).filter((one) => !listed(after).some((other) => other.effective_at === one.effective_at));
  return [
    ...notIn(after, before).map((one) => `From ${boundary(one.effective_at, zone)}: ${what(one)}`),
    ...gone.map((one) => `The change from ${boundary(one.effective_at, zone)} no longer waits.`),
  ];
}

/** @param {string} name @param {any} value @param {string} zone @returns {string} */
function valueWords(name, value, zone) {
  if (value === null) return "none";
  if (DURATIONS.includes(name)) return lasting(value);
  if (name === "recurrence") return ruleWords(value);
  if (name === "start_at") return dayAndClock(value);
  if (name === "end_at" || name === "paused_until") return boundary(value, zone);
  if (name === "calendar")
    return [
      value.holidays,
      value.bank && "bank days",
      value.dates?.length && counted(value.dates.length, "date"),
      value.roll && `roll ${value.roll.replace("_", " ")}`,
    ]
      .filter(Boolean)
      .join(", ");
  return typeof value === "object" ? inBrief(value) || "none" : String(value);
}

/** @param {Record<string, string>} rule */
function ruleWords(rule) {
  const { repeat, time, date, weekday, nth, every } = presetOf(rule);
  if (every) return `every ${lasting(every)}`;
  if (repeat in rule) return rule[repeat];
  if (repeat === "monthly") return `${date === "L" ? "the last day" : `day ${date}`} of each month at ${time}`;
  return `${REPEATS[repeat][0].replace("Every", "every")}${weekday ? ` (${weekday}${nth ?? ""})` : ""} at ${time}`;
}
