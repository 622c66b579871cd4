// One batch: looked over before it runs, followed while it runs, and mended afterwards.

import { get, nullIfGone } from "../api.js";
import { button } from "../dialogs.js";
import { h } from "../dom.js";
import { inWords } from "../durations.js";
import { table } from "../table.js";
import { card, code, facts, heading, labelList, link, linkButton, notice, time } from "../widgets.js";
import { amount, capital, count, counted, secondsBetween, span } from "../words.js";
import { decisions, jobNotice, mayStart, needsAnotherKey, warningsOf } from "./batch_decisions.js";
import { offerSummary } from "./batch_downloads.js";
import {
  hasEnded,
  isWaiting,
  nameOf,
  neverRan,
  outcomeWords,
  progressBar,
  standings,
  stateOf,
  toRun,
  wasStopped,
} from "./batch_progress.js";
import { recordList } from "./batch_records.js";
import { refusalOf } from "./batch_refusal.js";
import { Sending, sent } from "./batch_sending.js";
import { NAMES, READING } from "./batch_upload.js";

/** @typedef {Schema<"Batch">} Batch */
/** @typedef {import("./batch_decisions.js").Job} Job */

/** @param {Batch} batch */
const pace = (batch) => (batch.state === "received" ? 0.5 : hasEnded(batch) || isWaiting(batch) ? 4 : 1);

/** @param {Page} page */
export async function open(page) {
  const loaded = await page.load(() => get("/v1/batches/{id}", { id: page.id }), { every: pace });
  const [itsJob, records] = await Promise.all([
    page.load(() => get("/v1/jobs/{job}", { job: loaded.value.job_id }).catch(nullIfGone), { every: 10 }),
    recordList(page, loaded),
  ]);
  const sending = new Sending();

  return () => {
    const [batch, job] = [loaded.value, itsJob.value];
    const isRefused = neverRan(batch) && batch.state === "failed";
    const { failed, not_run } = standings(batch);
    const actions = [
      batch.started && linkButton(`/runs?batch_id=${batch.id}`, "See its runs"),
      decisions(page, batch, job),
      batch.started && batch.revision > 0 && button("Download summary", () => offerSummary(batch), hasEnded(batch) ? "primary" : ""),
    ];
    const note = [job ? link(`/jobs/${job.id}`, job.name) : batch.job, " · uploaded ", time(batch.created_at)];
    return [
      heading(nameOf(batch), { back: ["/batches", "Batches"], state: stateOf(batch), note, actions }),
      isRefused ? refusalOf(page, batch, job, sending) : notices(batch, job),
      (!hasEnded(batch) || (batch.started && failed + not_run > 0)) && jobNotice(job),
      !hasEnded(batch) && warningsOf(batch),
      !neverRan(batch) && figures(batch),
      batch.counts.total > 0 && records(job),
      details(batch),
    ];
  };
}

/** @param {Batch} batch @param {Job} job */
function notices(batch, job) {
  const error = batch.error?.replace("max_failed", "the upload allowed").replace("hold_for", "the job's limit");
  const cause = error && h("p", null, h("strong", null, capital(inWords(error)).replace(/\.?$/, ".")));
  const { not_run, needs_review } = batch.counts;
  // After a lost reply, advice to upload it again would be advice to pay it twice.
  if (neverRan(batch) && sent.get(batch.id)?.withdrawn)
    return notice(
      "warn",
      "This copy was discarded so that the file could be sent again to run. It may be running: ",
      link(`/batches?job=${batch.job_id}`, "look for it in Batches"),
      " before you upload it again.",
    );
  if (neverRan(batch)) return notice("plain", cause, h("p", null, "No record has run. To run the file, upload it again."));
  if (isWaiting(batch) && batch.state === "held") {
    const who = needsAnotherKey(batch, job)
      ? "It must be approved with another key, since yours uploaded it."
      : "Someone with the role approve or admin must approve it.";
    return notice(
      "busy",
      h("strong", null, "Nothing has been sent. "),
      job && (mayStart(batch, job) ? "Look over the rows and the totals first." : who),
      " If nobody decides, it is cancelled on ",
      time(batch.held_until),
      ".",
    );
  }
  if (isWaiting(batch)) return notice("busy", "Nothing has been sent. It starts on ", time(batch.start_at), ".");
  const isOfJob = /^Its job is (paused|down)/.test(batch.waiting_for ?? "") && jobNotice(job);
  return [
    wasStopped(batch) && hasEnded(batch)
      ? notice(
          "warn",
          cause,
          h(
            "p",
            null,
            `This batch was stopped. ${not_run ? `${counted(not_run, "record was", "records were")} never sent.` : "Every record had been sent."} What was sent has not been undone.`,
          ),
        )
      : cause && notice("warn", cause),
    batch.stopping && notice("warn", "No more records start. The batch ends when those that were sent have their outcome."),
    batch.waiting_for && !isOfJob && batch.started && batch.state !== "gathering" && notice("plain", batch.waiting_for),
    needs_review > 0 &&
      notice(
        "warn",
        `Nobody knows whether ${counted(needs_review, "record")} took effect. `,
        link(`/review?batch_id=${batch.id}`, "Resolve in Review"),
        ".",
      ),
  ];
}

/** @param {Batch} batch */
function figures(batch) {
  const big = (/** @type {View} */ text) => h("p", { class: "batch-headline" }, text);
  if (!batch.started && !isWaiting(batch))
    return card(null, big(batch.counts.total ? toRun(batch) : "Reading the file…"), h("p", { class: "muted" }, batch.waiting_for));
  if (!batch.started) {
    const { duplicates, total } = batch.counts;
    const rest = duplicates
      ? `The file has ${counted(total, "record")}. Left out, as repeated or already settled: ${count(duplicates)}.`
      : "The whole file has been read and checked.";
    const terms = sent.get(batch.id)?.terms ?? {};
    const options = READING.filter((name) => terms[name]).map((name) => ` ${NAMES[name]}: ${terms[name]}.`);
    return card(null, big(toRun(batch)), h("p", { class: "muted" }, rest, options));
  }
  return card(null, big(`${counted(batch.counts.total, "record")}: ${outcomeWords(batch)}`), progressBar(batch), totals(batch));
}

/** @param {Batch} batch */
function totals({ totals, counts }) {
  if (!totals?.length) return null;
  /** @param {"total" | "succeeded" | "failed" | "needs_review"} part */
  const sum = (part) => (/** @type {Schema<"Total">} */ one) => `${amount(one[part])} ${one.currency ?? ""}`;
  const columns = {
    "In the file": sum("total"),
    Succeeded: sum("succeeded"),
    "Failed or not sent": sum("failed"),
    "In review": counts.needs_review > 0 && sum("needs_review"),
  };
  return table(columns, totals, { name: "Totals", key: ({ currency }) => currency ?? "" });
}

/** @param {string | null} id @param {string | null} name */
const withKey = (id, name) => id && [", with the key ", name ?? code(id.slice(0, 8))];

/** @param {Batch} batch */
const details = (batch) =>
  card(
    "Details",
    facts({
      Uploaded: [time(batch.created_at), withKey(batch.uploaded_by, batch.uploaded_by_name)],
      Approved: batch.approved_at && [time(batch.approved_at), withKey(batch.approved_by, batch.approved_by_name)],
      "Second approver": batch.second_approver && "The key that uploaded it cannot approve it",
      "Not before": time(batch.start_at),
      Ended: batch.finished_at && [time(batch.finished_at), `, after ${span(secondsBetween(batch.created_at, batch.finished_at))}`],
      Labels: labelList(batch.labels),
      Repeats: batch.duplicate_of && link(`/batches/${batch.duplicate_of}`, "An earlier batch"),
      Warnings: hasEnded(batch) && warningsOf(batch),
      "Most failures": batch.max_failed !== null && count(batch.max_failed),
      Summary: batch.revision > 1 && `Revision ${batch.revision}`,
      Id: code(batch.id),
    }),
  );
