// Lists of runs.

import { all } from "../api.js";
import { field, select } from "../forms.js";
import { badge, clipped, code, link, notice, time } from "../widgets.js";

export const STATES = [
  "scheduled", "started", "waiting", "retrying", "reconciling", "needs_review", "done", "failed", "cancelled", "skipped", "reversed",
];

export const COLUMNS = {
  Run: (run) => link(`/runs/${run.id}`, code(run.id.slice(0, 8))),
  State: (run) => badge(run.state),
  Job: (run) => link(`/jobs/${run.job_id}`, clipped(run.job)),
  For: origin,
  Due: (run) => time(run.due_at),
  Attempts: (run) => run.attempt,
  Error: (run) => clipped(run.error),
};

export function origin(run) {
  if (run.batch_id) return link(`/batches/${run.batch_id}`, clipped(`Record ${run.index}`));
  return run.schedule_id ? link(`/schedules/${run.schedule_id}`, clipped(run.external_id ?? "A schedule")) : clipped(run.external_id ?? "One-off");
}

export async function jobField(page, known) {
  const jobs = (known ?? (await all("/v1/jobs"))).map((job) => [job.id, job.name]);
  // An address may name a job that has been deleted, or give its name.
  const other = page.query.job && !jobs.some(([id]) => id === page.query.job) ? [[page.query.job, page.query.job]] : [];
  return field("Job", select("job", [["", "All jobs"], ...jobs, ...other]));
}

// The filters that other pages link to, which have no field here.
export function narrowing({ path, query }) {
  const parts = [
    query.schedule_id && [" of the schedule ", code(query.schedule_id)],
    query.batch_id && [" of the batch ", code(query.batch_id)],
    query.from && [" due from ", time(query.from)],
    query.until && [" until ", time(query.until)],
  ].filter(Boolean);
  return parts.length > 0 && notice("plain", "Only runs", parts, ". ", link(path, "Show all"));
}
