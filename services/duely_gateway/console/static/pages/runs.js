// The list of runs.

import { button, field, input, select } from "../forms.js";
import { may } from "../roles.js";
import { filters, pagedTable } from "../table.js";
import { empty, heading, link } from "../widgets.js";
import { label } from "../words.js";
import { COLUMNS, STATES, jobField, narrowing } from "./run_table.js";

export async function show(page) {
  const none = Object.keys(page.query).length
    ? empty("No run matches", "Loosen a filter. Ended runs are removed after a time that the operator sets.", link("/runs", "Show all runs"))
    : empty("No runs yet", "A run starts when a schedule falls due, when you run a job, or when you upload a file.", may("operate") && link("/schedules/new", "New schedule"));
  const [jobs, runs] = await Promise.all([jobField(page), pagedTable("/v1/runs", page.query, COLUMNS, none)]);
  const states = select("state", [["", "All states"], ...STATES.map((state) => [state, label(state)])]);
  return [
    heading("Runs", { note: "The latest due first.", actions: button("Refresh", page.reload) }),
    filters(page, jobs, field("State", states), field("External id", input("external_id", { type: "search" }))),
    narrowing(page),
    runs,
  ];
}
