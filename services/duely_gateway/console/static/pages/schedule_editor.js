// The form that creates a schedule or edits one.

import { all, get, newIdempotencyKey, post } from "../api.js";
import { changes, guardedSave } from "../changes.js";
import { h } from "../dom.js";
import { form, showWarnings } from "../forms.js";
import { mayOrder, newJobButton } from "../roles.js";
import { empty, heading, toast } from "../widgets.js";
import { apiFields, scheduleFields, withJson } from "./schedule_fields.js";
import { livePreview } from "./schedule_preview.js";

const NAMED = {
  job_id: "job",
  external_id: "external id",
  labels: "labels",
  payload: "payload",
  recurrence: "rule",
  timezone: "zone",
  start_at: "start",
  end_at: "end",
  calendar: "closed days",
  jitter: "jitter",
  max_runs: "most runs",
  on_missed: "after a downtime",
  missed_after: "missed after",
  overlap: "overlap",
  remind_before: "reminder",
  pause_after_failures: "pause after failures",
  expect_done_within: "expected done within",
  owner: "owner",
  changes: "changes that wait",
  state: "state",
  pauses: "booked pauses",
};

export const noJobYet = () => empty("Create a job first", "A job says what to call. A schedule says when.", newJobButton());

export async function show(page) {
  const [every, stored] = await Promise.all([all("/v1/jobs"), page.id && get(`/v1/schedules/${page.id}`)]);
  const jobs = every.filter(mayOrder);
  const back = stored ? [`/schedules/${stored.id}`, stored.external_id ?? stored.job] : ["/schedules", "Schedules"];
  const title = heading(stored ? "Edit schedule" : "New schedule", { back });
  if (!stored && !every.length) return [title, noJobYet()];
  if (!stored && !jobs.length) return [title, empty("This needs the role admin", "Each of your jobs has a second approver.")];

  const key = newIdempotencyKey();
  const send = stored && guardedSave(`/v1/schedules/${stored.id}`, stored, NAMED);
  let latest = stored;

  async function reviewed() {
    const fields = withJson(toSend());
    if (!Object.keys(fields).length) return fields;
    update();
    return { ...fields, accept: await preview.review() };
  }

  async function submit() {
    const saved = await (stored ? send((read) => ((latest = read), reviewed())) : post("/v1/schedules", await reviewed(), key));
    toast(!saved ? "Nothing was changed." : stored ? "The schedule is saved." : "The schedule is created.");
    if (saved) await showWarnings("The schedule has been saved, but check this", preview.unseen(saved.warnings));
    page.go(`/schedules/${(saved ?? stored).id}`);
  }

  const job = page.query.job ? jobs.find((one) => [one.id, one.name].includes(page.query.job)) : jobs.length === 1 && jobs[0];
  const preview = livePreview(page, stored);
  const editor = form(
    h("div", { class: "editor" }, h("div", { class: "stack" }, scheduleFields(stored ?? { job_id: job?.id }, jobs)), preview.element),
    { action: stored ? "Save changes" : "Create schedule", submit, beside: h("a", { class: "button", href: `#${back[0]}` }, "Cancel") });
  const typed = () => apiFields(Object.fromEntries(new FormData(editor)));
  const untouched = typed();
  const toSend = () => (stored ? changes(untouched, typed(), latest) : typed());
  const update = () => preview.update(toSend(), editor.querySelector(".rule-fields input:invalid, [type=datetime-local]:invalid"));
  editor.addEventListener("input", update);
  update();
  return [title, editor];
}
