// The schedule form's controls, and the API's fields that their values make.

import { JsonText } from "../api.js";
import { h } from "../dom.js";
import { field, input, select } from "../forms.js";
import { card } from "../widgets.js";
import { localZone } from "../words.js";
import { ruleFields, ruleOf, timeInput } from "./rule_fields.js";
import { wallAt } from "./wall_clock.js";

export const ON_MISSED = {
  recent: "Run the latest missed one, and all from the last seven days",
  latest: "Run the latest missed one",
  all: "Run all that were missed",
  skip: "Skip all that were missed",
};
export const OVERLAP = { allow: "Run beside an unfinished run", skip: "Skip while a run is unfinished", queue: "Wait for an unfinished run" };
const ROLLS = {
  following: "Roll to the next working day",
  preceding: "Roll to the working day before",
  modified_following: "Roll forward, within the month",
  skip: "Do not run",
};
const CALENDARS = ["GB-ENG", "GB-SCT", "ECB", "FED", "NYSE", "IE", "DE", "FR", "NL", "ES", "CA", "AU", "IN", "JP"];

const side = (...fields) => h("div", { class: "fields" }, fields);
const suggestions = (id, values) => h("datalist", { id }, values.map((value) => h("option", { value })));

// `schedule` is a stored one, or what a new one starts with.
export function scheduleFields(schedule, jobs) {
  const { timezone = localZone, calendar, payload = null } = schedule;
  const text = (name, attributes) => input(name, { value: schedule[name], ...attributes });
  const options = jobs.map((job) => [job.id, job.name]);
  if (!jobs.some((job) => job.id === schedule.job_id)) options.unshift([schedule.job_id ?? "", schedule.job ?? "Choose a job"]);
  const job = Object.assign(select("job", options, schedule.job_id), { required: true });
  // The API's default depends on the rule, so a new schedule sends none unless one is chosen.
  const onMissed = [...(schedule.id ? [] : [["", "The default for its rule"]]), ...Object.entries(ON_MISSED)];
  const rare = h("details", { class: "card" }, h("summary", null, "More settings"), h("div", { class: "stack" },
    side(
      field("Most runs", text("max_runs", { type: "number", min: 1 }), "Skips and extra runs are not counted."),
      !schedule.id && field("Paid elsewhere", text("runs_before", { type: "number", min: 0 }), "Instalments that count towards the most runs."),
      field("Jitter", text("jitter", { placeholder: "PT0S" }), "It is always late by its own part of this.")),
    side(
      field("After a downtime", select("on_missed", onMissed, schedule.on_missed)),
      field("Missed after", text("missed_after", { placeholder: "PT5M" }), "A shorter downtime only makes runs late.")),
    side(
      field("Overlap", select("overlap", Object.entries(OVERLAP), schedule.overlap)),
      field("Remind before", text("remind_before", { placeholder: "P1D" }), "Emits schedule.upcoming this long before.")),
    field("Pause after failures", text("pause_after_failures", { type: "number", min: 1, placeholder: "Never" }),
      "Pauses the schedule when this many of its runs in a row have failed."),
    field("More closed dates", input("dates", { value: calendar?.dates.join(", "), placeholder: "2030-12-24, 2030-12-31" }),
      "They roll as holidays do. Alone, they close no weekends.")));
  // The browser cannot point at a fault that is folded away.
  rare.addEventListener("invalid", () => (rare.open = true), true);
  return [
    card("What runs",
      side(field("Job", job), field("External id", text("external_id"), "Optional: your own name for it.")),
      field("Payload", h("textarea", { name: "payload", rows: 4, spellcheck: "false" }, payload === null ? "" : JSON.stringify(payload, null, 2)),
        "JSON, which is sent exactly as you type it.")),
    card("When",
      ruleFields(schedule.recurrence),
      field("Zone", input("timezone", { value: timezone, required: true, list: "zones" })),
      suggestions("zones", ["UTC", ...Intl.supportedValuesOf("timeZone")]),
      side(
        field("Start", timeInput("start_at", schedule.start_at), "Empty means now. Intervals count from it."),
        field("End", timeInput("end_at", schedule.end_at && wallAt(schedule.end_at, timezone)), "Empty means never.")),
      side(
        field("Holidays", input("holidays", { value: calendar?.holidays, list: "calendars" }), "Such as GB-ENG. Its weekends are closed too."),
        field("On a closed day", select("roll", Object.entries(ROLLS), calendar?.roll))),
      field("Bank days", input("bank", { type: "checkbox", checked: calendar?.bank }), "Also close the days on which only that country's banks are shut."),
      suggestions("calendars", CALENDARS)),
    schedule.id && card("Taking effect",
      field("New timing and payload from", timeInput("effective_at"),
        "Empty means at once, though a timing that already waits keeps its date. Other changes always hold at once.")),
    rare,
  ];
}

export const withJson = (fields) => ("payload" in fields ? { ...fields, payload: new JsonText(fields.payload, "payload") } : fields);

// The payload is still text, until `withJson`.
export function apiFields(values) {
  const holidays = values.holidays.trim() || null;
  const dates = values.dates.split(/[\s,;]+/).filter(Boolean);
  const bank = "bank" in values;
  return {
    job: values.job,
    external_id: values.external_id || null,
    payload: values.payload,
    recurrence: ruleOf(values),
    timezone: values.timezone.trim(),
    start_at: values.start_at || null,
    end_at: values.end_at || null,
    calendar: holidays || dates.length || bank ? { holidays, dates, roll: values.roll, bank } : null,
    jitter: values.jitter || "PT0S",
    max_runs: values.max_runs ? Number(values.max_runs) : null,
    runs_before: values.runs_before ? Number(values.runs_before) : undefined,
    on_missed: values.on_missed || undefined,
    missed_after: values.missed_after || "PT5M",
    overlap: values.overlap,
    remind_before: values.remind_before || null,
    pause_after_failures: values.pause_after_failures ? Number(values.pause_after_failures) : null,
    effective_at: values.effective_at || undefined,
  };
}
