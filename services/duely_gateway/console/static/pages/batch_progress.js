// How a batch stands, in words that tell what failed from what was never sent.

import { h } from "../dom.js";
import { badge } from "../widgets.js";
import { count, counted } from "../words.js";
import { money } from "./run_money.js";

/** @typedef {Schema<"Batch">} Batch */
/** @typedef {Schema<"Record">["counted_as"]} Standing */

/** The name and the tone of each way that a record can stand. @type {Record<Standing, [string, string]>} */
export const STANDINGS = {
  succeeded: ["Succeeded", "good"],
  needs_review: ["In review", "warn"],
  failed: ["Failed", "bad"],
  reversed: ["Reversed", "bad"],
  not_run: ["Never sent", "plain"],
  duplicates: ["Left out", "plain"],
  pending: ["Pending", "busy"],
};

/** The API counts among the failed records those that were never sent. Here each is counted once. @param {Batch} batch @returns {Record<Standing, number>} */
export function standings({ counts: { succeeded, needs_review, failed, reversed, not_run, duplicates, pending } }) {
  return { succeeded, needs_review, failed: failed - not_run - duplicates - reversed, reversed, not_run, duplicates, pending };
}

/** @param {Batch} batch */
export const hasEnded = (batch) => ["done", "failed", "cancelled"].includes(batch.state);

/** It ended before any record was let run. @param {Batch} batch */
export const neverRan = (batch) => hasEnded(batch) && !batch.started;

/** Its file has been read, and it waits for an approval or for its time. @param {Batch} batch */
export const isWaiting = (batch) => ["held", "scheduled"].includes(batch.state) && !batch.stopping;

/** @param {Batch} batch */
export const wasStopped = (batch) => batch.started && (batch.stopping || ["cancelled", "failed"].includes(batch.state));

/** @param {Batch} batch */
export const nameOf = (batch) => batch.name || `Batch ${batch.id.slice(0, 8)}`;

/** @param {Batch} batch */
export const stateOf = (batch) => badge(batch.state, ...wordAndTone(batch));

/** @param {Batch} batch @returns {[string, string]} */
function wordAndTone(batch) {
  const { succeeded, failed, not_run, reversed, needs_review, duplicates } = standings(batch);
  if (batch.stopping) return ["Stopping", "warn"];
  if (neverRan(batch)) return batch.state === "failed" ? ["Refused", "bad"] : [batch.error ? "Cancelled" : "Discarded", "plain"];
  if (wasStopped(batch)) return ["Stopped", batch.state === "failed" ? "bad" : "warn"];
  if (batch.state === "received") return ["Checking", "busy"];
  if (batch.state === "held") return ["Awaiting approval", "warn"];
  if (batch.state !== "done") return [batch.state === "scheduled" ? "Scheduled" : "Running", "busy"];
  if (needs_review) return ["Needs review", "warn"];
  if (failed + not_run + reversed)
    return succeeded ? ["Done, with failures", "warn"] : [duplicates ? "None succeeded" : "All failed", "bad"];
  return succeeded ? ["Done", "good"] : ["Nothing to run", "plain"];
}

/** @param {Batch} batch */
export function progressBar(batch) {
  const { total } = batch.counts;
  let x = 0;
  const parts = Object.entries(standings(batch)).map(([name, n]) => {
    const share = (100 * n) / total;
    // One failure among a million records can still be seen.
    const width = Math.max(share, 1);
    x += share;
    const tone = STANDINGS[/** @type {Standing} */ (name)][1];
    return (
      n > 0 &&
      name !== "pending" &&
      h("rect", { class: tone, x: `${Math.min(x - share, 100 - width)}%`, width: `${width}%`, height: "100%" })
    );
  });
  // The first are drawn last, so that a widened part is not covered by the next.
  const [succeeded, ...others] = parts;
  return h("svg", { class: "batch-bar", "aria-hidden": true }, succeeded, others.reverse());
}

/** Such as "32 succeeded, 368 never sent". @param {Batch} batch */
export function outcomeWords(batch) {
  const parts = Object.entries(standings(batch)).filter(([, n]) => n);
  return parts.map(([name, n]) => `${count(n)} ${STANDINGS[/** @type {Standing} */ (name)][0].toLowerCase()}`).join(", ");
}

/** One of its totals, in each currency. @param {Batch} batch @param {"total" | "failed"} [part] */
export const sumOf = ({ totals }, part = "total") => money((totals ?? []).map((one) => ({ currency: one.currency, total: one[part] })));

/** What a batch that has not started would send: all but what is left out. @param {Batch} batch */
export function toRun({ counts, totals }) {
  const negated = (/** @type {string} */ text) => (text[0] === "-" ? text.slice(1) : `-${text}`);
  const sum = money(
    (totals ?? []).flatMap(({ currency, total, failed }) => [
      { currency, total },
      { currency, total: negated(failed) },
    ]),
  );
  return counted(counts.pending, "record") + (sum && ` for ${sum}`);
}
