// The list of runs.

import { all } from "../api.js";
import { selectFilter } from "../filters.js";
import { newScheduleButton } from "../roles.js";
import { empty, heading, link } from "../widgets.js";
import { label } from "../words.js";
import { bulkActions } from "./run_bulk.js";
import { COLUMNS, exportButton, runFilters, runList } from "./run_table.js";

const UNFINISHED = ["scheduled", "started", "waiting", "retrying", "reconciling"];
const STATES = [...UNFINISHED, "needs_review", "done", "failed", "cancelled", "skipped", "reversed"];

/** @param {Page} page */
export async function open(page) {
  const [jobs, runs] = await Promise.all([all("/v1/jobs"), runList(page)]);
  const states = [["", "All states"], [UNFINISHED.join(), "Any in progress"], ...STATES.map((state) => [state, label(state)])];
  const none = () =>
    runs.rows.filtered
      ? empty(
          "No run matches",
          "Loosen a filter. Ended runs are removed after a time that the operator sets.",
          link("/runs", "Show all runs"),
        )
      : empty("No runs yet", "A run starts when a schedule falls due, when you run a job, or when you upload a file.", newScheduleButton());
  return () => [
    heading("Runs", { note: "Every call for an order, the latest due first." }),
    runFilters(page, jobs, selectFilter(page, "state", "State", states)),
    runs.rows.view({ columns: COLUMNS, numeric: ["Amount"], empty: none(), tools: exportButton(page), ...bulkActions(page, runs) }),
  ];
}
