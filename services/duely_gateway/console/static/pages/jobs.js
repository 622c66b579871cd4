// The list of jobs.

import { get } from "../api.js";
import { list } from "../list.js";
import { newJobButton } from "../roles.js";
import { badge, clipped, empty, heading, link } from "../widgets.js";
import { pace, stateOf, whenInDoubt } from "./job_words.js";

/** @type {import("../table.js").Columns<Schema<"Job">>} */
const COLUMNS = {
  Name: (job) => link(`/jobs/${job.id}`, clipped(job.name)),
  State: (job) => badge(stateOf(job)),
  Calls: (job) => clipped(job.http?.url ?? `The handler ${job.handler}`),
  "When in doubt": (job) => whenInDoubt(job)[0],
  "At most": pace,
};

/** @param {Page} page */
export async function open(page) {
  const jobs = await list(page, { noun: "job", every: 10, read: (_, place) => get("/v1/jobs", place) });
  const advice = "Schedules and files make runs of a job. To try one without a server, use the handler echo.";
  return () => [
    heading("Jobs", { note: "A job says what to call, and how carefully.", actions: jobs.items.length > 0 && newJobButton() }),
    jobs.view({ columns: COLUMNS, empty: empty("No jobs yet", advice, newJobButton()) }),
  ];
}
