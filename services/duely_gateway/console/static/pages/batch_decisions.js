// What a person can decide about a batch. Each dialog says how many records, and how much, it is about.

import { ApiError, all, get, post } from "../api.js";
import { button, confirm } from "../dialogs.js";
import { h } from "../dom.js";
import { Form } from "../forms.js";
import { may, me } from "../roles.js";
import { link, notice, time, warningList } from "../widgets.js";
import { count, counted } from "../words.js";
import { hasEnded, neverRan, standings, sumOf, toRun, wasStopped } from "./batch_progress.js";
import { Sending, sent } from "./batch_sending.js";
import { money } from "./run_money.js";

/** @typedef {Schema<"Batch">} Batch */
/** Null once it has been deleted. @typedef {ItemOf<"/v1/jobs"> | null} Job */

const NAMESAKES_AMONG = 1000;

/** @param {Batch} batch @param {Job} job */
const takesTwo = (batch, job) => batch.second_approver || Boolean(job?.files?.second_approver);

/** @param {Batch} batch @param {Job} job */
export const needsAnotherKey = (batch, job) => takesTwo(batch, job) && batch.uploaded_by === me.key_id;

/** @param {Batch} batch @param {Job} job */
const mayApprove = (batch, job) => may("approve") && !needsAnotherKey(batch, job);

/** An `operate` key cannot approve. But a file that only the console held is one that it may send again, to run. @param {Batch} batch @param {Job} job */
function maySendUnheld(batch, job) {
  const hold = job?.files?.hold ?? "never";
  return (
    me.role === "operate" &&
    sent.has(batch.id) &&
    !takesTwo(batch, job) &&
    (hold === "never" || (hold === "on_warning" && !batch.warnings.length))
  );
}

/** @param {Batch} batch @param {Job} job */
export const mayStart = (batch, job) =>
  batch.state === "held" && !batch.stopping && job !== null && (mayApprove(batch, job) || maySendUnheld(batch, job));

/** Stopping a batch withdraws its second approval. @param {Batch} batch @param {Job} job */
function mayRedrive(batch, job) {
  const { failed, not_run } = standings(batch);
  if (!job || !hasEnded(batch) || !batch.started || !(failed + not_run)) return false;
  const isApproved = batch.approved_at && batch.approved_by !== batch.uploaded_by && batch.state === "done";
  return !takesTwo(batch, job) || isApproved ? may("operate") : may("admin") && !needsAnotherKey(batch, job);
}

/** @param {Page} page @param {Batch} batch @param {Job} job */
export function decisions(page, batch, job) {
  /** @param {string} text @param {(batch: Batch, job: Job, page: Page) => Promise<unknown>} decide @param {string} [kind] */
  const offer = (text, decide, kind) => button(text, () => decide(batch, job, page).then(page.refresh), kind);
  const mayStop = !hasEnded(batch) && !batch.stopping && (!batch.started || batch.counts.pending > 0) && may("approve", "operate");
  return [
    mayStop && offer(batch.started ? "Stop batch" : "Discard file", stop, "danger"),
    // Whoever stopped a batch had a reason, so going on is never its main button.
    mayRedrive(batch, job) &&
      offer(wasStopped(batch) && batch.counts.not_run ? "Send the rest after all…" : "Run the failed records again…", redrive),
    mayStart(batch, job) && offer(mayApprove(batch, job) ? "Approve" : "Run this file", start, "primary"),
  ];
}

/** @param {Job} job */
export function jobNotice(job) {
  if (!job) return notice("warn", "Its job has been deleted, so no more of its records can run.");
  const state = job.paused ? "paused" : job.health.state === "down" && "down";
  return (
    state &&
    notice(
      "warn",
      link(`/jobs/${job.id}`, `Its job is ${state}`),
      `, so records wait until it ${job.paused ? "is resumed" : "answers again"}.`,
    )
  );
}

/** The warning that the job was paused is left to `jobNotice`, which knows whether it still is. @param {Batch} batch */
export const warningsOf = ({ warnings }) =>
  warningList(
    warnings
      .filter(({ code }) => code !== "job_paused")
      .map(({ detail }) => ({
        detail: detail
          .replace(/ An approval runs only the other records.*/, "")
          .replace(/batch [0-9a-f-]{36} \((.*)\), which/s, "$1, which"),
      })),
  );

/** @param {View} figure @param {...View} rest */
const stake = (figure, ...rest) => h("div", { class: "run-summary" }, h("strong", null, figure), h("p", null, rest));

/** @param {Batch} batch @param {Job} job @param {Page} page */
async function start(batch, job, page) {
  const { id } = batch;
  // Only the warnings that are shown here are accepted. One that has come since makes it a 409.
  const accept = batch.warnings.map(({ code }) => code);
  const isRepeat = accept.includes("duplicate_file");
  const isRisky = accept.some((code) => code !== "job_paused");
  // Duely compares records for six days only, and a corrected row is no repeat.
  const namesake =
    !isRepeat &&
    batch.name &&
    !job?.files?.unique_by &&
    (await all("/v1/batches", { job: [batch.job_id] }, NAMESAKES_AMONG)).find(
      (one) => one.id !== id && one.name === batch.name && !neverRan(one),
    );
  const form = new Form({ repeats: "skip", read: false }, { guard: false });
  const sending = new Sending();
  const repeats = () => (isRepeat ? /** @type {"skip" | "allow"} */ (form.values.repeats) : undefined);
  const isLater = batch.start_at && new Date(batch.start_at) > new Date();
  const content = () => [
    stake(
      [repeats() === "skip" && "At most ", toRun(batch)],
      "They go to ",
      batch.job,
      isLater ? [" on ", time(batch.start_at)] : " now",
      ", and cannot be called back.",
    ),
    batch.counts.duplicates > 0 &&
      h("p", null, "A record that is left out as a repeat runs too if the earlier one has since failed or been cancelled."),
    jobNotice(job),
    warningsOf(batch),
    namesake &&
      notice(
        "warn",
        link(`/batches/${namesake.id}`, "A file of this name"),
        " was also uploaded on ",
        time(namesake.created_at),
        ". Records that are in both can run twice.",
      ),
    isRepeat &&
      form.radios("repeats", "Records that are in the earlier file", [
        ["skip", "Leave them out"],
        ["allow", "Run them a second time"],
      ]),
    isRisky && form.check("read", "I have read the warnings", { required: true }),
    sending.view(),
  ];
  const isApproval = mayApprove(batch, job);
  await confirm(isApproval ? "Approve this file?" : "Run this file?", content, {
    form,
    startOnDismiss: true,
    action: () => (repeats() === "skip" ? "Run the new records" : `Run ${counted(batch.counts.pending, "record")}`),
    submit: () =>
      isApproval
        ? post("/v1/batches/{id}/approve", { id }, { accept, repeats: repeats() })
        : sendUnheld(page, batch, job, sending, repeats()),
  });
}

/** @param {Page} page @param {Batch} batch @param {Job} job @param {Sending} sending @param {string} [repeats] */
async function sendUnheld(page, { id, counts, totals }, job, sending, repeats = "") {
  const kept = sent.get(id);
  // A second press, after an upload that failed, finds the batch cancelled by the first.
  if (!kept || !(kept.withdrawn || (await get("/v1/batches/{id}", { id })).state === "held"))
    throw new ApiError(409, "Someone has approved or discarded this file meanwhile, so it was not sent again.");
  kept.withdrawn = true;
  if ((await post("/v1/batches/{id}/cancel", { id })).approved_at)
    throw new ApiError(409, "Someone approved this file at the same moment, and it has now been stopped. Its page shows what was sent.");
  // The file on the disk must still be the one that was looked at.
  const sum = money((totals ?? []).map(({ total }) => ({ currency: null, total })));
  const expected = { expect_count: String(counts.total), expect_total: sum.replaceAll(",", "").replace(".", job?.files?.decimal ?? ".") };
  page.go(`/batches/${(await sending.send(kept.file, { ...kept.terms, ...expected, repeats }, { hold: false })).id}`);
}

/** @param {Batch} batch @param {Job} job */
function redrive(batch, job) {
  // Each redrive ends in a new revision, so this key redrives a revision once, despite other tabs and lost replies.
  const idempotencyKey = `redrive-${batch.id}-${batch.revision}`;
  const { failed, not_run, duplicates, reversed } = standings(batch);
  const [records, sum] = [counted(failed + not_run, "record"), sumOf(batch, "failed")];
  const kinds = [failed && `${count(failed)} that failed`, not_run && `${count(not_run)} never sent`].filter(Boolean).join(" and ");
  const form = new Form({ sure: false }, { guard: false });
  const content = () => [
    stake(
      [records, sum && ` for ${duplicates + reversed ? "at most " : ""}${sum}`],
      `${kinds}. Each goes to ${batch.job} unchanged, as a new run.`,
    ),
    jobNotice(job),
    h(
      "p",
      null,
      "Records that succeeded, are in review, were reversed or were left out do not run. Any that you have uploaded again without their duely_record column could run twice.",
    ),
    wasStopped(batch) && form.check("sure", "This batch was stopped, and I have checked that it is the right file", { required: true }),
  ];
  return confirm(wasStopped(batch) ? "Go on with this stopped batch?" : "Run the failed records again?", content, {
    form,
    startOnDismiss: true,
    action: `Run ${records}`,
    submit: () => post("/v1/batches/{id}/redrive", { id: batch.id }, undefined, { idempotencyKey }),
  });
}

/** @param {Batch} batch */
function stop({ id, started }) {
  const [title, words, action, dismiss] = started
    ? [
        "Stop this batch?",
        "Records go on being sent until you stop it. Those that have been sent are not undone.",
        "Stop sending",
        "Keep sending",
      ]
    : ["Discard this file?", "No record runs. To run them later, upload the file again.", "Discard file", "Keep it"];
  return confirm(title, h("p", null, words), { action, dismiss, kind: "danger", submit: () => post("/v1/batches/{id}/cancel", { id }) });
}
