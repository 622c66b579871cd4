// The list of schedules.

import { all } from "../api.js";
import { h } from "../dom.js";
import { field, input, select } from "../forms.js";
import { newScheduleButton } from "../roles.js";
import { filters, pagedTable } from "../table.js";
import { badge, clipped, empty, heading, link, time } from "../widgets.js";
import { label, localZone } from "../words.js";
import { jobField } from "./run_table.js";
import { noJobYet } from "./schedule_editor.js";
import { zoneWords } from "./wall_clock.js";

const COLUMNS = {
  When: (one) => h("a", { href: `#/schedules/${one.id}`, class: "rule" }, one.description),
  State: (one) => [badge(one.state), one.error && h("small", { class: "detail" }, "by an error")],
  "Next run": (one) => time(one.next_at) ?? h("span", { class: "muted" }, "None"),
  "Last run": (one) => [one.last_run && badge(one.last_run.state), " ", one.overdue_since && badge("overdue")],
  Job: (one) => link(`/jobs/${one.job_id}`, clipped(one.job)),
  "External id": (one) => clipped(one.external_id),
};

export async function show(page) {
  const { job, state, external_id } = page.query;
  const jobs = await all("/v1/jobs");
  const chosen = jobs.find((one) => one.id === job);
  const create = () => newScheduleButton(chosen ? `?job=${job}` : "");
  const filtered = job || state || external_id;
  const none = filtered
    ? empty("No schedule matches", "An external id must match in full.", link("/schedules", "Clear the filters"))
    : jobs.length
      ? empty("No schedules yet", "A schedule runs a job once, or again and again.", create())
      : noJobYet();
  const list = await pagedTable("/v1/schedules", { job, state, external_id }, COLUMNS, none);
  if (list === none && !filtered) return [heading("Schedules"), none];

  return [
    heading("Schedules", { note: `Next runs are in your own zone, ${zoneWords(localZone)}.`, actions: create() }),
    filters(page,
      await jobField(page, jobs),
      field("State", select("state", [["", "All states"], ...["active", "paused", "done", "deleted"].map((name) => [name, label(name)])])),
      field("External id", input("external_id", { type: "search" }))),
    list,
  ];
}
