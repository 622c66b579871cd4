// The form that creates a schedule or edits one.

import { all, get, invalid, newIdempotencyKey, patch, post } from "../api.js";
import { changes, guardedSave } from "../changes.js";
import { showWarnings } from "../dialogs.js";
import { h } from "../dom.js";
import { Form } from "../forms.js";
import { mayOrder, newJobButton } from "../roles.js";
import { empty, heading, linkButton, notice, toast } from "../widgets.js";
import { scheduleFields } from "./schedule_fields.js";
import { livePreview } from "./schedule_preview.js";
import { FIELD_WORDS, nameOf } from "./schedule_standing.js";
import { apiFields, carryOver, valuesOf } from "./schedule_values.js";
import { boundary, dateOf, wallAt } from "./wall_clock.js";

export const noJobYet = () => empty("Create a job first", "A job says what to call. A schedule says when.", newJobButton());

/** The form began with today's payload, so saving that for a later date would undo a booked price. @param {Record<string, any>} fields @param {Schema<"Schedule">} schedule */
function keepingBooked(fields, { changes, timezone }) {
  const booked = changes.find(({ changed }) => changed.includes("payload"));
  if (!booked || !("payload" in fields) || !fields.effective_at || fields.effective_at < dateOf(wallAt(booked.effective_at, timezone)))
    return fields;
  const from = boundary(booked.effective_at, timezone);
  throw invalid(
    "effective_at",
    `this would undo the change of payload that is booked from ${from}. Change the payload from the schedule's page, which keeps that`,
  );
}

/** @param {Page} page */
export async function open(page) {
  const { id } = page;
  const read = () => get("/v1/schedules/{id}", { id });
  const [every, stored] = await Promise.all([all("/v1/jobs"), id ? read() : null]);
  const jobs = every.filter(mayOrder);
  const back = stored ? [`/schedules/${id}`, nameOf(stored)] : ["/schedules", "Schedules"];
  const title = () => heading(stored ? "Edit schedule" : "New schedule", { back });
  if (!stored && !every.length) return () => [title(), noJobYet()];
  if (stored ? every.some((one) => one.id === stored.job_id && !mayOrder(one)) : !jobs.length) {
    return () => [
      title(),
      empty("This needs the role admin", stored ? "Its job has a second approver." : "Each of your jobs has a second approver."),
    ];
  }

  const job = page.query.job ? jobs.find((one) => [one.id, one.name].includes(page.query.job)) : jobs.length === 1 ? jobs[0] : undefined;
  const form = new Form(valuesOf(stored ?? { job_id: job?.id }), { onchange });
  const untouched = apiFields(form);
  let [latest, repeat] = [stored, form.values.repeat];
  const toSend = () => (latest ? keepingBooked(changes(untouched, apiFields(form), latest), latest) : apiFields(form));
  const preview = livePreview(form, stored, toSend);
  const key = newIdempotencyKey();
  const write = (/** @type {object} */ fields, /** @type {string} */ etag) => patch("/v1/schedules/{id}", { id }, fields, { etag });
  const save = stored && guardedSave(stored, FIELD_WORDS, { read, write });

  /** @param {string} name */
  function onchange(name) {
    if (name === "repeat") carryOver(form.values, repeat);
    repeat = form.values.repeat;
    preview.update();
  }

  /** @param {typeof stored} newest @returns {Promise<any>} */
  async function reviewed(newest) {
    latest = newest;
    const fields = toSend();
    return Object.keys(fields).length ? { ...fields, accept: await preview.review() } : fields;
  }

  async function submit() {
    const saved = await (save ? save(reviewed) : post("/v1/schedules", {}, await reviewed(null), { idempotencyKey: key }));
    toast(!saved ? "Nothing was changed." : stored ? "The schedule is saved." : "The schedule is created.");
    if (saved) await showWarnings("The schedule has been saved, but check this", preview.unseen(saved.warnings));
    page.go(`/schedules/${saved?.id ?? id}`);
  }

  preview.update();
  const waiting = stored?.changes.filter(({ changed }) => changed.includes("timing")).at(-1);
  return () => [
    title(),
    stored &&
      waiting &&
      notice(
        "busy",
        `This is the timing that takes over on ${boundary(waiting.effective_at, stored.timezone)}. The earlier one holds until then.`,
      ),
    form.view(
      h(
        "div",
        { class: "schedule-editor" },
        h("div", { class: "stack" }, scheduleFields(form, jobs, stored)),
        h("section", { class: "card preview", "aria-label": "Preview" }, h("h2", null, "Preview"), preview.view()),
      ),
      { action: stored ? "Save changes" : "Create schedule", submit, beside: linkButton(back[0], "Cancel") },
    ),
  ];
}
