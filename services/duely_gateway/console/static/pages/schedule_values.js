// From a schedule to what its form holds, and from that to the API's fields.

import { invalid } from "../api.js";
import { stringify } from "../exact.js";
import { localZone } from "../words.js";
import { partsOf, presetOf, REPEATS, ruleOf } from "./rule_presets.js";
import { clock, dateOf, dayAfter, todayIn, wallAt } from "./wall_clock.js";

/** @typedef {import("./rule_presets.js").Values} Values */

/** Whether its start and end need a time of day, as well as a date. @param {Values} values */
export const isExact = ({ repeat, unit }) =>
  ["cron", "rrule", "every"].includes(repeat) || (repeat === "interval" && unit.startsWith("PT"));

/** @param {Partial<Schema<"Schedule">>} schedule A stored one, or what a new one starts with. @returns {Values} */
export function valuesOf(schedule) {
  const { timezone = localZone, recurrence = { cron: "0 9 1 * *" }, calendar, start_at = "", payload = null } = schedule;
  const next = schedule.next_nominal_at ? wallAt(schedule.next_nominal_at, timezone) : start_at || `${dayAfter(todayIn(timezone))}T09:00`;
  // An interval's day is that of its start: the next order may be on the 28th only because February is short.
  const anchor = recurrence.every ? start_at : next;
  const end = schedule.end_at ? wallAt(schedule.end_at, timezone) : "";
  /** @param {keyof Schema<"Schedule">} name */
  const text = (name) => String(schedule[name] ?? "");
  return {
    ...{ length: "1", unit: "PnM", at: "", cron: "", rrule: "", every: "", first_day: dateOf(anchor), ...partsOf(anchor) },
    ...presetOf(recurrence, calendar),
    ...(recurrence.every && { time: clock(start_at) }),
    at_as_text: !/^(\d{4}-\d\d-\d\dT\d\d:\d\d(:\d\d)?)?$/.test(recurrence.at ?? ""),
    job: text("job_id"),
    external_id: text("external_id"),
    payload: payload === null ? "" : stringify(payload, 2),
    labels: Object.entries(schedule.labels ?? {}).map(([name, value]) => ({ name, value })),
    timezone,
    start_at,
    start_day: dateOf(start_at),
    start_time: start_at && clock(start_at),
    end_day: dateOf(end),
    end_time: end && clock(end) !== "23:59:59" ? clock(end) : "",
    holidays: calendar?.holidays ?? "",
    roll: calendar?.roll ?? "following",
    bank: calendar?.bank ?? false,
    dates: calendar?.dates?.join(", ") ?? "",
    effective_at: "",
    max_runs: text("max_runs"),
    runs_before: "",
    jitter: text("jitter").replace(/^PT0S$/, ""),
    on_missed: text("on_missed"),
    missed_after: schedule.missed_after ?? "PT5M",
    overlap: schedule.overlap ?? "allow",
    remind_before: text("remind_before"),
    pause_after_failures: text("pause_after_failures"),
    expect_done_within: text("expect_done_within"),
  };
}

/** After "Repeat" has changed: the new choice starts from the rule that the last one made. @param {Values} values @param {string} last */
export function carryOver(values, last) {
  if (REPEATS[last][1].some((name) => !values[name])) return;
  const { repeat: _, ...parts } = presetOf(ruleOf({ ...values, repeat: last }));
  Object.assign(values, parts, last === "last_working" && { date: "L", roll: "preceding" });
  if (last === "interval") Object.assign(values, partsOf(`${values.first_day}T${values.time}`));
  if (last === "interval" && values.repeat === "every") Object.assign(values, { start_day: values.first_day, start_time: values.time });
}

/** @param {import("../forms.js").Form} form @returns {Values} */
export function apiFields(form) {
  const { values } = form;
  const holidays = values.holidays.trim() || null;
  const dates = values.dates.split(/[\s,;]+/).filter(Boolean);
  const roll = values.repeat === "last_working" ? "preceding" : values.roll;
  const endTime = isExact(values) && values.end_time;
  /** @param {string} name */
  const number = (name) => (values[name] ? Number(values[name]) : null);
  return {
    job: values.job,
    external_id: values.external_id.trim() || null,
    payload: form.json("payload"),
    labels: labelsOf(values.labels),
    recurrence: ruleOf(values),
    timezone: values.timezone.trim(),
    start_at: startOf(values),
    end_at: values.end_day ? values.end_day + (endTime ? `T${endTime}` : "") : null,
    calendar: holidays || dates.length ? { holidays, dates, roll, bank: Boolean(holidays) && values.bank } : null,
    jitter: values.jitter || "PT0S",
    max_runs: number("max_runs"),
    runs_before: number("runs_before") ?? undefined,
    on_missed: values.on_missed || undefined,
    missed_after: values.missed_after || "PT5M",
    overlap: values.overlap,
    remind_before: values.remind_before || null,
    pause_after_failures: number("pause_after_failures"),
    expect_done_within: values.expect_done_within || null,
    effective_at: values.effective_at || undefined,
  };
}

/** @param {Values} values */
function startOf(values) {
  const { start_at: stored, repeat } = values;
  const [day, time] = repeat === "interval" ? [values.first_day, values.time] : [values.start_day, isExact(values) && values.start_time];
  // The stored text may have seconds or an offset, which the fields do not show.
  if (stored && day === dateOf(stored) && (time === false || time === clock(stored))) return stored;
  return day ? day + (time ? `T${time}` : "") : null;
}

/** @param {{ name: string, value: string }[]} rows */
function labelsOf(rows) {
  const names = rows.map(({ name }) => name.trim());
  for (const [index, name] of names.entries()) {
    if (!name && rows[index].value) throw invalid(`labels.${index}.name`, "fill this in");
    if (name && names.indexOf(name) < index) throw invalid(`labels.${index}.name`, "is the name of another label");
  }
  return Object.fromEntries(rows.map(({ value }, index) => [names[index], value]).filter(([name]) => name));
}
