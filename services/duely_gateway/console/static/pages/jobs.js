// The list of jobs.

import { h } from "../dom.js";
import { newJobButton } from "../roles.js";
import { pagedTable } from "../table.js";
import { badge, clipped, empty, heading, link } from "../widgets.js";
import { pace, stateOf, whenInDoubt } from "./job_words.js";

const COLUMNS = {
  Name: (job) => h("div", { class: "named" }, link(`/jobs/${job.id}`, clipped(job.name))),
  State: (job) => badge(stateOf(job)),
  Calls: (job) => clipped(job.http?.url ?? `The handler ${job.handler}`),
  "When in doubt": (job) => whenInDoubt(job)[0],
  "At most": pace,
};

export async function show() {
  const none = empty("No jobs yet",
    "A job says what to call, and how carefully. Schedules and batches make runs of it. To try one without a server, use the handler echo.",
    newJobButton());
  return [heading("Jobs", { actions: newJobButton() }), await pagedTable("/v1/jobs", {}, COLUMNS, none)];
}
