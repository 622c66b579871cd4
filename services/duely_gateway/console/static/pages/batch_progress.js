// A batch's progress.

import { h } from "../dom.js";
import { toneOf } from "../widgets.js";
import { count, counted } from "../words.js";

export const hasEnded = (batch) => ["done", "failed", "cancelled"].includes(batch.state);

// The batch ended before any record had run.
export const neverRan = (batch) => hasEnded(batch) && !batch.revision;

// Its file has been read, and it waits for an approval or for its time.
export const isWaiting = (batch) => ["held", "scheduled"].includes(batch.state);

// Those that a redrive would run.
export const redrivable = ({ counts }) => counts.failed - counts.duplicates - counts.reversed;

export const stateOf = (batch) => (batch.stopping ? "stopping" : batch.state);

export const nameOf = (batch) => batch.name || `Batch ${batch.id.slice(0, 8)}`;

export function progressBar({ counts }) {
  const values = { "aria-valuemax": counts.total, "aria-valuenow": counts.total - counts.pending };
  const parts = ["succeeded", "needs_review", "failed", "pending"].filter((state) => counts[state]);
  return h("div", { class: "batch-bar", role: "progressbar", "aria-label": "Records finished", ...values },
    parts.map((state) => {
      const part = h("span", { class: state === "pending" ? "none" : toneOf(state) });
      // The Content-Security-Policy forbids a style attribute, but allows setting a property.
      part.style.flexGrow = counts[state];
      return part;
    }));
}

export function failureWords({ counts }) {
  const kinds = { not_run: "never sent", duplicates: "left out as repeats", reversed: "reversed" };
  const parts = Object.entries(kinds).map(([kind, words]) => counts[kind] > 0 && `${count(counts[kind])} ${words}`);
  return parts.some(Boolean) && `Of the failed records: ${parts.filter(Boolean).join(", and ")}.`;
}

export function progressWords(batch) {
  const { total, pending } = batch.counts;
  if (batch.state === "received") return "Reading the file. Nothing runs until all of it has been read.";
  if (isWaiting(batch)) return `${counted(total, "record")} read and checked. None has run.`;
  const finished = `${count(total - pending)} of ${counted(total, "record")} finished`;
  if (batch.state === "gathering") return `${finished}. Writing the summary.`;
  return pending ? `${finished} (${Math.floor((100 * (total - pending)) / total)}%).` : `${finished}.`;
}
