// The choices under "Repeat": the rule that each makes, and which of them a stored rule is.

import { fieldsOf, WEEKDAYS } from "./wall_clock.js";

/** @typedef {Record<string, string>} Rule */
/** @typedef {Record<string, any>} Values */

export const CRON_DAYS = WEEKDAYS.map((name) => name.slice(0, 3).toUpperCase());
const CLOCK = /^([0-5]?\d) ([01]?\d|2[0-3]) (\S+ \S+ \S+)$/;
const LATE_DATE = /^FREQ=MONTHLY;BYMONTHDAY=(29|30|31);BYHOUR=(\d+);BYMINUTE=(\d+);BYSECOND=0;RSCALE=GREGORIAN;SKIP=BACKWARD$/;

/** @param {string} time */
const hourAndMinute = (time) => time.split(":").map(Number);
/** @param {string} hour @param {string} minute */
const timeOf = (hour, minute) => `${hour.padStart(2, "0")}:${minute.padStart(2, "0")}`;

/** @param {string} time @param {string} days */
function cronAt(time, days) {
  const [hour, minute] = hourAndMinute(time);
  return { cron: `${minute} ${hour} ${days}` };
}

/** Cron leaves out a month that lacks the date, which a standing order must not. @param {Values} values @returns {Rule} */
function monthly({ time, date }) {
  if (date === "L" || Number(date) <= 28) return cronAt(time, `${date} * *`);
  const [hour, minute] = hourAndMinute(time);
  return { rrule: `FREQ=MONTHLY;BYMONTHDAY=${date};BYHOUR=${hour};BYMINUTE=${minute};BYSECOND=0;RSCALE=GREGORIAN;SKIP=BACKWARD` };
}

/** Each choice's name, the fields that it shows, and the rule that they make. @type {Record<string, [string, string[], (values: Values) => Rule]>} */
export const REPEATS = {
  daily: ["Every day", ["time"], ({ time }) => cronAt(time, "* * *")],
  workweek: ["Monday to Friday", ["time"], ({ time }) => cronAt(time, "* * MON-FRI")],
  weekly: ["Every week", ["weekday", "time"], ({ time, weekday }) => cronAt(time, `* * ${weekday}`)],
  monthly: ["Every month, on a date", ["date", "time"], monthly],
  // A calendar knows its own weekends, which are not always Saturday and Sunday. It rolls the last day back.
  last_working: [
    "Every month, on the last working day",
    ["time"],
    ({ time, holidays }) => cronAt(time, holidays.trim() ? "L * *" : "LW * *"),
  ],
  nth: ["Every month, on a weekday", ["nth", "weekday", "time"], ({ time, weekday, nth }) => cronAt(time, `* * ${weekday}${nth}`)],
  interval: ["At an interval", ["length", "unit", "first_day", "time"], ({ length, unit }) => ({ every: unit.replace("n", length) })],
  at: ["Once", ["at"], ({ at }) => ({ at })],
  cron: ["By a cron rule", ["cron"], ({ cron }) => ({ cron })],
  rrule: ["By an RRULE", ["rrule"], ({ rrule }) => ({ rrule })],
  every: ["By an ISO 8601 duration", ["every"], ({ every }) => ({ every })],
};

/** @param {Values} values */
export const ruleOf = (values) => REPEATS[values.repeat][2](values);

/** The time of day of a cron rule that has exactly one. @param {string} cron */
export function cronTime(cron) {
  const [, minute, hour] = cron.trim().match(CLOCK) ?? [];
  return hour && timeOf(hour, minute);
}

/** @param {string} cron @param {string} time */
export const withCronTime = (cron, time) => cronAt(time, cron.trim().replace(CLOCK, "$3")).cron;

/** What the fields of every choice start with, so that choosing another keeps the day and the time. @param {string} wall */
export function partsOf(wall) {
  const date = Number(wall.slice(8, 10));
  return {
    time: wall.slice(11, 16),
    date: String(date),
    weekday: CRON_DAYS[fieldsOf(wall).getUTCDay()],
    nth: date > 28 ? "L" : `#${Math.ceil(date / 7)}`,
  };
}

/**
 * The choice and the fields that make this rule. One that no preset makes stays as it is written.
 * @param {Rule} rule @param {{ holidays?: string | null, roll?: string } | null} [calendar] @returns {Rule}
 */
export function presetOf(rule, calendar) {
  const [[kind, text]] = Object.entries(rule);
  const found = kind === "cron" ? ofCron(text.trim().toUpperCase(), calendar) : kind === "every" ? ofInterval(text) : ofLateDate(text);
  return { repeat: kind, [kind]: text, ...found };
}

/** @param {string} text @param {Parameters<typeof presetOf>[1]} calendar @returns {Rule | undefined} */
function ofCron(text, calendar) {
  const time = cronTime(text);
  if (!time) return;
  const days = text.replace(CLOCK, "$3").replaceAll("?", "*");
  const [, date] = days.match(/^([1-9]|1\d|2[0-8]|L) \* \*$/) ?? [];
  const [, day = "", nth] = days.match(/^\* \* ([0-7]|[A-Z]{3})(#[1-4]|L)?$/) ?? [];
  const weekday = day.length === 1 ? CRON_DAYS[Number(day) % 7] : day;
  if (days === "* * *") return { time, repeat: "daily" };
  if (/^\* \* (MON-FRI|1-5)$/.test(days)) return { time, repeat: "workweek" };
  if (calendar ? date === "L" && calendar.holidays && calendar.roll === "preceding" : days === "LW * *")
    return { time, date: "L", repeat: "last_working" };
  if (date) return { time, date, repeat: "monthly" };
  if (!CRON_DAYS.includes(weekday)) return { time };
  return nth ? { time, weekday, nth, repeat: "nth" } : { time, weekday, repeat: "weekly" };
}

/** @param {string} text @returns {Rule | undefined} */
function ofInterval(text) {
  if (/^P(\d+[DWMY]|T\d+[HMS])$/.test(text)) return { repeat: "interval", length: text.replace(/\D/g, ""), unit: text.replace(/\d+/, "n") };
}

/** @param {string} text @returns {Rule | undefined} */
function ofLateDate(text) {
  const [, date, hour, minute] = text.match(LATE_DATE) ?? [];
  if (date) return { repeat: "monthly", date, time: timeOf(hour, minute) };
}
