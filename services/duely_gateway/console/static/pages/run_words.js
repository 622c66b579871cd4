// The words and fields that a decision on one run shares with a decision on many.

import { h } from "../dom.js";
import { notice } from "../widgets.js";

/** @typedef {Schema<"RunActions">["actions"][number]} Choice */

/** @type {Choice[]} */
export const VERDICTS = ["applied", "not_applied", "not_applied_retry"];

/** @param {string} choice @returns {{ outcome: "applied" | "not_applied", retry: boolean }} */
export const verdictOf = (choice) => ({ outcome: choice === "applied" ? "applied" : "not_applied", retry: choice === "not_applied_retry" });

/** @param {import("../forms.js").Form<any>} form */
export const remarkFields = (form) =>
  h(
    "div",
    { class: "field-grid" },
    form.text("note", "Note (optional)", { maxlength: 2000 }),
    form.text("by", "Your name (optional)", { maxlength: 200 }),
  );

/** @param {import("../forms.js").Form<any>} form */
export const remarkOf = ({ values }) => ({ note: values.note || null, by: values.by || null });

/** For a decision that leads to a call. @param {{ job: string, job_state: string }[]} runs */
export function jobNotice(runs) {
  const held = new Map(
    runs.filter(({ job_state }) => ["paused", "down"].includes(job_state)).map(({ job, job_state }) => [job, job_state]),
  );
  return [...held].map(([job, state]) =>
    notice("warn", `The job ${job} is ${state}, so the calls wait until it ${state === "paused" ? "is resumed" : "answers again"}.`),
  );
}

/** The API's refusal of a run that someone else got to first. @param {string} detail */
export function plainRefusal(detail) {
  const [, state] = detail.match(/^state: the run is (\w+)/) ?? [];
  const [, attempt] = detail.match(/^attempt: the run's latest is (\d+)/) ?? [];
  if (state) return `It has changed since you looked, and its state is now “${state.replaceAll("_", " ")}”.`;
  return attempt ? `It has been called again since you looked. Look at attempt ${attempt} first.` : detail;
}
