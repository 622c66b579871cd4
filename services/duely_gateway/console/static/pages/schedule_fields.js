// The cards of the schedule form.

import { button } from "../dialogs.js";
import { h } from "../dom.js";
import { card, fold } from "../widgets.js";
import { CRON_DAYS, cronTime, REPEATS, withCronTime } from "./rule_presets.js";
import { isExact } from "./schedule_values.js";
import { range, WEEKDAYS } from "./wall_clock.js";

/** @typedef {import("../forms.js").Form} Form */

export const ON_MISSED = {
  recent: "Run the latest missed order, and all from the last seven days",
  latest: "Run the latest missed order",
  all: "Run all that were missed",
  skip: "Skip all that were missed",
};
export const OVERLAP = { allow: "Run beside it", skip: "Skip the new order", queue: "Wait for it" };
const ROLLS = {
  following: "Move to the next working day",
  preceding: "Move to the working day before",
  modified_following: "Move forward, but stay in the month",
  skip: "Do not run",
};
const NTH = { "#1": "The first", "#2": "The second", "#3": "The third", "#4": "The fourth", L: "The last" };
const UNITS = { PTnS: "seconds", PTnM: "minutes", PTnH: "hours", PnD: "days", PnW: "weeks", PnM: "months", PnY: "years" };
const CALENDARS = ["GB-ENG", "GB-SCT", "ECB", "FED", "NYSE", "IE", "DE", "FR", "NL", "ES", "CA", "AU", "IN", "JP"];
const MOST_LABELS = 20;
const RARE = ["runs_before", "jitter", "missed_after", "remind_before", "dates"];
export const DATE = { type: "date", min: "1970-01-01", max: "8999-12-31" };

/** @param {string} id @param {string[]} values */
const suggestions = (id, values) =>
  h(
    "datalist",
    { id },
    values.map((value) => h("option", { value })),
  );
const ZONES = suggestions("zones", ["UTC", ...(Intl.supportedValuesOf?.("timeZone") ?? [])]);
/** @param {...View} fields */
const side = (...fields) => h("div", { class: "side" }, fields);
/** @param {number} n */
const ordinal = (n) => n + ((n < 11 || n > 13 ? ["th", "st", "nd", "rd"][n % 10] : "") || "th");
/** A picker hides seconds unless it is told of them. @param {string} value */
export const timePicker = (value) => ({ type: "time", step: value.length > 5 && 1 });

/** @param {Form} form @param {{ id: string, name: string }[]} jobs @param {Schema<"Schedule"> | null} stored */
export function scheduleFields(form, jobs, stored) {
  const known = jobs.some(({ id }) => id === (stored?.job_id ?? form.values.job));
  const other = known ? [] : [stored ? [stored.job_id, `${stored.job} (deleted)`] : ["", "Choose a job"]];
  return [
    card(
      "What runs",
      side(
        form.select("job", "Job", [...other, ...jobs.map(({ id, name }) => [id, name])], { required: true }),
        form.text("external_id", "Reference", { hint: "Optional: your own name for it, which the API calls external_id." }),
      ),
      form.area("payload", "Payload", { hint: "JSON, which the job is given with each order." }),
      labels(form),
    ),
    card("When", when(form)),
    stored &&
      card(
        "Taking effect",
        form.text("effective_at", "New timing and payload from", {
          ...DATE,
          hint: "Empty means at once, though a timing that already waits keeps its date. Other changes always hold at once.",
        }),
      ),
    card(
      "If orders go wrong",
      side(
        form.text("pause_after_failures", "Pause after failures", {
          type: "number",
          min: 1,
          placeholder: "Never",
          hint: "This many failed or reversed orders in a row pause it.",
        }),
        form.duration("expect_done_within", "Overdue after", {
          placeholder: "Never",
          hint: "An order that is not done by then raises an alarm.",
        }),
      ),
    ),
    card(null, fold("More settings", rare(form, stored), RARE.some((name) => form.errors.has(name)) || undefined)),
  ];
}

/** @param {Form} form */
function labels(form) {
  const rows = /** @type {object[]} */ (form.values.labels);
  /** @param {number} index */
  const row = (index) =>
    h(
      "div",
      { class: "label-row" },
      form.text(`labels.${index}.name`, `Label ${index + 1}`, { placeholder: "customer", at: index ? [] : "labels" }),
      form.text(`labels.${index}.value`, `Value ${index + 1}`),
      button(
        "Remove",
        () =>
          form.set(
            "labels",
            rows.filter((_, at) => at !== index),
          ),
        "quiet",
        { "aria-label": `Remove label ${index + 1}` },
      ),
    );
  return [
    rows.map((_, index) => row(index)),
    h(
      "div",
      { class: "row" },
      rows.length < MOST_LABELS && button("Add a label", () => form.set("labels", [...rows, { name: "", value: "" }])),
      h("small", null, "Labels help you find the schedule and its runs."),
    ),
  ];
}

/** @param {Form} form */
function when(form) {
  const { values } = form;
  const { repeat } = values;
  const [once, exact, lastWorking] = [repeat === "at", isExact(values), repeat === "last_working"];
  return [
    form.select(
      "repeat",
      "Repeat",
      Object.entries(REPEATS).map(([name, [text]]) => [name, text]),
      { at: "recurrence" },
    ),
    side(REPEATS[repeat][1].map((name) => ruleField(form, name))),
    form.text("timezone", "Time zone", { required: true, list: "zones" }),
    ZONES,
    side(
      form.text("holidays", "Holidays", {
        list: "calendars",
        at: "calendar",
        hint: `A country or region, such as GB-ENG. ${lastWorking ? "Without one, the working days are Monday to Friday." : "Its weekends are closed too."}`,
      }),
      !lastWorking && (values.holidays || values.dates) && form.select("roll", "On a closed day", Object.entries(ROLLS)),
    ),
    suggestions("calendars", CALENDARS),
    values.holidays && form.check("bank", "Also close the days on which only banks are shut", { at: "calendar.bank" }),
    (!once || values.end_day || values.max_runs) &&
      side(
        repeat !== "interval" && form.text("start_day", "Start", { ...DATE, at: "start_at", hint: "Empty means now." }),
        repeat !== "interval" && exact && form.text("start_time", "Start time", timePicker(values.start_time)),
        form.text("end_day", "End", { ...DATE, at: "end_at", hint: "Its last day. Empty means never." }),
        exact && form.text("end_time", "End time", timePicker(values.end_time)),
        form.text("max_runs", "Number of orders", { type: "number", min: 1, placeholder: "No limit", hint: "Skips are not counted." }),
      ),
  ];
}

/** @param {Form} form @param {string} name */
function ruleField(form, name) {
  const { values } = form;
  const raw = { class: "mono", required: true, spellcheck: "false", at: [`recurrence.${name}`, "recurrence"] };
  switch (name) {
    case "nth":
      return form.select(name, "Which", Object.entries(NTH));
    case "weekday":
      return form.select(
        name,
        "Weekday",
        [1, 2, 3, 4, 5, 6, 0].map((day) => [CRON_DAYS[day], WEEKDAYS[day]]),
      );
    case "date":
      return form.select(name, "Day of the month", [...range(1, 31).map((n) => [String(n), `The ${ordinal(n)}`]), ["L", "The last day"]], {
        hint: Number(values.date) > 28 && "In a shorter month, its last day.",
      });
    case "time":
      return form.text(name, "Time of day", { ...timePicker(values.time), required: true });
    case "length":
      return form.text(name, "Every", { type: "number", required: true, min: 1, at: "recurrence.every" });
    case "unit":
      return form.select(name, "Unit", Object.entries(UNITS));
    case "first_day":
      return form.text(name, "Counting from", { ...DATE, required: true, at: "start_at" });
    case "at": {
      // A picker cannot show a time that has an offset.
      const type = values.at_as_text ? "text" : "datetime-local";
      return form.text(name, "Date and time", { type, step: values.at.length > 16 && 1, required: true, at: raw.at });
    }
    case "cron":
      return [
        form.text(name, "Cron rule", { ...raw, placeholder: "0 9 1,15 * *", hint: "Minute, hour, day of the month, month, weekday." }),
        cronTime(values.cron) &&
          form.text("cron_time", "Time of day", {
            type: "time",
            value: cronTime(values.cron),
            oninput: ({ target }) => target.value && form.set("cron", withCronTime(values.cron, target.value)),
          }),
      ];
    case "rrule":
      return form.text(name, "RRULE", {
        ...raw,
        placeholder: "FREQ=MONTHLY;BYDAY=2TU",
        hint: "What it leaves open, such as the time of day, comes from the start.",
      });
    default:
      return form.text(name, "Duration", { ...raw, placeholder: "PT1H30M", hint: "It counts from the start." });
  }
}

/** @param {Form} form @param {Schema<"Schedule"> | null} stored */
function rare(form, stored) {
  // The API's default depends on the rule, so a new schedule sends none unless one is chosen.
  const onMissed = [...(stored ? [] : [["", "What suits its rule"]]), ...Object.entries(ON_MISSED)];
  return [
    !stored &&
      form.text("runs_before", "Paid elsewhere", { type: "number", min: 0, hint: "Instalments that count towards the number of orders." }),
    side(
      form.select("on_missed", "After a downtime", onMissed),
      form.duration("missed_after", "Missed after", { hint: "A shorter downtime only makes orders late." }),
    ),
    side(
      form.select("overlap", "If an earlier order is unfinished", Object.entries(OVERLAP)),
      form.duration("remind_before", "Remind before", { placeholder: "Never", hint: "Sends the event schedule.upcoming." }),
    ),
    form.duration("jitter", "Spread over", {
      placeholder: "None",
      hint: "Each schedule is late by its own fixed part of this, so that they do not all run at once.",
    }),
    form.text("dates", "More closed dates", {
      placeholder: "2030-12-24, 2030-12-31",
      at: "calendar.dates",
      hint: "They count as holidays. Alone, they close no weekends.",
    }),
  ];
}
